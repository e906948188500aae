/* Atomic objects of more than a word, for which clang calls these. An SPE has one thread. */
#include <stdbool.h>
#include <string.h>

#pragma clang diagnostic ignored "-Wunused-parameter"

/* The real names are built into clang, which refuses to define them. */
void load(size_t, const void *, void *, int) __asm__("__atomic_load");
void store(size_t, void *, const void *, int) __asm__("__atomic_store");
void exchange(size_t, char *, const char *, char *, int) __asm__("__atomic_exchange");
bool compare_exchange(size_t, void *, void *, const void *, int, int)
    __asm__("__atomic_compare_exchange");
bool is_lock_free(size_t, const void *) __asm__("__atomic_is_lock_free");

void load(size_t size, const void *object, void *result, int order) {
    memcpy(result, object, size);
}

void store(size_t size, void *object, const void *value, int order) {
    memcpy(object, value, size);
}

void exchange(size_t size, char *object, const char *value, char *result, int order) {
    for (size_t i = 0; i < size; i++) {
        char old = object[i];
        object[i] = value[i];
        result[i] = old;
    }
}

bool compare_exchange(size_t size, void *object, void *expected, const void *value, int success,
                      int failure) {
    bool matches = memcmp(object, expected, size) == 0;
    memcpy(matches ? object : expected, matches ? value : object, size);
    return matches;
}

/* An interrupt can come in the middle of any of them. */
bool is_lock_free(size_t size, const void *object) { return false; }
