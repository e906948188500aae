/* A 64x64 single-precision matrix, and the product of two with the SPU's intrinsics. */
#include <spu_intrinsics.h>

enum { TILE = 64, TILE_FLOPS = 2 * TILE * TILE * TILE };

/* 16 KiB, which is one DMA. */
typedef union {
    float at[TILE][TILE];
    vec_float4 vectors[TILE][TILE / 4];
} __attribute__((aligned(128))) Tile;

/* A patch of the result stays in ROWS x WIDTH registers. Each step of k then takes 32 multiply-adds
 * in the even pipe, and only 6 loads and 8 shuffles in the odd one. */
enum { ROWS = 8, WIDTH = 4, DEPTH = 16 };

#define UNROLLED _Pragma("clang loop unroll(full)") for

/* c += a * b */
__attribute__((noinline)) static void multiply_add(Tile *restrict c, const Tile *a, const Tile *b)
{
    for (int i = 0; i < TILE; i += ROWS) {
        for (int j = 0; j < TILE / 4; j += WIDTH) {
            vec_float4 sum[ROWS][WIDTH];
            UNROLLED (int r = 0; r < ROWS; r++)
                UNROLLED (int w = 0; w < WIDTH; w++)
                    sum[r][w] = c->vectors[i + r][j + w];

            for (int start = 0; start < TILE; start += DEPTH) {
                const vec_float4 *left = &a->vectors[i][start / 4], *right = &b->vectors[start][j];
                UNROLLED (int k = 0; k < DEPTH; k++) {
                    vec_uchar16 spread = (vec_uchar16)spu_splats(0x00010203 + k % 4 * 0x04040404);
                    UNROLLED (int r = 0; r < ROWS; r++) {
                        vec_float4 four = left[r * TILE / 4 + k / 4];
                        vec_float4 factor = spu_shuffle(four, four, spread);
                        UNROLLED (int w = 0; w < WIDTH; w++)
                            sum[r][w] = spu_madd(factor, right[k * TILE / 4 + w], sum[r][w]);
                    }
                }
            }

            UNROLLED (int r = 0; r < ROWS; r++)
                UNROLLED (int w = 0; w < WIDTH; w++)
                    c->vectors[i + r][j + w] = sum[r][w];
        }
    }
}
