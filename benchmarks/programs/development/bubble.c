/* Bubble sort n random numbers. */
#include "../common.h"

int main(int argc, char **argv)
{
    int n = atoi(argv[1]), *a = malloc(n * sizeof *a);
    uint64_t state = 5;
    for (int i = 0; i < n; i++)
        a[i] = next_random(&state);
    for (int i = 0; i < n; i++)
        for (int j = 0; j + 1 < n - i; j++)
            if (a[j] > a[j + 1]) {
                int larger = a[j];
                a[j] = a[j + 1];
                a[j + 1] = larger;
            }
    printf("%d\n", a[9]);
}
