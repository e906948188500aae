/* Overlays: functions that are loaded when they are called, and make room for others in turn.
 *
 * Every call of one goes to its stub, which branches to the function while that is loaded, and to
 * __moc_overlay_call otherwise. A return is an ordinary one. Only when a function leaves are the
 * links to it on the stack changed, so that they lead to __moc_overlay_return. */
#include "resident.h"

struct stub {
    uint32_t branch, place;
};

/* The area is a row of these, each followed by its code. One without a stub is free room. */
struct QUADWORD overlay {
    struct stub *stub;
    uint32_t size;
    vec_uint4 *tables;
    uint32_t table_bytes;
};

extern char __moc_overlays_start[], __moc_overlays_end[], __moc_overlay_call[], __moc_overlay_return[];

/* The instructions `bra 0` and `brasl $78,0`, and the place of their target. */
enum { BRANCH = 0x30000000, CALL = 0x31000000 | 78, TARGET_SHIFT = 5 };

/* Where the next overlay goes. */
static struct overlay *hand;

INLINE struct overlay *past(struct overlay *overlay, uint32_t bytes) {
    return (struct overlay *)((char *)overlay + bytes);
}

INLINE uint32_t code_of(struct overlay *overlay) { return (uint32_t)(overlay + 1); }

INLINE void move_tables(struct overlay *overlay, uint32_t distance) {
    for (uint32_t at = 0; at < overlay->table_bytes; at += 16) overlay->tables[at / 16] += distance;
}

/* A link that does not depend on where the overlays from `first` to `end` are. It may lead just
 * beyond its function, if that ends with a call. */
INLINE vec_uint4 lasting(vec_uint4 link, struct overlay *first, void *end) {
    uint32_t address = spu_extract(link, 0);
    if (!RARELY(address - code_of(first) <= (uint32_t)end - code_of(first))) return link;
    while (address > (uint32_t)past(first, first->size)) first = past(first, first->size);
    return (vec_uint4){(uint32_t)__moc_overlay_return, (uint32_t)first->stub, address - code_of(first), 0};
}

/* The same for all overlays. setjmp keeps its link so. */
RESIDENT vec_uint4 __moc_overlay_link(vec_uint4 link) {
    return hand ? lasting(link, (struct overlay *)__moc_overlays_start, __moc_overlays_end) : link;
}

/* Removes overlays from the hand on, until `size` bytes are free there. */
INLINE void make_room(uint32_t size, struct frame *stack) {
    struct overlay *end = hand, *wanted = past(hand, size);
    for (; end < wanted; end = past(end, end->size)) {
        if (!end->stub) continue;
        end->stub->branch = CALL | (uint32_t)__moc_overlay_call << TARGET_SHIFT;
        move_tables(end, -code_of(end));
    }
    for (struct frame *frame = stack->caller; frame; frame = frame->caller) {
        frame->link = lasting(frame->link, hand, end);
    }
    if (end > wanted) *wanted = (struct overlay){.size = (char *)end - (char *)wanted};
}

/* Gives the address of a stub's function. The compiler makes it save every register that it uses. */
RESIDENT uint32_t __moc_overlay_load(struct stub *stub) {
    if (stub->branch >> 23 == BRANCH >> 23) return (stub->branch - BRANCH) >> TARGET_SHIFT;
    uint32_t size = stub->place % (1 << OVERLAY_SIZE_BITS) * OVERLAY_UNIT;
    uint64_t from = effective_address(FAR_START) + (stub->place >> OVERLAY_SIZE_BITS) * OVERLAY_UNIT;
    struct overlay *start = (struct overlay *)__moc_overlays_start;
    if (!hand) *start = (struct overlay){.size = __moc_overlays_end - __moc_overlays_start};
    if (!hand || (char *)hand + size > __moc_overlays_end) hand = start;
    make_room(size, __builtin_frame_address(0));

    struct overlay *overlay = hand;
    hand = past(overlay, size);
    for (uint32_t done = 0; done < size; done += MFC_MAX_DMA_SIZE) {
        uint32_t part = size - done < MFC_MAX_DMA_SIZE ? size - done : MFC_MAX_DMA_SIZE;
        transfer(MFC_GET_CMD, (uint32_t)overlay + done, from + done, part, FIRST_TAG);
    }
    await(1 << FIRST_TAG);
    move_tables(overlay, code_of(overlay));
    stub->branch = BRANCH | code_of(overlay) << TARGET_SHIFT;
    return code_of(overlay);
}
