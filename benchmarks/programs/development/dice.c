/* Count so many of the C library's random numbers. Each call of `rand` takes a lock. */
#include "../common.h"

int main(int argc, char **argv)
{
    static int counts[65536];
    long sum = 0;
    for (long n = atol(argv[1]); n; n--)
        sum += counts[rand() % 65536]++;
    printf("%ld\n", sum);
}
