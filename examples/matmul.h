/* The product of two 64x64 tiles of floats, at close to one fused multiply-add a cycle. */
#ifndef MATMUL_H
#define MATMUL_H

#include <spu_intrinsics.h>

enum { TILE = 64, VECTORS = TILE / 4, ROWS_AT_ONCE = 4 };

/* A tile is 16 KiB, the most that one DMA command moves. */
typedef struct {
    _Alignas(128) vector float rows[TILE][VECTORS];
} tile;

#define UNROLLED _Pragma("unroll")

/* c += a * b. Four rows of c stay in 64 registers, so each vector of b that the odd pipe loads
 * gives the even pipe four instructions of work. */
static void multiply_add(tile *c, const tile *a, const tile *b)
{
    for (int i = 0; i < TILE; i += ROWS_AT_ONCE) {
        vector float sums[ROWS_AT_ONCE][VECTORS];
        UNROLLED for (int row = 0; row < ROWS_AT_ONCE; row++)
            UNROLLED for (int j = 0; j < VECTORS; j++)
                sums[row][j] = c->rows[i + row][j];

        for (int k = 0; k < VECTORS; k++)
            UNROLLED for (int lane = 0; lane < 4; lane++) {
                vector float factors[ROWS_AT_ONCE];
                UNROLLED for (int row = 0; row < ROWS_AT_ONCE; row++)
                    factors[row] = spu_splats(spu_extract(a->rows[i + row][k], lane));
                UNROLLED for (int j = 0; j < VECTORS; j++)
                    UNROLLED for (int row = 0; row < ROWS_AT_ONCE; row++)
                        sums[row][j] = spu_madd(factors[row], b->rows[4 * k + lane][j], sums[row][j]);
            }

        UNROLLED for (int row = 0; row < ROWS_AT_ONCE; row++)
            UNROLLED for (int j = 0; j < VECTORS; j++)
                c->rows[i + row][j] = sums[row][j];
    }
}

#endif
