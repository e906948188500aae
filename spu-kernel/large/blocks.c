/* memmove and memset for far pointers: the local functions, on a line at a time. */
#include <string.h>

#include "resident.h"

extern uint32_t __moc_cache_pinned;
char *__moc_cache_read(uint32_t pointer), *__moc_cache_write(uint32_t pointer);

INLINE uint32_t least(uint32_t a, uint32_t b) { return a < b ? a : b; }

/* How many bytes from `pointer` on lie together in the local store, and how many before `end`. */
INLINE uint32_t ahead(uint32_t pointer) { return is_far(pointer) ? LINE - pointer % LINE : ~0u; }
INLINE uint32_t behind(uint32_t end) { return is_far(end - 1) ? (end - 1) % LINE + 1 : ~0u; }

RESIDENT uint32_t __moc_far_move(uint32_t to, uint32_t from, uint32_t size) {
    int is_backward = to - from < size;
    for (uint32_t left = size, part; left; left -= part) {
        uint32_t at = size - left;
        if (RARELY(is_backward)) {
            part = least(left, least(behind(to + left), behind(from + left)));
            at = left - part;
        } else {
            part = least(left, least(ahead(to + at), ahead(from + at)));
        }
        char *source = __moc_cache_read(from + at);
        __moc_cache_pinned = (uint32_t)source & -LINE;
        char *target = __moc_cache_write(to + at);
        __moc_cache_pinned = 0;
        memmove(target, source, part);
    }
    return to;
}

RESIDENT uint32_t __moc_far_fill(uint32_t to, int byte, uint32_t size) {
    for (uint32_t at = 0, part; at < size; at += part) {
        part = least(size - at, ahead(to + at));
        memset(__moc_cache_write(to + at), byte, part);
    }
    return to;
}
