/* Follow a random cycle through an array of indexes, of some KiB. */
#include "../common.h"

int main(int argc, char **argv)
{
    uint32_t n = atol(argv[1]) * 256, *next = malloc(n * sizeof *next), at = 0;
    uint64_t state = 7;
    for (uint32_t i = 0; i < n; i++)
        next[i] = i;
    for (uint32_t i = n - 1; i; i--) {
        uint32_t j = next_random(&state) % i, was = next[i];
        next[i] = next[j], next[j] = was;
    }
    for (long steps = atol(argv[2]); steps; steps--)
        at = next[at];
    printf("%u\n", at);
}
