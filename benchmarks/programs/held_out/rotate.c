/* Turn an n by n picture through a right angle, so many times. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    uint32_t *from = malloc(n * n * sizeof *from), *to = malloc(n * n * sizeof *to);
    for (long i = 0; i < n * n; i++)
        from[i] = i * 2654435761u;
    for (long times = atol(argv[2]); times; times--) {
        for (long y = 0; y < n; y++)
            for (long x = 0; x < n; x++)
                to[y * n + x] = from[(n - 1 - x) * n + y];
        uint32_t *turned = to;
        to = from, from = turned;
    }
    printf("%u\n", from[n + 1]);
}
