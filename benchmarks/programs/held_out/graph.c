/* Search a random graph breadth first. It has n nodes, each with four edges. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]), head = 0, tail = 1;
    int *edges = malloc(4 * n * sizeof *edges), *queue = malloc(n * sizeof *queue);
    int *depths = malloc(n * sizeof *depths);
    uint64_t state = 7;
    for (long i = 0; i < 4 * n; i++)
        edges[i] = next_random(&state) % n;
    memset(depths, -1, n * sizeof *depths);
    queue[0] = depths[0] = 0;
    while (head < tail) {
        int from = queue[head++];
        for (int *to = edges + 4L * from; to < edges + 4L * from + 4; to++)
            if (depths[*to] < 0)
                depths[*to] = depths[from] + 1, queue[tail++] = *to;
    }
    printf("%ld %d\n", tail, depths[queue[tail - 1]]);
}
