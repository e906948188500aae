/* Run with a standard output that cannot be written. The first argument names the output call, and
 * the second how the program asks whether it worked. The status is 0 if it learns of the error or
 * does not ask, and otherwise 2. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    const char *call = argv[1], *check = argc > 2 ? argv[2] : "";
    if (!strcmp(call, "printf")) printf("%d\n", argc);
    if (!strcmp(call, "puts")) puts("line");
    if (!strcmp(call, "fputs")) fputs("line\n", stdout);
    if (!strcmp(call, "putchar")) putchar('\n');
    if (!strcmp(call, "fwrite")) fwrite("line\n", 1, 5, stdout);
    if (!strcmp(call, "unfinished")) fputs("no newline", stdout);
    if (!strcmp(call, "prompt")) fputs("? ", stdout), getchar();
    if (!strcmp(call, "endless")) while (puts("line") != EOF) {}
    if (!strcmp(call, "freopen")) puts("line"), freopen("/dev/null", "w", stdout);
    if (!strcmp(call, "file")) fputs("line\n", fopen("/dev/full", "w"));
    if (!strcmp(call, "write")) return write(1, "line\n", 5) == -1 && errno == ENOSPC ? 0 : 2;
    if (!strcmp(call, "stderr")) return fputs("line\n", stderr) == EOF && ferror(stderr) ? 0 : 2;

    if (!strcmp(check, "fflush")) return fflush(stdout) == EOF && errno == ENOSPC ? 0 : 2;
    if (!strcmp(check, "all")) return fflush(NULL) == EOF && errno == ENOSPC ? 0 : 2;
    if (!strcmp(check, "fclose")) return fclose(stdout) == EOF && errno == ENOSPC ? 0 : 2;
    if (!strcmp(check, "ferror")) {
        if (!ferror(stdout) || ferror(stderr)) return 2;
        clearerr(stdout);
        return ferror(stdout) ? 2 : 0;
    }
    return 0;
}
