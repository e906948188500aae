/* CRC-32 by table, and Adler-32, over a buffer of bytes. */
#include <stddef.h>

#include "bench.h"

enum { SIZE = 32768, ROUNDS = 4, ADLER_PRIME = 65521, ADLER_RUN = 5552 };

static uint32_t table[256];

static void make_table(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? 0xedb88320 ^ (crc >> 1) : crc >> 1;
        table[byte] = crc;
    }
}

uint32_t crc32(uint32_t crc, const uint8_t *bytes, size_t size)
{
    crc = ~crc;
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ bytes[i]) & 0xff] ^ (crc >> 8);
    return ~crc;
}

uint32_t adler32(uint32_t adler, const uint8_t *bytes, size_t size)
{
    uint32_t low = adler & 0xffff, high = adler >> 16;
    while (size > 0) {
        size_t run = size < ADLER_RUN ? size : ADLER_RUN;
        for (size -= run; run > 0; run--) {
            low += *bytes++;
            high += low;
        }
        low %= ADLER_PRIME;
        high %= ADLER_PRIME;
    }
    return high << 16 | low;
}

int main(void)
{
    static uint8_t bytes[SIZE];
    uint32_t state = 1, crc = 0, adler = 1;
    make_table();
    for (int i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)next_random(&state);
    for (int round = 0; round < ROUNDS; round++) {
        crc = crc32(crc, bytes + round, SIZE - round);
        adler = adler32(adler, bytes + round, SIZE - round);
    }
    return report(crc ^ adler);
}
