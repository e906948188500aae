/* The generic intrinsics of IBM's "C/C++ Language Extensions for Cell Broadband Engine
 * Architecture": spu_ functions that choose their instruction by the types of their operands.
 *
 * They are overloaded functions. One vector converts to another silently, so only exact matches
 * tell overloads apart; a scalar operand therefore has the same type in every overload. Integer
 * operations that C can express are written in C, which lets clang optimise them. */
#ifndef _SPU_INTRINSICS_H
#define _SPU_INTRINSICS_H

#include <spu_internals.h>

#define SPU_RdEventStat 0
#define SPU_WrEventMask 1
#define SPU_WrEventAck 2
#define SPU_RdSigNotify1 3
#define SPU_RdSigNotify2 4
#define SPU_WrDec 7
#define SPU_RdDec 8
#define MFC_WrMSSyncReq 9
#define SPU_RdEventMask 11
#define SPU_RdEventStatMask SPU_RdEventMask
#define MFC_RdTagMask 12
#define SPU_RdMachStat 13
#define SPU_WrSRR0 14
#define SPU_RdSRR0 15
#define MFC_LSA 16
#define MFC_EAH 17
#define MFC_EAL 18
#define MFC_Size 19
#define MFC_TagID 20
#define MFC_Cmd 21
#define MFC_WrTagMask 22
#define MFC_WrTagUpdate 23
#define MFC_RdTagStat 24
#define MFC_RdListStallStat 25
#define MFC_WrListStallAck 26
#define MFC_RdAtomicStat 27
#define SPU_WrOutMbox 28
#define SPU_RdInMbox 29
#define SPU_WrOutIntrMbox 30

/* The special values that spu_testsv looks for. */
#define SPU_SV_NEG_DENORM 0x01
#define SPU_SV_POS_DENORM 0x02
#define SPU_SV_NEG_ZERO 0x04
#define SPU_SV_POS_ZERO 0x08
#define SPU_SV_NEG_INFINITY 0x10
#define SPU_SV_POS_INFINITY 0x20
#define SPU_SV_NAN 0x40

/* An overload that is one instruction, with a result of type R and a first operand of type V. */
#define __SPU_OP(R, name, op, V, ...) \
    __attribute__((__overloadable__)) R spu_##name(V, ##__VA_ARGS__) __SPU_COMPUTES(op, name##_##V);
#define __SPU_OP2(V, name, op) __SPU_OP(V, name, op, V, V)
#define __SPU_OP3(V, name, op) __SPU_OP(V, name, op, V, V, V)

/* An overload that is an expression. */
#define __SPU_GENERIC __SPU_INLINE __attribute__((__overloadable__))
#define __SPU_AS(R, name, parameters, ...) \
    __SPU_GENERIC R spu_##name parameters { return (R)(__VA_ARGS__); }

/* An overload whose second operand is a scalar, which stands for a vector of Es. */
#define __SPU_SCALAR(R, name, V, E) __SPU_AS(R, name, (V __a, int __b), spu_##name(__a, spu_splats((E)__b)))

/* Each of these applies F to some vector types, with their elements and their unsigned twins. */
#define __SPU_BYTES(F) F(vec_char16, signed char, vec_uchar16) F(vec_uchar16, unsigned char, vec_uchar16)
#define __SPU_HALVES(F) F(vec_short8, short, vec_ushort8) F(vec_ushort8, unsigned short, vec_ushort8)
#define __SPU_WORDS(F) F(vec_int4, int, vec_uint4) F(vec_uint4, unsigned, vec_uint4)
#define __SPU_LONGS(F) F(vec_llong2, long long, vec_ullong2) F(vec_ullong2, unsigned long long, vec_ullong2)
#define __SPU_NARROW(F) __SPU_BYTES(F) __SPU_HALVES(F) __SPU_WORDS(F)
#define __SPU_ALL(F) \
    __SPU_NARROW(F) __SPU_LONGS(F) F(vec_float4, float, vec_uint4) F(vec_double2, double, vec_ullong2)

/* Between scalars and vectors. Only the low bits of an element's number count. */
#define __SPU_ELEMENT(v, i) v[(i) & (16 / sizeof v[0] - 1)]
#define __SPU_SPREAD(V, S, U)                                  \
    __SPU_GENERIC V spu_splats(S __s)                          \
    {                                                          \
        V __v;                                                 \
        return (V)((__typeof__(__v[0]))__s);                   \
    }                                                          \
    __SPU_GENERIC V spu_promote(S __s, int __i)                \
    {                                                          \
        V __v;                                                 \
        __SPU_ELEMENT(__v, __i) = __s;                         \
        return __v;                                            \
    }
__SPU_ALL(__SPU_SPREAD)
__SPU_SPREAD(vec_uchar16, char, )
__SPU_SPREAD(vec_int4, long, )
__SPU_SPREAD(vec_uint4, unsigned long, )

#define __SPU_EXTRACT(V, S, U) __SPU_AS(S, extract, (V __v, int __i), __SPU_ELEMENT(__v, __i))
__SPU_ALL(__SPU_EXTRACT)

/* The vector alone chooses the overload, whatever the type of the scalar. */
#define __SPU_INSERT(V, S, U)                                  \
    struct __##V##_slot { V __v; int __i; };                   \
    __SPU_GENERIC struct __##V##_slot __spu_slot(V __v, int __i) \
    {                                                          \
        return (struct __##V##_slot){__v, __i};                \
    }                                                          \
    __SPU_GENERIC V __spu_fill(struct __##V##_slot __at, S __s) \
    {                                                          \
        __SPU_ELEMENT(__at.__v, __at.__i) = __s;               \
        return __at.__v;                                       \
    }
__SPU_ALL(__SPU_INSERT)
#define spu_insert(scalar, ...) __spu_fill(__spu_slot(__VA_ARGS__), scalar)

/* Conversions. A scale must be a constant. */
__SPU_OP(vec_float4, convtf, csflt, vec_int4, int)
__SPU_OP(vec_float4, convtf, cuflt, vec_uint4, int)
__SPU_OP(vec_int4, convts, cflts, vec_float4, int)
__SPU_OP(vec_uint4, convtu, cfltu, vec_float4, int)
__SPU_OP(vec_short8, extend, xsbh, vec_char16)
__SPU_OP(vec_int4, extend, xshw, vec_short8)
__SPU_OP(vec_llong2, extend, xswd, vec_int4)
__SPU_OP(vec_double2, extend, fesd, vec_float4)
__SPU_OP(vec_float4, roundtf, frds, vec_double2)

/* Integer arithmetic. */
#define __SPU_ADDITIVE(V, S, U)                                \
    __SPU_AS(V, add, (V __a, V __b), (U)__a + (U)__b)          \
    __SPU_AS(V, sub, (V __a, V __b), (U)__a - (U)__b)          \
    __SPU_SCALAR(V, add, V, S)                                 \
    __SPU_AS(V, sub, (int __a, V __b), spu_sub(spu_splats((S)__a), __b))
__SPU_HALVES(__SPU_ADDITIVE)
__SPU_WORDS(__SPU_ADDITIVE)

#define __SPU_CARRIES(V, S, U)                                                            \
    __SPU_OP2(V, genc, cg) __SPU_OP3(V, addx, addx) __SPU_OP3(V, gencx, cgx)              \
    __SPU_AS(V, genb, (V __a, V __b), si_bg((qword)__b, (qword)__a))                      \
    __SPU_AS(V, subx, (V __a, V __b, V __c), si_sfx((qword)__b, (qword)__a, (qword)__c))  \
    __SPU_AS(V, genbx, (V __a, V __b, V __c), si_bgx((qword)__b, (qword)__a, (qword)__c))
__SPU_WORDS(__SPU_CARRIES)

__SPU_OP(vec_int4, madd, mpya, vec_short8, vec_short8, vec_int4)
__SPU_OP(vec_int4, mhhadd, mpyhha, vec_short8, vec_short8, vec_int4)
__SPU_OP(vec_uint4, mhhadd, mpyhhau, vec_ushort8, vec_ushort8, vec_uint4)
__SPU_OP(vec_int4, mulh, mpyh, vec_short8, vec_short8)
__SPU_OP(vec_int4, mulsr, mpys, vec_short8, vec_short8)
__SPU_OP(vec_int4, mule, mpyhh, vec_short8, vec_short8)
__SPU_OP(vec_uint4, mule, mpyhhu, vec_ushort8, vec_ushort8)
__SPU_OP(vec_int4, mulo, mpy, vec_short8, vec_short8)
__SPU_OP(vec_uint4, mulo, mpyu, vec_ushort8, vec_ushort8)
__SPU_SCALAR(vec_int4, mulo, vec_short8, short)
__SPU_SCALAR(vec_uint4, mulo, vec_ushort8, unsigned short)
__SPU_OP2(vec_uchar16, absd, absdb)
__SPU_OP2(vec_uchar16, avg, avgb)
__SPU_OP(vec_ushort8, sumb, sumb, vec_uchar16, vec_uchar16)

/* Floating point. */
__SPU_OP2(vec_float4, add, fa) __SPU_OP2(vec_double2, add, dfa)
__SPU_OP2(vec_float4, sub, fs) __SPU_OP2(vec_double2, sub, dfs)
__SPU_OP2(vec_float4, mul, fm) __SPU_OP2(vec_double2, mul, dfm)
__SPU_OP3(vec_float4, madd, fma) __SPU_OP3(vec_double2, madd, dfma)
__SPU_OP3(vec_float4, msub, fms) __SPU_OP3(vec_double2, msub, dfms)
__SPU_OP3(vec_float4, nmsub, fnms) __SPU_OP3(vec_double2, nmsub, dfnms)
__SPU_OP3(vec_double2, nmadd, dfnma)
__SPU_AS(vec_float4, re, (vec_float4 __a), si_fi((qword)__a, si_frest((qword)__a)))
__SPU_AS(vec_float4, rsqrte, (vec_float4 __a), si_fi((qword)__a, si_frsqest((qword)__a)))

/* Logic, select and shuffle. */
#define __SPU_LOGIC(V, S, U)                                                  \
    __SPU_AS(V, and, (V __a, V __b), (U)__a & (U)__b)                         \
    __SPU_AS(V, or, (V __a, V __b), (U)__a | (U)__b)                          \
    __SPU_AS(V, xor, (V __a, V __b), (U)__a ^ (U)__b)                         \
    __SPU_OP2(V, andc, andc) __SPU_OP2(V, orc, orc) __SPU_OP2(V, eqv, eqv)    \
    __SPU_OP2(V, nand, nand) __SPU_OP2(V, nor, nor)                           \
    __SPU_OP(V, sel, selb, V, V, vec_uchar16)                                 \
    __SPU_OP(V, shuffle, shufb, V, V, vec_uchar16)
__SPU_ALL(__SPU_LOGIC)
#define __SPU_SCALAR_LOGIC(V, S, U) \
    __SPU_SCALAR(V, and, V, S) __SPU_SCALAR(V, or, V, S) __SPU_SCALAR(V, xor, V, S)
__SPU_NARROW(__SPU_SCALAR_LOGIC)
__SPU_OP(vec_int4, orx, orx, vec_int4)
__SPU_OP(vec_uint4, orx, orx, vec_uint4)

/* Bits and masks. */
#define __SPU_BYTE_BITS(V, S, U) __SPU_OP(U, cntb, cntb, V) __SPU_OP(vec_uint4, gather, gbb, V)
#define __SPU_HALF_BITS(V, S, U) __SPU_OP(vec_uint4, gather, gbh, V)
#define __SPU_WORD_BITS(V, S, U) __SPU_OP(U, cntlz, clz, V) __SPU_OP(U, gather, gb, V)
__SPU_BYTES(__SPU_BYTE_BITS)
__SPU_HALVES(__SPU_HALF_BITS)
__SPU_WORDS(__SPU_WORD_BITS)
__SPU_WORD_BITS(vec_float4, , vec_uint4)
__SPU_OP(vec_uchar16, maskb, fsmb, unsigned)
__SPU_OP(vec_ushort8, maskh, fsmh, unsigned)
__SPU_OP(vec_uint4, maskw, fsm, unsigned)

/* Compares. Those of doubles run on every Cell. */
#define __SPU_COMPARE(V, S, U, equal, greater)                                \
    __SPU_OP(U, cmpeq, equal, V, V) __SPU_SCALAR(U, cmpeq, V, S)              \
    __SPU_OP(U, cmpgt, greater, V, V) __SPU_SCALAR(U, cmpgt, V, S)
__SPU_COMPARE(vec_char16, signed char, vec_uchar16, ceqb, cgtb)
__SPU_COMPARE(vec_uchar16, unsigned char, vec_uchar16, ceqb, clgtb)
__SPU_COMPARE(vec_short8, short, vec_ushort8, ceqh, cgth)
__SPU_COMPARE(vec_ushort8, unsigned short, vec_ushort8, ceqh, clgth)
__SPU_COMPARE(vec_int4, int, vec_uint4, ceq, cgt)
__SPU_COMPARE(vec_uint4, unsigned, vec_uint4, ceq, clgt)
__SPU_OP(vec_uint4, cmpeq, fceq, vec_float4, vec_float4)
__SPU_OP(vec_uint4, cmpgt, fcgt, vec_float4, vec_float4)
__SPU_OP(vec_uint4, cmpabseq, fcmeq, vec_float4, vec_float4)
__SPU_OP(vec_uint4, cmpabsgt, fcmgt, vec_float4, vec_float4)

/* Only a vector that is not AltiVec's is compared element by element. */
typedef double __spu_doubles __attribute__((__vector_size__(16)));
#define __SPU_MAGNITUDE(v) spu_andc(v, spu_splats(-0.0))
#define __SPU_DOUBLES(name, relation, F)                              \
    __SPU_AS(vec_ullong2, name, (vec_double2 __a, vec_double2 __b),   \
             (__spu_doubles)F(__a) relation (__spu_doubles)F(__b))
__SPU_DOUBLES(cmpeq, ==, )
__SPU_DOUBLES(cmpgt, >, )
__SPU_DOUBLES(cmpabseq, ==, __SPU_MAGNITUDE)
__SPU_DOUBLES(cmpabsgt, >, __SPU_MAGNITUDE)

__SPU_INLINE long long __spu_is_special(unsigned long long __bits, unsigned __values)
{
    unsigned long long __magnitude = __bits << 1, __infinity = 0x7ffULL << 53;
    unsigned __positive = __magnitude == __infinity ? SPU_SV_POS_INFINITY
                          : __magnitude == 0        ? SPU_SV_POS_ZERO
                          : __magnitude >> 53 == 0  ? SPU_SV_POS_DENORM
                                                    : 0;
    unsigned __kind = __magnitude > __infinity ? SPU_SV_NAN : __positive >> (__bits >> 63);
    return __kind & __values ? -1 : 0;
}
__SPU_AS(vec_ullong2, testsv, (vec_double2 __a, unsigned __values),
         (vec_llong2){__spu_is_special(((vec_ullong2)__a)[0], __values),
                      __spu_is_special(((vec_ullong2)__a)[1], __values)})

void spu_hcmpeq(int, int) __SPU_DOES(heq, int);
void __spu_halt_signed(int, int) __SPU_DOES(hgt, int);
void __spu_halt_unsigned(unsigned, unsigned) __SPU_DOES(hlgt, int);
#define spu_hcmpgt(a, b) \
    ((__typeof__((a) + (b)))-1 < 0 ? __spu_halt_signed(a, b) : __spu_halt_unsigned(a, b))

/* Shifts and rotates of elements, by a vector of counts or by one count. */
#define __SPU_SHIFT(V, name, op, C, E) __SPU_OP(V, name, op, V, C) __SPU_SCALAR(V, name, V, E)
#define __SPU_SHIFT_RIGHT(V, name, by_negative, U, C, E) \
    __SPU_AS(V, name, (V __a, U __b), spu_##by_negative(__a, (C)-__b)) __SPU_SCALAR(V, name, V, unsigned E)
#define __SPU_SHIFTS(V, U, C, E, rotate, left, right, arithmetic)                  \
    __SPU_SHIFT(V, rl, rotate, C, E) __SPU_SHIFT(V, sl, left, U, unsigned E)       \
    __SPU_SHIFT(V, rlmask, right, C, E) __SPU_SHIFT(V, rlmaska, arithmetic, C, E)  \
    __SPU_SHIFT_RIGHT(V, sr, rlmask, U, C, E) __SPU_SHIFT_RIGHT(V, sra, rlmaska, U, C, E)
#define __SPU_HALF_SHIFTS(V, S, U) __SPU_SHIFTS(V, U, vec_short8, short, roth, shlh, rothm, rotmah)
#define __SPU_WORD_SHIFTS(V, S, U) __SPU_SHIFTS(V, U, vec_int4, int, rot, shl, rotm, rotma)
__SPU_HALVES(__SPU_HALF_SHIFTS)
__SPU_WORDS(__SPU_WORD_SHIFTS)

/* The same of a whole quadword: by up to 7 bits, by bytes, or by the whole bytes of a bit count. */
#define __SPU_QUADWORD_SHIFT(V, name, op)                                     \
    __SPU_OP(V, name##qw, op##bi, V, int) __SPU_OP(V, name##qwbyte, op##by, V, int) \
    __SPU_OP(V, name##qwbytebc, op##bybi, V, int)
#define __SPU_QUADWORD_SHIFTS(V, S, U)                                        \
    __SPU_QUADWORD_SHIFT(V, rl, rotq)                                         \
    __SPU_QUADWORD_SHIFT(V, sl, shlq)                                         \
    __SPU_QUADWORD_SHIFT(V, rlmask, rotqm)                                    \
    __SPU_AS(V, srqw, (V __a, unsigned __n), spu_rlmaskqw(__a, -__n))         \
    __SPU_AS(V, srqwbyte, (V __a, unsigned __n), spu_rlmaskqwbyte(__a, -__n)) \
    __SPU_AS(V, srqwbytebc, (V __a, unsigned __n), spu_rlmaskqwbytebc(__a, 7 - __n))
__SPU_ALL(__SPU_QUADWORD_SHIFTS)

/* Control and channels. Channels, special registers and stop codes must be constants. */
void spu_idisable(void);
void spu_ienable(void);
void spu_bisled(void (*)(void));
void spu_bisled_d(void (*)(void));
void spu_bisled_e(void (*)(void));
#define spu_stop si_stop
#define spu_sync si_sync
#define spu_sync_c si_syncc
#define spu_dsync si_dsync
vec_uint4 spu_mffpscr(void) __SPU_DOES(fscrrd, vector);
void spu_mtfpscr(vec_uint4) __SPU_DOES(fscrwr, vector);
unsigned spu_mfspr(int) __SPU_DOES(mfspr, word);
void spu_mtspr(int, unsigned) __SPU_DOES(mtspr, word);
unsigned spu_readch(int) __SPU_DOES(rdch, word);
vec_uint4 spu_readchqw(int) __SPU_DOES(rdch, vector);
unsigned spu_readchcnt(int) __SPU_DOES(rchcnt, word);
void spu_writech(int, unsigned) __SPU_DOES(wrch, word);
void spu_writechqw(int, vec_uint4) __SPU_DOES(wrch, vector);

#ifdef __MOC_LARGE__
__attribute__((__noreturn__, __cold__)) void __moc_far_dma(unsigned) __asm__("__moc_far_dma");
#endif

__SPU_INLINE void spu_mfcdma64(const volatile void *__ls, unsigned __high, unsigned __low,
                               unsigned __size, unsigned __tag, unsigned __command)
{
#ifdef __MOC_LARGE__
    /* The MFC would ignore the high bits of a buffer's address, and of a DMA list's. */
    if ((unsigned)__ls >> 18) __moc_far_dma((unsigned)__ls);
    if ((__command & 0x84) == 0x04 && __low >> 18) __moc_far_dma(__low);
#endif
    spu_writech(MFC_LSA, (unsigned)__ls);
    spu_writech(MFC_EAH, __high);
    spu_writech(MFC_EAL, __low);
    spu_writech(MFC_Size, __size);
    spu_writech(MFC_TagID, __tag);
    spu_writech(MFC_Cmd, __command);
}

#define spu_mfcdma32(ls, ...) spu_mfcdma64(ls, 0, __VA_ARGS__)

__SPU_INLINE unsigned spu_mfcstat(unsigned __condition)
{
    spu_writech(MFC_WrTagUpdate, __condition);
    return spu_readch(MFC_RdTagStat);
}

#define __align_hint(pointer, base, offset) __builtin_assume((unsigned)(pointer) % (base) == (offset))

#endif
