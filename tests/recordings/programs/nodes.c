/* Walks 300 small cells, which were allocated between large ones. */
#include <stdlib.h>

struct node { struct node *next; };

__attribute__((noipa)) int walk(struct node *node)
{
    int n = 0;
    for (; node; node = node->next)
        n++;
    return n;
}

int main(void)
{
    struct node *list = NULL;
    for (int i = 0; i < 300; i++) {
        struct node *node = malloc(sizeof *node); /* NODE */
        void *volatile padding = malloc(4096);
        node->next = list;
        list = node;
    }
    return walk(list) + walk(list) != 600;
}
