/* Every conversion of C17's printf and scanf, with each length modifier that it takes. */
#include <errno.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static const char *const FLAGS[] = {"", "-", "+", " ", "#", "0", "-+", "+0", "#0", " #-0"};
static const char *const FIELDS[] = {"", "1", "14", ".", ".0", ".5", "14.5", "2.20"};
#define EACH(item, array) \
    for (const char *const *item = array; item < array + sizeof array / sizeof *array; item++)

/* Prints a line of `value` under every flag and field, for each of `letters`. */
#define PRINT(length, letters, value) \
    for (const char *letter = letters; *letter; letter++, putchar('\n')) \
        EACH(flags, FLAGS) EACH(field, FIELDS) { \
            char format[32]; \
            sprintf(format, "%%%s%s%s%c|", *flags, *field, length, *letter); \
            printf(format, value); \
        }

/* Scans into the middle of three objects, so that a store of the wrong size shows. */
#define SCAN(length, letters, Type, shown, Shown, text) \
    for (const char *letter = letters; *letter; letter++) { \
        char format[32]; \
        Type values[3] = {1, 1, 1}; \
        int used = -1; \
        sprintf(format, "%%*c%%%s%c%%n", length, *letter); \
        int count = sscanf(text, format, &values[1], &used); \
        printf("%s: %d %d " shown " " shown " " shown "\n", format, count, used, (Shown)values[0], \
               (Shown)values[1], (Shown)values[2]); \
    }

/* The values fit in 32 bits unless the type has 64 on an SPE too. */
#define INTEGERS(length, Signed, Unsigned, large, text) { \
    PRINT(length, "di", (Signed)-large) PRINT(length, "ouxX", (Unsigned)large) \
    SCAN(length, "din", Signed, "%lld", long long, ":-0" text) \
    SCAN(length, "ouxX", Unsigned, "%llu", unsigned long long, ": " text) \
    Signed counts[3] = {-1, -1, -1}; \
    printf("four%" length "n", &counts[1]); \
    printf(" %d %d %d\n", (int)counts[0], (int)counts[1], (int)counts[2]); \
}

static void numbers(void) {
    INTEGERS("hh", signed char, unsigned char, 100, "77")
    INTEGERS("h", short, unsigned short, 30000, "7654")
    INTEGERS("", int, unsigned, 2000000000, "7654321")
    INTEGERS("l", long, unsigned long, 2000000000, "7654321")
    INTEGERS("z", ptrdiff_t, size_t, 2000000000, "7654321")
    INTEGERS("t", ptrdiff_t, size_t, 2000000000, "7654321")
    INTEGERS("ll", long long, unsigned long long, 9000000000000000000, "765432107654321")
    INTEGERS("j", intmax_t, uintmax_t, 9000000000000000000, "765432107654321")
    PRINT("", "dox", 0)
    PRINT("", "aAeEfFgG", -1234.5678e-3)
    PRINT("l", "aefgF", __builtin_inf())
    PRINT("L", "eEfFgG", 1234.5L)
    SCAN("", "aAeEfFgG", float, "%g", double, ": -2.5e3x")
    SCAN("l", "aAeEfFgG", double, "%a", double, ":0x1.23456789p-3")
    SCAN("L", "aAeEfFgG", long double, "%g", double, ":infinity")

    char text[32];
    void *pointer = NULL;
    sprintf(text, "%p", (void *)text);
    sscanf(text, "%p", &pointer);
    printf("%d\n", pointer == text);
}

static void scan_wide(const char *text, const char *format) {
    wchar_t wide[8];
    int used = -1;
    wmemset(wide, L'.', 8);
    printf("%s: %d", format, sscanf(text, format, wide, &used));
    for (int index = 0; index < 8; index++) printf(" %x", (unsigned)wide[index]);
    printf(", %d\n", used);
}

static void texts(void) {
    const wchar_t unterminated[] = {L'a', L'b', -2};
    printf("%3c|%-3c|%3lc|%-3lc|\n", 'a', 'b', (wint_t)L'c', (wint_t)L'd');
    printf("%6s|%-6.2s|%6ls|%-6.2ls|%.0ls|\n", "text", "text", L"wide", L"wide", L"wide");
    printf("%.2ls|%.*s|%.*s|%*s|\n", unterminated, INT_MAX, "all", -1, "all", -4, "a");

    static const char *const formats[] = {
        "%lc%n", "%3lc%n", " %lc%n", "%ls%n", "%2ls%n", "%l[ a-c]%n", "%3l[^z]%n", "%l[]x]%n",
        "%*ls%ls%n", "%*2lc%lc%n", "%*l[^d]%ls%n", "%1$ls%2$n",
    };
    EACH(format, formats) scan_wide(" abc\tdef", *format), scan_wide("]x] y", *format), scan_wide("", *format);

    char narrow[3][8] = {".......", ".......", "......."};
    printf("%d ", sscanf("ab cde % ]-f", "%2c%2s%*s %% %[]-]", narrow[0], narrow[1], narrow[2]));
    printf("%s %s %s\n", narrow[0], narrow[1], narrow[2]);
}

/* Text that is skipped need not fit the local store, and a read that fails sets errno. */
static void streams(void) {
    FILE *file = tmpfile();
    int number = 0, used = 0;
    fprintf(file, "%300000s\n7", "");
    rewind(file);
    printf("%d ", fscanf(file, "%*[^\n]%n%d", &used, &number));
    printf("%d %d\n", used, number);
    file = fopen("/", "r");
    errno = 0;
    printf("%d ", fscanf(file, "%d", &number));
    printf("%d\n", errno == EISDIR);
}

int main(void) {
    numbers();
    texts();
    streams();
}
