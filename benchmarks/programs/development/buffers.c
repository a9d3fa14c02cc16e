/* Map a buffer of some MiB, write to each page, and unmap it, again and again. */
#include "../common.h"
#include <sys/mman.h>

int main(int argc, char **argv)
{
    long size = atol(argv[1]) << 20;
    for (long times = atol(argv[2]); times; times--) {
        char *buffer = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (long i = 0; i < size; i += 4096)
            buffer[i] = 1;
        munmap(buffer, size);
    }
}
