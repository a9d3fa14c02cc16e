/* Do what the arguments say to one mapping, and print the page faults that each word caused.
 *
 * map, map_shared, map_file, map_file_shared, map_huge and sbrk make the mapping. read and write
 * touch each of its pages. fork starts a child, which goes on from the next word; the parent
 * waits for it, and goes on after its exit.
 */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define HUGE (512 * PAGE)
#define RW (PROT_READ | PROT_WRITE)

static long faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* Call it for no pages first, so that its own code and stack do not fault. */
static long touch(volatile char *memory, long size, int writes) {
    long before = faults();
    for (long at = 0; at < size; at += PAGE) {
        if (writes)
            memory[at] = 1;
        else
            (void)memory[at];
    }
    return faults() - before;
}

static char *map(long size, int flags, int file) {
    char *room = mmap(0, size + 2 * HUGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *aligned = (char *)(((uintptr_t)room + HUGE) & -(uintptr_t)HUGE);
    char *memory = mmap(aligned, size, RW, flags | MAP_FIXED, file, 0);
    if (memory == MAP_FAILED)
        exit(1);
    madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

/* It is in memory, so its pages are all in the page cache and need no disk blocks. */
static int cached_file(long size) {
    static char page[PAGE];
    int file = memfd_create("data", 0);
    for (long at = 0; at < size; at += PAGE)
        if (write(file, page, PAGE) != PAGE)
            exit(1);
    return file;
}

int main(int argc, char **argv) {
    long size = atol(argv[1]);
    char *memory = 0;
    setvbuf(stdout, 0, _IONBF, 0);
    for (int i = 2; i < argc; i++) {
#define IS(word) (strcmp(argv[i], word) == 0)
        if (IS("read") || IS("write")) {
            touch(memory, 0, IS("write"));
            printf("%ld\n", touch(memory, size, IS("write")));
        } else if (IS("map") || IS("map_huge")) {
            memory = map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
            madvise(memory, size, IS("map") ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
        } else if (IS("map_shared")) {
            memory = map(size, MAP_SHARED | MAP_ANONYMOUS, -1);
        } else if (IS("map_file") || IS("map_file_shared")) {
            memory = map(size, IS("map_file") ? MAP_PRIVATE : MAP_SHARED, cached_file(size));
        } else if (IS("sbrk")) {
            sbrk(-(uintptr_t)sbrk(0) % PAGE);
            memory = sbrk(size);
        } else if (IS("shrink")) {
            sbrk(-size);
        } else if (IS("unmap")) {
            munmap(memory, size);
        } else if (IS("dontneed")) {
            madvise(memory, size / 2, MADV_DONTNEED);
        } else if (IS("protect")) {
            mprotect(memory, size, PROT_READ);
        } else if (IS("unprotect")) {
            mprotect(memory, size, RW);
        } else if (IS("exit")) {
            _exit(0);
        } else if (IS("fork") && fork() != 0) {
            wait(0);
            for (int depth = 1; depth > 0; depth += IS("fork") - IS("exit"))
                i++;
        }
    }
    return 0;
}
