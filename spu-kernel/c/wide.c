/* <wchar.h> */
#include <string.h>
#include <wchar.h>

wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) {
    return memcpy(to, from, count * sizeof *to);
}

wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) {
    return memmove(to, from, count * sizeof *to);
}

wchar_t *wmemset(wchar_t *to, wchar_t filling, size_t count) {
    while (count) to[--count] = filling;
    return to;
}

wchar_t *wmemchr(const wchar_t *text, wchar_t wanted, size_t count) {
    for (; count; count--, text++)
        if (*text == wanted) return (wchar_t *)text;
    return NULL;
}

int wmemcmp(const wchar_t *a, const wchar_t *b, size_t count) {
    for (; count; count--, a++, b++)
        if (*a != *b) return *a < *b ? -1 : 1;
    return 0;
}

/* The length of `text`, or `limit` if that is less. */
static size_t length_within(const wchar_t *text, size_t limit) {
    const wchar_t *end = wmemchr(text, 0, limit);
    return end ? (size_t)(end - text) : limit;
}

size_t wcslen(const wchar_t *text) { return length_within(text, SIZE_MAX); }
wchar_t *wcscpy(wchar_t *to, const wchar_t *from) { return wmemcpy(to, from, wcslen(from) + 1); }
wchar_t *wcschr(const wchar_t *text, wchar_t wanted) { return wmemchr(text, wanted, wcslen(text) + 1); }
int wcscmp(const wchar_t *a, const wchar_t *b) { return wmemcmp(a, b, wcslen(a) + 1); }

wchar_t *wcscat(wchar_t *to, const wchar_t *from) {
    wcscpy(to + wcslen(to), from);
    return to;
}

wchar_t *wcsncpy(wchar_t *to, const wchar_t *from, size_t count) {
    size_t length = length_within(from, count);
    wmemset(to + length, 0, count - length);
    return wmemcpy(to, from, length);
}

int wcsncmp(const wchar_t *a, const wchar_t *b, size_t count) {
    size_t length = length_within(a, count);
    return wmemcmp(a, b, length < count ? length + 1 : count);
}
