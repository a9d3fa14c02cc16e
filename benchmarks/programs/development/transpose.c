/* Transpose an n by n matrix into another, several times. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    float *a = malloc(n * n * sizeof *a), *b = malloc(n * n * sizeof *b);
    for (long i = 0; i < n * n; i++)
        a[i] = i;
    for (long times = atol(argv[2]); times; times--) {
        for (long i = 0; i < n; i++)
            for (long j = 0; j < n; j++)
                b[j * n + i] = a[i * n + j];
        float *was = a;
        a = b, b = was;
    }
    printf("%f\n", a[n + 2]);
}
