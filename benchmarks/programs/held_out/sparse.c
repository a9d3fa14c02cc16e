/* Write to random places in some MiB that start untouched, so that most writes fault. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) << 20, sum = 0;
    char *bytes = calloc(n, 1);
    uint64_t state = 11;
    for (long steps = atol(argv[2]); steps; steps--)
        bytes[next_random(&state) % n] = 1;
    for (long i = 0; i < n; i += 1 << 20)
        sum += bytes[i];
    printf("%ld\n", sum);
}
