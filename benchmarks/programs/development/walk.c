/* Sum an n by n matrix several times, by rows or by columns. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[2]), times = atol(argv[3]);
    long across = strcmp(argv[1], "rows") ? n : 1, down = across == 1 ? n : 1;
    double *m = malloc(n * n * sizeof *m), sum = 0;
    for (long i = 0; i < n * n; i++)
        m[i] = i & 7;
    while (times--)
        for (long i = 0; i < n; i++)
            for (long j = 0; j < n; j++)
                sum += m[i * down + j * across];
    printf("%f\n", sum);
}
