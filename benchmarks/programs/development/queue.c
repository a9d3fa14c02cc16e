/* Keep n keys in a binary heap, and many times replace the least with a larger one. */
#include "../common.h"

int main(int argc, char **argv)
{
    long n = atol(argv[1]);
    uint64_t *heap = malloc(n * sizeof *heap), state = 31;
    for (long i = 0; i < n; i++)
        heap[i] = i;
    for (long times = atol(argv[2]); times; times--) {
        uint64_t key = heap[0] + next_random(&state) % n;
        long at = 0;
        for (long child = 1; child + 1 < n; at = child, child = 2 * at + 1) {
            child += heap[child + 1] < heap[child];
            if (heap[child] >= key)
                break;
            heap[at] = heap[child];
        }
        heap[at] = key;
    }
    printf("%lu\n", heap[0]);
}
