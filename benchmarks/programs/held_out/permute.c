/* Go round a random cycle of indexes, in an array of some KiB. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 1024 / 32;
    struct { uint32_t next, rest[7]; } *cells = malloc(n * sizeof *cells);
    uint64_t state = 5;
    for (long i = 0; i < n; i++)
        cells[i].next = i;
    for (long i = n - 1; i > 0; i--) {
        long j = next_random(&state) % i;
        uint32_t was = cells[i].next;
        cells[i].next = cells[j].next, cells[j].next = was;
    }
    uint32_t at = 0;
    for (long steps = atol(argv[2]); steps; steps--)
        at = cells[at].next;
    printf("%u\n", at);
}
