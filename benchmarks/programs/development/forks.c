/* Fill some MiB, and fork children in turn that each write to every page. */
#include "../common.h"
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    long size = atol(argv[1]) << 20, times = atol(argv[2]);
    volatile char *memory = malloc(size);
    for (pid_t child = 1; times-- >= 0 && child; wait(NULL)) {
        child = memory[0] ? fork() : 1;
        for (long i = 0; i < size && (!child || !memory[size - 4096]); i += 4096)
            memory[i] = 1;
    }
}
