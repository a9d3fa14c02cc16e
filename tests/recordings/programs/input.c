/* Read input into a buffer larger than a first-level cache, then words that lie across two lines. */

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static char buffer[1 << 20] __attribute__((aligned(64)));

int main(void)
{
    long sum = 0, word;
    int zeros = open("/dev/zero", O_RDONLY);
    for (int round = 0; round < 4; round++) {
        sum += read(zeros, buffer, sizeof buffer) != sizeof buffer;
        for (unsigned at = 60; at < sizeof buffer; at += 128) {
            memcpy(&word, buffer + at, sizeof word);
            sum += word;
        }
    }
    return sum != 0;
}
