/* An SPE's side: it computes on one pair of buffers while DMA fills the other. */
#include <spu_mfcio.h>

#include "../saxpy.h"

static struct share share;
static vector float x[2][BLOCK / 4] __attribute__((aligned(128))), y[2][BLOCK / 4] __attribute__((aligned(128)));

static void await(unsigned tag)
{
    mfc_write_tag_mask(1 << tag);
    mfc_read_tag_status_all();
}

/* A pair's number is its tag. The fence holds the get back until the buffer's last put is done. */
static void fetch(unsigned block)
{
    unsigned pair = block % 2;
    mfc_get(x[pair], share.x + block * sizeof *x, sizeof *x, pair, 0, 0);
    mfc_getf(y[pair], share.y + block * sizeof *y, sizeof *y, pair, 0, 0);
}

int main(unsigned long long spe, unsigned long long argp)
{
    spu_write_decrementer(0);
    mfc_get(&share, argp, sizeof share, 0, 0, 0);
    await(0);

    vector float a = spu_splats(share.a);
    fetch(0);
    for (unsigned block = 0; block < share.blocks; block++) {
        unsigned pair = block % 2;
        if (block + 1 < share.blocks)
            fetch(block + 1);
        await(pair);
        for (int i = 0; i < BLOCK / 4; i++)
            y[pair][i] = spu_madd(a, x[pair][i], y[pair][i]);
        mfc_put(y[pair], share.y + block * sizeof *y, sizeof *y, pair, 0, 0);
    }
    await(0);
    await(1);
    spu_write_out_mbox(-spu_read_decrementer());
    return 0;
}
