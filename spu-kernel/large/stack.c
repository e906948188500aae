/* Putting the top of the stack away in main storage, and bringing it back. The compiler's
 * codegen/far/recursion.rs says when, and __moc_deep_call moves the stack pointer. */
#include <string.h>

#include "resident.h"

/* What precedes the frames, on the stack in main storage. */
struct QUADWORD record {
    void *mark;
    struct frame *first;
    uint32_t bytes;
};

extern char __moc_movable_start[], __moc_movable_end[], __moc_movable_stubs[], __moc_overlay_return[];
void *__moc_frame_mark(void), *__moc_frame_push(uint32_t size), __moc_frame_release(void *mark);
__attribute__((noreturn)) void __moc_stack_full(void);

vec_uint4 __moc_deep_target;

INLINE int is_movable(vec_uint4 lasting_link) {
    char *address = (char *)spu_extract(lasting_link, 0), *stub = (char *)spu_extract(lasting_link, 1);
    if (address == __moc_overlay_return) return stub >= __moc_movable_stubs;
    return address > __moc_movable_start && address <= __moc_movable_end;
}

/* Saves the movable frames from `first` up. Gives their record and their size. The compiler makes
 * this function and the next save every register that they use. */
RESIDENT vec_uint4 __moc_stack_out(struct frame *first) {
    struct frame *end = first;
    for (vec_uint4 link; is_movable(link = __moc_overlay_link(end->link)); end = end->caller) end->link = link;
    struct record record = {__moc_frame_mark(), first, (char *)end - (char *)first};
    /* With less, the function that has asked would only ask again. */
    if (record.bytes < STACK_MARGIN / 4) __moc_stack_full();
    struct record *saved = __moc_frame_push(sizeof record + record.bytes);
    memmove(saved, &record, sizeof record);
    memmove(saved + 1, first, record.bytes);
    return (vec_uint4){(uint32_t)saved, record.bytes, 0, 0};
}

RESIDENT void __moc_stack_in(struct record *saved) {
    struct record record;
    memmove(&record, saved, sizeof record);
    memmove(record.first, saved + 1, record.bytes);
    __moc_frame_release(record.mark);
}
