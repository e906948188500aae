/* The "C" locale, in which a character is one byte of ASCII. */
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

char *setlocale(int category, const char *name) {
    (void)category;
    return !name || !*name || !strcmp(name, "C") || !strcmp(name, "POSIX") ? "C" : NULL;
}

struct lconv *localeconv(void) {
    enum { NONE = CHAR_MAX };
    static struct lconv conventions = {
        ".", "", "", "", "", "", "", "", "", "",
        NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE,
    };
    return &conventions;
}

static int is_character(unsigned code) {
    if (code <= 0x7f) return 1;
    errno = EILSEQ;
    return 0;
}

int mbtowc(wchar_t *wide, const char *text, size_t size) {
    if (!text) return 0;
    if (!size || !is_character(*text)) return -1;
    if (wide) *wide = *text;
    return *text != 0;
}

int mblen(const char *text, size_t size) { return mbtowc(NULL, text, size); }

int wctomb(char *text, wchar_t wide) {
    if (!text) return 0;
    if (!is_character(wide)) return -1;
    *text = wide;
    return 1;
}

/* Both directions are a checked copy that stops after the terminator, or only counts. */
#define CONVERSION(name, To, From) \
    size_t name(To *to, const From *from, size_t size) { \
        size_t length = 0; \
        for (; !to || length < size; length++) { \
            if (!is_character(from[length])) return -1; \
            if (to) to[length] = from[length]; \
            if (!from[length]) break; \
        } \
        return length; \
    }

CONVERSION(mbstowcs, wchar_t, char)
CONVERSION(wcstombs, char, wchar_t)
