/* Holds the generic intrinsics to their definitions in plain C, element by element. */

#include <spu_intrinsics.h>
#include <stdio.h>

static int failures;

/* `expected` is in terms of the element's number, i. */
#define CHECK(V, result, expected)                                            \
    do {                                                                      \
        __auto_type got = (result);                                           \
        _Static_assert(_Generic(got, V: 1, default: 0), "type of " #result);  \
        for (int i = 0; i < (int)(16 / sizeof got[0]); i++)                   \
            if (got[i] != (__typeof__(got[0]))(expected))                     \
                failures++, printf("line %d: element %d\n", __LINE__, i);     \
    } while (0)

/* They are not constants, so the SPU does the work. */
vec_uchar16 b = {1, 200, 3, 4, 5, 255, 7, 0, 9, 10, 128, 12, 13, 14, 15, 77};
vec_uchar16 c = {9, 100, 3, 2, 250, 1, 7, 8, 0, 20, 127, 31, 17, 16, 15, 6};
vec_short8 h = {1, -2, 300, -400, 32767, -32768, 7, 0}, k = {5, 6, -7, 8, 2, 1, 7, -1};
vec_int4 w = {1, -2, 0x12345678, -0x7fffffff}, x = {7, -2, 3, 31};
vec_uint4 u = {1, 0xfffffffe, 0x80000000, 9}, v = {1, 3, 31, 10};
vec_float4 f = {1.5f, -2, 4, 0.25f}, g = {2, 2, -8, 0.25f};
vec_double2 d = {1.5, -3}, e = {1.5, 2};
int three = 3;

static void scalars(void)
{
    CHECK(vec_int4, spu_splats(three), 3);
    CHECK(vec_uchar16, spu_splats((unsigned char)three), 3);
    CHECK(vec_ullong2, spu_splats(1ULL << 40), 1ULL << 40);
    CHECK(vec_float4, spu_splats(spu_extract(f, three + 2)), f[1]);
    CHECK(vec_short8, spu_splats(spu_extract(spu_promote(h[2], three), 3)), h[2]);
    CHECK(vec_uint4, spu_insert(-1, u, three), i == 3 ? -1u : u[i]);
    CHECK(vec_float4, spu_insert(9.0, f, 1), i == 1 ? 9 : f[i]);
    CHECK(vec_double2, spu_insert(0, d, 1), i == 1 ? 0 : d[i]);
    CHECK(vec_uchar16, spu_insert('a', (vec_uchar16){1, 1}, 5), i == 5 ? 'a' : i < 2);
}

static void integers(void)
{
    CHECK(vec_uint4, spu_add(u, 1), u[i] + 1);
    CHECK(vec_short8, spu_add(h, k), h[i] + k[i]);
    CHECK(vec_uint4, spu_sub(u, v), u[i] - v[i]);
    CHECK(vec_short8, spu_sub(5, h), 5 - h[i]);
    CHECK(vec_uint4, spu_genc(u, v), u[i] + v[i] < u[i]);
    CHECK(vec_uint4, spu_genb(u, v), u[i] >= v[i]);
    CHECK(vec_uint4, spu_addx(u, v, v), u[i] + v[i] + (v[i] & 1));
    CHECK(vec_uint4, spu_subx(u, v, u), u[i] - v[i] - 1 + (u[i] & 1));
    CHECK(vec_uint4, spu_genbx(u, v, u), u[i] & 1 ? u[i] >= v[i] : u[i] > v[i]);
    CHECK(vec_int4, spu_mule(h, k), h[2 * i] * k[2 * i]);
    CHECK(vec_int4, spu_mulo(h, -3), h[2 * i + 1] * -3);
    CHECK(vec_int4, spu_mulh(h, k), (unsigned)(h[2 * i] * k[2 * i + 1]) << 16);
    CHECK(vec_int4, spu_madd(h, k, x), h[2 * i + 1] * k[2 * i + 1] + x[i]);
    CHECK(vec_int4, spu_mhhadd(h, k, x), h[2 * i] * k[2 * i] + x[i]);
    CHECK(vec_uchar16, spu_absd(b, c), b[i] > c[i] ? b[i] - c[i] : c[i] - b[i]);
    CHECK(vec_uchar16, spu_avg(b, c), (b[i] + c[i] + 1) / 2);
    CHECK(vec_int4, spu_extend(h), h[2 * i + 1]);
}

static void reals(void)
{
    CHECK(vec_float4, spu_sub(f, g), f[i] - g[i]);
    CHECK(vec_float4, spu_madd(f, g, f), f[i] * g[i] + f[i]);
    CHECK(vec_float4, spu_nmsub(f, g, f), f[i] - f[i] * g[i]);
    CHECK(vec_double2, spu_msub(d, e, e), d[i] * e[i] - e[i]);
    CHECK(vec_double2, spu_nmadd(d, e, d), -(d[i] * e[i] + d[i]));
    CHECK(vec_float4, spu_convtf(x, 1), x[i] / 2.0f);
    CHECK(vec_int4, spu_convts(f, 2), f[i] * 4);
    CHECK(vec_double2, spu_extend(f), f[2 * i]);
    vec_float4 error = spu_msub(spu_re(f), f, spu_splats(1.0f));
    CHECK(vec_uint4, spu_cmpabsgt(error, spu_splats(0.001f)), 0);
}

static void bits(void)
{
    CHECK(vec_uchar16, spu_and(b, 0x8f), b[i] & 0x8f);
    CHECK(vec_short8, spu_xor(h, -1), ~h[i]);
    CHECK(vec_int4, spu_orc(w, x), w[i] | ~x[i]);
    CHECK(vec_float4, spu_andc(f, spu_splats(-0.0f)), f[i] < 0 ? -f[i] : f[i]);
    CHECK(vec_float4, spu_sel(f, g, spu_cmpgt(g, f)), g[i] > f[i] ? g[i] : f[i]);
    CHECK(vec_uchar16, spu_shuffle(b, c, spu_and(c, 31)), (c[i] & 16 ? c : b)[c[i] & 15]);
    CHECK(vec_uchar16, spu_cntb(b), __builtin_popcount(b[i]));
    CHECK(vec_uint4, spu_cntlz(u), __builtin_clz(u[i]));
    CHECK(vec_uint4, spu_gather(w), i == 0 ? 9 : 0);
    CHECK(vec_ushort8, spu_maskh(three), i >= 6 ? -1 : 0);
    CHECK(vec_uchar16, spu_cmpgt(b, 127), -(b[i] > 127));
    CHECK(vec_ushort8, spu_cmpgt(h, k), -(h[i] > k[i]));
    CHECK(vec_uint4, spu_cmpeq(w, -2), -(w[i] == -2));
    CHECK(vec_ullong2, spu_cmpeq(d, e), -(d[i] == e[i]));
    CHECK(vec_ullong2, spu_cmpabsgt(d, e), -i);
    CHECK(vec_ullong2, spu_testsv(spu_mul(d, spu_splats(0.0)), SPU_SV_NEG_ZERO | SPU_SV_NAN), -i);
}

static void shifts(void)
{
    CHECK(vec_uint4, spu_sl(u, v), u[i] << v[i]);
    CHECK(vec_short8, spu_sl(h, 16), 0);
    CHECK(vec_uint4, spu_rl(u, three), u[i] << 3 | u[i] >> 29);
    CHECK(vec_int4, spu_rlmask(w, -4), (unsigned)w[i] >> 4);
    CHECK(vec_short8, spu_rlmaska(h, -three), h[i] >> 3);
    CHECK(vec_int4, spu_sra(w, v), w[i] >> v[i]);
    CHECK(vec_uint4, spu_sr(u, 1), u[i] >> 1);
    CHECK(vec_float4, spu_rlqwbyte(f, 4), f[(i + 1) % 4]);
    CHECK(vec_uchar16, spu_slqwbyte(b, three), i < 13 ? b[i + 3] : 0);
    CHECK(vec_uchar16, spu_rlmaskqwbyte(b, -2), i >= 2 ? b[i - 2] : 0);
    CHECK(vec_uchar16, spu_srqwbytebc(b, 8 * three + 5), i >= 3 ? b[i - 3] : 0);
    CHECK(vec_uchar16, spu_srqw(b, three), b[i] >> 3 | (i ? b[i - 1] << 5 : 0));
}

static void specific(void)
{
    static vec_int4 memory[2];
    si_stqd(si_ai((qword)w, 5), si_from_ptr(memory), 16);
    CHECK(vec_int4, (vec_int4)si_lqd(si_from_ptr(memory), 16), w[i] + 5);
    CHECK(vec_int4, memory[1], w[i] + 5);
    CHECK(vec_uint4, (vec_uint4)si_iohl(si_ilhu(0x1234), 0x5678), 0x12345678);
    qword inserted = si_shufb(si_from_short(99), (qword)h, si_chd(si_from_int(0), 4));
    CHECK(vec_short8, (vec_short8)inserted, i == 2 ? 99 : h[i]);
    spu_hcmpgt(-three, 0);
    spu_hcmpeq(three, 0);
    spu_sync_c();
}

static void inline_assembly(void)
{
    vec_int4 sum = w, scratch;
    __asm__("a %1,%2,%2\n\tai %1,%1,%3 ; sf %0,%1,%0" : "+r"(sum), "=&r"(scratch) : "r"(x), "i"(-5));
    CHECK(vec_int4, sum, w[i] - (2u * x[i] - 5));
    short half;
    __asm__ volatile("lnop; nop $127; shlhi %0,%1,2; syncc" : "=r"(half) : "r"(h[3]) : "memory");
    CHECK(vec_short8, spu_splats(half), -1600);
}

int main(void)
{
    scalars();
    integers();
    reals();
    bits();
    shifts();
    specific();
    inline_assembly();
    return failures != 0;
}
