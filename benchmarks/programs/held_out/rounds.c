/* Look up a table of some KiB, so many times. Each index is a hash of the entry before. */
#include "../common.h"

int main(int argc, char **argv)
{
    uint64_t n = atol(argv[1]) * 128, *table = malloc(n * sizeof *table), state = 43, hash = 1;
    for (uint64_t i = 0; i < n; i++)
        table[i] = next_random(&state);
    for (long times = atol(argv[2]); times; times--)
        hash = (hash ^ table[(hash >> 32) * n >> 32]) * 0x9E3779B97F4A7C15u + times;
    printf("%lu\n", hash);
}
