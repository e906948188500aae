/* AltiVec's intrinsics on the SPU. The first operand chooses the operation, and the others are taken
 * to be of the type that goes with it. A mask is a vector of unsigned elements. Floats are the SPU's,
 * so no NaN arises, and nothing records saturation. */
#ifndef _VMX2SPU_H
#define _VMX2SPU_H

#include <bits/simdmath.h>
#include <spu_intrinsics.h>

typedef vec_uchar16 vec_bchar16;
typedef vec_ushort8 vec_bshort8, vec_pixel8;
typedef vec_uint4 vec_bint4;

/* A vector of N elements of the type S, which C's operators take one by one. */
#define __VMX_OF(S, N) S __attribute__((__vector_size__((N) * sizeof(S))))
#define __VMX_COUNT(v) (16 / sizeof(v)[0])
#define __VMX_PLAIN(v) ((__VMX_OF(__typeof__((v)[0]), __VMX_COUNT(v)))(v))

#define __VMX(R, name, parameters, ...) __SPU_GENERIC R __vmx_##name parameters { return (R)(__VA_ARGS__); }
#define __VMX_2(name, a, b) __vmx_##name(a, (__typeof__(a))(b))
#define __VMX_ALIKE(function, a, b) function(a, (__typeof__(a))(b))

/* Each of these applies F to some vector types, with their elements and their unsigned twins. */
#define __VMX_INTEGERS __SPU_NARROW
#define __VMX_ALL(F) __VMX_INTEGERS(F) F(vec_float4, float, vec_uint4)

/* Loads and stores. An address loses its low bits, and an element keeps its place in the quadword. */
#define __VMX_QUADWORD(offset, pointer) (((unsigned)(pointer) + (offset)) & ~15)
#define __VMX_MEMORY(V, S, U)                                                                             \
    __VMX(V, ld, (int __offset, const volatile S *__p), *(V *)__VMX_QUADWORD(__offset, __p))              \
    __VMX(V, ld, (int __offset, const volatile V *__p), *(V *)__VMX_QUADWORD(__offset, __p))              \
    __SPU_GENERIC void __vmx_ste(V __v, unsigned __address)                                               \
    {                                                                                                     \
        ((S *)(__address & ~15))[__address % 16 / sizeof(S)] = __v[__address % 16 / sizeof(S)];           \
    }
__VMX_ALL(__VMX_MEMORY)
__VMX(vec_uchar16, ld, (int __offset, const volatile char *__p), *(vec_uchar16 *)__VMX_QUADWORD(__offset, __p))
#define vec_ld __vmx_ld
#define vec_ldl vec_ld
#define vec_lde vec_ld
#define vec_st(v, offset, pointer) ((void)(*(qword *)__VMX_QUADWORD(offset, pointer) = (qword)(v)))
#define vec_stl vec_st
#define vec_ste(v, offset, pointer) __vmx_ste(v, (unsigned)(pointer) + (offset))

__SPU_INLINE vec_uchar16 __vmx_counting_from(unsigned __first)
{
    return (vec_uchar16){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} + spu_splats((unsigned char)__first);
}
#define vec_lvsl(offset, pointer) __vmx_counting_from(((unsigned)(pointer) + (offset)) % 16)
#define vec_lvsr(offset, pointer) __vmx_counting_from(16 - ((unsigned)(pointer) + (offset)) % 16)

/* An SPU has no cache to advise, and no status of AltiVec's. */
#define vec_dst(pointer, control, stream) ((void)(pointer))
#define vec_dstt vec_dst
#define vec_dstst vec_dst
#define vec_dststt vec_dst
#define vec_dss(stream) ((void)0)
#define vec_dssall() ((void)0)
#define vec_mtvscr(v) ((void)(v))
#define vec_mfvscr() ((vec_ushort8){0, 0, 0, 0, 0, 0, 1, 0})
#define vec_step(v) __builtin_vectorelements(v)

/* Logic, permutations and splats. */
#define vec_and(a, b) __VMX_ALIKE(spu_and, a, b)
#define vec_andc(a, b) __VMX_ALIKE(spu_andc, a, b)
#define vec_or(a, b) __VMX_ALIKE(spu_or, a, b)
#define vec_nor(a, b) __VMX_ALIKE(spu_nor, a, b)
#define vec_xor(a, b) __VMX_ALIKE(spu_xor, a, b)
#define vec_sel(a, b, mask) spu_sel(a, (__typeof__(a))(b), (vec_uchar16)(mask))
#define vec_perm(a, b, pattern) spu_shuffle(a, (__typeof__(a))(b), spu_and((vec_uchar16)(pattern), 31))
#define vec_sld(a, b, bytes) vec_perm(a, b, __vmx_counting_from(bytes))
#define vec_slo(a, count) spu_slqwbytebc(a, ((vec_uchar16)(count))[15] & 0x78)
#define vec_sro(a, count) spu_srqwbyte(a, ((vec_uchar16)(count))[15] >> 3 & 15)
#define vec_sll(a, count) spu_slqw(a, ((vec_uchar16)(count))[15] & 7)
#define vec_srl(a, count) spu_srqw(a, ((vec_uchar16)(count))[15] & 7)
#define vec_splat(v, index) spu_splats(spu_extract(v, index))
#define vec_splat_s8(x) spu_splats((signed char)(x))
#define vec_splat_s16(x) spu_splats((short)(x))
#define vec_splat_s32(x) spu_splats((int)(x))
#define vec_splat_u8(x) spu_splats((unsigned char)(x))
#define vec_splat_u16(x) spu_splats((unsigned short)(x))
#define vec_splat_u32(x) spu_splats((unsigned)(x))
#define vec_splats spu_splats
#define vec_extract spu_extract
#define vec_insert spu_insert
#define vec_promote spu_promote

/* The pattern that takes elements of `size` bytes in turn from two vectors, from byte `first` on. */
__SPU_INLINE vec_uchar16 __vmx_merging(unsigned char __size, unsigned char __first)
{
    __VMX_OF(unsigned char, 16) __byte = __vmx_counting_from(0), __element = __byte / __size;
    return __element % 2 * 16 + __element / 2 * __size + __byte % __size + __first;
}
#define vec_mergeh(a, b) vec_perm(a, b, __vmx_merging(sizeof(a)[0], 0))
#define vec_mergel(a, b) vec_perm(a, b, __vmx_merging(sizeof(a)[0], 8))

/* Comparisons, and what is chosen by them. */
#define vec_cmpeq(a, b) __VMX_ALIKE(spu_cmpeq, a, b)
#define vec_cmpgt(a, b) __VMX_ALIKE(spu_cmpgt, a, b)
#define vec_cmplt(a, b) spu_cmpgt((__typeof__(a))(b), a)
#define vec_cmpge(a, b) (~vec_cmplt(a, b))
#define vec_cmple(a, b) (~vec_cmpgt(a, b))
#define vec_max(a, b) __VMX_2(max, a, b)
#define vec_min(a, b) __VMX_2(min, a, b)
#define __VMX_EXTREMES(V, S, U)                                                    \
    __VMX(V, max, (V __a, V __b), vec_sel(__a, __b, vec_cmplt(__a, __b)))          \
    __VMX(V, min, (V __a, V __b), vec_sel(__a, __b, vec_cmpgt(__a, __b)))
__VMX_ALL(__VMX_EXTREMES)

__SPU_INLINE vec_int4 vec_cmpb(vec_float4 __a, vec_float4 __bound)
{
    return (vec_int4)(spu_sl(vec_cmpgt(__a, __bound), 31) | (vec_cmplt(__a, -__bound) & spu_splats(1u << 30)));
}

#define __VMX_ANY(mask) (spu_extract(spu_orx((vec_uint4)(mask)), 0) != 0)
#define __VMX_NONE(mask) (!__VMX_ANY(mask))
#define vec_all_eq(a, b) __VMX_NONE(~vec_cmpeq(a, b))
#define vec_all_ne(a, b) __VMX_NONE(vec_cmpeq(a, b))
#define vec_all_gt(a, b) __VMX_NONE(vec_cmple(a, b))
#define vec_all_ge(a, b) __VMX_NONE(vec_cmplt(a, b))
#define vec_all_lt(a, b) __VMX_NONE(vec_cmpge(a, b))
#define vec_all_le(a, b) __VMX_NONE(vec_cmpgt(a, b))
#define vec_all_in(a, b) __VMX_NONE(vec_cmpb(a, b))
#define vec_all_nan(a) ((void)(a), 0)
#define vec_all_numeric(a) ((void)(a), 1)
#define vec_any_eq !vec_all_ne
#define vec_any_ne !vec_all_eq
#define vec_any_gt !vec_all_le
#define vec_any_ge !vec_all_lt
#define vec_any_lt !vec_all_ge
#define vec_any_le !vec_all_gt
#define vec_any_out !vec_all_in
#define vec_any_nan vec_all_nan
#define vec_any_numeric vec_all_numeric
#define vec_all_ngt vec_all_le
#define vec_all_nge vec_all_lt
#define vec_all_nlt vec_all_ge
#define vec_all_nle vec_all_gt
#define vec_any_ngt vec_any_le
#define vec_any_nge vec_any_lt
#define vec_any_nlt vec_any_ge
#define vec_any_nle vec_any_gt

/* Integer arithmetic and shifts. A sum saturates where it has moved the wrong way from `a`. */
#define __VMX_IS_SIGNED(S) ((S)-1 < 0)
#define __VMX_MOST(S) ((S)(~0u >> (32 - 8 * sizeof(S) + __VMX_IS_SIGNED(S))))
#define __VMX_BITS(v) (__typeof__((v)[0]))(8 * sizeof(v)[0] - 1)
#define __VMX_ARITHMETIC(V, S, U)                                                                              \
    __VMX(V, add, (V __a, V __b), (U)__a + (U)__b)                                                             \
    __VMX(V, sub, (V __a, V __b), (U)__a - (U)__b)                                                             \
    __VMX(V, adds, (V __a, V __b),                                                                             \
          vec_sel(__vmx_add(__a, __b), vec_xor(spu_splats(__VMX_MOST(S)), vec_cmplt(__b, (V){0})),             \
                  vec_cmplt(__vmx_add(__a, __b), __a) ^ vec_cmplt(__b, (V){0})))                               \
    __VMX(V, subs, (V __a, V __b),                                                                             \
          vec_sel(__vmx_sub(__a, __b), vec_xor(spu_splats((S)~__VMX_MOST(S)), vec_cmplt(__b, (V){0})),         \
                  vec_cmpgt(__vmx_sub(__a, __b), __a) ^ vec_cmplt(__b, (V){0})))                               \
    __VMX(V, avg, (V __a, V __b), (U)(__a | __b) - (U)(__VMX_PLAIN(__a ^ __b) >> 1))                           \
    __VMX(V, abs, (V __a), __vmx_max(__a, __vmx_sub((V){0}, __a)))                                             \
    __VMX(V, abss, (V __a), __vmx_max(__a, __vmx_subs((V){0}, __a)))                                           \
    __VMX(U, count, (V __n), __VMX_PLAIN((U)__n) & __VMX_BITS((U)__n))                                         \
    __VMX(V, sl, (V __a, V __n), (U)__a << __vmx_count(__n))                                                   \
    __VMX(V, sr, (V __a, V __n), (U)__a >> __vmx_count(__n))                                                   \
    __VMX(V, rl, (V __a, V __n), __vmx_sl(__a, __n) | __vmx_sr(__a, __vmx_sub((V){0}, __n)))                   \
    __VMX(V, sra, (V __a, V __n),                                                                              \
          vec_xor(__vmx_sr(vec_xor(__a, __vmx_signs(__a)), __n), __vmx_signs(__a)))
#define __VMX_SIGNS(V, S, U, Signed) __VMX(U, signs, (V __a), vec_cmplt((Signed)__a, (Signed){0}))
#define __VMX_BYTE_SIGNS(V, S, U) __VMX_SIGNS(V, S, U, vec_char16)
#define __VMX_HALF_SIGNS(V, S, U) __VMX_SIGNS(V, S, U, vec_short8)
#define __VMX_WORD_SIGNS(V, S, U) __VMX_SIGNS(V, S, U, vec_int4)
__SPU_BYTES(__VMX_BYTE_SIGNS)
__SPU_HALVES(__VMX_HALF_SIGNS)
__SPU_WORDS(__VMX_WORD_SIGNS)
__VMX_INTEGERS(__VMX_ARITHMETIC)
__VMX(vec_float4, add, (vec_float4 __a, vec_float4 __b), spu_add(__a, __b))
__VMX(vec_float4, sub, (vec_float4 __a, vec_float4 __b), spu_sub(__a, __b))
__VMX(vec_float4, abs, (vec_float4 __a), _fabsf4(__a))

#define vec_add(a, b) __VMX_2(add, a, b)
#define vec_sub(a, b) __VMX_2(sub, a, b)
#define vec_adds(a, b) __VMX_2(adds, a, b)
#define vec_subs(a, b) __VMX_2(subs, a, b)
#define vec_avg(a, b) __VMX_2(avg, a, b)
#define vec_abs __vmx_abs
#define vec_abss __vmx_abss
#define vec_addc spu_genc
#define vec_subc spu_genb
#define vec_sl(a, counts) __VMX_2(sl, a, counts)
#define vec_sr(a, counts) __VMX_2(sr, a, counts)
#define vec_sra(a, counts) __VMX_2(sra, a, counts)
#define vec_rl(a, counts) __VMX_2(rl, a, counts)

/* Between the vectors N and W, whose elements are twice as wide, with unsigned twins UN and UW. */
#define __VMX_WIDTHS(N, NS, UN, UNS, W, WS, UW, half)                                                          \
    __VMX(W, even, (N __a), __VMX_PLAIN((W)__a) >> half)                                                       \
    __VMX(W, odd, (N __a), __VMX_PLAIN((W)(__VMX_PLAIN((UW)__a) << half)) >> half)                             \
    __VMX(W, mule, (N __a, N __b), __vmx_even(__a) * __vmx_even(__b))                                          \
    __VMX(W, mulo, (N __a, N __b), __vmx_odd(__a) * __vmx_odd(__b))                                            \
    __VMX(W, high, (N __a), __vmx_even(vec_mergeh(__a, __a)))                                                  \
    __VMX(W, low, (N __a), __vmx_even(vec_mergel(__a, __a)))                                                   \
    __VMX(N, pack, (W __a, W __b),                                                                             \
          vec_perm(__a, __b, __VMX_PLAIN(__vmx_counting_from(0)) * 2 + (unsigned char)(half / 8) -             \
                                 __VMX_PLAIN(__vmx_counting_from(0)) % (unsigned char)(half / 8)))             \
    __VMX(W, within, (W __a, int __least, int __most),                                                         \
          __vmx_min(__vmx_max(__a, spu_splats((WS)__least)), spu_splats((WS)__most)))                          \
    __VMX(N, packs, (W __a, W __b),                                                                            \
          __vmx_pack(__vmx_within(__a, (NS)~__VMX_MOST(NS), __VMX_MOST(NS)),                                   \
                     __vmx_within(__b, (NS)~__VMX_MOST(NS), __VMX_MOST(NS))))                                  \
    __VMX(UN, packsu, (W __a, W __b),                                                                          \
          __vmx_pack(__vmx_within(__a, 0, __VMX_MOST(UNS)), __vmx_within(__b, 0, __VMX_MOST(UNS))))
__VMX_WIDTHS(vec_char16, signed char, vec_uchar16, unsigned char, vec_short8, short, vec_ushort8, 8)
__VMX_WIDTHS(vec_uchar16, unsigned char, vec_uchar16, unsigned char, vec_ushort8, unsigned short, vec_ushort8, 8)
__VMX_WIDTHS(vec_short8, short, vec_ushort8, unsigned short, vec_int4, int, vec_uint4, 16)
__VMX_WIDTHS(vec_ushort8, unsigned short, vec_ushort8, unsigned short, vec_uint4, unsigned, vec_uint4, 16)

#define vec_mule(a, b) __VMX_2(mule, a, b)
#define vec_mulo(a, b) __VMX_2(mulo, a, b)
#define vec_pack(a, b) __VMX_2(pack, a, b)
#define vec_packs(a, b) __VMX_2(packs, a, b)
#define vec_packsu(a, b) __VMX_2(packsu, a, b)

/* A pixel has one bit and three times five. An unsigned halfword is unpacked as one. */
__SPU_INLINE vec_uint4 __vmx_to_pixels(vec_uint4 __a)
{
    __sdk_words __v = __a;
    return (__v >> 9 & 0xfc00) | (__v >> 6 & 0x3e0) | (__v >> 3 & 0x1f);
}

__SPU_INLINE vec_uint4 __vmx_from_pixels(vec_int4 __extended)
{
    __sdk_words __v = (__sdk_words)__extended;
    return (__v & 0xff000000) | (__v << 6 & 0x1f0000) | (__v << 3 & 0x1f00) | (__v & 0x1f);
}

#define __VMX_UNPACK(name, half)                                    \
    __VMX(vec_short8, name, (vec_char16 __a), __vmx_##half(__a))    \
    __VMX(vec_int4, name, (vec_short8 __a), __vmx_##half(__a))      \
    __VMX(vec_uint4, name, (vec_pixel8 __a), __vmx_from_pixels(__vmx_##half((vec_short8)__a)))
__VMX_UNPACK(unpackh, high)
__VMX_UNPACK(unpackl, low)

#define vec_unpackh __vmx_unpackh
#define vec_unpackl __vmx_unpackl
#define vec_packpx(a, b) __vmx_pack(__vmx_to_pixels(a), __vmx_to_pixels(b))

/* Sums of products, and sums across. */
#define __VMX_HALF_SUMS(H, W)                                                                                  \
    __VMX(W, pairs, (H __a), __vmx_add(__vmx_even(__a), __vmx_odd(__a)))                                       \
    __VMX(W, msum, (H __a, H __b, W __c), __vmx_add(__vmx_add(__vmx_mule(__a, __b), __vmx_mulo(__a, __b)), __c))
__VMX_HALF_SUMS(vec_short8, vec_int4)
__VMX_HALF_SUMS(vec_ushort8, vec_uint4)

/* A byte, signed or not, times an unsigned one fits in a halfword of the first's kind. */
#define __VMX_BYTE_SUMS(B, H, W)                                                                               \
    __VMX(W, msum, (B __a, vec_uchar16 __b, W __c),                                                            \
          __vmx_add(__vmx_add(__vmx_pairs(__vmx_even(__a) * (H)__vmx_even(__b)),                               \
                              __vmx_pairs(__vmx_odd(__a) * (H)__vmx_odd(__b))), __c))                          \
    __VMX(W, sum4s, (B __a, W __c), __vmx_adds(__vmx_pairs(__vmx_even(__a) + __vmx_odd(__a)), __c))
__VMX_BYTE_SUMS(vec_char16, vec_short8, vec_int4)
__VMX_BYTE_SUMS(vec_uchar16, vec_ushort8, vec_uint4)
__VMX(vec_int4, sum4s, (vec_short8 __a, vec_int4 __c), __vmx_adds(__vmx_pairs(__a), __c))

__SPU_INLINE int __vmx_saturated(long long __sum)
{
    return __sum > INT_MAX ? INT_MAX : __sum < INT_MIN ? INT_MIN : __sum;
}

__VMX(vec_uint4, msums, (vec_ushort8 __a, vec_ushort8 __b, vec_uint4 __c),
      __vmx_adds(__vmx_adds(__vmx_mule(__a, __b), __vmx_mulo(__a, __b)), __c))

__SPU_GENERIC vec_int4 __vmx_msums(vec_short8 __a, vec_short8 __b, vec_int4 __c)
{
    vec_int4 __even = __vmx_mule(__a, __b), __odd = __vmx_mulo(__a, __b);
    int __i;
    for (__i = 0; __i < 4; __i++)
        __c[__i] = __vmx_saturated((long long)__even[__i] + __odd[__i] + __c[__i]);
    return __c;
}

__SPU_INLINE vec_int4 vec_sum2s(vec_int4 __a, vec_int4 __c)
{
    return (vec_int4){0, __vmx_saturated((long long)__a[0] + __a[1] + __c[1]), 0,
                      __vmx_saturated((long long)__a[2] + __a[3] + __c[3])};
}

__SPU_INLINE vec_int4 vec_sums(vec_int4 __a, vec_int4 __c)
{
    return (vec_int4){0, 0, 0, __vmx_saturated((long long)__a[0] + __a[1] + __a[2] + __a[3] + __c[3])};
}

/* The high part of each product after `bias` is added to it, plus c. */
__SPU_INLINE vec_short8 __vmx_madds(vec_short8 __a, vec_short8 __b, vec_short8 __c, int __bias)
{
    vec_int4 __even = spu_rlmaska(spu_add(__vmx_mule(__a, __b), __bias), -15) + __vmx_even(__c);
    vec_int4 __odd = spu_rlmaska(spu_add(__vmx_mulo(__a, __b), __bias), -15) + __vmx_odd(__c);
    return __vmx_packs(vec_mergeh(__even, __odd), vec_mergel(__even, __odd));
}

#define vec_msum __vmx_msum
#define vec_msums __vmx_msums
#define vec_sum4s __vmx_sum4s
#define vec_madds(a, b, c) __vmx_madds(a, b, c, 0)
#define vec_mradds(a, b, c) __vmx_madds(a, b, c, 0x4000)
#define vec_mladd(a, b, c) ((__typeof__(b))((vec_ushort8)(a) * (vec_ushort8)(b) + (vec_ushort8)(c)))

/* Floating point. */
#define vec_madd spu_madd
#define vec_nmsub spu_nmsub
#define vec_re spu_re
#define vec_rsqrte spu_rsqrte
#define vec_ctf spu_convtf
#define vec_cts spu_convts
#define vec_ctu spu_convtu
#define vec_expte _exp2f4
#define vec_loge _log2f4
#define vec_ceil _ceilf4
#define vec_floor _floorf4
#define vec_trunc _truncf4

/* To nearest, and from halfway to even. */
__SPU_INLINE vec_float4 vec_round(vec_float4 __a)
{
    vec_float4 __whole = _truncf4(__a);
    vec_uint4 __stays = spu_cmpabseq(__a - __whole, spu_splats(0.5f)) & ~__is_oddf4(__whole);
    return spu_sel(_roundf4(__a), __whole, (vec_uchar16)__stays);
}

#endif
