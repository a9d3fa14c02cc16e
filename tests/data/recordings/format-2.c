/* format-2.rec is a recording of this, built as `app` with cc -O1 -g -pthread on Debian 12. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void *work(void *unused)
{
    volatile char *cell = calloc(3, 300000);
    cell = realloc((void *)cell, 2000000);
    for (int i = 1; i <= 400; i++)
        cell[i * 4096] = 1;
    free((void *)cell);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}
