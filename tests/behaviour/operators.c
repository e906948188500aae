/* Each predefined operator gives what C gives, for each type, length and alignment. */
#include "check.h"
#include <math.h>
#include <mpi.h>

enum { BYTES = 640, SLACK = 48 };
static unsigned char left[BYTES + SLACK] ALIGNED, right[BYTES + SLACK] ALIGNED, before[BYTES + SLACK] ALIGNED;

/* They tie often, and differ in one word alone. An SPU's floats have no infinity. */
static double some_double(void)
{
    static const double all[] = { 0.0, -0.0, 1, -1, 1 + 0x1p-50, -1 - 0x1p-50, 1 + 0x1p-21, 0x1p-1074, -0x1p-1074,
                                  3e300, INFINITY, -INFINITY, NAN, -NAN };
    return all[draw(LENGTH(all))];
}

static int small(void) { return draw(7) - 3; }

static uint64_t some_bits(void)
{
    unsigned char bytes[8];
    uint64_t bits;
    fill_randomly(bytes, 8);
    memcpy(&bits, bytes, 8);
    return draw(3) == 0 ? 0 : draw(2) ? bits : draw(2) ? 1ull << draw(64) : bits >> 32;
}

/* Checks an operator at several lengths and places. In `is_right`, `a` and `b` have become `c`. */
#define TRY(T, type, op, make, is_right)                                                         \
    for (int round = 0; round < 4; round++) {                                                    \
        int count = round == 0 ? BYTES / sizeof(T) : 1 + draw(BYTES / sizeof(T) >> (round - 1)); \
        int skews[] = { draw(16) & -_Alignof(T) & -(round > 1), draw(16) & -_Alignof(T) & -(round > 1) }; \
        T *x = (T *)(left + skews[0]), *y = (T *)(right + skews[1]);                             \
        CASE(#op " of %d " #T, count);                                                           \
        memset(right, UNTOUCHED, sizeof right);                                                  \
        fill_randomly(left, 32);                                                                 \
        for (int i = 0; i < 2 * count; i++) {                                                    \
            T *it = (i % 2 ? x : y) + i / 2;                                                     \
            make;                                                                                \
        }                                                                                        \
        memcpy(before, y, count * sizeof(T));                                                    \
        OK(MPI_Reduce_local(x, y, count, type, op));                                             \
        for (int i = 0; i < count; i++) {                                                        \
            T a = x[i], b = ((T *)before)[i], c = y[i];                                          \
            CHECK(is_right);                                                                     \
        }                                                                                        \
        CHECK(is_untouched(right, skews[1]) && is_untouched((unsigned char *)(y + count), 16));  \
    }

static uint64_t of_integers(MPI_Op op, uint64_t a, uint64_t b, int is_less)
{
    return op == MPI_SUM ? a + b : op == MPI_PROD ? a * b : op == MPI_MIN ? is_less ? a : b
         : op == MPI_MAX ? is_less ? b : a : op == MPI_BAND ? a & b : op == MPI_BOR ? a | b
         : op == MPI_BXOR ? a ^ b : op == MPI_LAND ? a && b : op == MPI_LOR ? a || b : !a != !b;
}

#define INTEGERS(T, type)                                                                                           \
    {                                                                                                               \
        MPI_Op ops[] = { MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR }; \
        for (int k = rank; k < LENGTH(ops); k += size)                                                              \
            TRY(T, type, ops[k], *it = some_bits(), c == (T)of_integers(ops[k], a, b, a < b))                       \
    }

#define SAME(a, b) ((a) != (a) ? (b) != (b) : (a) == (b) && !signbit(a) == !signbit(b))

#define REALS(T, type, some)                                              \
    TRY(T, type, MPI_SUM, *it = small() / 4.0, c == a + b)                \
    TRY(T, type, MPI_PROD, *it = small() / 4.0, c == a * b)               \
    TRY(T, type, MPI_MIN, *it = some, SAME(c, b < a ? b : a))             \
    TRY(T, type, MPI_MAX, *it = some, SAME(c, b > a ? b : a))

#define COMPLEX(T, type)                                                                                 \
    {                                                                                                    \
        typedef struct { T re, im; } number;                                                             \
        TRY(number, type, MPI_SUM, (it->re = small(), it->im = small()), c.re == a.re + b.re && c.im == a.im + b.im) \
        TRY(number, type, MPI_PROD, (it->re = small(), it->im = small()),                                \
            c.re == a.re * b.re - a.im * b.im && c.im == a.re * b.im + a.im * b.re)                      \
    }

#define PAIRS(T, I, type, some)                                                                          \
    for (int is_least = 0; is_least < 2; is_least++) {                                                   \
        typedef struct { T value; I index; } pair;                                                       \
        TRY(pair, type, is_least ? MPI_MINLOC : MPI_MAXLOC, (it->value = some, it->index = small()),     \
            (a.value == b.value ? b.index < a.index : is_least ? b.value < a.value : b.value > a.value)  \
                ? c.value == b.value && c.index == b.index                                               \
                : SAME((double)c.value, (double)a.value) && c.index == a.index)                          \
    }

static void test(void)
{
    INTEGERS(int8_t, MPI_INT8_T) INTEGERS(uint8_t, MPI_UINT8_T) INTEGERS(int16_t, MPI_INT16_T)
    INTEGERS(uint16_t, MPI_UINT16_T) INTEGERS(int32_t, MPI_INT32_T) INTEGERS(uint32_t, MPI_UINT32_T)
    INTEGERS(int64_t, MPI_INT64_T) INTEGERS(uint64_t, MPI_UINT64_T)
    if (rank == 1) {
        REALS(float, MPI_FLOAT, small() / 4.0) REALS(double, MPI_DOUBLE, some_double())
        COMPLEX(float, MPI_C_FLOAT_COMPLEX) COMPLEX(double, MPI_C_DOUBLE_COMPLEX)
    }
    if (rank == 2) {
        PAIRS(short, int, MPI_SHORT_INT, small()) PAIRS(int, int, MPI_2INT, small())
        PAIRS(long, int, MPI_LONG_INT, small()) PAIRS(float, int, MPI_FLOAT_INT, small() / 4.0)
        PAIRS(double, int, MPI_DOUBLE_INT, some_double()) PAIRS(float, float, MPI_2REAL, small())
        PAIRS(double, double, MPI_2DOUBLE_PRECISION, some_double())
    }
}
