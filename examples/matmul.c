/* Multiplies two 64x64 matrices on one SPE, and times that with the decrementer.
 *
 *     moc run matmul.c
 *     moc cc -O2 matmul.c -o matmul && moc timing matmul multiply_add
 */
#include <spu_mfcio.h>
#include <stdio.h>

#include "tile.h"

/* The default machine: 3.2 GHz, and a decrementer that ticks every 40 cycles. */
#define TICKS_PER_SECOND 80e6
#define PEAK_GFLOPS 25.6

static Tile a, b, c;

int main(void)
{
    /* Small whole numbers, so that every sum is exact. */
    for (int i = 0; i < TILE; i++) {
        for (int j = 0; j < TILE; j++) {
            a.at[i][j] = (i * 3 + j * 5) % 17 - 8;
            b.at[i][j] = (i * 7 + j * j) % 13 - 6;
        }
    }

    spu_write_decrementer(-1);
    unsigned start = spu_read_decrementer();
    multiply_add(&c, &a, &b);
    unsigned ticks = start - spu_read_decrementer();

    int wrong = 0;
    for (int i = 0; i < TILE; i++) {
        for (int j = 0; j < TILE; j++) {
            float sum = 0;
            for (int k = 0; k < TILE; k++)
                sum += a.at[i][k] * b.at[k][j];
            wrong += c.at[i][j] != sum;
        }
    }
    double gflops = TILE_FLOPS * TICKS_PER_SECOND / ticks / 1e9;
    printf("%.2f Gflop/s, %.1f%% of the peak: %s\n", gflops, 100 * gflops / PEAK_GFLOPS,
           wrong ? "WRONG" : "correct");
    return wrong != 0;
}
