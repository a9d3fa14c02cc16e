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

int main(int argc, char **argv)
{
    long sum = in_turn(argc, argc + 2) + side_by_side(argc, argc + 2);
    sum += floats(argc, argc);
    KEEP(sum);
    return 0;
}
