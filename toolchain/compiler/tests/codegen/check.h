/* A test returns 0, or the line of its first failed check. */
#define CHECK(condition) do { if (!(condition)) return __LINE__; } while (0)

/* Keeps clang from looking into a function, so that the work is left to the SPU. */
#define OPAQUE __attribute__((noinline, weak))
#define LOCAL static __attribute__((noinline))

OPAQUE int hide(int value) { return value; }
OPAQUE void *hide_pointer(void *pointer) { return pointer; }

/* Repeats F(n) for two-digit numbers. */
#define TEN(F, tens) F(tens##0) F(tens##1) F(tens##2) F(tens##3) F(tens##4) \
                     F(tens##5) F(tens##6) F(tens##7) F(tens##8) F(tens##9)
#define EIGHTY(F) TEN(F, 1) TEN(F, 2) TEN(F, 3) TEN(F, 4) TEN(F, 5) TEN(F, 6) TEN(F, 7) TEN(F, 8)
