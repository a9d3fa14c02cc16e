/* Add a multiple of one array to another, into a third. Each takes some KiB. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 128;
    double *a = malloc(n * 8), *b = malloc(n * 8), *c = malloc(n * 8);
    for (long i = 0; i < n; i++)
        b[i] = 1, c[i] = i;
    for (long times = atol(argv[2]); times; times--) {
        for (long i = 0; i < n; i++)
            a[i] = b[i] + 3 * c[i];
        double *was = a;
        a = b, b = was;
    }
    printf("%f\n", b[n / 2]);
}
