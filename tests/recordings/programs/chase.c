/* Loads that wait for each other, and loads that do not. */
#include <unistd.h>

#define N 500

struct node { struct node *next; long value; } nodes[N];
char buffer[10000];

__attribute__((noipa)) static long chase(struct node *node)
{
    long total = 0;
    for (int i = 0; i < N; i++) {
        total += node->value;
        node = node->next;
    }
    return total;
}

__attribute__((noipa)) static long scan(volatile struct node *all)
{
    long total = 0;
    for (int i = 0; i < N; i++)
        total += all[i].value;
    return total;
}

int keys[N];

/* Each index comes from a comparison, whose flags are first used by a branch. */
__attribute__((noipa)) static long step_by_flags(int wanted)
{
    long at = 0;
#ifdef __x86_64__
    __asm__("1: xor %%ecx, %%ecx; cmp %2, (%1, %0, 4); je 2f; setl %%cl; add %%rcx, %0; jmp 1b; 2:"
            : "+r"(at) : "r"(keys), "r"(wanted) : "rcx", "cc", "memory");
#endif
    return at;
}

int main(void)
{
    for (int i = 0; i < N; i++)
        nodes[i].next = &nodes[(i + 7) % N];
    keys[N - 1] = 1;
    return chase(nodes) + (step_by_flags(1) < 0) + scan(nodes) + (read(0, buffer, sizeof buffer) < 0);
}
