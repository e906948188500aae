/* The parts of C17 that are too new for GCC's torture tests and for Csmith. */
#include <assert.h>
#include <complex.h>
#include <float.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#define OPAQUE __attribute__((noinline, weak))

static _Thread_local int calls = 4;
static alignas(256) char aligned[3];
atomic_llong wide = 1LL << 40;
_Atomic double real = 1.5;
_Atomic struct pair { short a, b; } pair;
atomic_flag flag = ATOMIC_FLAG_INIT;

OPAQUE uintptr_t address(const void *pointer) { calls++; return (uintptr_t)pointer; }
OPAQUE double complex quotient(double complex a, float complex b) { return a / b * I; }

OPAQUE int strict(double a, float b) {
#pragma STDC FENV_ACCESS ON
    return a / b > 1 ? (int)(a * b + 0.5) : -1;
}

OPAQUE int trace(int n, int matrix[static n][n]) {
    alignas(64) int diagonal[n];
    int sum = 0;
    assert(address(diagonal) % 64 == 0);
    for (int i = 0; i < n; i++)
        sum += diagonal[i] = matrix[i][i];
    return sum;
}

int main(void) {
    alignas(128) char local[5];
    assert(address(local) % 128 == 0 && address(aligned) % 256 == 0 && calls == 6);
    assert(trace(2, (int[][2]){{1, 2}, {3, 4}}) == 5);

    long long expected = 0;
    assert(!atomic_compare_exchange_strong(&wide, &expected, 7) && expected == 1LL << 40);
    assert(atomic_fetch_sub(&wide, 1) == 1LL << 40 && wide == (1LL << 40) - 1);
    real *= 3;
    assert(real == 4.5);
    atomic_store(&pair, ((struct pair){1, 2}));
    struct pair old = atomic_exchange(&pair, ((struct pair){3, 4}));
    assert(old.b == 2);
    assert(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
    atomic_thread_fence(memory_order_seq_cst);

    assert(quotient(2 + 4 * I, 2 * I) == 1 + 2 * I);
    assert(strict(5, 2) == 10 && strict(1, 2) == -1 && FLT_ROUNDS == 1);
}
