/* Typed payloads keep their values between ranks that differ in byte order and in
 * the size of `long`. Bytes are never converted. */
#include "check.h"
#include "sends.h"

enum { MOST = 2500 };

static const int COUNTS[] = {1, 2, 3, 20, 39, 40, 65, 277, 553, MOST};

/* Defines both sides of the test for one type. Element `i` holds `value`. */
#define TYPE_TEST(name, type, datatype, value)                                      \
    static void send_##name(int peer)                                               \
    {                                                                               \
        type *elements = malloc(MOST * sizeof(type));                               \
        for (int i = 0; i < MOST; i++)                                              \
            elements[i] = (type)(value);                                            \
        for (int c = 0; c < LENGTH(COUNTS); c++)                                    \
            send_by(c % MODES, elements, COUNTS[c], datatype, peer, c);             \
        for (int i = 0; i < MOST; i++)                                              \
            CHECK(elements[i] == (type)(value));                                    \
        free(elements);                                                             \
    }                                                                               \
    static void receive_##name(int peer)                                            \
    {                                                                               \
        type *elements = malloc((MOST + 1) * sizeof(type));                         \
        for (int c = 0; c < LENGTH(COUNTS); c++) {                                  \
            MOC_Status status;                                                      \
            CASE("%d of " #type, COUNTS[c]);                                        \
            memset(elements, UNTOUCHED, (COUNTS[c] + 1) * sizeof(type));            \
            OK(MOC_Probe(peer, c, WORLD, &status));                                 \
            CHECK(count_of(&status, datatype) == COUNTS[c]);                        \
            OK(MOC_Recv(elements, COUNTS[c], datatype, peer, c, WORLD, &status));   \
            CHECK(count_of(&status, datatype) == COUNTS[c]);                        \
            for (int i = 0; i < COUNTS[c]; i++)                                     \
                CHECK(elements[i] == (type)(value));                                \
            CHECK(is_untouched((unsigned char *)&elements[COUNTS[c]], sizeof(type))); \
        }                                                                           \
        free(elements);                                                             \
    }

TYPE_TEST(bytes, unsigned char, MOC_BYTE, i * 7 + 1)
TYPE_TEST(shorts, short, MOC_SHORT, 258 - i * 11)
TYPE_TEST(ints, int, MOC_INT, 0x01020304 - i * 70001)
TYPE_TEST(longs, long, MOC_LONG, -0x01020304 + i * 70001)
TYPE_TEST(unsigned_longs, unsigned long, MOC_UNSIGNED_LONG, 0xf1020304u - (unsigned)i)
TYPE_TEST(long_longs, long long, MOC_LONG_LONG, 0x0102030405060708 - i)
TYPE_TEST(floats, float, MOC_FLOAT, (i - 100) * 0.375f)
TYPE_TEST(doubles, double, MOC_DOUBLE, (i - 100) * 0.1)

/* A pair whose size and padding differ between the PPU and an SPE. */
struct located {
    long value;
    int place;
};

static void send_pairs(int peer)
{
    struct located pairs[3] = {{-5, 1}, {70000, 2}, {3, -3}};
    OK(MOC_Send(pairs, 3, MOC_LONG_INT, peer, 0, WORLD));
}

static void receive_pairs(int peer)
{
    struct located pairs[3];
    OK(MOC_Recv(pairs, 3, MOC_LONG_INT, peer, 0, WORLD, MOC_STATUS_IGNORE));
    CHECK(pairs[0].value == -5 && pairs[1].value == 70000 && pairs[2].value == 3);
    CHECK(pairs[0].place == 1 && pairs[1].place == 2 && pairs[2].place == -3);
}

static void test(void)
{
    each_direction(send_bytes, receive_bytes);
    each_direction(send_shorts, receive_shorts);
    each_direction(send_ints, receive_ints);
    each_direction(send_longs, receive_longs);
    each_direction(send_unsigned_longs, receive_unsigned_longs);
    each_direction(send_long_longs, receive_long_longs);
    each_direction(send_floats, receive_floats);
    each_direction(send_doubles, receive_doubles);
    each_direction(send_pairs, receive_pairs);
}
