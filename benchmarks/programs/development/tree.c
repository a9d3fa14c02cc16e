/* Put random keys in a binary search tree, and search it for more. */
#include "../common.h"

struct node { uint64_t key; struct node *left, *right; };

static struct node **find(struct node **link, uint64_t key)
{
    while (*link && (*link)->key != key)
        link = key < (*link)->key ? &(*link)->left : &(*link)->right;
    return link;
}

int main(int argc, char **argv)
{
    struct node *root = NULL;
    uint64_t state = 11, found = 0;
    for (long n = atol(argv[1]); n; n--) {
        uint64_t key = next_random(&state) >> 40;
        struct node **link = find(&root, key);
        if (!*link) {
            *link = calloc(1, sizeof **link);
            (*link)->key = key;
        }
    }
    for (long n = atol(argv[2]); n; n--)
        found += *find(&root, next_random(&state) >> 40) != NULL;
    printf("%lu\n", found);
}
