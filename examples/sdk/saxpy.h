/* What the PPU tells an SPE. Addresses have 64 bits, so that both see the same layout. */
#include <stdint.h>

/* The floats of one DMA command. */
enum { BLOCK = 4096 };

struct share {
    uint64_t x, y;
    uint32_t blocks;
    float a;
} __attribute__((aligned(16)));
