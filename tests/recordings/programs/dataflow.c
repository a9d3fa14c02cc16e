/* Loops whose speed is set by what each instruction needs, and not by how many there are. */

#define KEEP(x) __asm__ volatile("" : "+r"(x))
#define ROUNDS 2000

__attribute__((noinline)) long in_turn(long a, long by)
{
    for (int i = 0; i < ROUNDS; i++) {
        a *= by; KEEP(a);
        a *= by; KEEP(a);
        a ^= by; KEEP(a);
    }
    return a;
}

__attribute__((noinline)) long side_by_side(long a, long by)
{
    long b = a + 1, c = a + 2;
    for (int i = 0; i < ROUNDS; i++) {
        a *= by; KEEP(a);
        b *= by; KEEP(b);
        c ^= by; KEEP(c);
    }
    return a + b + c;
}

__attribute__((noinline)) double floats(double a, double by)
{
    for (int i = 0; i < ROUNDS; i++)
        a = a + by + by;
    return a;
}

/* The compiler's own `cmp` and `cmov`, or their like, each wait for the other. */
__attribute__((noinline)) long least(long a, long by)
{
    for (long i = 0; i < ROUNDS; i++) {
        long other = i; KEEP(other);
        a = other < a ? other : a; KEEP(a);
    }
    return a + by;
}

double table[ROUNDS];

/* No round needs the one before, although each uses the same register. */
__attribute__((noinline)) void scale(double by)
{
    for (int i = 0; i < ROUNDS; i++)
        table[i] = (table[i] * by + by) * by;
}

#define TEN(x) x x x x x x x x x x

/* Valgrind cuts a round into several blocks, and the chain passes between two registers. */
__attribute__((noinline)) long long_round(long a, long b)
{
    for (int i = 0; i < ROUNDS; i++) {
        TEN(TEN(a += b; KEEP(a); b ^= a; KEEP(b);))
    }
    return a + b;
}

/* Each register's old value is needed after it has been given its new one. */
__attribute__((noinline)) long swapped(long a, long b, long by)
{
    for (int i = 0; i < ROUNDS; i++) {
        long old = a;
        a = b * by; KEEP(a);
        a *= by; KEEP(a);
        b = old; KEEP(b);
    }
    return a + b;
}

long indexes[8];

__attribute__((noinline)) long read_then_multiply(long at, long by)
{
    for (int i = 0; i < ROUNDS; i++) {
        at = indexes[at] * by; KEEP(at);
    }
    return at;
}

__attribute__((noinline)) long scan(volatile long *cells)
{
    long last = 0;
    for (int i = 0; i < ROUNDS; i++)
        last = cells[i & 7];
    return last;
}

/* Each index comes from a comparison, whose flags are first used by a branch. */
__attribute__((noinline)) long step_by_flags(void)
{
    long at = 0;
#ifdef __x86_64__
    for (int i = 0; i < ROUNDS; i++)
        __asm__("xor %%ecx, %%ecx; cmpq $1, (%1, %0, 8); je 1f; setg %%cl; mov %%rcx, %0; 1:"
                : "+r"(at) : "r"(indexes) : "rcx", "cc", "memory");
#endif
    return at;
}

volatile union { long whole; int half; double real; } kept;

__attribute__((noinline)) void through_memory(long by)
{
    for (int i = 0; i < ROUNDS; i++)
        kept.whole *= by;
}

__attribute__((noinline)) void floats_through_memory(double by)
{
    for (int i = 0; i < ROUNDS; i++)
        kept.real += by;
}

__attribute__((noinline)) void through_half(long by)
{
    for (int i = 0; i < ROUNDS; i++)
        kept.half = kept.whole * by;
}

__attribute__((noinline)) void atomically(void)
{
    for (int i = 0; i < ROUNDS; i++)
        __atomic_fetch_add(&indexes[1 + i % 4], 1, __ATOMIC_SEQ_CST);
}

/* Each round reads another line, and its arithmetic is far quicker than memory. */
long wide[ROUNDS][8];

__attribute__((noinline)) long streaming(long by)
{
    long sum = 0;
    for (int i = 0; i < ROUNDS; i++)
        sum += wide[i][0] * by * wide[i][1];
    return sum;
}

/* Its reads wait for the chain, and nothing waits for them. */
__attribute__((noinline)) long scattered(unsigned long a, long by)
{
    long sum = 0;
    for (int i = 0; i < ROUNDS; i++) {
        a *= by; KEEP(a);
        a *= by; KEEP(a);
        sum += indexes[a & 7];
    }
    return sum;
}

#ifdef __x86_64__
#define EACH_ROUND(name, code) \
    __attribute__((noinline)) void name(void) \
    { \
        for (int i = 0; i < ROUNDS; i++) \
            __asm__ volatile(code : : "r"(indexes) : "xmm0", "xmm1", "xmm2"); \
    }

EACH_ROUND(fused_lanes, "vfmadd231ps %%ymm1, %%ymm2, %%ymm0")
EACH_ROUND(divided_lanes, "vdivpd %%ymm1, %%ymm0, %%ymm0")
EACH_ROUND(rooted_lanes, "vsqrtps %%ymm0, %%ymm0")

/* Each lane of each is an access that may not happen. With a mask of 0, none does. */
static void gather(void)
{
    __asm__ volatile("vpxor %%ymm1, %%ymm1, %%ymm1; vpxor %%ymm2, %%ymm2, %%ymm2;"
                     ".rept 60; vpgatherdd %%ymm2, (%0, %%ymm1, 4), %%ymm0; .endr"
                     : : "r"(indexes) : "xmm0", "xmm1", "xmm2");
}
#endif

int main(int argc, char **argv)
{
    long sum = in_turn(argc, argc + 2) + side_by_side(argc, argc + 2);
    sum += floats(argc, argc);
    sum += least(argc, argc);
    scale(argc);
    sum += long_round(argc, argc + 1) + swapped(argc, argc + 1, argc + 2);
    sum += read_then_multiply(argc - 1, argc) + scan(indexes + argc - 1) + step_by_flags();
    through_memory(argc);
    floats_through_memory(argc);
    through_half(argc);
    atomically();
    for (int i = 0; i < ROUNDS; i++)
        wide[i][0] = argc;
    sum += streaming(argc) + scattered(argc, argc + 2);
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        fused_lanes(), divided_lanes(), rooted_lanes(), gather();
#endif
    KEEP(sum);
    return 0;
}
