/* Multiply two n by n matrices, as the definition does. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    double *a = malloc(n * n * 8), *b = malloc(n * n * 8), *c = malloc(n * n * 8);
    for (long i = 0; i < n * n; i++)
        a[i] = i % 5, b[i] = i % 3;
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) {
            double sum = 0;
            for (long k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
    printf("%f\n", c[n * n / 2]);
}
