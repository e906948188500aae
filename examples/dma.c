/* Works through 4 MiB of main storage on one SPE, by DMA. docs/tutorial.md explains it.
 *
 *     moc run dma.c            waits for each block
 *     moc run dma.c overlap    fetches the next block while it computes
 */
#include <moc.h>
#include <moc_spe.h>
#include <spu_mfcio.h>
#include <stdio.h>

#include "block.h"

static Block buffers[2];
static uint64_t storage;

/* One command moves at most 16 KiB, so a block takes four. A buffer's number is also its tag. */
static void fetch(int buffer, int block)
{
    for (unsigned at = 0; at < sizeof(Block); at += MFC_MAX_DMA_SIZE)
        mfc_get((char *)&buffers[buffer] + at, storage + block * sizeof(Block) + at, MFC_MAX_DMA_SIZE, buffer, 0, 0);
}

static void store(int buffer, int block)
{
    for (unsigned at = 0; at < sizeof(Block); at += MFC_MAX_DMA_SIZE)
        mfc_put((char *)&buffers[buffer] + at, storage + block * sizeof(Block) + at, MFC_MAX_DMA_SIZE, buffer, 0, 0);
}

static void wait_for(int buffer)
{
    mfc_write_tag_mask(1 << buffer);
    mfc_read_tag_status_all();
}

static unsigned one_buffer(void)
{
    unsigned total = 0;
    for (int i = 0; i < BLOCKS; i++) {
        fetch(0, i);
        wait_for(0);
        total += energy(&buffers[0]);
    }
    return total;
}

static unsigned two_buffers(void)
{
    unsigned total = 0;
    fetch(0, 0);
    for (int i = 0; i < BLOCKS; i++) {
        wait_for(i % 2);
        if (i + 1 < BLOCKS)
            fetch((i + 1) % 2, i + 1);
        total += energy(&buffers[i % 2]);
    }
    return total;
}

int main(int argc, char **argv)
{
    storage = moc_ea_malloc(BLOCKS * sizeof(Block));
    if (!storage) {
        fputs("no room in main storage\n", stderr);
        return 1;
    }
    for (int i = 0; i < BLOCKS; i++) {
        fill(&buffers[0], i);
        store(0, i);
        wait_for(0);
    }

    double begun = MOC_Wtime();
    unsigned total = argc > 1 ? two_buffers() : one_buffer();
    double cycles = (MOC_Wtime() - begun) * CYCLES_PER_SECOND;
    printf("energy %u, in %.0f cycles a block\n", total, cycles / BLOCKS);
    moc_ea_free(storage);
    return 0;
}
