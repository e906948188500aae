/* The SDK's miscellaneous library: -lmisc. <bits/misc.h> says what each function does. */
#ifndef _LIBMISC_H
#define _LIBMISC_H

#include <bits/misc.h>

#define __MISC_EXTREMES(X, name, T)                                         \
    X(__vector T, name##_##T##_v, (__vector T _a, __vector T _b), (_a, _b)) \
    X(T, name##_vec_##T##3, (__vector T _v), (_v))                          \
    X(T, name##_vec_##T##4, (__vector T _v), (_v))

#define __MISC_FUNCTIONS(X)                                                                                       \
    X(void *, malloc_align, (size_t size, unsigned log2_align), (size, log2_align))                               \
    X(void *, calloc_align, (size_t count, size_t size, unsigned log2_align), (count, size, log2_align))          \
    X(void *, realloc_align, (void *block, size_t size, unsigned log2_align), (block, size, log2_align))          \
    X(void, free_align, (void *block), (block))                                                                   \
    X(__vector unsigned char, load_vec_unaligned, (unsigned char *from), (from))                                  \
    X(void, store_vec_unaligned, (unsigned char *to, __vector unsigned char bytes), (to, bytes))                  \
    __MISC_EXTREMES(X, max, float) __MISC_EXTREMES(X, min, float)                                                 \
    __MISC_EXTREMES(X, max, int) __MISC_EXTREMES(X, min, int)                                                     \
    X(float, clamp, (float _x, float least, float most), (_x, least, most))                                       \
    X(float, clamp_0_to_1, (float _x), (_x))                                                                      \
    X(float, clamp_minus1_to_1, (float _x), (_x))                                                                 \
    X(__vector float, clamp_v, (__vector float _x, __vector float least, __vector float most), (_x, least, most)) \
    X(__vector float, clamp_0_to_1_v, (__vector float _x), (_x))                                                  \
    X(__vector float, clamp_minus1_to_1_v, (__vector float _x), (_x))                                             \
    X(void, srand_v, (__vector unsigned seeds), (seeds))                                                          \
    X(__vector int, rand_v, (void), ())                                                                           \
    X(float, rand_0_to_1, (void), ())                                                                             \
    X(float, rand_minus1_to_1, (void), ())                                                                        \
    X(__vector float, rand_0_to_1_v, (void), ())                                                                  \
    X(__vector float, rand_minus1_to_1_v, (void), ())                                                             \
    __MISC_COPIES(X)

#ifdef __SPU__
#define __MISC_COPIES(X)                                                                 \
    X(size_t, copy_from_ls, (uint64_t to, uint32_t from, size_t size), (to, from, size)) \
    X(size_t, copy_to_ls, (uint32_t to, uint64_t from, size_t size), (to, from, size))
#else
#define __MISC_COPIES(X)
#endif

__BEGIN_DECLS
__MISC_FUNCTIONS(__SDK_DECLARE)
__END_DECLS

#endif
