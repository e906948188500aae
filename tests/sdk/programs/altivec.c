/* Prints a digest of what each of AltiVec's intrinsics gives for some operands. An SPU with
 * <vmx2spu.h> must print the same as the PPU. */
#ifdef __SPU__
#include <vmx2spu.h>
#else
#include <altivec.h>
#endif

#include "check.h"

typedef vector unsigned char u8;
typedef vector signed char s8;
typedef vector unsigned short u16;
typedef vector signed short s16;
typedef vector unsigned int u32;
typedef vector signed int s32;
typedef vector float f32;

enum { ROUNDS = 40 };

static union { u8 bytes; unsigned words[4]; float floats[4]; } operands[ROUNDS + 2], reals[ROUNDS + 2];
static unsigned digest;

__attribute__((noinline)) static void mix(u32 v)
{
    for (int i = 0; i < 4; i++)
        digest = digest * 31 + v[i];
}

#define OVER(pool, T, name, expression)                                                       \
    digest = 0;                                                                           \
    _Pragma("GCC unroll 1")                                                               \
    for (int i = 0; i < ROUNDS; i++) {                                                    \
        __attribute__((unused)) T a = (T)pool[i].bytes, b = (T)pool[i + 1].bytes, c = (T)pool[i + 2].bytes; \
        mix((u32)(expression));                                                           \
    }                                                                                     \
    printf("%s %s %08x\n", #T, name, digest);
#define TRY(T, expression) OVER(operands, T, #expression, expression)
#define OF_REALS(expression) OVER(reals, f32, #expression, expression)
/* The sum makes both sides' zeros positive. */
#define REAL(expression) OVER(reals, f32, #expression, vec_add(expression, (f32){0}))
#define FLAGS(...) ((u32){__VA_ARGS__})

#define INTEGERS(T, U)                                                                                   \
    TRY(T, vec_add(a, b)) TRY(T, vec_sub(a, b)) TRY(T, vec_adds(a, b)) TRY(T, vec_subs(a, b))            \
    TRY(T, vec_avg(a, b)) TRY(T, vec_max(a, b)) TRY(T, vec_min(a, b)) TRY(T, vec_cmplt(a, b))            \
    TRY(T, vec_sl(a, (U)b)) TRY(T, vec_sr(a, (U)b)) TRY(T, vec_sra(a, (U)b)) TRY(T, vec_rl(a, (U)b))     \
    TRY(T, vec_mergeh(a, b)) TRY(T, vec_mergel(a, b)) TRY(T, vec_splat(a, 3)) TRY(T, vec_sel(a, b, (U)c)) \
    TRY(T, FLAGS(vec_all_ge(a, b), vec_any_eq(a, b), vec_any_lt(a, b), vec_all_ne(a, b)))
#define SIGNED(T) TRY(T, vec_abs(a)) TRY(T, vec_abss(a))
#define NARROW(T) TRY(T, vec_mule(a, b)) TRY(T, vec_mulo(a, b))
#define WIDE(T) TRY(T, vec_pack(a, b)) TRY(T, vec_packs(a, b)) TRY(T, vec_packsu(a, b))

static u8 stored(u16 v, int offset)
{
    static u8 memory[2];
    vec_ste(v, offset, (unsigned short *)memory);
    vec_st(vec_xor(vec_ld(offset, memory), vec_ld(16, (unsigned char *)memory)), 19, memory);
    return memory[1];
}

int main(void)
{
    static const unsigned extremes[] = {0, 0x80808080, 0x7fff7fff, 0x80008000, 0xffffffff, 0x7fffffff, 0x80000000};
    unsigned state = 1;
    for (int i = 0; i < 4 * (ROUNDS + 2); i++) {
        state = state * 1664525 + 1013904223;
        operands[i / 4].words[i % 4] = state >> 30 ? state ^ state >> 15 : extremes[(state >> 8) % COUNT(extremes)];
        reals[i / 4].floats[i % 4] = ((int)(state >> 26) - 32) * 0.25f;
    }
    INTEGERS(u8, u8) INTEGERS(s8, u8) INTEGERS(u16, u16) INTEGERS(s16, u16) INTEGERS(u32, u32) INTEGERS(s32, u32)
    SIGNED(s8) SIGNED(s16) SIGNED(s32) NARROW(u8) NARROW(s8) NARROW(u16) NARROW(s16)
    WIDE(u16) WIDE(s16) WIDE(u32) WIDE(s32)
    TRY(s8, vec_unpackh(a)) TRY(s8, vec_unpackl(a)) TRY(s16, vec_unpackh(a)) TRY(s16, vec_unpackl(a))
    TRY(u32, vec_packpx(a, b)) TRY(u32, vec_addc(a, b)) TRY(u32, vec_subc(a, b))
    TRY(u8, vec_perm(a, b, c)) TRY(u8, vec_sld(a, b, 5)) TRY(u8, vec_slo(a, b)) TRY(u8, vec_sro(a, b))
    TRY(u8, vec_sll(a, vec_splat(b, 0))) TRY(u8, vec_srl(a, vec_splat(b, 0))) TRY(u8, vec_nor(a, vec_andc(b, c)))
    TRY(u8, vec_lvsl(i, (unsigned char *)operands)) TRY(u8, vec_lvsr(i, (unsigned char *)operands))
    TRY(u16, stored(a, i % 16)) TRY(u16, vec_add(a, (u16)vec_splat_s8(-3)))
    TRY(u8, vec_msum(a, b, (u32)c)) TRY(s8, vec_msum(a, (u8)b, (s32)c))
    TRY(u16, vec_msum(a, b, (u32)c)) TRY(s16, vec_msum(a, b, (s32)c))
    TRY(u16, vec_msums(a, b, (u32)c)) TRY(s16, vec_msums(a, b, (s32)c))
    TRY(u8, vec_sum4s(a, (u32)c)) TRY(s8, vec_sum4s(a, (s32)c)) TRY(s16, vec_sum4s(a, (s32)c))
    TRY(s32, vec_sum2s(a, c)) TRY(s32, vec_sums(a, c))
    TRY(s16, vec_madds(a, b, c)) TRY(s16, vec_mradds(a, b, c)) TRY(s16, vec_mladd(a, b, c))
    REAL(vec_madd(a, b, c)) REAL(vec_nmsub(a, b, c)) REAL(vec_max(a, vec_abs(b))) REAL(vec_ctf(vec_cts(a, 1), 2))
    REAL(vec_round(a)) REAL(vec_ceil(a)) REAL(vec_floor(a)) REAL(vec_trunc(a))
    OF_REALS(vec_cmpb(a, b)) OF_REALS(vec_cmpge(a, b)) OF_REALS(vec_ctu(a, 3))
    return 0;
}
