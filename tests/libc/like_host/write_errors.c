/* What each output call says when its file cannot be written, under each kind of buffering. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static char block[20000];

static int put(int call, FILE *file) {
    switch (call) {
    case 0: return fputc('\n', file) == EOF;
    case 1: return putc('x', file) == EOF;
    case 2: return fputs("line\n", file) == EOF;
    case 3: return fprintf(file, "%d", 1) < 0;
    case 4: return fprintf(file, "%20000d", 1) < 0;
    default: return fwrite(block, 100, 200, file) < 200;
    }
}

int main(void) {
    static const int modes[] = {_IOFBF, _IOLBF, _IONBF};
    for (int mode = 0; mode < 3; mode++)
        for (int call = 0; call < 6; call++) {
            FILE *file = fopen("/dev/full", "w");
            setvbuf(file, NULL, modes[mode], 0);
            errno = 0;
            int failed = put(call, file), flagged = ferror(file) != 0;
            int flushed = fflush(file), is_full = errno == ENOSPC;
            printf("%d %d: %d %d %d %d %d", mode, call, failed, flagged, flushed, is_full, ferror(file) != 0);
            clearerr(file);
            printf(" %d", ferror(file));
            put(call, file);
            printf(" %d\n", fclose(file));
        }

    /* fflush(NULL) goes on after a failure, and leaves input alone. */
    FILE *full = fopen("/dev/full", "w"), *kept = tmpfile(), *input = fopen("/dev/zero", "r");
    fputs("lost", full), fputs("kept", kept), ungetc('u', input);
    printf("%d ", fflush(NULL));
    printf("%ld %c ", (long)lseek(fileno(kept), 0, SEEK_END), getc(input));
    printf("%d ", fputc('x', input));
    printf("%d ", setvbuf(kept, NULL, 77, 0) != 0);
    printf("%d ", (int)write(open("/dev/full", O_WRONLY), "x", 1));
    printf("%d\n", errno == ENOSPC);
}
