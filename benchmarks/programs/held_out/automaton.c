/* Run a random state machine, whose table's size in KiB is a power of two, on random input. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 256;
    uint32_t *next = malloc(n * sizeof *next), at = 0;
    uint64_t state = 19;
    for (long i = 0; i < n; i++)
        next[i] = next_random(&state) & (n - 16);
    for (long steps = atol(argv[2]); steps; steps--)
        at = next[at + (next_random(&state) & 15)];
    printf("%u\n", at);
}
