/* Map an arena of some KiB, write a word in each page, and unmap it, many times. */
#include "../common.h"
#include <sys/mman.h>

int main(int argc, char **argv)
{
    long n = atol(argv[1]) << 10, sum = 0;
    for (long times = atol(argv[2]); times; times--) {
        volatile char *arena = mmap(0, n, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
        for (long at = 0; at < n; at += 4096)
            arena[at] = 1;
        sum += arena[0];
        munmap((void *)arena, n);
    }
    printf("%ld\n", sum);
}
