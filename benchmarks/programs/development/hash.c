/* Half fill an open-addressed hash table of 2 ** n slots, and look up random keys. */
#include "../common.h"

static uint64_t *slots;
static int bits;

static uint64_t *find(uint64_t key)
{
    uint64_t i = key * 0x9E3779B97F4A7C15u >> (64 - bits);
    while (slots[i] && slots[i] != key)
        i = (i + 1) & ((1ul << bits) - 1);
    return &slots[i];
}

int main(int argc, char **argv)
{
    uint64_t state = 3, found = 0;
    bits = atoi(argv[1]);
    slots = calloc(1ul << bits, sizeof *slots);
    for (long n = 1l << (bits - 1); n; n--) {
        uint64_t key = next_random(&state) >> (61 - bits) | 1;
        *find(key) = key;
    }
    for (long n = atol(argv[2]); n; n--)
        found += *find(next_random(&state) >> (61 - bits) | 1) != 0;
    printf("%lu\n", found);
}
