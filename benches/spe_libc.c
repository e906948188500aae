/* Simulated cycles of the C library's common functions on an SPE: moc run benches/spe_libc.c
 * Each figure is the mean of 1000 calls in a loop, less the same loop around an empty function. */
#include <math.h>
#include <spu_mfcio.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CALLS = 1000, CYCLES_PER_TICK = 40 };

static char from[4200] __attribute__((aligned(16))), to[4200] __attribute__((aligned(16)));
static volatile uint32_t small = 16, large = 4096, word = 4000000000u, divisor = 1009;
static volatile uint64_t wide = 0xfedcba9876543210;
static volatile double real = 1.7, other = 0.3;
static volatile float single = 1.7f;
static void *volatile block;

#define CASES(X) \
    X(nothing, "", (void)0) \
    X(copy_small, "memcpy, 16 bytes", memcpy(to + 3, from + 6, small)) \
    X(copy_large, "memcpy, 4096 bytes", memcpy(to + 3, from + 6, large)) \
    X(move_large, "memmove upwards, 4096 bytes", memmove(to + 6, to + 3, large)) \
    X(fill_large, "memset, 4096 bytes", memset(to + 3, 1, large)) \
    X(length, "strlen, 4096 bytes", word = strlen(from + large - 4096) | 1u << 31) \
    X(allocate, "malloc and free", (block = malloc(small), free(block))) \
    X(divide_32, "32-bit division", block = (void *)(word / divisor)) \
    X(divide_64, "64-bit division", block = (void *)(uint32_t)(wide / divisor)) \
    X(divide_real, "double division", other = 0.5 / real) \
    X(root, "sqrt", other = sqrt(real)) \
    X(sine, "sin", other = sin(real)) \
    X(single_sine, "sinf", other = sinf(single)) \
    X(exponential, "exp", other = exp(real)) \
    X(logarithm, "log", other = log(real)) \
    X(power, "pow", other = pow(real, real)) \
    X(single_exponential, "expf", other = expf(single)) \
    X(single_logarithm, "logf", other = logf(single)) \
    X(single_power, "powf", other = powf(single, single)) \
    X(random_number, "rand", block = (void *)rand()) \
    X(print, "snprintf", snprintf(to, 16, "%u", word))

#define FUNCTION(name, label, work) static void name(void) { work; }
#define ROW(name, label, work) {label, name},
CASES(FUNCTION)
static struct { const char *label; void (*volatile run)(void); } cases[] = {CASES(ROW)};

static int cycles(void (*run)(void)) {
    run();
    spu_write_decrementer(-1);
    for (int i = 0; i < CALLS; i++) run();
    return ~spu_read_decrementer() * CYCLES_PER_TICK / CALLS;
}

int main(void) {
    memset(from, 'x', large);
    int overhead = cycles(cases[0].run);
    for (size_t i = 1; i < sizeof cases / sizeof *cases; i++)
        printf("%-28s %6d\n", cases[i].label, cycles(cases[i].run) - overhead);
}
