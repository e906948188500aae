/* The frame of a behaviour test. A test is one file that defines `test`, runs on
 * three ranks or more of any kind, and takes a seed as its optional argument.
 * Rank 0 prints "passed" if no rank has aborted.
 */
#include <moc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MOC_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
#define ALIGNED __attribute__((aligned(128)))

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) CHECK((call) == MOC_SUCCESS)

/* Names the numbers of the case under test, for the report of a failure. */
#define CASE(format, ...) (current = (struct test_case){format, {__VA_ARGS__}})

enum { TAG_TURN = 30000, UNTOUCHED = 0xa5 };

static int rank, size;
static uint32_t seed;
static struct test_case {
    const char *format;
    int numbers[5];
} current = {"", {0}};

static void test(void);

__attribute__((noinline)) static void fail(const char *file, int line, const char *condition)
{
    const int *n = current.numbers;
    fprintf(stderr, "rank %d: %s:%d: failed: %s; ", rank, file, line, condition);
    fprintf(stderr, current.format, n[0], n[1], n[2], n[3], n[4]);
    fprintf(stderr, "\n");
    MOC_Abort(WORLD, 1);
}

/* A number below `limit`. Ranks that have drawn equally often draw the same. */
static inline int draw(int limit)
{
    seed ^= seed << 13;
    seed ^= seed >> 17;
    seed ^= seed << 5;
    return (int)((seed >> 16) * (uint32_t)limit >> 16);
}

static inline void fill_randomly(unsigned char *bytes, int count)
{
    for (int i = 0; i < count; i++)
        bytes[i] = (unsigned char)draw(256);
}

static inline int is_untouched(const unsigned char *bytes, int count)
{
    return count == 0 || (bytes[0] == UNTOUCHED && memcmp(bytes, bytes + 1, count - 1) == 0);
}

static inline int count_of(const MOC_Status *status, MOC_Datatype type)
{
    int count;
    OK(MOC_Get_count(status, type, &count));
    return count;
}

static inline void give_turn(int peer)
{
    OK(MOC_Send(NULL, 0, MOC_BYTE, peer, TAG_TURN, WORLD));
}

static inline void await_turn(int peer)
{
    OK(MOC_Recv(NULL, 0, MOC_BYTE, peer, TAG_TURN, WORLD, MOC_STATUS_IGNORE));
}

/* Runs the two sides of a test from rank 0 to 1, 1 to 2 and 2 to 0. With a PPU
 * among them, that is PPU to SPE, SPE to SPE and SPE to PPU. */
static inline void each_direction(void (*sender)(int peer), void (*receiver)(int peer))
{
    for (int from = 0; from < 3; from++) {
        int to = (from + 1) % 3;
        if (rank == from)
            sender(to);
        if (rank == to)
            receiver(from);
        OK(MOC_Barrier(WORLD));
    }
}

int main(int argc, char **argv)
{
    OK(MOC_Init(&argc, &argv));
    OK(MOC_Comm_rank(WORLD, &rank));
    OK(MOC_Comm_size(WORLD, &size));
    CHECK(size >= 3 && rank >= 0 && rank < size);
    seed = (uint32_t)(argc > 1 ? atoi(argv[1]) : 0) * 2654435762u + 0x9e3779b9u;
    test();
    OK(MOC_Barrier(WORLD));
    if (rank == 0)
        puts("passed");
    return MOC_Finalize();
}
