/* Writes to 100 pages, and then crashes or waits for a signal. */
#include <unistd.h>

volatile char pages[100][4096];

int main(int argc, char **argv)
{
    for (int i = 0; i < 100; i++)
        pages[i][0] = 1;
    if (argc > 1 && write(1, "ready\n", 6) > 0)
        pause();
    *(volatile int *)8 = 1;
}
