/* Multiply the transpose of an n by n matrix by the matrix itself. Both are read by columns. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    float *m = malloc(n * n * sizeof *m), *product = malloc(n * n * sizeof *product);
    for (long i = 0; i < n * n; i++)
        m[i] = i % 13;
    for (long i = 0; i < n; i++)
        for (long j = 0; j <= i; j++) {
            float sum = 0;
            for (long k = 0; k < n; k++)
                sum += m[k * n + i] * m[k * n + j];
            product[i * n + j] = product[j * n + i] = sum;
        }
    printf("%f\n", product[n + 1]);
}
