/* Proxy DMA. */

#include "internal.h"

enum { PROXY_TAGS = 16, CLASSES = 256 };

#define PROXY_COMMAND(name, opcode)                                                      \
    __SPE_MFCIO(name)                                                                    \
    {                                                                                    \
        if (!spe)                                                                        \
            return fail(ESRCH);                                                          \
        if (tag >= PROXY_TAGS || tid >= CLASSES || rid >= CLASSES)                       \
            return fail(EINVAL);                                                         \
        return ASK(ENQUEUE, context_of(spe), NULL, opcode, ls, HIGH(ea), LOW(ea), size, tag); \
    }

PROXY_COMMAND(put, 0x20)
PROXY_COMMAND(putb, 0x21)
PROXY_COMMAND(putf, 0x22)
PROXY_COMMAND(get, 0x40)
PROXY_COMMAND(getb, 0x41)
PROXY_COMMAND(getf, 0x42)

int spe_mfcio_tag_status_read(spe_context_ptr_t spe, unsigned int mask, unsigned int behavior,
                              unsigned int *status)
{
    static const enum patience patience[] = {
        [SPE_TAG_ALL] = PATIENCE_ALL, [SPE_TAG_ANY] = PATIENCE_ANY, [SPE_TAG_IMMEDIATE] = PATIENCE_NOTHING};
    struct context *context = context_of(spe);
    if (!context)
        return fail(ESRCH);
    if (!status || behavior < SPE_TAG_ALL || behavior > SPE_TAG_IMMEDIATE)
        return fail(EINVAL);
    /* Without the problem state, IBM's library too asks about every group that is in use. */
    int64_t idle = ASK(READ_TAGS, context, NULL, patience[behavior], context->flags & SPE_MAP_PS ? mask : 0);
    if (idle < 0)
        return -1;
    *status = idle;
    return 0;
}

/* The simulator has performed every write by the time that its source knows that it is done. */
int spe_mssync_start(spe_context_ptr_t spe)
{
    return spe ? 0 : fail(ESRCH);
}

int spe_mssync_status(spe_context_ptr_t spe)
{
    return spe ? 0 : fail(ESRCH);
}
