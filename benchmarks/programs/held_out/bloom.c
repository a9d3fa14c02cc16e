/* Test three bits for each of some keys, in a Bloom filter whose size in KiB is a power of two. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 128, found = 0;
    uint64_t *words = malloc(n * sizeof *words), state = 23;
    for (long i = 0; i < n; i++)
        words[i] = i * 0x9E3779B97F4A7C15u;
    for (long key = atol(argv[2]); key; key--) {
        uint64_t hash = next_random(&state), all = 1;
        for (int i = 0; i < 3; i++, hash = hash << 21 | hash >> 43)
            all &= words[hash >> 6 & (n - 1)] >> (hash & 63);
        found += all;
    }
    printf("%ld\n", found);
}
