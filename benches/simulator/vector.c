/* Single-precision vector code: a matrix product, 16 columns at a time. argv[1] is the rounds. */
#include <stdio.h>
#include <stdlib.h>

#ifdef __SPU__
#include <spu_intrinsics.h>
#else /* It also runs natively, for comparison. */
#define vector __attribute__((vector_size(16)))
#define spu_madd(x, y, z) ((x) * (y) + (z))
#define spu_splats(x) ((vector float){x, x, x, x})
#endif

enum { N = 32, VECTORS = N / 4 };
static vector float a[N][N], b[N][VECTORS], c[N][VECTORS];

__attribute__((noinline)) static void multiply(void)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < VECTORS; j += 4) {
            vector float sums[4] = {c[i][j], c[i][j + 1], c[i][j + 2], c[i][j + 3]};
#pragma clang loop unroll_count(8)
            for (int k = 0; k < N; k++)
                for (int part = 0; part < 4; part++)
                    sums[part] = spu_madd(a[i][k], b[k][j + part], sums[part]);
            for (int part = 0; part < 4; part++)
                c[i][j + part] = sums[part];
        }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            a[i][j] = spu_splats(1.0f / (float)(1 + i + j));
            b[i][j / 4][j % 4] = (float)(i - j) * 0.37f;
        }
    for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--)
        multiply();
    printf("%g\n", c[3][2][1]);
    return 0;
}
