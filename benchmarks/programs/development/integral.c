/* Make each cell of an n by n picture the sum of those above it and to its left, several times. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    uint32_t *p = malloc(n * n * sizeof *p);
    for (long i = 0; i < n * n; i++)
        p[i] = i % 251;
    for (long times = atol(argv[2]); times; times--) {
        for (long y = 0; y < n; y++)
            for (long x = 0, sum = 0; x < n; x++)
                p[y * n + x] = sum += p[y * n + x];
        for (long x = 0; x < n; x++)
            for (long y = 0, sum = 0; y < n; y++)
                p[y * n + x] = sum += p[y * n + x];
    }
    printf("%u\n", p[n * n - 1]);
}
