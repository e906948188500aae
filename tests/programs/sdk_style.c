/* A program in the manner of IBM's SDK: its main, its vector literals, and DMA of every kind. */
#include <assert.h>
#include <moc_spe.h>
#include <spu_mfcio.h>
#include <stdio.h>

static volatile vector unsigned int out[16] __attribute__((aligned(128)));
static volatile vector unsigned int in[16] __attribute__((aligned(128)));
static volatile unsigned line[32] __attribute__((aligned(128)));
static mfc_list_element_t list[2] __attribute__((aligned(8)));

int main(unsigned long long speid, unsigned long long argp, unsigned long long envp)
{
    unsigned long long ea = moc_ea_malloc(sizeof out);
    unsigned tag = mfc_tag_reserve();
    assert(tag != MFC_TAG_INVALID && mfc_multi_tag_reserve(28) == MFC_TAG_INVALID);
    for (int i = 0; i < 16; i++)
        out[i] = spu_add((vector unsigned int)(0, 1, 2, 3), 4 * i);

    /* The list fetches the two halves in reverse. */
    for (int i = 0; i < 2; i++)
        list[i] = (mfc_list_element_t){.size = 128, .eal = mfc_ea2l(ea) + 128 * (1 - i)};
    mfc_put(out, ea, sizeof out, tag, 0, 0);
    mfc_getlf(in, ea, list, sizeof list, tag, 0, 0);
    mfc_write_tag_mask(1 << tag);
    assert(mfc_read_tag_status_all() == 1u << tag);

    do {
        mfc_getllar(line, ea, 0, 0);
        mfc_read_atomic_status();
        line[5] += 100;
        mfc_putllc(line, ea, 0, 0);
    } while (mfc_read_atomic_status() & MFC_PUTLLC_STATUS);
    mfc_get(out, ea, 128, tag, 0, 0);
    mfc_read_tag_status_any();

    mfc_end_critical_section(mfc_begin_critical_section());
    assert(mfc_tag_release(tag) == MFC_TAG_VALID && mfc_tag_release(tag) == MFC_TAG_INVALID);
    printf("SPE %llu: %u %u\n", speid + argp + envp, spu_extract(in[0], 1), spu_extract(out[1], 1));
    return 0;
}
