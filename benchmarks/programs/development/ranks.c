/* Find random keys in a sorted array of some KiB, with the C library's binary search. */
#include "../common.h"

static int compare(const void *a, const void *b)
{
    return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b);
}

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 128, sum = 0;
    long *keys = malloc(n * sizeof *keys);
    uint64_t state = 29;
    for (long i = 0; i < n; i++)
        keys[i] = 5 * i;
    for (long times = atol(argv[2]); times; times--) {
        long key = next_random(&state) % n * 5;
        sum += (long *)bsearch(&key, keys, n, sizeof key, compare) - keys;
    }
    printf("%ld\n", sum);
}
