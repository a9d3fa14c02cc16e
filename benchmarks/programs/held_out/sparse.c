/* Multiply a vector of some KiB by a sparse matrix with 100,000 rows, so many times. */
#include "../common.h"

enum { ROWS = 100000, IN_A_ROW = 6 };

int main(int argc, char **argv)
{
    static uint32_t columns[ROWS][IN_A_ROW];
    static double result[ROWS];
    long n = atol(argv[1]) * 128;
    double *vector = malloc(n * sizeof *vector);
    uint64_t state = 47;
    for (long i = 0; i < n; i++)
        vector[i] = i & 15;
    for (long i = 0; i < ROWS; i++)
        for (int k = 0; k < IN_A_ROW; k++)
            columns[i][k] = next_random(&state) % n;
    for (long times = atol(argv[2]); times; times--)
        for (long i = 0; i < ROWS; i++)
            for (int k = 0; k < IN_A_ROW; k++)
                result[i] += vector[columns[i][k]] * (k + 1);
    printf("%f\n", result[ROWS / 2]);
}
