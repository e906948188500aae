/* The cache behind __ea pointers, which toolchain/compiler/src/driver/ea.rs makes code call.
 *
 * It has two ways, and writes back only the bytes that were written, so SPEs can share a line. */

#include <bits/misc.h>
#include <spu_cache.h>
#include <stdbool.h>

#include "calls.h"

enum { LINE = 128, SETS = 64, LOCAL_STORE_SIZE = 256 * 1024 };

struct line {
    /* The effective address plus one, or zero. */
    uint32_t tag;
    /* A bit for each byte. */
    uint32_t dirty[LINE / 32];
    _Alignas(16) char bytes[LINE];
};

static struct set {
    struct line ways[2];
    int last_used;
} sets[SETS];

/* An access that crosses lines goes through this. A store's bytes reach the cache at its next use. */
static _Alignas(16) char crossing[4 * LINE];
static struct { uint32_t address, size; } crossing_store;

static uint32_t local_store;

__attribute__((constructor(101))) static void find_local_store(void)
{
    local_store = si_to_ullong(ASK(MOC_STOP, MOC_OWN_LS_BASE, WORD(0)));
}

static bool is_dirty(const struct line *line, int offset)
{
    return offset < LINE && line->dirty[offset / 32] >> offset % 32 & 1;
}

static void evict(struct line *line)
{
    bool has_any = line->dirty[0] | line->dirty[1] | line->dirty[2] | line->dirty[3];
    for (int start = 0, end; has_any && start < LINE; start = end + 1) {
        for (end = start; is_dirty(line, end); end++) {}
        if (end > start)
            __moc_copy(line->bytes + start, line->tag - 1 + start, end - start, true);
    }
    line->tag = 0;
    memset(line->dirty, 0, sizeof line->dirty);
}

static struct line *line_of(uint32_t address)
{
    struct set *set = &sets[address / LINE % SETS];
    uint32_t tag = address / LINE * LINE + 1;
    if (set->ways[set->last_used].tag != tag)
        set->last_used ^= 1;
    struct line *line = &set->ways[set->last_used];
    if (line->tag != tag) {
        evict(line);
        __moc_copy(line->bytes, tag - 1, LINE, false);
        line->tag = tag;
    }
    return line;
}

/* Where the bytes of one line are, of which the first `written` are about to be. */
static char *fetch(uint32_t address, uint32_t written)
{
    if (address - local_store < LOCAL_STORE_SIZE)
        return (char *)(address - local_store);
    struct line *line = line_of(address);
    for (uint32_t at = address % LINE, part; written > 0 && at < LINE; at += part, written -= part) {
        part = written < 32 - at % 32 ? written : 32 - at % 32;
        line->dirty[at / 32] |= ~0u >> (32 - part) << at % 32;
    }
    return line->bytes + address % LINE;
}

static uint32_t within_line(uint32_t address, uint32_t size)
{
    return size < LINE - address % LINE ? size : LINE - address % LINE;
}

static void transfer(char *local, uint32_t address, uint32_t size, bool is_store)
{
    for (uint32_t part; size > 0; local += part, address += part, size -= part) {
        part = within_line(address, size);
        if (is_store)
            memmove(fetch(address, part), local, part);
        else
            memmove(local, fetch(address, 0), part);
    }
}

static void finish_store(void)
{
    uint32_t size = crossing_store.size;
    crossing_store.size = 0;
    if (size)
        transfer(crossing + crossing_store.address % 16, crossing_store.address, size, true);
}

void *__moc_cache_ea_load(uint32_t address, uint32_t size)
{
    finish_store();
    if (within_line(address, size) == size)
        return fetch(address, 0);
    transfer(crossing + address % 16, address, size, false);
    return crossing + address % 16;
}

void *__moc_cache_ea_store(uint32_t address, uint32_t size)
{
    finish_store();
    if (within_line(address, size) == size || address - local_store < LOCAL_STORE_SIZE)
        return fetch(address, size);
    crossing_store.address = address, crossing_store.size = size;
    return crossing + address % 16;
}

uint32_t __moc_cache_ea_of_local(uint32_t address)
{
    return address ? local_store + address : 0;
}

uint32_t __moc_cache_local_of_ea(uint32_t address)
{
    return address ? address - local_store : 0;
}

void __moc_cache_ea_move(uint32_t to, int is_to_far, uint32_t from, int is_from_far, size_t size)
{
    finish_store();
    if (!is_to_far || !is_from_far)
        return transfer((char *)(is_to_far ? from : to), is_to_far ? to : from, size, is_to_far);
    bool goes_backward = to - from < size;
    for (size_t part, done = 0; done < size; done += part) {
        part = size - done < sizeof crossing ? size - done : sizeof crossing;
        size_t offset = goes_backward ? size - done - part : done;
        transfer(crossing, from + offset, part, false);
        transfer(crossing, to + offset, part, true);
    }
}

void __moc_cache_ea_fill(uint32_t to, unsigned char byte, size_t size)
{
    finish_store();
    for (uint32_t part; size > 0; to += part, size -= part) {
        part = within_line(to, size);
        memset(fetch(to, part), byte, part);
    }
}

void *__cache_fetch_dirty(__ea void *address, int size)
{
    finish_store();
    return fetch((uint32_t)address, size);
}

void *__cache_fetch(__ea void *address)
{
    return __cache_fetch_dirty(address, 0);
}

void __cache_evict(__ea void *pointer)
{
    uint32_t address = (uint32_t)pointer;
    finish_store();
    for (struct line *line = sets[address / LINE % SETS].ways, *end = line + 2; line < end; line++)
        if (line->tag == address / LINE * LINE + 1)
            evict(line);
}

__attribute__((destructor(101))) void __cache_flush(void)
{
    finish_store();
    for (struct set *set = sets; set < sets + SETS; set++)
        evict(&set->ways[0]), evict(&set->ways[1]);
}
