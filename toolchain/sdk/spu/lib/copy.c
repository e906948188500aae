/* Copying any bytes between the local store and main storage, for libmisc and __ea. */

#include <moc_spe.h>
#include <spu_mfcio.h>
#include <string.h>

enum { TAG = 0, BUFFER = 1024 };

static MOC_LOCAL char buffer[BUFFER];

/* The most that one command can move of `size` bytes at `address`. */
static size_t longest_command(uint32_t address, size_t size)
{
    if (address % 16 == 0 && size >= 16)
        return size & ~15;
    size_t length = 8;
    while (length > size || address % length != 0)
        length /= 2;
    return length;
}

void __moc_copy(void *local, uint64_t effective, size_t size, int is_put)
{
    uint32_t mask = mfc_read_tag_mask();
    mfc_write_tag_mask(1 << TAG);
    for (size_t part; size > 0; local += part, effective += part, size -= part) {
        /* The two addresses of a command must agree in their low four bits. */
        char *staged = buffer + effective % 16;
        part = buffer + BUFFER - staged;
        part = size < part ? size : part;
        if (is_put)
            memcpy(staged, local, part);
        for (size_t done = 0, length; done < part; done += length) {
            length = longest_command(effective + done, part - done);
            __mfc(staged + done, effective + done, length, TAG, is_put ? MFC_PUT_CMD : MFC_GET_CMD);
        }
        mfc_read_tag_status_all();
        if (!is_put)
            memcpy(local, staged, part);
    }
    mfc_write_tag_mask(mask);
}
