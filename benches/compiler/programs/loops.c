/* The cycles that an iteration of some vector loops takes, beside what the busier pipe allows for
 * their loads, stores, shuffles and arithmetic. No loop is unrolled by hand. The figures include
 * the call and the loop's start and end. It fails if a loop misses its target. */
#include <spu_mfcio.h>
#include <stdio.h>

enum { N = 1024, CYCLES_PER_TICK = 40 };
static vec_float4 arrays[6][N + 2];

#define KERNEL __attribute__((noinline, weak)) void
#define IN const vec_float4 *restrict
#define OUT vec_float4 *restrict

KERNEL saxpy(OUT y, IN x, vec_float4 a, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = spu_madd(a, x[i], y[i]);
}

KERNEL butterfly(OUT a_re, OUT a_im, OUT b_re, OUT b_im, IN w_re, IN w_im, int n)
{
    for (int i = 0; i < n; i++) {
        vec_float4 re = spu_nmsub(b_im[i], w_im[i], spu_mul(b_re[i], w_re[i]));
        vec_float4 im = spu_madd(b_im[i], w_re[i], spu_mul(b_re[i], w_im[i]));
        b_re[i] = spu_sub(a_re[i], re);
        b_im[i] = spu_sub(a_im[i], im);
        a_re[i] = spu_add(a_re[i], re);
        a_im[i] = spu_add(a_im[i], im);
    }
}

KERNEL stencil(OUT out, IN up, IN row, IN down, vec_float4 own, vec_float4 other, int n)
{
    const vec_uchar16 west = {12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27};
    const vec_uchar16 east = {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19};
    for (int i = 1; i <= n; i++) {
        vec_float4 across = spu_add(spu_shuffle(row[i - 1], row[i], west), spu_shuffle(row[i], row[i + 1], east));
        out[i] = spu_madd(own, row[i], spu_mul(other, spu_add(across, spu_add(up[i], down[i]))));
    }
}

KERNEL polynomial(OUT y, IN x, vec_float4 a, vec_float4 b, int n)
{
    for (int i = 0; i < n; i++) {
        vec_float4 sum = a;
        for (int power = 0; power < 8; power++)
            sum = spu_madd(sum, x[i], b);
        y[i] = sum;
    }
}

/* Each sum waits six cycles for the one before. */
KERNEL dot(OUT result, IN x, IN y, int n)
{
    vec_float4 sum = spu_splats(0.0f);
    for (int i = 0; i < n; i++)
        sum = spu_madd(x[i], y[i], sum);
    *result = sum;
}

#define MEASURE(name, bound, target, call)                                             \
    do {                                                                               \
        unsigned start = spu_read_decrementer();                                       \
        call;                                                                          \
        float cycles = (float)(start - spu_read_decrementer()) * CYCLES_PER_TICK / N;  \
        printf("| %s | %.1f | %d | %.1f |\n", name, cycles, bound, target);            \
        missed += cycles > target;                                                     \
    } while (0)

int main(void)
{
    vec_float4 (*v)[N + 2] = arrays, a = spu_splats(0.5f), b = spu_splats(0.125f);
    int missed = 0;
    spu_write_decrementer(~0u);
    puts("Simulated cycles an iteration, over 1,024 iterations on one SPE\n");
    puts("| Loop | Cycles | Bound | Target |\n|---|--:|--:|--:|");
    MEASURE("saxpy", 3, 4.5, saxpy(v[0], v[1], a, N));
    MEASURE("FFT butterfly", 10, 13.0, butterfly(v[0], v[1], v[2], v[3], v[4], v[5], N));
    MEASURE("five-point stencil", 6, 9.0, stencil(v[0], v[1], v[2], v[3], a, b, N));
    MEASURE("polynomial of degree 8", 8, 12.0, polynomial(v[0], v[1], a, b, N));
    MEASURE("dot product", 6, 7.0, dot(v[0], v[1], v[2], N));
    return missed != 0;
}
