/* Append to an array until it has some MiB, doubling its room as needed. Do that several times. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) << 14, sum = 0;
    for (long times = atol(argv[2]); times; times--) {
        long room = 16;
        struct { long value, rest[7]; } *items = malloc(room * sizeof *items);
        for (long i = 0; i < n; i++) {
            if (i == room)
                items = realloc(items, (room *= 2) * sizeof *items);
            items[i].value = i;
        }
        sum += items[n / 2].value;
        free(items);
    }
    printf("%ld\n", sum);
}
