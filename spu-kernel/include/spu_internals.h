/* The SPU's vector types, and its specific intrinsics: one si_ function for each instruction.
 *
 * The compiler turns a call of the undefined symbol __spu_MNEMONIC__ANYTHING into that instruction,
 * with the operands in the assembler's order. Programs include <spu_intrinsics.h>. */
#ifndef _SPU_INTERNALS_H
#define _SPU_INTERNALS_H

typedef __vector signed char qword;
typedef __vector signed char vec_char16;
typedef __vector unsigned char vec_uchar16;
typedef __vector signed short vec_short8;
typedef __vector unsigned short vec_ushort8;
typedef __vector signed int vec_int4;
typedef __vector unsigned int vec_uint4;
typedef __vector signed long long vec_llong2;
typedef __vector unsigned long long vec_ullong2;
typedef __vector float vec_float4;
typedef __vector double vec_double2;

#define __SPU_INLINE static __inline__ __attribute__((__always_inline__, __unused__))

/* Ends the declaration of a function that is the instruction `op`. Each signature has a `tag`.
 * If two calls were merged into one, their immediates would be constants no longer. */
#define __SPU_DOES(op, tag) __asm__("__spu_" #op "__" #tag) __attribute__((__nomerge__))
#define __SPU_COMPUTES(op, tag) __SPU_DOES(op, tag) __attribute__((__const__))

#define __SI(op, ...) qword si_##op(__VA_ARGS__) __SPU_COMPUTES(op, si);
#define __SI_I(op) __SI(op, int)
#define __SI_R(op) __SI(op, qword)
#define __SI_RI(op) __SI(op, qword, int)
#define __SI_RR(op) __SI(op, qword, qword)
#define __SI_RRR(op) __SI(op, qword, qword, qword)
#define __SI_ACTION(op, ...) void si_##op(__VA_ARGS__) __SPU_DOES(op, si);

/* An instruction with a register form and an immediate one. */
#define __SI_BOTH(op) __SI_RR(op) __SI_RI(op##i)

/* Loads, stores and insertion controls. */
qword __si_lqd(int, qword) __SPU_DOES(lqd, si) __attribute__((__pure__));
qword si_lqx(qword, qword) __SPU_DOES(lqx, si) __attribute__((__pure__));
qword si_lqa(int) __SPU_DOES(lqa, si) __attribute__((__pure__));
qword si_lqr(int) __SPU_DOES(lqr, si) __attribute__((__pure__));
void __si_stqd(qword, int, qword) __SPU_DOES(stqd, si);
__SI_ACTION(stqx, qword, qword, qword)
__SI_ACTION(stqa, qword, int)
__SI_ACTION(stqr, qword, int)
qword __si_cbd(int, qword) __SPU_COMPUTES(cbd, si);
qword __si_chd(int, qword) __SPU_COMPUTES(chd, si);
qword __si_cwd(int, qword) __SPU_COMPUTES(cwd, si);
qword __si_cdd(int, qword) __SPU_COMPUTES(cdd, si);
__SI_RR(cbx) __SI_RR(chx) __SI_RR(cwx) __SI_RR(cdx)
#define si_lqd(base, offset) __si_lqd((offset) & ~15, base)
#define si_stqd(value, base, offset) __si_stqd(value, (offset) & ~15, base)
#define si_cbd(base, offset) __si_cbd((offset) & 15, base)
#define si_chd(base, offset) __si_chd((offset) & 15, base)
#define si_cwd(base, offset) __si_cwd((offset) & 15, base)
#define si_cdd(base, offset) __si_cdd((offset) & 15, base)

/* Constants. */
__SI_I(il) __SI_I(ilh) __SI_I(ilhu) __SI_I(ila) __SI_I(fsmbi)
qword __si_iohl(int, qword) __SPU_COMPUTES(iohl, si);
#define si_iohl(value, low) __si_iohl(low, value)

/* Integer arithmetic. */
__SI_BOTH(a) __SI_BOTH(ah) __SI_BOTH(sf) __SI_BOTH(sfh) __SI_BOTH(mpy) __SI_BOTH(mpyu)
__SI_RR(cg) __SI_RR(bg) __SI_RRR(addx) __SI_RRR(cgx) __SI_RRR(sfx) __SI_RRR(bgx)
__SI_RR(mpyh) __SI_RR(mpys) __SI_RR(mpyhh) __SI_RR(mpyhhu)
__SI_RRR(mpya) __SI_RRR(mpyhha) __SI_RRR(mpyhhau)
__SI_R(clz) __SI_R(cntb) __SI_R(fsmb) __SI_R(fsmh) __SI_R(fsm) __SI_R(gbb) __SI_R(gbh) __SI_R(gb)
__SI_RR(avgb) __SI_RR(absdb) __SI_RR(sumb) __SI_R(xsbh) __SI_R(xshw) __SI_R(xswd)

/* Logic, select and shuffle. */
__SI_BOTH(and) __SI_RI(andbi) __SI_RI(andhi) __SI_RR(andc) __SI_RR(nand)
__SI_BOTH(or) __SI_RI(orbi) __SI_RI(orhi) __SI_RR(orc) __SI_RR(nor) __SI_R(orx)
__SI_BOTH(xor) __SI_RI(xorbi) __SI_RI(xorhi) __SI_RR(eqv) __SI_RRR(selb) __SI_RRR(shufb)

/* Shifts and rotates. */
__SI_BOTH(shlh) __SI_BOTH(shl) __SI_BOTH(shlqbi) __SI_BOTH(shlqby) __SI_RR(shlqbybi)
__SI_BOTH(roth) __SI_BOTH(rot) __SI_BOTH(rotqbi) __SI_BOTH(rotqby) __SI_RR(rotqbybi)
__SI_BOTH(rothm) __SI_BOTH(rotm) __SI_BOTH(rotqmbi) __SI_BOTH(rotqmby) __SI_RR(rotqmbybi)
__SI_BOTH(rotmah) __SI_BOTH(rotma)

/* Compares and halts. */
__SI_BOTH(ceqb) __SI_BOTH(ceqh) __SI_BOTH(ceq)
__SI_BOTH(cgtb) __SI_BOTH(cgth) __SI_BOTH(cgt)
__SI_BOTH(clgtb) __SI_BOTH(clgth) __SI_BOTH(clgt)
__SI_ACTION(heq, qword, qword) __SI_ACTION(heqi, qword, int)
__SI_ACTION(hgt, qword, qword) __SI_ACTION(hgti, qword, int)
__SI_ACTION(hlgt, qword, qword) __SI_ACTION(hlgti, qword, int)

/* Floating point. The double-precision compares and dftsv need a PowerXCell 8i. */
__SI_RR(fa) __SI_RR(fs) __SI_RR(fm) __SI_RRR(fma) __SI_RRR(fms) __SI_RRR(fnms)
__SI_R(frest) __SI_R(frsqest) __SI_RR(fi)
__SI_RI(csflt) __SI_RI(cuflt) __SI_RI(cflts) __SI_RI(cfltu)
__SI_RR(fceq) __SI_RR(fcmeq) __SI_RR(fcgt) __SI_RR(fcmgt)
__SI_RR(dfa) __SI_RR(dfs) __SI_RR(dfm) __SI_R(frds) __SI_R(fesd)
__SI_RRR(dfma) __SI_RRR(dfms) __SI_RRR(dfnma) __SI_RRR(dfnms)
__SI_RR(dfceq) __SI_RR(dfcmeq) __SI_RR(dfcgt) __SI_RR(dfcmgt) __SI_RI(dftsv)
qword si_fscrrd(void) __SPU_DOES(fscrrd, si);
__SI_ACTION(fscrwr, qword)

/* Control and channels. */
__SI_ACTION(stop, int) __SI_ACTION(stopd, qword, qword, qword)
__SI_ACTION(nop, void) __SI_ACTION(lnop, void)
__SI_ACTION(sync, void) __SI_ACTION(syncc, void) __SI_ACTION(dsync, void)
__SI_ACTION(mtspr, int, qword) __SI_ACTION(wrch, int, qword)
qword si_mfspr(int) __SPU_DOES(mfspr, si);
qword si_rdch(int) __SPU_DOES(rdch, si);
qword si_rchcnt(int) __SPU_DOES(rchcnt, si);

/* Casts between a scalar and its preferred slot. The rest of the quadword is undefined. */
#define __SI_CAST(name, S, V, slot)                                    \
    __SPU_INLINE S si_to_##name(qword __q) { return (S)((V)__q)[slot]; } \
    __SPU_INLINE qword si_from_##name(S __s)                           \
    {                                                                  \
        V __v;                                                         \
        __v[slot] = __s;                                               \
        return (qword)__v;                                             \
    }
__SI_CAST(char, signed char, vec_char16, 3)
__SI_CAST(uchar, unsigned char, vec_uchar16, 3)
__SI_CAST(short, short, vec_short8, 1)
__SI_CAST(ushort, unsigned short, vec_ushort8, 1)
__SI_CAST(int, int, vec_int4, 0)
__SI_CAST(uint, unsigned, vec_uint4, 0)
__SI_CAST(llong, long long, vec_llong2, 0)
__SI_CAST(ullong, unsigned long long, vec_ullong2, 0)
__SI_CAST(float, float, vec_float4, 0)
__SI_CAST(double, double, vec_double2, 0)
__SPU_INLINE void *si_to_ptr(qword __q) { return (void *)si_to_uint(__q); }
__SPU_INLINE qword si_from_ptr(const volatile void *__p) { return si_from_uint((unsigned)__p); }

#endif
