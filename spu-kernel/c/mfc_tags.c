/* The tag manager of <spu_mfcio.h>. */

#include <spu_mfcio.h>

/* The tags from here to 31 are MPI's and the software cache's. */
#ifdef __MOC_LARGE__
enum { TAGS = 20 };
#elif defined WITHOUT_MPI
enum { TAGS = 32 };
#else
enum { TAGS = 28 };
#endif

static uint32_t reserved;

static uint32_t mask_of(uint32_t first, uint32_t count)
{
    return count < 32 ? ((1u << count) - 1) << first : ~0u;
}

uint32_t mfc_multi_tag_reserve(uint32_t count)
{
    if (count == 0 || count > TAGS)
        return MFC_TAG_INVALID;
    for (uint32_t first = 0; first + count <= TAGS; first++) {
        if ((reserved & mask_of(first, count)) == 0) {
            reserved |= mask_of(first, count);
            return first;
        }
    }
    return MFC_TAG_INVALID;
}

uint32_t mfc_multi_tag_release(uint32_t first, uint32_t count)
{
    if (first >= TAGS || count > TAGS - first || (~reserved & mask_of(first, count)) != 0)
        return MFC_TAG_INVALID;
    reserved &= ~mask_of(first, count);
    return MFC_TAG_VALID;
}

uint32_t mfc_tag_reserve(void)
{
    return mfc_multi_tag_reserve(1);
}

uint32_t mfc_tag_release(uint32_t tag)
{
    return mfc_multi_tag_release(tag, 1);
}
