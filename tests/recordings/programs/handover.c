/* The main thread works long, and then lets two others go: one that waits on a futex, and one that
   polls for the address of some new pages. */
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

static sem_t go;
static volatile char *volatile pages;

static void *waits(void *unused)
{
    sem_wait(&go);
    return NULL;
}

static void *polls(void *unused)
{
    while (!pages)
        usleep(20000);
    pages[0] = 1;
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    sem_init(&go, 0, 0);
    pthread_create(&threads[0], NULL, waits, NULL);
    pthread_create(&threads[1], NULL, polls, NULL);
    usleep(300000);
    for (volatile int i = 0; i < 50000; i++)
        continue;
    pages = mmap(0, 40960, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sem_post(&go);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}
