/* Sum random words of a table, whose size in KiB is a power of two. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 128, steps = atol(argv[2]), sum = 0;
    long *table = malloc(n * sizeof *table);
    uint64_t state = 1;
    for (long i = 0; i < n; i++)
        table[i] = i;
    while (steps--)
        sum += table[next_random(&state) & (n - 1)];
    printf("%ld\n", sum);
}
