/* A transfer of 24 bytes: DMA moves 1, 2, 4 or 8, or a multiple of 16. */
#include <moc_spe.h>
#include <spu_mfcio.h>

static char buffer[128] __attribute__((aligned(128)));

int main(void)
{
    mfc_put(buffer, moc_ea_malloc(128), 24, 0, 0, 0);
    mfc_write_tag_mask(1);
    return mfc_read_tag_status_all() != 1;
}
