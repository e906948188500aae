/* printf and scanf for an SPE. This file fetches each argument at the size that it has there, and
 * the C library does one conversion at a time. A `v` among the length modifiers makes it a vector's. */

#include <ctype.h>
#include <wchar.h>

#include "internal.h"

/* A format, and the SPU's va_list that goes with it. */
struct format {
    struct call call;
    const char *next;
    /* The arguments are a run of quadwords that jumps over the head of the caller's frame. */
    uint32_t first, caller_frame, taken;
};

struct conversion {
    /* Of its argument, counted from 1, or zero for the next. */
    uint32_t position;
    char flags[8], separator, letter;
    bool is_suppressed, is_vector, is_long;
    /* A precision below zero is none. */
    int width, precision;
    /* The bytes of an integer, or of a vector's element. */
    int size;
};

static struct format begin_format(struct call call, int at)
{
    return (struct format){call, POINTER(at), WORD(at + 1), WORD(at + 2), 0};
}

static uint32_t *take_argument(struct format *format, uint32_t position)
{
    enum { FRAME_HEAD = 32 };
    format->taken = position ? position : format->taken + 1;
    uint32_t address = format->first + 16 * (format->taken - 1);
    if (format->first <= format->caller_frame && address >= format->caller_frame)
        address += FRAME_HEAD;
    return quadword_at(format->call, address);
}

static bool is_among(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

static bool eat(struct format *format, char letter)
{
    return *format->next == letter && ++format->next;
}

static int number(struct format *format)
{
    return isdigit(*format->next) ? strtol(format->next, (char **)&format->next, 10) : 0;
}

/* The `2$` that names an argument, if it is next. */
static uint32_t position(struct format *format)
{
    if (format->next[strspn(format->next, "0123456789")] != '$')
        return 0;
    uint32_t named = number(format);
    format->next++;
    return named;
}

static int amount(struct format *format)
{
    return eat(format, '*') ? (int32_t)*take_argument(format, position(format)) : number(format);
}

static bool is_real(const struct conversion *it)
{
    return is_among(it->letter, "aAeEfFgG");
}

/* Reads what follows a percent sign. */
static struct conversion parse(struct format *format, bool is_input)
{
    struct conversion it = {.position = position(format), .precision = -1};
    for (; is_among(*format->next, is_input ? "*,;:_" : "-+ #0',;:_"); format->next++) {
        if (is_among(*format->next, ",;:_"))
            it.separator = *format->next;
        else if (*format->next == '*')
            it.is_suppressed = true;
        else if (!strchr(it.flags, *format->next))
            strncat(it.flags, format->next, 1);
    }
    it.width = amount(format);
    if (eat(format, '.'))
        it.precision = amount(format);
    int shorts = 0, longs = 0;
    for (; is_among(*format->next, "hlLqjztv"); format->next++) {
        shorts += *format->next == 'h';
        longs += is_among(*format->next, "Lqj") ? 2 : *format->next == 'l';
        it.is_vector |= *format->next == 'v';
    }
    if ((it.letter = *format->next))
        format->next++;
    it.is_long = longs > 0;
    if (is_real(&it))
        it.size = longs || (!is_input && !it.is_vector) ? 8 : 4;
    else
        it.size = longs > 1 ? 8 : shorts > 1 ? 1 : shorts ? 2 : longs || !it.is_vector ? 4 : 1;
    if (!it.separator && it.letter != 'c')
        it.separator = ' ';
    return it;
}

/* Both sides are big-endian, so an integer is the last bytes of a longer one. */
static void store_integer(void *to, int size, uint64_t value)
{
    memcpy(to, (char *)&value + sizeof value - size, size);
}

static int print_element(FILE *stream, const struct format *format, const struct conversion *it, const void *from)
{
    uint64_t bits = 0;
    memcpy(&bits, from, it->size);
    int unused = 64 - 8 * it->size;
    uint64_t value = is_among(it->letter, "di") ? (uint64_t)((int64_t)bits >> unused) : bits >> unused;
    bool is_integer = is_among(it->letter, "diouxX");
    char text[sizeof it->flags + 8];
    sprintf(text, "%%%s*.*%s%c", it->flags, is_integer ? "ll" : it->is_long && !is_real(it) ? "l" : "", it->letter);
#define PRINT(argument) fprintf(stream, text, it->width, it->precision, argument)
    if (is_real(it))
        return PRINT(it->size == 8 ? *(const double *)from : *(const float *)from);
    switch (it->letter) {
    case 'c': return PRINT((wint_t)value);
    case 'p': return PRINT((void *)(uintptr_t)value);
    case 's': return PRINT(value ? local_pointer(format->call, value) : NULL);
    default: return PRINT(value);
    }
}

/* Prints the piece of the format that is next, of which `done` bytes came before. */
static int print_piece(FILE *stream, struct format *format, int done)
{
    const char *start = format->next;
    if (!eat(format, '%')) {
        format->next = strchrnul(start, '%');
        return fprintf(stream, "%.*s", (int)(format->next - start), start);
    }
    struct conversion it = parse(format, false);
    if (it.letter == '%')
        return fprintf(stream, "%%");
    if (!is_among(it.letter, "diouxXaAeEfFgGcspn"))
        return fprintf(stream, "%.*s", (int)(format->next - start), start);
    const char *argument = (char *)take_argument(format, it.position);
    if (it.letter == 'n') {
        store_integer(local_pointer(format->call, *(uint32_t *)argument), it.size, done);
        return 0;
    }
    if (!it.is_vector)
        return print_element(stream, format, &it, argument + (it.size < 4 ? 4 - it.size : 0));
    int length = 0;
    for (int offset = 0; offset < 16; offset += it.size) {
        if (offset > 0 && it.separator)
            length += putc(it.separator, stream) != EOF;
        int more = print_element(stream, format, &it, argument + offset);
        if (more < 0)
            return more;
        length += more;
    }
    return length;
}

int print(FILE *stream, struct call call, int at)
{
    struct format format = begin_format(call, at);
    /* One write for the whole, so that an unbuffered stream does not mix two SPEs' lines. */
    char *text;
    size_t length;
    FILE *buffer = open_memstream(&text, &length);
    if (!buffer)
        return -1;
    int done = 0;
    while (*format.next && done >= 0) {
        int more = print_piece(buffer, &format, done);
        done = more < 0 ? more : done + more;
    }
    if (fclose(buffer) != 0)
        return -1;
    bool is_written = fwrite(text, 1, length, stream) == length;
    free(text);
    return is_written ? done : -1;
}

enum outcome { END_OF_INPUT = EOF, MISMATCH, MATCH };

/* Scans by `directive`, which stores through `to` unless that is null, and adds to `consumed`. */
static enum outcome scan_directive(FILE *stream, int *consumed, void *to, const char *directive, int length)
{
    char text[length + sizeof "%n"];
    sprintf(text, "%.*s%%n", length, directive);
    int count = -1, result = to ? fscanf(stream, text, to, &count) : fscanf(stream, text, &count);
    if (count < 0)
        return result == EOF ? END_OF_INPUT : MISMATCH;
    *consumed += count;
    return MATCH;
}

/* `set` is the conversion's letter, or all from its opening bracket to the closing one. */
static enum outcome scan_element(FILE *stream, int *consumed, const struct conversion *it, const char *set,
                                 int set_length, void *to)
{
    bool is_integer = is_among(it->letter, "diouxXp"), is_wide = is_real(it) ? it->size == 8 : it->is_long;
    char text[set_length + 24];
    int length = sprintf(text, "%%%s%.0d%s%.*s", to ? "" : "*", it->width, is_integer ? "ll" : is_wide ? "l" : "",
                         set_length, it->letter == 'p' ? "x" : set);
    uint64_t integer;
    enum outcome outcome = scan_directive(stream, consumed, to && is_integer ? &integer : to, text, length);
    if (outcome == MATCH && to && is_integer)
        store_integer(to, it->size, integer);
    return outcome;
}

static enum outcome scan_piece(FILE *stream, struct format *format, int *consumed, int *assigned)
{
    const char *start = format->next;
    if (!eat(format, '%')) {
        format->next = strchrnul(start, '%');
        return scan_directive(stream, consumed, NULL, start, format->next - start);
    }
    struct conversion it = parse(format, true);
    const char *set = format->next - 1;
    if (it.letter == '%')
        return scan_directive(stream, consumed, NULL, "%%", 2);
    if (it.letter == '[') {
        eat(format, '^');
        eat(format, ']');
        format->next = strchrnul(format->next, ']');
        if (!eat(format, ']'))
            return MISMATCH;
    } else if (!is_among(it.letter, "diouxXaAeEfFgGcspn")) {
        return MISMATCH;
    }
    char *to = it.is_suppressed ? NULL : local_pointer(format->call, *take_argument(format, it.position));
    if (it.letter == 'n') {
        if (to)
            store_integer(to, it.size, *consumed);
        return MATCH;
    }
    enum outcome outcome = MATCH;
    for (int offset = 0; offset < (it.is_vector ? 16 : 1) && outcome == MATCH; offset += it.size) {
        if (offset > 0 && it.separator)
            outcome = scan_directive(stream, consumed, NULL, (char[]){' ', it.separator}, 2);
        if (outcome == MATCH)
            outcome = scan_element(stream, consumed, &it, set, format->next - set, to ? to + offset : NULL);
    }
    *assigned += to && outcome == MATCH;
    return outcome;
}

int scan(FILE *stream, struct call call, int at)
{
    struct format format = begin_format(call, at);
    int consumed = 0, assigned = 0;
    enum outcome outcome = MATCH;
    flockfile(stream);
    while (*format.next && outcome == MATCH)
        outcome = scan_piece(stream, &format, &consumed, &assigned);
    funlockfile(stream);
    return outcome == END_OF_INPUT && assigned == 0 ? EOF : assigned;
}
