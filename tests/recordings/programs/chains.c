/* Loops whose speed is set by arithmetic, and not by how many instructions they have. */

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

int main(int argc, char **argv)
{
    long sum = in_turn(argc, argc + 2) + side_by_side(argc, argc + 2);
    sum += floats(argc, argc);
    sum += least(argc, argc);
    scale(argc);
    KEEP(sum);
    return 0;
}
