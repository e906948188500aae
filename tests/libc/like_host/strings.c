/* The rest of <string.h>, <ctype.h>, <wchar.h>, and text to numbers. */
#include "../digest.h"
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

static void numbers(void) {
    static const char *texts[] = {
        "", "  +12x", "-0", "0x", "0x1Fg", "-077", "09", "zZ", "-", "\t\n 42", "1e-3", "0x1.8p1",
        "9223372036854775807", "9223372036854775808", "-9223372036854775808", "inf", "1e999",
        "-9223372036854775809", "18446744073709551615", "18446744073709551616", "-1", ".5e",
    };
    static const int bases[] = {0, 2, 10, 16, 36};
    char *end;
    for (size_t t = 0; t < sizeof texts / sizeof *texts; t++) {
        for (int b = 0; b < 5; b++) {
            errno = 0, note(strtoll(texts[t], &end, bases[b])), note(end - texts[t]), note(errno);
            errno = 0, note(strtoull(texts[t], &end, bases[b])), note(end - texts[t]), note(errno);
        }
        errno = 0, note_real(strtod(texts[t], &end)), note(end - texts[t]), note(errno);
        report(texts[t]);
    }
    printf("%d %ld %lld %g %g\n", atoi(" -17"), atol("99z"), atoll("1099511627776"), atof("2.5"),
           strtof("0.125", NULL));
    lldiv_t wide = lldiv(-1099511627777, 10);
    printf("%d %d %lld %lld %" PRIdMAX "\n", div(-7, 2).quot, div(-7, 2).rem, wide.quot, wide.rem,
           imaxabs(-5));
}

int main(void) {
    int (*classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                             islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int c = EOF; c < 256; c++) {
        for (int k = 0; k < 12; k++) note(!classes[k](c));
        note(tolower(c)), note(toupper(c));
    }
    report("classes");

    char text[64], *rest, *token;
    memset(text, '#', sizeof text);
    strncpy(text, "ab", 5);
    printf("%d %c\n", text[4], text[5]);
    puts(strncat(strcat(strcpy(text, ",one,,"), "two; "), "threefold", 5));
    printf("%zu %zu %s %s\n", strspn(text, ",no"), strcspn(text, ";t"), strpbrk(text, "w;"),
           strstr(text, "thr"));
    rest = strdup(text);
    while ((token = strsep(&rest, ","))) printf("[%s]", token);
    for (token = strtok(text, ",; "); token; token = strtok(NULL, ",; ")) printf("<%s>", token);
    printf("\n%s %td\n", strndup("prefix", 3), stpcpy(text, "four") - text);
    printf("%td %zu\n", (char *)memccpy(text, "a:b", ':', 3) - text, strxfrm(text, "same", 9));
    printf("%d %d %d\n", strcasecmp("Cell", "cELL"), strncasecmp("abX", "ABy", 3) < 0, ffs(40));
    printf("%s, %s\n", strerror(ERANGE), setlocale(LC_ALL, NULL));

    wchar_t wide[16];
    printf("%zu ", mbstowcs(wide, "wide", 16));
    wcscat(wide, L" text");
    printf("%ls %zu %d ", wcschr(wide, L'e'), wcslen(wide), wcsncmp(wide, L"wider", 4));
    printf("%zu %d\n", wcstombs(NULL, wide, 0), wcscmp(wide, L"wide") > 0);
    numbers();
}
