/* What the large model's resident code shares. The constants in capitals that are not defined here
 * are those of abi/src/large.rs, which also explains the words. */
#include <spu_mfcio.h>
#include <stddef.h>

/* The function is never overlaid, and all its pointers are local. */
#define RESIDENT __attribute__((section(".text.resident")))
#define INLINE static inline __attribute__((always_inline))
#define QUADWORD __attribute__((aligned(16)))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* The cache and the overlays have the tag groups from FIRST_TAG on, up to those of MPI. */
enum { FIRST_TAG = 20, TAGS = 8, ALL_TAGS = ((1 << TAGS) - 1) << FIRST_TAG };
enum { LINE = 1 << LINE_BITS };

struct QUADWORD window {
    uint64_t distance;
    uint32_t start, end;
};

/* A frame of the stack. The link is that of the function which this frame's function has called. */
struct frame {
    struct frame *caller;
    vec_uint4 link;
};

vec_uint4 __moc_overlay_link(vec_uint4 link);

extern struct window __moc_windows[1 << (32 - WINDOW_BITS)];

INLINE int is_far(uint32_t pointer) { return pointer >> LOCAL_BITS != 0; }

INLINE int is_mapped(uint32_t pointer) {
    const struct window *window = &__moc_windows[pointer >> WINDOW_BITS];
    return pointer - window->start < window->end - window->start;
}

INLINE uint64_t effective_address(uint32_t pointer) {
    return __moc_windows[pointer >> WINDOW_BITS].distance + pointer;
}

INLINE void transfer(uint32_t command, uint32_t local, uint64_t remote, uint32_t size, uint32_t tag) {
    spu_writech(MFC_LSA, local);
    spu_writech(MFC_EAH, mfc_ea2h(remote));
    spu_writech(MFC_EAL, mfc_ea2l(remote));
    spu_writech(MFC_Size, size);
    spu_writech(MFC_TagID, tag);
    spu_writech(MFC_Cmd, command);
}

/* Waits for some tag groups, and leaves the program's mask as it was. */
INLINE void await(uint32_t tags) {
    uint32_t mask = mfc_read_tag_mask();
    mfc_write_tag_mask(tags);
    /* Only this request replaces one of the program's, and any status that it has left unread. */
    if (RARELY(mfc_read_tag_status_immediate() != tags)) mfc_read_tag_status_all();
    mfc_write_tag_mask(mask);
}
