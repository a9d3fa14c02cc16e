/* Every kind of call to the allocator, and accesses to a cell, a global and the stack. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

long table[1000];

__attribute__((noipa)) static long sum(volatile long *values, int n)
{
    long total = 0;
    for (int i = 0; i < n; i++)
        total += values[i]; /* SUM */
    return total;
}

int main(void)
{
    long *volatile kept = calloc(700, sizeof(long)); /* CALLOC */
    char *volatile grown = malloc(10);
    grown = realloc(grown, 300000);
    grown = realloc(grown, 900000);
    char *volatile text = strdup("seventeen letters"); /* STRDUP */
    void *aligned;
    if (posix_memalign(&aligned, 256, 1234) != 0)
        return 1;
    free(NULL);
    free(aligned);
    free(grown);
    free(text);
    long local[50] = {0};
    return sum(kept, 700) + sum(table, 1000) + sum(local, 50);
}
