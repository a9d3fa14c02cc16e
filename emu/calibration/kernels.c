/* The kernels that `emu calibrate` times. Each isolates one figure of the computer.

   Each line of input is a kernel's name and three numbers. The answer is a line with the
   nanoseconds that one of its steps takes: the median of many tries, each so short that few
   are interrupted. */

#define _GNU_SOURCE
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TRIES 24
#define KEEP(x) __asm__ volatile("" : "+r"(x)) /* the compiler must work x out, just here */
#define TWICE(x) x x
#define TIMES_8(x) TWICE(TWICE(TWICE(x)))
#define LOAD(address) (*(volatile size_t *)(address))

/* Seven instructions that hardly wait for each other: two loads, a store, four sums. */
#define MIX \
    t = scratch[0]; KEEP(t); a += t; KEEP(a); b ^= t; KEEP(b); \
    t = scratch[1]; KEEP(t); c += t; KEEP(c); d ^= t; KEEP(d); scratch[8] = t;

static char *arena;
static size_t arena_bytes, page, line;
static size_t x, y, z;      /* the kernel's numbers */
static size_t *order, next; /* offsets in the arena, and how far a kernel has got */
static void *cursor;
static void (*prepare)(void); /* called before each try, and not timed */

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1e9 + t.tv_nsec;
}

static size_t below(size_t n)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % n;
}

static char *map(size_t bytes)
{
    char *memory = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

static int compare(const void *a, const void *b)
{
    return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

static double median(void (*kernel)(size_t), size_t n_steps)
{
    double took[TRIES];
    for (int i = 0; i < TRIES; i++) {
        if (prepare)
            prepare();
        double start = now();
        kernel(n_steps);
        took[i] = now() - start;
    }
    qsort(took, TRIES, sizeof *took, compare);
    return took[TRIES / 2] / n_steps;
}

/* Order x lines, one from each y bytes. Each run of z is shuffled, so that no prefetcher can
   follow, while a small z keeps to few pages. They fall evenly on a cache's sets. */
static void shuffle(void)
{
    order = realloc(order, x * sizeof *order);
    for (size_t i = 0; i < x; i++) {
        size_t j = i - below(i % z + 1);
        order[i] = order[j];
        order[j] = i * y + (i * y / page + i * y / page / 64) % (y / line) * line;
    }
    next = 0;
}

/* The core. */

static void add(size_t n)
{
    size_t a = 1, b = n;
    for (; n; n -= 16) {
        TIMES_8(a += b; KEEP(a); b += a; KEEP(b);)
    }
}

static void add_floats(size_t n)
{
    static volatile double kept = 1;
    double a = kept, b = kept;
    for (; n; n -= 8) {
        TIMES_8(a += b;)
    }
    kept = a > 0;
}

/* The same two, with the sum kept in memory. */
static void add_in_memory(size_t n)
{
    static volatile size_t a;
    for (; n; n--)
        a += n;
}

static void add_floats_in_memory(size_t n)
{
    static volatile double a;
    for (double b = n; n; n--)
        a += b;
}

static void add_to_half(size_t n)
{
    static volatile union { uint64_t whole; uint32_t half; } a;
    for (; n; n--)
        a.half = a.whole + n;
}

static void add_atomically(size_t n)
{
    static size_t a;
    for (; n; n--)
        __atomic_fetch_add(&a, n, __ATOMIC_SEQ_CST);
}

/* The no-ops leave some units idle, so that only the width of issue limits it. */
static void mix(size_t n)
{
    volatile size_t scratch[9] = {0};
    size_t a = 0, b = 0, c = 0, d = 0, t;
    for (size_t i = n / 162; i; i--) { /* with two instructions for the loop */
        TWICE(TIMES_8(MIX __asm__ volatile("nop; nop; nop");))
    }
}

/* A branch that is taken at random, x times in 256. */
static void branch(size_t n)
{
    static uint64_t state = 1;
    size_t taken = 0, s = state, limit = x;
    for (; n; n--) {
        s = s * 6364136223846793005u + 1442695040888963407u;
        if (s >> 56 < limit) {
            taken++;
            KEEP(taken);
        }
    }
    state = s;
}

/* Memory. */

static void chase(size_t n)
{
    void *p = cursor;
    for (; n; n -= 8) {
        TIMES_8(p = *(void **)p;)
    }
    cursor = p;
}

static void link_lines(void)
{
    shuffle();
    for (size_t i = 0; i < x; i++)
        *(void **)(arena + order[i]) = arena + order[(i + 1) % x];
    cursor = arena + order[0];
}

static double time_chase(void)
{
    link_lines();
    if (x * y < arena_bytes) /* or else no cache is meant to hold it */
        chase(x * 2 & ~7);
    return median(chase, 4096);
}

static size_t microseconds;

static void read_all_and_wait(void)
{
    for (size_t i = 0; i < x; i++)
        LOAD(arena + order[i]);
    cursor = arena + order[0];
    for (double until = now() + microseconds * 1e3; now() < until;)
        continue;
}

/* Chase the first of x lines, y microseconds after reading them all. A plain chase may be so slow
   that other work pushes its lines out of a shared cache. */
static double time_revisit(void)
{
    microseconds = y, y = line, prepare = read_all_and_wait;
    link_lines();
    return median(chase, 1024);
}

/* The next n of the offsets. There must be that many. */
static size_t *take(size_t n)
{
    next = next + 2 * n > x ? 0 : next + n;
    return order + next;
}

static void gather(size_t n)
{
    for (size_t *at = take(n), *end = at + n; at < end; at++)
        LOAD(arena + *at);
}

/* The same, for lines that have all just been read a few times. */
static double time_reread(void)
{
    shuffle();
    for (int round = 0; round < 4; round++)
        for (size_t i = 0; i < x; i++)
            LOAD(arena + order[i]);
    return median(gather, x / 32);
}

/* So few of these loads fit in the window that nothing else limits their overlap. */
static void gather_apart(size_t n)
{
    volatile size_t scratch[9] = {0};
    size_t a = 0, b = 0, c = 0, d = 0, t;
    for (size_t *at = take(n), *end = at + n; at < end; at++) {
        LOAD(arena + *at);
        TIMES_8(MIX)
    }
}

/* Read x bytes in order, again and again. A step is a line. */
static void stream(size_t n)
{
    size_t at = next, end = x, step = line;
    for (char *base = arena; n; n -= 8) {
        TIMES_8(LOAD(base + at); at += step;)
        at = at + 8 * step > end ? 0 : at;
    }
    next = at;
}

/* Read x lines that are y bytes apart, again and again; or with a z, write them. */
static void stride(size_t n)
{
    size_t step = y, writes = z;
    for (n /= x; n; n--)
        for (char *at = arena, *end = at + x * step; at < end;) {
            if (writes) {
                TIMES_8(LOAD(at) = n; at += step;)
            } else {
                TIMES_8(LOAD(at); at += step;)
            }
        }
}

/* Write x bytes in order. A step is a page. */
static void fill(size_t n)
{
    for (; n; n--, next = (next + page) % x)
        memset(arena + next, 1, page);
}

/* The operating system. */

static void call(size_t n)
{
    for (; n; n--)
        syscall(SYS_getppid);
}

/* Touch new pages, and give them back. */
static void fault(size_t n)
{
    char *memory = map(n * page);
    for (size_t i = 0; i < n; i++)
        ((volatile char *)memory)[i * page] = 1;
    munmap(memory, n * page);
}

static void protect(size_t n)
{
    mprotect(arena, n / 2 * page, PROT_READ);
    mprotect(arena, n / 2 * page, PROT_READ | PROT_WRITE);
}

static double run(const char *name)
{
    next = 0, prepare = NULL;
    if (!strcmp(name, "add")) return median(add, 1 << 18);
    if (!strcmp(name, "add_floats")) return median(add_floats, 1 << 16);
    if (!strcmp(name, "add_in_memory")) return median(add_in_memory, 1 << 15);
    if (!strcmp(name, "add_floats_in_memory")) return median(add_floats_in_memory, 1 << 14);
    if (!strcmp(name, "add_to_half")) return median(add_to_half, 1 << 13);
    if (!strcmp(name, "add_atomically")) return median(add_atomically, 1 << 13);
    if (!strcmp(name, "stride")) return median(stride, x * (1 + 32768 / x));
    if (!strcmp(name, "mix")) return median(mix, 162 << 12);
    if (!strcmp(name, "branch")) return median(branch, 1 << 15);
    if (!strcmp(name, "chase")) return time_chase();
    if (!strcmp(name, "revisit")) return time_revisit();
    if (!strcmp(name, "gather")) return shuffle(), median(gather, x < 8192 ? x : 8192);
    if (!strcmp(name, "reread")) return time_reread();
    if (!strcmp(name, "gather_apart")) return shuffle(), median(gather_apart, 8192);
    if (!strcmp(name, "stream")) return median(stream, 1 << 15);
    if (!strcmp(name, "fill")) return median(fill, 512);
    if (!strcmp(name, "call")) return median(call, 512);
    if (!strcmp(name, "fault")) return median(fault, 512);
    if (!strcmp(name, "protect")) return median(protect, 2048);
    fprintf(stderr, "there is no kernel %s\n", name);
    exit(1);
}

/* The arguments are the bytes of the arena and of a line, and the processor to run on. */
int main(int argc, char **argv)
{
    char name[32];
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(atoi(argv[3]), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    arena_bytes = atol(argv[1]), line = atol(argv[2]), page = sysconf(_SC_PAGESIZE);
    arena = map(arena_bytes);
    memset(arena, 1, arena_bytes);
    while (scanf("%31s %zu %zu %zu", name, &x, &y, &z) == 4)
        printf("%f\n", run(name));
    return 0;
}
