/* Touches, unmaps, moves, discards and forks over pages. It prints its faults and its child's. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define SIZE (500 * PAGE)

static char *fresh(int flags)
{
    return mmap(0, SIZE, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
}

static void touch(volatile char *start, long size)
{
    for (long at = 0; at < size; at += PAGE)
        start[at] = 1;
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    munmap(fresh(MAP_PRIVATE | MAP_POPULATE), SIZE);
    char *pages = fresh(MAP_PRIVATE), *shared = fresh(MAP_SHARED);
    touch(pages, SIZE);
    munmap(pages, SIZE);
    touch(pages = fresh(MAP_PRIVATE), SIZE);
    madvise(pages, SIZE, MADV_DONTNEED);
    touch(pages, SIZE);
    touch(pages = mremap(pages, SIZE, 2 * SIZE, MREMAP_MAYMOVE), 2 * SIZE);
    mprotect(pages, SIZE, PROT_READ);
    touch(sbrk(SIZE), SIZE);
    touch(shared, SIZE);
    if (fork() == 0) {
        touch(pages + SIZE, SIZE);
        touch(shared, SIZE);
        _exit(0);
    }
    wait(NULL);
    touch(pages + SIZE, SIZE);
    struct rusage self, child;
    getrusage(RUSAGE_SELF, &self);
    getrusage(RUSAGE_CHILDREN, &child);
    printf("%ld %ld\n", self.ru_minflt + self.ru_majflt, child.ru_minflt + child.ru_majflt);
}
