/* Repeatable inputs, and a hash that stands for many results in one line of output. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint64_t generator = 88172645463325252u;
static uint32_t digest;

static inline uint64_t draw(void) {
    generator ^= generator << 13;
    generator ^= generator >> 7;
    return generator ^= generator << 17;
}

/* An integer of any length up to 64 bits. */
static inline uint64_t draw_any_length(void) {
    uint64_t bits = draw();
    return bits >> (draw() & 63);
}

static inline void note(uint64_t value) {
    digest = (digest ^ (uint32_t)value) * 16777619 + (uint32_t)(value >> 32);
    digest ^= digest >> 15;
}

static inline double from_bits(uint64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* All NaNs count as one. */
static inline void note_real(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    note(bits << 1 > 0xffe0000000000000 ? 1 : bits);
}

static inline void report(const char *subject) {
    printf("%s %08x\n", subject, (unsigned)digest);
    digest = 0;
}
