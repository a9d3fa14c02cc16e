/* Multiply a sparse matrix, of 8 entries a row at random columns, by a vector of some KiB. */
#include "../common.h"

#define ROWS 50000

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 128;
    double *x = malloc(n * 8), *y = calloc(ROWS, 8);
    int *columns = malloc(8 * ROWS * sizeof *columns);
    uint64_t state = 23;
    for (long i = 0; i < n; i++)
        x[i] = i;
    for (long i = 0; i < 8 * ROWS; i++)
        columns[i] = next_random(&state) % n;
    for (long times = atol(argv[2]); times; times--)
        for (long row = 0; row < ROWS; row++) {
            double sum = y[row];
            for (int i = 0; i < 8; i++)
                sum += x[columns[8 * row + i]];
            y[row] = sum;
        }
    printf("%f\n", y[9]);
}
