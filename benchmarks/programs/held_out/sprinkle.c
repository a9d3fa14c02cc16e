/* Write to so many random places in some MiB of new memory. Most are a page's first touch. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) << 20, sum = 0;
    char *memory = calloc(n, 1);
    uint64_t state = 59;
    for (long times = atol(argv[2]); times; times--)
        sum += memory[next_random(&state) % n]++;
    printf("%ld\n", sum);
}
