/* Square an n by n matrix of whole numbers, in the textbook's order of loops. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    long *m = malloc(n * n * sizeof *m), *result = malloc(n * n * sizeof *result);
    for (long i = 0; i < n * n; i++)
        m[i] = i % 9 - 4;
    for (long row = 0; row < n; row++)
        for (long column = 0; column < n; column++) {
            long sum = 0;
            for (long k = 0; k < n; k++)
                sum += m[row * n + k] * m[k * n + column];
            result[row * n + column] = sum;
        }
    printf("%ld\n", result[n * n / 2]);
}
