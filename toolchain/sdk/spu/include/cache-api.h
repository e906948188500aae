/* The SDK's software cache. Each inclusion defines one, from these macros, and undefines the first six.
 *
 *   CACHE_NAME, CACHED_TYPE   its name, and the type of its items, which must not cross lines
 *   CACHE_TYPE                CACHE_TYPE_RO, or by default CACHE_TYPE_RW
 *   CACHELINE_LOG2SIZE        4 to 12; by default 7
 *   CACHE_LOG2NSETS           0 to 12; by default 6
 *   CACHE_LOG2NWAY            0 or 2; by default 2
 *   CACHE_SET_TAGID(set)      the DMA tag of a set; by default its low five bits
 *   CACHE_STATS               counts, for cache_pr_stats
 *
 * Effective addresses have 32 bits. A pointer into the cache holds until the next access to it,
 * or while its line is locked. */
#ifndef _CACHE_API_H
#define _CACHE_API_H

#include <assert.h>
#include <bits/sdk.h>
#include <spu_mfcio.h>
#include <stdio.h>

#define CACHE_TYPE_RO 0
#define CACHE_TYPE_RW 1

#define __CACHE_JOIN(name, part) name##_cache_##part
#define __CACHE_OF(name, part) __CACHE_JOIN(name, part)
#define __CACHE(part) __CACHE_OF(CACHE_NAME, part)

#define cache_rd(name, ea) (*__CACHE_OF(name, find)((unsigned)(ea), 0, 1))
#define cache_wr(name, ea, value) __CACHE_OF(name, wr)((unsigned)(ea), value)
/* The item's place, to read and write. After cache_touch its line may be on its way until cache_wait. */
#define cache_rw(name, ea) __CACHE_OF(name, find)((unsigned)(ea), 1, 1)
#define cache_touch(name, ea) __CACHE_OF(name, find)((unsigned)(ea), 1, 0)
#define cache_wait(name, place) __CACHE_OF(name, wait)((unsigned)(place))
#define cache_lock(name, place) ((void)(__CACHE_OF(name, line)((unsigned)(place))->is_locked = 1))
#define cache_unlock(name, place) ((void)(__CACHE_OF(name, line)((unsigned)(place))->is_locked = 0))
/* Writes back all that has been written, and forgets every line that is not locked. */
#define cache_flush(name) __CACHE_OF(name, flush)()
/* The words at four addresses. */
#define cache_rd_x4(name, eas) __CACHE_OF(name, rd_x4)((vec_uint4)(eas))
#define cache_pr_stats(name) __CACHE_OF(name, pr_stats)(#name)

struct __cache_line {
    /* The effective address plus one, or zero. */
    unsigned tag;
    unsigned char is_dirty, is_locked, is_coming;
};

__SDK_INLINE void __cache_await(unsigned tag)
{
    unsigned mask = mfc_read_tag_mask();
    mfc_write_tag_mask(1u << tag);
    mfc_read_tag_status_all();
    mfc_write_tag_mask(mask);
}

#endif

#if defined CACHE_NAME != defined CACHED_TYPE
#error "a cache needs both CACHE_NAME and CACHED_TYPE"
#elif defined CACHE_NAME

#ifndef CACHE_TYPE
#define CACHE_TYPE CACHE_TYPE_RW
#endif
#ifndef CACHELINE_LOG2SIZE
#define CACHELINE_LOG2SIZE 7
#endif
#ifndef CACHE_LOG2NSETS
#define CACHE_LOG2NSETS 6
#endif
#ifndef CACHE_LOG2NWAY
#define CACHE_LOG2NWAY 2
#endif
#ifndef CACHE_SET_TAGID
#define CACHE_SET_TAGID(set) ((set) & 0x1f)
#endif
#if CACHELINE_LOG2SIZE < 4 || CACHELINE_LOG2SIZE > 12 || CACHE_LOG2NSETS > 12 || CACHE_LOG2NWAY > 2
#error "the cache's shape is out of range"
#endif

#define __LINE_BYTES (1u << (CACHELINE_LOG2SIZE))
#define __SETS (1u << (CACHE_LOG2NSETS))
#define __WAYS (1u << (CACHE_LOG2NWAY))
#ifdef CACHE_STATS
#define __COUNT(what) __CACHE(counts).what++
#else
#define __COUNT(what) (void)0
#endif

/* The ways of a set lie together. They are replaced in turn. */
static char __CACHE(mem)[__SETS * __WAYS][__LINE_BYTES] __attribute__((__aligned__(128), __section__(".bss.local")));
static struct __cache_line __CACHE(lines)[__SETS * __WAYS];
static unsigned char __CACHE(turns)[__SETS];
static struct { unsigned accesses, misses, write_backs; } __CACHE(counts);

__SDK_INLINE unsigned __CACHE(tag)(unsigned index)
{
    unsigned set __attribute__((__unused__)) = index / __WAYS;
    return CACHE_SET_TAGID(set);
}

__SDK_INLINE struct __cache_line *__CACHE(line)(unsigned place)
{
    return &__CACHE(lines)[(place - (unsigned)__CACHE(mem)) / __LINE_BYTES];
}

__SDK_INLINE void __CACHE(wait)(unsigned place)
{
    struct __cache_line *line = __CACHE(line)(place);
    if (line->is_coming)
        __cache_await(__CACHE(tag)(line - __CACHE(lines)));
    line->is_coming = 0;
}

/* Fences order all DMA of a set, and so all of one address. */
__SDK_INLINE void __CACHE(write_back)(unsigned index)
{
    struct __cache_line *line = &__CACHE(lines)[index];
    if (line->is_dirty) {
        __COUNT(write_backs);
        mfc_putf(__CACHE(mem)[index], line->tag - 1, __LINE_BYTES, __CACHE(tag)(index), 0, 0);
    }
}

static __attribute__((__noinline__, __unused__)) unsigned __CACHE(miss)(unsigned set, unsigned tag)
{
    unsigned index, tries = 0;
    do {
        assert(tries < __WAYS && "a set of the cache has a line that is not locked");
        tries++;
        index = set * __WAYS + __CACHE(turns)[set]++ % __WAYS;
    } while (__CACHE(lines)[index].is_locked);
    __COUNT(misses);
    __CACHE(write_back)(index);
    mfc_getf(__CACHE(mem)[index], tag - 1, __LINE_BYTES, __CACHE(tag)(index), 0, 0);
    __CACHE(lines)[index].tag = tag;
    __CACHE(lines)[index].is_dirty = 0;
    __CACHE(lines)[index].is_coming = 1;
    return index;
}

__SDK_INLINE __typeof__(CACHED_TYPE) *__CACHE(find)(unsigned ea, int may_write, int waits)
{
    unsigned set = ea / __LINE_BYTES % __SETS, tag = ea / __LINE_BYTES * __LINE_BYTES + 1, index = set * __WAYS;
    __COUNT(accesses);
    while (index < (set + 1) * __WAYS && __CACHE(lines)[index].tag != tag)
        index++;
    if (__builtin_expect(index == (set + 1) * __WAYS, 0))
        index = __CACHE(miss)(set, tag);
    if (waits)
        __CACHE(wait)((unsigned)__CACHE(mem)[index]);
    if (may_write && CACHE_TYPE == CACHE_TYPE_RW)
        __CACHE(lines)[index].is_dirty = 1;
    return (__typeof__(CACHED_TYPE) *)&__CACHE(mem)[index][ea % __LINE_BYTES];
}

#if CACHE_TYPE == CACHE_TYPE_RW
__SDK_INLINE void __CACHE(wr)(unsigned ea, CACHED_TYPE value)
{
    *__CACHE(find)(ea, 1, 1) = value;
}
#endif

__SDK_INLINE vec_uint4 __CACHE(rd_x4)(vec_uint4 eas)
{
    int lane;
    for (lane = 0; lane < 4; lane++)
        eas[lane] = *(unsigned *)__CACHE(find)(eas[lane], 0, 1);
    return eas;
}

__SDK_INLINE void __CACHE(flush)(void)
{
    unsigned index;
    for (index = 0; index < __SETS * __WAYS; index++)
        __CACHE(write_back)(index);
    for (index = 0; index < __SETS * __WAYS; index++) {
        struct __cache_line *line = &__CACHE(lines)[index];
        if (line->is_dirty || line->is_coming)
            __cache_await(__CACHE(tag)(index));
        line->is_coming = 0;
        if (!line->is_locked)
            line->tag = line->is_dirty = 0;
    }
}

__SDK_INLINE void __CACHE(pr_stats)(const char *name)
{
    printf("cache %s: %u accesses, %u misses, %u lines written back\n", name, __CACHE(counts).accesses,
           __CACHE(counts).misses, __CACHE(counts).write_backs);
}

#undef __LINE_BYTES
#undef __SETS
#undef __WAYS
#undef __COUNT
#undef CACHE_NAME
#undef CACHED_TYPE
#undef CACHE_TYPE
#undef CACHELINE_LOG2SIZE
#undef CACHE_LOG2NSETS
#undef CACHE_LOG2NWAY

#endif
