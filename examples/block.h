/* The data of dma.c and irecv.c: a signal in blocks, far more of them than a local store holds. */
#include <spu_intrinsics.h>

enum { BLOCKS = 64, VECTORS = 4096 };

/* The default machine's clock. */
#define CYCLES_PER_SECOND 3.2e9

/* 64 KiB. DMA is fastest between addresses that are multiples of 128. */
typedef struct {
    vec_float4 samples[VECTORS];
} __attribute__((aligned(128))) Block;

/* Small whole numbers, so that every sum is exact. */
static void fill(Block *block, int number)
{
    for (int i = 0; i < VECTORS; i++)
        block->samples[i] = spu_splats((float)(number % 8));
}

/* The sum of the squares of the samples. */
__attribute__((noinline)) static unsigned energy(const Block *block)
{
    vec_float4 sums = spu_splats(0.0f);
    for (int i = 0; i < VECTORS; i++)
        sums = spu_madd(block->samples[i], block->samples[i], sums);
    return sums[0] + sums[1] + sums[2] + sums[3];
}
