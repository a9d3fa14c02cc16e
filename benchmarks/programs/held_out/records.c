/* Search some KiB of sorted records with the C library's `bsearch`, so many times. */
#include "../common.h"

typedef struct { uint64_t key, value[2]; } Record;

static int compare(const void *key, const void *record)
{
    uint64_t a = *(const uint64_t *)key, b = ((const Record *)record)->key;
    return a < b ? -1 : a > b;
}

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 1024 / sizeof(Record), sum = 0;
    Record *records = malloc(n * sizeof *records);
    uint64_t state = 53;
    for (long i = 0; i < n; i++)
        records[i] = (Record){2 * i, {i, 1}};
    for (long times = atol(argv[2]); times; times--) {
        uint64_t key = next_random(&state) % (2 * n);
        Record *found = bsearch(&key, records, n, sizeof *records, compare);
        sum += found ? found->value[0] : 0;
    }
    printf("%ld\n", sum);
}
