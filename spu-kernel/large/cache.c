/* The software cache. Any line can lie in any slot, and slots are reused in turn.
 *
 * Compiled code looks only at two tables of recent translations, which the compiler's
 * codegen/far/lookup.rs describes. A line enters the one for writing only once it is marked dirty.
 * Behind them a hash table finds every line. A miss beside a cached line is taken for a walk through
 * an array, and the line beyond is fetched ahead.
 *
 * A slot may hold a tile in place of a line: a copy of a narrow piece of each of some rows, for a
 * loop that reads down a column. No line between a tile's ends is dirty. */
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

struct QUADWORD tile {
    uint32_t start, end, step, rows; /* in main storage */
};
/* A row has this many bytes in a tile, and as many more as its step is off a quadword. */
enum { ROW = 64, MOST_ROWS = LINE / ROW };

extern char __moc_cache_start[], __moc_cache_end[];
__attribute__((noreturn)) void __moc_bad_pointer(uint32_t pointer);

vec_uint4 __moc_cache_readable[ENTRIES], __moc_cache_writable[ENTRIES];
struct window __moc_windows[1 << (32 - WINDOW_BITS)];
struct slot __moc_cache_slots[MOST_SLOTS];

static struct slot *buckets[ENTRIES];
/* The local address of the slot that was taken last. */
static uint32_t hand;
/* The local address of a slot that must not be taken, or 0. */
uint32_t __moc_cache_pinned;
/* For each slot the start of its tile, or 0; and the rest of what is known about it. */
static union {
    uint32_t of[MOST_SLOTS];
    vec_uint4 all[MOST_SLOTS / 4];
} tile_starts;
static struct tile tiles[MOST_SLOTS];
/* All tiles lie within these bytes. */
static struct QUADWORD {
    uint32_t start, end;
} tiled;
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

/* A bucket seldom has two lines, so the first is tried without a branch on whether there is one. */
INLINE struct slot *find(uint32_t line) {
    static const struct slot none;
    struct slot *slot = buckets[entry_of(line)];
    const struct slot *first = slot ? slot : &none;
    if (!RARELY((first->line != line) & (first->next != NULL))) return first->line == line ? slot : NULL;
    while (slot && slot->line != line) slot = slot->next;
    return slot;
}

INLINE void await_group(uint32_t group) {
    await(1u << (FIRST_TAG + group));
    leaving.line[group] = 0;
}

RESIDENT __attribute__((noinline)) static void __moc_cache_await_all(void) {
    await(ALL_TAGS);
    leaving.lines[0] = leaving.lines[1] = spu_splats(0u);
}

INLINE int overlaps(uint32_t line, uint32_t start, uint32_t end) { return (line + LINE > start) & (line < end); }

RESIDENT __attribute__((noinline)) static void __moc_cache_drop_tiles(void) {
    for (int i = 0; i < MOST_SLOTS / 4; i++) tile_starts.all[i] = spu_splats(0u);
    tiled.start = tiled.end = 0;
}

/* Makes the cache ready for another party to write to main storage. */
RESIDENT __attribute__((noinline)) void __moc_cache_settle(void) {
    __moc_cache_await_all();
    if (RARELY(tiled.end)) __moc_cache_drop_tiles();
}

INLINE void start_write_back(struct slot slot) {
    uint32_t group = group_of(slot.data);
    transfer(MFC_PUT_CMD, slot.data, effective_address(slot.line), LINE, FIRST_TAG + group);
}

/* Makes a line unknown. Another line's translations may go with its own, and are soon made again. */
INLINE void forget(struct slot *slot) {
    uint32_t entry = entry_of(slot->line);
    struct slot **link = &buckets[entry];
    if (RARELY(*link != slot)) {
        do link = &(*link)->next; while (*link != slot);
    }
    *link = slot->next;
    __moc_cache_readable[entry] = __moc_cache_writable[entry] = spu_splats(0u);
}

/* Empties the next slot, other than the one at `kept`. Its old line may still be on its way out. */
INLINE struct slot *take_slot(uint32_t kept, uint32_t *data) {
    uint32_t start = (uint32_t)__moc_cache_start, end = (uint32_t)__moc_cache_end, at = hand;
    do at = at + LINE - start < end - start ? at + LINE : start;
    while (RARELY((at == kept) | (at == __moc_cache_pinned)));
    uint32_t index = ((*data = hand = at) - start) / LINE;
    struct slot *slot = &__moc_cache_slots[index];
    if (RARELY(tiled.end)) tile_starts.of[index] = 0;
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
    if (RARELY(spu_extract(spu_orx(same), 0))) __moc_cache_await_all();
    uint32_t data;
    struct slot *slot = take_slot(kept, &data), **bucket = &buckets[entry_of(line)];
    /* FENCE(slot): without it the new line may overwrite the old one before that has left. */
    transfer(MFC_GETF_CMD, data, effective_address(line), LINE, FIRST_TAG + group_of(data));
    *slot = (struct slot){line, data, *bucket, state};
    return *bucket = slot;
}

RESIDENT __attribute__((noinline)) static struct slot *__moc_cache_demand(uint32_t pointer) {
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
    /* An unaligned load reads the next quadword too, and the arguments end with the local store. */
    if (RARELY(!writes && pointer >> 4 == 1 << (LOCAL_BITS - 4))) return pointer % 16;
    if (!RARELY(!is_far(pointer))) {
        struct slot *slot = find(line);
        if (RARELY(!slot)) slot = __moc_cache_demand(pointer);
        uint32_t data = slot->data, state = slot->state;
        if (__builtin_expect(state > DIRTY, 1)) {
            uint32_t beyond = line + state;
            await_group(group_of(data));
            if (!RARELY(!is_mapped(beyond) | (find(beyond) != NULL))) start_fetch(beyond, state, data);
            state = CLEAN;
        }
        slot->state = state | writes;
        if (writes && RARELY(overlaps(line, tiled.start, tiled.end))) __moc_cache_drop_tiles();
        translation = line ^ data;
    }
    /* A loop that writes one array and reads another may need this entry for both. */
    uint32_t other = writes ? spu_extract(__moc_cache_readable[entry], 0) : 0;
    __moc_cache_readable[entry] = spu_promote(other ? other : translation, 0);
    if (writes) __moc_cache_writable[entry] = spu_promote(translation, 0);
    return pointer ^ translation;
}

/* The compiler makes these two save every register that they use. */
RESIDENT uint32_t __moc_cache_read_miss(uint32_t pointer) { return miss(pointer, CLEAN); }
RESIDENT uint32_t __moc_cache_write_miss(uint32_t pointer) { return miss(pointer, DIRTY); }

/* Shorter columns and steps are read from lines, and so are those of a matrix that is being written. */
enum { FEWEST_ROWS = 8, SHORTEST_STEP = 256, LONGEST_STEP = 1 << 26 };

/* The answers of __moc_cache_tile, as the compiler's codegen/far/strips.rs reads them. */
#define DECLINED ((vec_uint4){~0u, 0, 0, 127})

INLINE vec_uint4 answer(uint32_t index, uint32_t pointer) {
    struct tile tile = tiles[index];
    uint32_t first = (uint32_t)__moc_cache_start + index * LINE + pointer - (tile.start & -16);
    return (vec_uint4){first, ROW + tile.step % 16, tile.rows - 1, 0};
}

/* Where the tile for `pointer` starts. A row that is off its quadwords has up to 15 bytes fewer. */
INLINE uint32_t tile_start(uint32_t pointer, uint32_t step) { return pointer & (step % 16 ? -ROW / 2 : -ROW); }

/* One more than the number of the slot whose tile starts there, or 0. */
INLINE uint32_t find_tile(uint32_t start) {
    vec_uint4 found = spu_splats(0u), numbers = {1, 2, 3, 4};
#pragma unroll
    for (int i = 0; i < MOST_SLOTS / 4; i++, numbers = spu_add(numbers, 4)) {
        found = spu_sel(found, numbers, spu_cmpeq(tile_starts.all[i], start));
    }
    return spu_extract(spu_orx(found), 0);
}

INLINE int has_dirty_line(uint32_t start, uint32_t end) {
    /* Words 0 and 3 of a slot are its line and its state. Each is tested against a range. */
    vec_uint4 lows = {start - LINE + 1, 0, 0, DIRTY}, widths = {end - start + LINE - 1, 0, 0, 1}, any = {0};
#pragma unroll 8
    for (int i = 0; i < MOST_SLOTS; i++) {
        vec_uint4 within = spu_cmpgt(widths, *(vec_uint4 *)&__moc_cache_slots[i] - lows);
        any |= within & spu_rlqwbyte(within, 12);
    }
    return spu_extract(any, 0) != 0;
}

/* Gathers a tile with a DMA list, in the place of the one in slot `old`, counted from 1. */
RESIDENT __attribute__((noinline)) static vec_uint4 __moc_cache_gather(uint32_t pointer, uint32_t step, uint32_t rest, uint32_t old) {
    /* For how many calls to decline without looking again. */
    static uint32_t pause;
    static vec_uint4 list[MOST_ROWS / 2];
    if (pause && pause--) return DECLINED;
    uint32_t skew = step % 16, most = skew ? (LINE - 16) / (ROW + 15) : MOST_ROWS;
    struct tile tile = {.start = tile_start(pointer, step), .step = step, .rows = rest < most ? rest + 1 : most};
    tile.end = tile.start + (tile.rows - 1) * step + ROW + 16;
    uint64_t from = effective_address(tile.start), to = from + (tile.end - tile.start);
    /* A list's elements share the high word of their addresses. */
    if (tile.rows < FEWEST_ROWS || !is_mapped(tile.start) || tile.end < tile.start ||
        tile.end > __moc_windows[pointer >> WINDOW_BITS].end || mfc_ea2h(from) != mfc_ea2h(to)) {
        return DECLINED;
    }
    if (has_dirty_line(tile.start, tile.end)) return pause = 8, DECLINED;

    uint32_t data;
    struct slot *slot = take_slot(0, &data);
    *slot = (struct slot){0};
    /* Each element is a size and an address. A row reaches to the quadword in which the next starts. */
    vec_uint4 row = spu_splats(mfc_ea2l(from)) + (vec_uint4){0, 0, step, step};
    for (uint32_t i = 0; i < MOST_ROWS / 2; i++, row += 2 * step) {
        list[i] = spu_sel(row & -16, ((row & 15) + ROW + skew) & -16, (vec_uint4){~0u, 0, ~0u, 0});
    }
    __moc_cache_await_all();
    transfer(MFC_GETL_CMD, data, mfc_hl2ea(mfc_ea2h(from), list), 8 * tile.rows, FIRST_TAG);
    uint32_t index = slot - __moc_cache_slots;
    if (old) tile_starts.of[old - 1] = 0;
    tiles[index] = tile, tile_starts.of[index] = tile.start;
    if (!tiled.end || tile.start < tiled.start) tiled.start = tile.start;
    if (tile.end > tiled.end) tiled.end = tile.end;
    await(1 << FIRST_TAG);
    return answer(index, pointer);
}

/* Gives a local copy of the elements from `pointer` on, of which `rest` more are wanted. */
RESIDENT vec_uint4 __moc_cache_tile(uint32_t pointer, uint32_t step, uint32_t rest) {
    if (RARELY(!is_far(pointer))) return (vec_uint4){pointer, step, rest, 0};
    if (RARELY(step - SHORTEST_STEP > LONGEST_STEP)) return DECLINED;
    uint32_t number = find_tile(tile_start(pointer, step));
    if (RARELY(!number || tiles[number - 1].step != step)) return __moc_cache_gather(pointer, step, rest, number);
    return answer(number - 1, pointer);
}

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
    __moc_cache_await_all();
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
