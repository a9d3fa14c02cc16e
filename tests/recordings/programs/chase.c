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

int main(void)
{
    for (int i = 0; i < N; i++)
        nodes[i].next = &nodes[(i + 7) % N];
    return chase(nodes) + scan(nodes) + (read(0, buffer, sizeof buffer) < 0);
}
