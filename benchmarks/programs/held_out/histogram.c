/* Count random numbers into bins that take some KiB. */
#include "../common.h"

int main(int argc, char **argv)
{
    uint64_t n = atol(argv[1]) * 256, state = 5;
    uint32_t *bins = calloc(n, sizeof *bins);
    for (long steps = atol(argv[2]); steps; steps--) {
        state = state * 6364136223846793005u + 1;
        bins[(state >> 32) * n >> 32]++;
    }
    printf("%u\n", bins[n / 2]);
}
