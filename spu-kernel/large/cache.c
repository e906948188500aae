/* The software cache. Any line can lie in any slot, and slots are reused in turn.
 *
 * Compiled code looks only at two tables of recent translations, which the compiler's
 * codegen/far/lookup.rs describes. A line enters the one for writing only once it is marked dirty.
 * Behind them a hash table finds every line. A miss beside a cached line is taken for a walk through
 * an array, and the line beyond is fetched ahead. */
#include "resident.h"

enum { ENTRIES = 1 << (LOCAL_BITS - LINE_BITS) };

/* The host reads the first word of each, to find the bytes for an assisted call. */
struct QUADWORD slot {
    uint32_t line; /* its first pointer, or 0 */
    uint32_t data; /* its local address */
    struct slot *next; /* in its bucket */
    /* For a line that was fetched ahead and has not been used: the way to the next, LINE or -LINE. */
    int32_t state;
};
enum { CLEAN = 0, DIRTY = 1 };

extern char __moc_cache_start[], __moc_cache_end[];
__attribute__((noreturn)) void __moc_bad_pointer(uint32_t pointer);

vec_uint4 __moc_cache_readable[ENTRIES], __moc_cache_writable[ENTRIES];
struct window __moc_windows[1 << (32 - WINDOW_BITS)];
struct slot __moc_cache_slots[MOST_SLOTS];

static struct slot *buckets[ENTRIES];
/* The slot that was taken last. */
static struct slot *hand = __moc_cache_slots + MOST_SLOTS - 1;
/* The local address of a slot that must not be taken, or 0. */
uint32_t __moc_cache_pinned;
/* For each tag group, the line that it may still be writing back, or 0. */
static union {
    uint32_t line[TAGS];
    vec_uint4 lines[TAGS / 4];
} leaving;

INLINE uint32_t entry_of(uint32_t pointer) {
    return (pointer >> LINE_BITS ^ pointer >> LOCAL_BITS) % ENTRIES;
}

INLINE uint32_t group_of(uint32_t data) { return data / LINE % TAGS; }

INLINE struct slot *slots_end(void) {
    return __moc_cache_slots + (uint32_t)(__moc_cache_end - __moc_cache_start) / LINE;
}

#define FOR_EACH_SLOT(slot) for (struct slot *slot = __moc_cache_slots; slot < slots_end(); slot++)

INLINE struct slot *find(uint32_t line) {
    struct slot *slot = buckets[entry_of(line)];
    while (RARELY(slot && slot->line != line)) slot = slot->next;
    return slot;
}

INLINE void await_group(uint32_t group) {
    await(1u << (FIRST_TAG + group));
    leaving.line[group] = 0;
}

/* Waits for all of the cache's DMA. */
RESIDENT __attribute__((noinline)) void __moc_cache_settle(void) {
    await(ALL_TAGS);
    leaving.lines[0] = leaving.lines[1] = spu_splats(0u);
}

INLINE void start_write_back(struct slot slot) {
    uint32_t group = group_of(slot.data);
    transfer(MFC_PUT_CMD, slot.data, effective_address(slot.line), LINE, FIRST_TAG + group);
}

/* Makes a line unknown. Another line's translations may go with its own, and are soon made again. */
INLINE void forget(struct slot *slot) {
    uint32_t entry = entry_of(slot->line);
    struct slot **link = &buckets[entry];
    while (RARELY(*link != slot)) link = &(*link)->next;
    *link = slot->next;
    __moc_cache_readable[entry] = __moc_cache_writable[entry] = spu_splats(0u);
}

/* Empties the next slot, other than the one at `kept`. Its old line may still be on its way out. */
INLINE struct slot *take_slot(uint32_t kept, uint32_t *data) {
    struct slot *slot = hand;
    do {
        slot = slot + 1 < slots_end() ? slot + 1 : __moc_cache_slots;
        *data = (uint32_t)__moc_cache_start + (slot - __moc_cache_slots) * LINE;
    } while (RARELY((*data == kept) | (*data == __moc_cache_pinned)));
    hand = slot;
    struct slot old = *slot;
    if (!RARELY(!old.line)) forget(slot);
    if (old.state == DIRTY) {
        uint32_t group = group_of(old.data);
        if (RARELY(leaving.line[group])) await_group(group);
        leaving.line[group] = old.line;
        start_write_back(old);
    }
    return slot;
}

/* Starts to bring a line in. */
INLINE struct slot *start_fetch(uint32_t line, int32_t state, uint32_t kept) {
    vec_uint4 same = spu_or(spu_cmpeq(leaving.lines[0], line), spu_cmpeq(leaving.lines[1], line));
    if (RARELY(spu_extract(spu_orx(same), 0))) __moc_cache_settle();
    uint32_t data;
    struct slot *slot = take_slot(kept, &data), **bucket = &buckets[entry_of(line)];
    /* FENCE(slot): without it the new line may overwrite the old one before that has left. */
    transfer(MFC_GETF_CMD, data, effective_address(line), LINE, FIRST_TAG + group_of(data));
    *slot = (struct slot){line, data, *bucket, state};
    return *bucket = slot;
}

RESIDENT __attribute__((noinline)) static struct slot *demand(uint32_t pointer) {
    uint32_t line = pointer & -LINE;
    if (RARELY(!is_mapped(line))) __moc_bad_pointer(pointer);
    int32_t step = find(line - LINE) ? LINE : find(line + LINE) ? -LINE : CLEAN;
    struct slot *slot = start_fetch(line, step, 0);
    if (step == CLEAN) await_group(group_of(slot->data));
    return slot;
}

/* Gives the local address of a pointer that the table lacks, and enters it there. */
INLINE uint32_t miss(uint32_t pointer, int writes) {
    uint32_t line = pointer & -LINE, entry = entry_of(pointer), translation = 0;
    if (!RARELY(!is_far(pointer))) {
        struct slot *slot = find(line);
        if (RARELY(!slot)) slot = demand(pointer);
        uint32_t data = slot->data, state = slot->state;
        if (__builtin_expect(state > DIRTY, 1)) {
            uint32_t beyond = line + state;
            await_group(group_of(data));
            if (!RARELY(!is_mapped(beyond) | (find(beyond) != NULL))) start_fetch(beyond, state, data);
            state = CLEAN;
        }
        slot->state = state | writes;
        translation = line ^ data;
    }
    __moc_cache_readable[entry] = spu_promote(translation, 0);
    if (writes) __moc_cache_writable[entry] = spu_promote(translation, 0);
    return pointer ^ translation;
}

/* The compiler makes these two save every register that they use. */
RESIDENT uint32_t __moc_cache_read_miss(uint32_t pointer) { return miss(pointer, CLEAN); }
RESIDENT uint32_t __moc_cache_write_miss(uint32_t pointer) { return miss(pointer, DIRTY); }

/* Brings main storage up to date, and gives the effective address of a far pointer. */
RESIDENT uint64_t __moc_cache_publish(uint32_t pointer) {
    if (!is_mapped(pointer)) __moc_bad_pointer(pointer);
    FOR_EACH_SLOT(slot) {
        if (RARELY(slot->state == DIRTY)) {
            start_write_back(*slot);
            slot->state = CLEAN;
            __moc_cache_writable[entry_of(slot->line)] = spu_splats(0u);
        }
    }
    __moc_cache_settle();
    return effective_address(pointer);
}

/* Drops whole lines, and whatever was written to them. */
RESIDENT __attribute__((noinline)) void __moc_cache_discard(uint32_t first, uint32_t bytes) {
    __moc_cache_settle();
    FOR_EACH_SLOT(slot) {
        if (RARELY(slot->line - first < bytes)) {
            forget(slot);
            *slot = (struct slot){0};
        }
    }
}

/* Copies from an effective address, aligned to a quadword, to whole lines that do not enter the
 * cache. An MFC cannot copy within main storage, so a few slots serve as bounce buffers. */
RESIDENT void __moc_cache_bypass(uint32_t first, uint64_t from, uint32_t bytes) {
    if (!is_mapped(first)) __moc_bad_pointer(first);
    __moc_cache_discard(first, bytes);
    uint32_t buffers[TAGS], count = 0;
    for (; count < TAGS && count * LINE < bytes; count++) {
        *take_slot(0, &buffers[count]) = (struct slot){0};
    }
    uint64_t to = effective_address(first);
    for (uint32_t done = 0; done < bytes; done += LINE) {
        uint32_t data = buffers[done / LINE % TAGS], tag = FIRST_TAG + group_of(data);
        /* FENCE(bounce): each command of a buffer needs the one before it to have ended. */
        transfer(MFC_GETF_CMD, data, from + done, LINE, tag);
        transfer(MFC_PUTF_CMD, data, to + done, LINE, tag);
    }
    __moc_cache_settle();
}
