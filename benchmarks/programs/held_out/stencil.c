/* Spread heat over an n by n plate, several times: each cell becomes the mean of four others. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    double *now = calloc(n * n, sizeof *now), *next = calloc(n * n, sizeof *next);
    for (long i = 0; i < n * n; i++)
        now[i] = next[i] = 1 + i % 5;
    for (long times = atol(argv[2]); times; times--) {
        for (long i = n; i < n * (n - 1); i += n)
            for (long j = i + 1; j < i + n - 1; j++)
                next[j] = (now[j - n] + now[j - 1] + now[j + 1] + now[j + n]) / 4;
        double *was = now;
        now = next, next = was;
    }
    printf("%f\n", now[n * n / 2 + 5]);
}
