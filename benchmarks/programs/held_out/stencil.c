/* Smooth an n by n grid: each point becomes the mean of its four neighbours. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    double *a = malloc(n * n * 8), *b = malloc(n * n * 8);
    for (long i = 0; i < n * n; i++)
        a[i] = b[i] = i % 13;
    for (long times = atol(argv[2]); times; times--) {
        for (long row = n; row < n * n - n; row += n)
            for (long i = row + 1; i < row + n - 1; i++)
                b[i] = (a[i - n] + a[i - 1] + a[i + 1] + a[i + n]) / 4;
        double *was = a;
        a = b, b = was;
    }
    printf("%f\n", a[n * n / 2]);
}
