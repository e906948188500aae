/* Reads the buffer of a get, with an argument after waiting for it and without one before. */
#include <moc_spe.h>
#include <spu_mfcio.h>

static volatile int buffer[32] __attribute__((aligned(128)));

__attribute__((noinline)) int first_word(void)
{
    return buffer[0];
}

int main(int argc, char **argv)
{
    mfc_get(buffer, moc_ea_malloc(sizeof buffer), sizeof buffer, 3, 0, 0);
    if (argc > 1) {
        mfc_write_tag_mask(1 << 3);
        mfc_read_tag_status_all();
    }
    return first_word();
}
