/* Search a tree of some KiB that is kept in an array, level by level, for random keys. */
#include "../common.h"

static long fill(uint32_t *tree, long n, long at, long rank)
{
    if (at < n) {
        rank = fill(tree, n, 2 * at, rank);
        tree[at] = 3 * rank;
        rank = fill(tree, n, 2 * at + 1, rank + 1);
    }
    return rank;
}

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 256, found = 0;
    uint32_t *tree = malloc(n * sizeof *tree);
    uint64_t state = 3;
    fill(tree, n, 1, 0);
    for (long times = atol(argv[2]); times; times--) {
        uint32_t key = next_random(&state) % (3 * n);
        long at = 1;
        while (at < n && tree[at] != key)
            at = 2 * at + (tree[at] < key);
        found += at < n;
    }
    printf("%ld\n", found);
}
