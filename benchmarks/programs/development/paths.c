/* Shortest paths between all of n places: a product of matrices, with min in place of plus. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    int *a = malloc(n * n * sizeof *a), *b = malloc(n * n * sizeof *b);
    uint64_t state = 17;
    for (long i = 0; i < n * n; i++)
        a[i] = next_random(&state) % 1000;
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) {
            int best = a[i * n + j];
            for (long k = 0; k < n; k++) {
                int way = a[i * n + k] + a[k * n + j];
                best = way < best ? way : best;
            }
            b[i * n + j] = best;
        }
    printf("%d\n", b[n + 3]);
}
