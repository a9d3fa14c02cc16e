/* Count the primes below n. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]), count = 0;
    char *struck = calloc(n, 1);
    for (long i = 2; i < n; i++)
        if (!struck[i]) {
            count++;
            for (long j = i * i; j < n; j += i)
                struck[j] = 1;
        }
    printf("%ld\n", count);
}
