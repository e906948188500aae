/* A 64x64 single-precision matrix, and the product of two with the SPU's intrinsics. */
#include <spu_intrinsics.h>

enum { TILE = 64, TILE_FLOPS = 2 * TILE * TILE * TILE };

/* 16 KiB, which is one DMA. */
typedef union {
    float at[TILE][TILE];
    vec_float4 vectors[TILE][TILE / 4];
} __attribute__((aligned(128))) Tile;

/* A patch of the result stays in ROWS x WIDTH registers. Each step of k then takes 16 multiply-adds
 * in the even pipe, and only 5 loads and 4 shuffles in the odd one. That leaves the odd pipe time to
 * load and store the patch, which it can do behind the arithmetic as no branch stands between them. */
enum { ROWS = 4, WIDTH = 4 };

/* The vectors, and the patches, in a row. */
enum { PITCH = TILE / 4, ACROSS = PITCH / WIDTH };

#define UNROLLED _Pragma("clang loop unroll(full)") for

/* c += a * b */
__attribute__((noinline)) static void multiply_add(Tile *restrict c, const Tile *a, const Tile *b)
{
    const vec_float4 *left = a->vectors[0], *right = b->vectors[0];
    vec_float4 *result = c->vectors[0];
    for (int patch = 1; patch <= TILE / ROWS * ACROSS; patch++) {
        vec_float4 sum[ROWS][WIDTH];
        UNROLLED (int r = 0; r < ROWS; r++)
            UNROLLED (int w = 0; w < WIDTH; w++)
                sum[r][w] = result[r * PITCH + w];

        UNROLLED (int k = 0; k < TILE; k++) {
            vec_uchar16 spread = (vec_uchar16)spu_splats(0x00010203 + k % 4 * 0x04040404);
            UNROLLED (int r = 0; r < ROWS; r++) {
                vec_float4 four = left[r * PITCH + k / 4];
                vec_float4 factor = spu_shuffle(four, four, spread);
                UNROLLED (int w = 0; w < WIDTH; w++)
                    sum[r][w] = spu_madd(factor, right[k * PITCH + w], sum[r][w]);
            }
        }

        UNROLLED (int r = 0; r < ROWS; r++)
            UNROLLED (int w = 0; w < WIDTH; w++)
                result[r * PITCH + w] = sum[r][w];

        /* On to the next patch, which may be the first of the next rows. */
        int wraps = patch % ACROSS == 0;
        left += wraps ? ROWS * PITCH : 0;
        right += wraps ? WIDTH - PITCH : WIDTH;
        result += wraps ? WIDTH + (ROWS - 1) * PITCH : WIDTH;
    }
}
