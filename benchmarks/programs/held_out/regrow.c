/* Append some MiB to a buffer that is copied each time it doubles, and do that so many times. */
#include "../common.h"

int main(int argc, char **argv)
{
    long most = atol(argv[1]) << 17, sum = 0;
    for (long times = atol(argv[2]); times; times--) {
        long room = 16, *items = malloc(room * sizeof *items);
        for (long n = 0; n < most; n++) {
            if (n == room) {
                long *old = items;
                items = memcpy(malloc((room *= 2) * sizeof *items), old, n * sizeof *items);
                free(old);
            }
            items[n] = n ^ times;
        }
        sum += items[most / 3];
        free(items);
    }
    printf("%ld\n", sum);
}
