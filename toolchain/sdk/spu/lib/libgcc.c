/* What objects from spu-gcc call in its libgcc and in newlib, and the kernel has under no such name. */

#include <assert.h>
#include <spu_mfcio.h>
#include <stdio.h>

typedef unsigned long long u64;

#define CONVERSION(name, From, To) To name(From x) { return (To)x; }
CONVERSION(__fixdfsi, double, int)
CONVERSION(__fixunsdfsi, double, unsigned)
CONVERSION(__fixdfdi, double, long long)
CONVERSION(__fixunsdfdi, double, u64)
CONVERSION(__fixsfdi, float, long long)
CONVERSION(__fixunssfdi, float, u64)
CONVERSION(__floatsidf, int, double)
CONVERSION(__floatunsidf, unsigned, double)
CONVERSION(__float_unssidf, unsigned, double)
CONVERSION(__floatdidf, long long, double)
CONVERSION(__floatundidf, u64, double)
CONVERSION(__float_unsdidf, u64, double)
CONVERSION(__floatdisf, long long, float)
CONVERSION(__floatundisf, u64, float)
CONVERSION(__float_unssisf, unsigned, float)
CONVERSION(__float_unsdisf, u64, float)
CONVERSION(__extendsfdf2, float, double)
CONVERSION(__truncdfsf2, double, float)

/* The caller compares the result with zero. Where there is no order, that must come out false. */
#define COMPARISON(name, unordered) \
    int name(double a, double b) { return a < b ? -1 : a > b ? 1 : a == b ? 0 : unordered; }
COMPARISON(__eqdf2, 1)
COMPARISON(__nedf2, 1)
COMPARISON(__ltdf2, 1)
COMPARISON(__ledf2, 1)
COMPARISON(__gtdf2, -1)
COMPARISON(__gedf2, -1)
int __unorddf2(double a, double b) { return __builtin_isunordered(a, b); }
int __cmpdi2(long long a, long long b) { return (a >= b) + (a > b); }
int __ucmpdi2(u64 a, u64 b) { return (a >= b) + (a > b); }

vec_double2 __divv2df3(vec_double2 a, vec_double2 b) { return a / b; }
u64 __muldi3(u64 a, u64 b) { return a * b; }
u64 __negdi2(u64 a) { return -a; }
u64 __ashldi3(u64 a, int count) { return a << count; }
u64 __lshrdi3(u64 a, int count) { return a >> count; }
long long __ashrdi3(long long a, int count) { return a >> count; }

u64 __udivmoddi4(u64 a, u64 b, u64 *remainder)
{
    if (remainder)
        *remainder = a % b;
    return a / b;
}

#define BITS(name)                                                \
    int __##name##si2(unsigned x) { return __builtin_##name(x); } \
    int __##name##di2(u64 x) { return __builtin_##name##ll(x); }
BITS(clz)
BITS(ctz)
BITS(ffs)
BITS(parity)
BITS(popcount)
unsigned __bswapsi2(unsigned x) { return __builtin_bswap32(x); }
u64 __bswapdi2(u64 x) { return __builtin_bswap64(x); }

unsigned __mfc_tag_reserve(void) { return mfc_tag_reserve(); }
unsigned __mfc_tag_release(unsigned tag) { return mfc_tag_release(tag); }
unsigned __mfc_multi_tag_reserve(unsigned count) { return mfc_multi_tag_reserve(count); }
unsigned __mfc_multi_tag_release(unsigned first, unsigned count) { return mfc_multi_tag_release(first, count); }

/* The start of newlib's struct _reent, through which its headers reach the standard streams. */
struct {
    int error;
    FILE *streams[3];
} _impure_data = {0, {stdin, stdout, stderr}}, *_impure_ptr = &_impure_data;

void __assert(const char *file, int line, const char *condition)
{
    __moc_assert_failed(condition, file, line);
}

void __assert_func(const char *file, int line, const char *function __attribute__((unused)), const char *condition)
{
    __assert(file, line, condition);
}
