/* Join random pairs among some KiB of sets, so many times, by following links to their roots. */
#include "../common.h"

static uint32_t root(uint32_t *parents, uint32_t at)
{
    while (parents[at] != at)
        at = parents[at] = parents[parents[at]];
    return at;
}

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 256, joined = 0;
    uint32_t *parents = malloc(n * sizeof *parents);
    uint64_t state = 41;
    for (long i = 0; i < n; i++)
        parents[i] = i;
    for (long times = atol(argv[2]); times; times--) {
        uint64_t pair = next_random(&state);
        uint32_t a = root(parents, (uint32_t)pair % n), b = root(parents, (pair >> 32) % n);
        joined += a != b;
        parents[a] = b;
    }
    printf("%ld\n", joined);
}
