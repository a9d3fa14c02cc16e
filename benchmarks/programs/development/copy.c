/* Set a buffer of some MiB with the C library, and copy it to another. */
#include "../common.h"

int main(int argc, char **argv)
{
    long size = atol(argv[1]) << 20, sum = 0;
    char *from = malloc(size), *to = malloc(size);
    for (long times = atol(argv[2]); times; times--) {
        memset(from, times, size);
        memcpy(to, from, size);
        sum += to[size / (times + 1)];
    }
    printf("%ld\n", sum);
}
