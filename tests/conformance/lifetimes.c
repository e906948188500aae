/* Arrays whose scopes do not overlap share stack; those whose scopes do, keep their contents. */
#include <assert.h>
#include <string.h>

/* Only two fit in the local store. At -O0 clang marks no lifetimes, so nothing is shared. */
#ifdef __OPTIMIZE__
enum { SIZE = 100000 };
#else
enum { SIZE = 1000 };
#endif

__attribute__((noinline, weak)) void fill(char *array, int byte) { memset(array, byte, SIZE); }

int main(void) {
    for (int round = 0; round < 2; round++) {
        char outer[SIZE];
        fill(outer, round);
        {
            char first[SIZE];
            fill(first, 2);
            assert(first[SIZE - 1] == 2);
        }
        {
            char second[SIZE];
            fill(second, 3);
            assert(second[0] == 3);
        }
        assert(outer[0] == round && outer[SIZE - 1] == round);
    }
    char last[SIZE];
    fill(last, 4);
}
