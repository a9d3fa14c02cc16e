/* Follow pointers round one random cycle of nodes, each a line long. */
#include "../common.h"

struct node { struct node *next; char rest[56]; };

int main(int argc, char **argv)
{
    long n = atol(argv[1]) * 1024 / sizeof(struct node), steps = atol(argv[2]);
    struct node *nodes = malloc(n * sizeof *nodes), *p = nodes;
    uint64_t state = 1;
    nodes[0].next = nodes;
    for (long i = 1; i < n; i++) {
        struct node *before = &nodes[next_random(&state) % i];
        nodes[i].next = before->next;
        before->next = &nodes[i];
    }
    while (steps--)
        p = p->next;
    printf("%ld\n", (long)(p - nodes));
}
