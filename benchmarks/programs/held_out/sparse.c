/* Read and then write random words of a zeroed array of some MiB, most of which is never used. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) << 17, *array = calloc(n, sizeof *array), sum = 0;
    uint64_t state = 13;
    for (long steps = atol(argv[2]); steps; steps--) {
        volatile long *word = &array[next_random(&state) % n];
        sum += *word;
        *word = steps;
    }
    printf("%ld\n", sum);
}
