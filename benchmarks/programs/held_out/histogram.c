/* Count random numbers in a table, whose size in KiB is a power of two. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 256;
    uint32_t *counts = malloc(n * sizeof *counts);
    uint64_t state = 9;
    for (long i = 0; i < n; i++)
        counts[i] = i & 1;
    for (long steps = atol(argv[2]); steps; steps--) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        counts[state >> 32 & (n - 1)]++;
    }
    printf("%u\n", counts[n / 3]);
}
