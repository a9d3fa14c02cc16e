/* Three threads with equal work: all at once, or with an argument, each joined before the next. */
#include <pthread.h>
#include <stdlib.h>

static void *work(void *unused)
{
    volatile long *cell = malloc(800);
    for (int i = 0; i < 3000; i++)
        cell[i % 100] = i;
    free((void *)cell);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        pthread_create(&threads[i], NULL, work, NULL);
        if (argc > 1)
            pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < 3 && argc == 1; i++)
        pthread_join(threads[i], NULL);
}
