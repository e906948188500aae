/* What is volatile happens, and as often as the program says, although nothing reads its result. */
#include <assert.h>
#include <spu_mfcio.h>

enum { TIMES = 400, CYCLES_PER_TICK = 40 };

/* A double-precision instruction holds up everything else for this long. */
enum { DOUBLE = 7 };

static volatile double source = 3;
static int cell;

#define TAKES(cycles, statement)                                         \
    do {                                                                 \
        unsigned start = spu_read_decrementer();                         \
        _Pragma("nounroll") for (int i = 0; i < TIMES; i++) statement;   \
        unsigned ticks = start - spu_read_decrementer() + 1;             \
        assert(ticks * CYCLES_PER_TICK >= TIMES * (cycles));             \
    } while (0)

#define TEN(text) text text text text text text text text text text

int main(void) {
    double x = source, y;
    int n = x;
    spu_write_decrementer(~0u);
    TAKES(10 * DOUBLE, __asm__ volatile(TEN("dfa %0,%1,%1\n") : "=&r"(y) : "r"(x)));
    TAKES(20, __asm__ volatile(TEN("ai %0,%0,77\n") : "+r"(n)));
    TAKES(20, __asm__ volatile(TEN("ori %0,%0,0\n") : "+r"(n)));
    TAKES(10, __asm__ volatile(TEN("il %0,5\n") : "=r"(n)));
    TAKES(10, __asm__ volatile(TEN("lqd %0,0(%1)\n") : "=&r"(n) : "r"(&cell)));
    TAKES(10, __asm__ volatile(TEN("lnop\n")));
    /* An empty statement still wants its input. */
    TAKES(3 * DOUBLE, __asm__ volatile("" : : "r"(((i + x) * x + i) * i)));
}
