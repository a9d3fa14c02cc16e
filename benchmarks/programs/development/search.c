/* Binary search for random keys. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 256, times = atol(argv[2]), sum = 0;
    int *keys = malloc(n * sizeof *keys);
    uint64_t state = 1;
    for (long i = 0; i < n; i++)
        keys[i] = 3 * i;
    while (times--) {
        long low = 0, high = n, key = next_random(&state) % (3 * n);
        while (low < high) {
            long middle = (low + high) / 2;
            if (keys[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
        sum += low;
    }
    printf("%ld\n", sum);
}
