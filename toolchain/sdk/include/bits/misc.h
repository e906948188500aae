/* The inline functions of <libmisc.h>, for the PPU and the SPU. */
#ifndef _BITS_MISC_H
#define _BITS_MISC_H

#include <bits/sdk.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__SDK_INLINE void *_malloc_align(size_t size, unsigned log2_align)
{
    return memalign((size_t)1 << log2_align, size);
}

__SDK_INLINE void *_calloc_align(size_t count, size_t size, unsigned log2_align)
{
    size_t bytes;
    void *block = __builtin_mul_overflow(count, size, &bytes) ? NULL : _malloc_align(bytes, log2_align);
    return block ? memset(block, 0, bytes) : NULL;
}

__SDK_INLINE void _free_align(void *block)
{
    free(block);
}

/* The new block comes first, so that a failure leaves the old one. */
__SDK_INLINE void *_realloc_align(void *block, size_t size, unsigned log2_align)
{
    void *aligned = size ? _malloc_align(size, log2_align) : NULL;
    if (size && (!aligned || !block))
        return aligned;
    if (size) {
        /* Only realloc knows how many of the old bytes there are. */
        block = realloc(block, size);
        if (!block) {
            free(aligned);
            return NULL;
        }
        memcpy(aligned, block, size);
    }
    free(block);
    return aligned;
}

__SDK_INLINE __vector unsigned char _load_vec_unaligned(unsigned char *from)
{
    __vector unsigned char bytes;
    __builtin_memcpy(&bytes, from, 16);
    return bytes;
}

__SDK_INLINE void _store_vec_unaligned(unsigned char *to, __vector unsigned char bytes)
{
    __builtin_memcpy(to, &bytes, 16);
}

/* Of two vectors element by element, and across the first three or all four elements of one. */
#define __MISC_EXTREME(name, relation, T, Generic)                          \
    __SDK_INLINE __vector T _##name##_##T##_v(__vector T _a, __vector T _b) \
    {                                                                       \
        return __SDK_SELECT((Generic)_a relation (Generic)_b, _a, _b);      \
    }                                                                       \
    __SDK_INLINE T _##name##_vec_##T##3(__vector T _v)                      \
    {                                                                       \
        T first = _v[0] relation _v[1] ? _v[0] : _v[1];                     \
        return first relation _v[2] ? first : _v[2];                        \
    }                                                                       \
    __SDK_INLINE T _##name##_vec_##T##4(__vector T _v)                      \
    {                                                                       \
        T first = _##name##_vec_##T##3(_v);                                 \
        return first relation _v[3] ? first : _v[3];                        \
    }
__MISC_EXTREME(max, >, float, __sdk_floats)
__MISC_EXTREME(min, <, float, __sdk_floats)
__MISC_EXTREME(max, >, int, __sdk_ints)
__MISC_EXTREME(min, <, int, __sdk_ints)

__SDK_INLINE __vector float __misc_splat(float _x)
{
    __vector float all = {_x, _x, _x, _x};
    return all;
}

__SDK_INLINE float _clamp(float _x, float least, float most)
{
    return _x < least ? least : _x > most ? most : _x;
}

__SDK_INLINE __vector float _clamp_v(__vector float _x, __vector float least, __vector float most)
{
    return _min_float_v(_max_float_v(_x, least), most);
}

__SDK_INLINE float _clamp_0_to_1(float _x) { return _clamp(_x, 0, 1); }
__SDK_INLINE float _clamp_minus1_to_1(float _x) { return _clamp(_x, -1, 1); }
__SDK_INLINE __vector float _clamp_0_to_1_v(__vector float _x) { return _clamp_v(_x, __misc_splat(0), __misc_splat(1)); }
__SDK_INLINE __vector float _clamp_minus1_to_1_v(__vector float _x) { return _clamp_v(_x, __misc_splat(-1), __misc_splat(1)); }

/* Four of Marsaglia's xorshift generators. All files of a program share them. */
__attribute__((__weak__)) __sdk_words __misc_random = {0x9e3779b9, 0x7f4a7c15, 0xf39cc060, 0x5cedc834};

__SDK_INLINE __sdk_words __misc_next(void)
{
    __misc_random ^= __misc_random << 13;
    __misc_random ^= __misc_random >> 17;
    return __misc_random ^= __misc_random << 5;
}

/* Equal seeds give equal numbers. A state must not be zero. */
__SDK_INLINE void _srand_v(__vector unsigned seeds)
{
    __sdk_words mixed = (__sdk_words)seeds * 0x9e3779b9 + 0x7f4a7c15;
    __misc_random = mixed - (__sdk_words)(mixed == 0);
}

/* From 0 to RAND_MAX. */
__SDK_INLINE __vector int _rand_v(void) { return (__vector int)(__misc_next() >> 1); }

/* 23 random bits under the exponent of 1 make a number from 1 to 2. */
__SDK_INLINE __vector float _rand_0_to_1_v(void) { return (__sdk_floats)(__misc_next() >> 9 | 0x3f800000) - 1.0f; }
__SDK_INLINE __vector float _rand_minus1_to_1_v(void) { return (__sdk_floats)_rand_0_to_1_v() * 2.0f - 1.0f; }
__SDK_INLINE float _rand_0_to_1(void) { return (float)(rand() >> 8) / (RAND_MAX / 256 + 1); }
__SDK_INLINE float _rand_minus1_to_1(void) { return 2 * _rand_0_to_1() - 1; }

#ifdef __SPU__
__BEGIN_DECLS
void __moc_copy(void *local, uint64_t effective, size_t size, int is_put);
__END_DECLS

/* Any number of bytes, at any alignment. They wait for DMA with tag 0. */
__SDK_INLINE size_t _copy_from_ls(uint64_t to, uint32_t from, size_t size)
{
    return __moc_copy((void *)from, to, size, 1), size;
}

__SDK_INLINE size_t _copy_to_ls(uint32_t to, uint64_t from, size_t size)
{
    return __moc_copy((void *)to, from, size, 0), size;
}
#endif

#endif
