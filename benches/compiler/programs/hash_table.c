/* Counts random keys in a table with linear probing, then looks up others. */
#include "bench.h"

enum { BITS = 13, CAPACITY = 1 << BITS, KEYS = 4000, OPERATIONS = 30000 };

struct entry {
    uint32_t key; /* 0 while the entry is free */
    uint32_t count;
};

static struct entry *find(struct entry *table, uint32_t key)
{
    uint32_t index = key * 2654435761u >> (32 - BITS);
    while (table[index].key != 0 && table[index].key != key)
        index = (index + 1) % CAPACITY;
    return &table[index];
}

static uint32_t random_key(uint32_t *state, uint32_t choices)
{
    uint32_t key = next_random(state) % choices + 1;
    return next_random(&key);
}

int main(void)
{
    static struct entry table[CAPACITY];
    uint32_t state = 1, result = 0;
    for (int i = 0; i < OPERATIONS; i++) {
        uint32_t key = random_key(&state, KEYS);
        struct entry *entry = find(table, key);
        entry->key = key;
        entry->count++;
    }
    for (int i = 0; i < OPERATIONS; i++)
        result = result * 3 + find(table, random_key(&state, 2 * KEYS))->count;
    return report(result);
}
