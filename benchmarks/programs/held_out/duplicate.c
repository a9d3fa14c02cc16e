/* Copy some MiB into fresh memory and free the original, several times. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]) << 20;
    char *bytes = malloc(n);
    memset(bytes, argc, n);
    for (long times = atol(argv[2]); times; times--) {
        char *copy = memcpy(malloc(n), bytes, n);
        free(bytes);
        bytes = copy;
        bytes[times]++;
    }
    printf("%d\n", bytes[1] + bytes[n / 2]);
}
