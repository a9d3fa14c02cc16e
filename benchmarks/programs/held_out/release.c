/* Write to every other page of some MiB, and tell the kernel to drop them, again and again. */
#include "../common.h"
#include <sys/mman.h>

int main(int argc, char **argv)
{
    long size = atol(argv[1]) << 20;
    char *memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long times = atol(argv[2]); times; times--) {
        for (long i = 0; i < size; i += 8192)
            memory[i] = 1;
        madvise(memory, size, MADV_DONTNEED);
    }
}
