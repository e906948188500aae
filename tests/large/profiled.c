/* One function that misses at each access, and one that never does. */
#include "check.h"

static char bytes[100][8192];

OPAQUE char roams(volatile char *pointer) { return *pointer; }
OPAQUE char stays(volatile char *pointer) { return *pointer; }

int main(void) {
    for (int i = 0; i < 100; i++) {
        roams(bytes[i]);
        for (int j = 0; j < 50; j++) stays(&bytes[i][j]);
    }
}
