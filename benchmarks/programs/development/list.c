/* Allocate n nodes, link them in a shuffled order, and sum the list several times. */
#include "../common.h"

struct node { struct node *next; long value[4]; };

int main(int argc, char **argv)
{
    long n = atol(argv[1]), sum = 0;
    struct node **all = malloc(n * sizeof *all), *head = NULL;
    uint64_t state = 19;
    for (long i = 0; i < n; i++) {
        long j = next_random(&state) % (i + 1);
        all[i] = all[j];
        all[j] = malloc(sizeof **all);
    }
    for (long i = 0; i < n; i++)
        all[i]->next = head, all[i]->value[0] = i, head = all[i];
    for (long times = atol(argv[2]); times; times--)
        for (struct node *p = head; p; p = p->next)
            sum += p->value[0];
    printf("%ld\n", sum);
}
