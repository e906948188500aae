/* Formats, files and standard input. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TEN(n) n##0, n##1, n##2, n##3, n##4, n##5, n##6, n##7, n##8, n##9
#define TEN_FORMATS "%d %d %d %d %d %d %d %d %d %d\n"

static void after_first(const char *format, ...) {
    va_list list;
    va_start(list, format);
    printf("skipped %g: ", va_arg(list, double));
    vfprintf(stdout, format, list);
    va_end(list);
}

static void formats(void) {
    char text[16];
    int count;
    printf("%5d|%-5d|%+d|%05d|%.3d|%x|%#o|%u|%c|%%\n", 1, 2, 3, -4, 5, 255, 8, -1, 'c');
    printf("%hhd %hd %ld %lld %zu %" PRIx64 "\n", 200, 70000, -5L, -(1LL << 40), sizeof text, UINT64_MAX);
    printf("%f %.2e %g %a %10.3f %Lg %g\n", 3.14159, 1e100, 1e-5, 0.75, -2.5, 1.5L, 0.25f);
    printf("%*d|%-*.*s|%s%n\n", 4, 7, 6, 2, "text", "end", &count);
    printf("%2$s %1$d\n", count, "second");
    printf("%d %s\n", snprintf(text, sizeof text, "%s %d", "a text too long", count), text);
    after_first("%d %s\n", 0.5, 9, "rest");
    /* More arguments than registers. */
    printf(TEN_FORMATS TEN_FORMATS TEN_FORMATS TEN_FORMATS TEN_FORMATS TEN_FORMATS TEN_FORMATS
           TEN_FORMATS, TEN(1), TEN(2), TEN(3), TEN(4), TEN(5), TEN(6), TEN(7), TEN(8));

    long long wide; short narrow; double real; float single; char letter;
    count = sscanf("-9000000000 0x10 2.5e3 0.5 abc1 z", "%lld %hi %lf %f %[a-c]%*d %c", &wide,
                   &narrow, &real, &single, text, &letter);
    printf("%d: %lld %d %g %g %s %c\n", count, wide, narrow, real, single, text, letter);
    printf("%d %d\n", sscanf("x", "%d", &count), sscanf("", "%d", &count));
}

static void files(void) {
    char name[L_tmpnam], text[32] = "";
    FILE *file = fopen(tmpnam(name), "w+");
    fprintf(file, "first %d\n", 1), fputs("second\n", file), fputc('!', file);
    printf("%zu ", fwrite("abcdef", 2, 3, file));
    printf("%ld ", ftell(file));
    rewind(file);
    printf("%s", fgets(text, sizeof text, file));
    ungetc('S', file);
    printf("%zu %.12s\n", fread(text, 4, 8, file), text);
    printf("%d ", feof(file));
    fseek(file, -2, SEEK_END);
    printf("%c\n", getc(file));
    fclose(file);

    int descriptor = open(name, O_RDWR | O_APPEND);
    printf("%zd ", write(descriptor, "xyz", 3));
    printf("%ld ", (long)lseek(descriptor, -5, SEEK_CUR));
    printf("%zd %.5s\n", read(descriptor, text, sizeof text), text);
    close(descriptor);
    printf("%d ", remove(name));
    printf("%d ", fopen(name, "r") == NULL);
    printf("%d\n", errno == ENOENT);
}

int main(void) {
    formats();
    files();
    int number = 0, length;
    char *line = NULL;
    size_t size;
    printf("%d ", scanf("%d ", &number));
    while ((length = getline(&line, &size, stdin)) > 0) printf("%d %d %s", number++, length, line);
    printf("%d\n", getchar());
}
