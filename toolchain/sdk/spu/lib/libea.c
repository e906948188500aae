/* <ea.h> */

#include <ea.h>
#include <errno.h>
#include <moc_spe.h>
#include <spu_cache.h>
#include <string.h>

#include "calls.h"

#define ADDRESS(pointer) WIDE((uint32_t)(pointer))
#define POINTER(answer) ((__ea void *)(uint32_t)si_to_ullong(answer))

/* The PPU is about to use memory, or has: neither side may have an older copy. */
#define ASK_FLUSHED(...) (cache_flush(), ASK(__VA_ARGS__))

__ea void *malloc_ea(size_ea_t size)
{
    cache_flush();
    return (__ea void *)(uint32_t)moc_ea_malloc(size);
}

__ea void *calloc_ea(size_ea_t count, size_ea_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? (errno = ENOMEM, (__ea void *)0) : malloc_ea(size);
}

void free_ea(__ea void *block)
{
    cache_flush();
    moc_ea_free((uint32_t)block);
}

__ea void *realloc_ea(__ea void *block, size_ea_t size)
{
    return POINTER(ASK_FLUSHED(__LIBEA_STOP, __LIBEA_realloc, ADDRESS(block), WIDE(size)));
}

__ea void *mmap_ea(__ea void *start, size_ea_t size, int protection, int flags, int file, off_t offset)
{
    return POINTER(ASK_FLUSHED(__POSIX_STOP, __POSIX_mmap, ADDRESS(start), WORD(size), WORD(protection), WORD(flags),
                               WORD(file), WORD(offset)));
}

int munmap_ea(__ea void *start, size_ea_t size)
{
    return si_to_int(ASK_FLUSHED(__POSIX_STOP, __POSIX_munmap, ADDRESS(start), WORD(size)));
}

int msync_ea(__ea void *start, size_ea_t size, int flags)
{
    return si_to_int(ASK_FLUSHED(__POSIX_STOP, __POSIX_msync, ADDRESS(start), WORD(size), WORD(flags)));
}

void __moc_cache_ea_move(uint32_t to, int is_to_far, uint32_t from, int is_from_far, size_t size);
void __moc_cache_ea_fill(uint32_t to, unsigned char byte, size_t size);

__ea void *memmove_ea(__ea void *to, __ea const void *from, size_ea_t size)
{
    __moc_cache_ea_move((uint32_t)to, 1, (uint32_t)from, 1, size);
    return to;
}

__ea void *memcpy_ea(__ea void *to, __ea const void *from, size_ea_t size)
{
    return memmove_ea(to, from, size);
}

__ea void *memset_ea(__ea void *to, int byte, size_ea_t size)
{
    __moc_cache_ea_fill((uint32_t)to, byte, size);
    return to;
}

int memcmp_ea(__ea const void *first, __ea const void *second, size_ea_t size)
{
    for (__ea const char *a = first, *b = second; size-- > 0; a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

__ea void *memchr_ea(__ea const void *bytes, int byte, size_ea_t size)
{
    for (__ea const char *at = bytes; size-- > 0; at++)
        if (*at == (char)byte)
            return (__ea void *)at;
    return 0;
}

static size_ea_t length_within(__ea const char *text, size_ea_t limit)
{
    __ea const char *end = memchr_ea(text, 0, limit);
    return end ? (size_ea_t)(end - text) : limit;
}

size_ea_t strlen_ea(__ea const char *text)
{
    return length_within(text, SIZE_MAX);
}

__ea char *strcpy_ea(__ea char *to, __ea const char *from)
{
    return memcpy_ea(to, from, strlen_ea(from) + 1);
}

__ea char *strncpy_ea(__ea char *to, __ea const char *from, size_ea_t size)
{
    size_ea_t length = length_within(from, size);
    memset_ea(to + length, 0, size - length);
    return memcpy_ea(to, from, length);
}

__ea char *strncat_ea(__ea char *to, __ea const char *from, size_ea_t limit)
{
    size_ea_t length = length_within(from, limit);
    ((__ea char *)memcpy_ea(to + strlen_ea(to), from, length))[length] = 0;
    return to;
}

__ea char *strcat_ea(__ea char *to, __ea const char *from)
{
    return strncat_ea(to, from, SIZE_MAX);
}

int strncmp_ea(__ea const char *a, __ea const char *b, size_ea_t limit)
{
    size_ea_t length = length_within(a, limit);
    return memcmp_ea(a, b, length + (length < limit));
}

int strcmp_ea(__ea const char *a, __ea const char *b)
{
    return strncmp_ea(a, b, SIZE_MAX);
}

__ea char *strchr_ea(__ea const char *text, int letter)
{
    return memchr_ea(text, letter, strlen_ea(text) + 1);
}

__ea char *strrchr_ea(__ea const char *text, int letter)
{
    for (size_ea_t left = strlen_ea(text) + 1; left-- > 0;)
        if (text[left] == (char)letter)
            return (__ea char *)text + left;
    return 0;
}

static size_ea_t span(__ea const char *text, const char *letters, int are_among)
{
    size_ea_t length = 0;
    while (text[length] && !!strchr(letters, text[length]) == are_among)
        length++;
    return length;
}

size_ea_t strspn_ea(__ea const char *text, const char *letters)
{
    return span(text, letters, 1);
}

size_ea_t strcspn_ea(__ea const char *text, const char *letters)
{
    return span(text, letters, 0);
}

__ea char *strpbrk_ea(__ea const char *text, const char *letters)
{
    text += strcspn_ea(text, letters);
    return *text ? (__ea char *)text : 0;
}

__ea char *strstr_ea(__ea const char *text, __ea const char *part)
{
    for (size_ea_t length = strlen_ea(part); strncmp_ea(part, text, length) != 0; text++)
        if (!*text)
            return 0;
    return (__ea char *)text;
}
