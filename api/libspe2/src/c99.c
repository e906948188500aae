/* An SPE's <stdio.h>. Its streams are the program's own, so the two sides' output keeps its order. */

#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

enum { STANDARD_STREAMS = 3, STREAMS = 1024, L_TMPNAM = 20 };

/* By an SPE's number for each, which counts from 1. */
static FILE *streams[STREAMS];

static FILE *stream_of(uint32_t number)
{
    FILE *standard[] = {NULL, stdin, stdout, stderr};
    return number <= STANDARD_STREAMS ? standard[number] : number < STREAMS ? streams[number] : NULL;
}

static uint32_t add_stream(FILE *stream)
{
    if (!stream)
        return 0;
    for (uint32_t number = STANDARD_STREAMS + 1; number < STREAMS; number++)
        if (__sync_bool_compare_and_swap(&streams[number], NULL, stream))
            return number;
    fclose(stream);
    errno = EMFILE;
    return 0;
}

/* Which argument of an operation is its stream, or -1. */
static int stream_argument(int operation)
{
    switch (operation) {
    case C99_CLEARERR: case C99_FCLOSE: case C99_FEOF: case C99_FERROR: case C99_FGETC: case C99_FGETPOS:
    case C99_FILENO: case C99_FSEEK: case C99_FSETPOS: case C99_FTELL: case C99_GETC: case C99_REWIND:
    case C99_SETBUF: case C99_SETVBUF: case C99_VFPRINTF: case C99_VFSCANF:
        return 0;
    case C99_FPUTC: case C99_FPUTS: case C99_PUTC: case C99_UNGETC: return 1;
    case C99_FGETS: case C99_FREOPEN: return 2;
    case C99_FREAD: case C99_FWRITE: return 3;
    default: return -1;
    }
}

static size_t room_at(uint32_t address)
{
    return LOCAL_STORE_SIZE - address % LOCAL_STORE_SIZE;
}

static int print_to_buffer(struct call call, size_t size, int format_at)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return -1;
    int result = print(stream, call, format_at);
    if (fclose(stream) != 0)
        return -1;
    size = MIN(MIN(size, length + 1), room_at(WORD(0)));
    if (size > 0)
        *(char *)mempcpy(POINTER(0), text, size - 1) = 0;
    free(text);
    return result;
}

static int scan_buffer(struct call call)
{
    char *text = POINTER(0);
    FILE *stream = fmemopen(text, strlen(text), "r");
    if (!stream)
        return EOF;
    int result = scan(stream, call, 1);
    fclose(stream);
    return result;
}

static uint32_t get_line(struct call call)
{
    char *line = POINTER(0);
    if (!fgets(line, room_at(WORD(0)), stdin))
        return 0;
    line[strcspn(line, "\n")] = 0;
    return WORD(0);
}

static uint32_t temporary_name(struct call call)
{
    char name[L_TMPNAM] = "/tmp/spuXXXXXX";
    int file = WORD(0) ? mkstemp(name) : -1;
    if (file < 0)
        return 0;
    close(file);
    unlink(name);
    strcpy(POINTER(0), name);
    return WORD(0);
}

int serve_c99(void *local_store, unsigned npc)
{
    struct call call = begin_call(local_store, npc);
    int at = stream_argument(call.operation);
    FILE *stream = at < 0 ? NULL : stream_of(WORD(at));
    if (at >= 0 && !stream) {
        errno = EBADF;
        /* Those that take it third or fourth return a pointer or a count. */
        return answer(call, at < 2 ? EOF : 0);
    }
    switch (call.operation) {
    case C99_FOPEN: return answer(call, add_stream(fopen(POINTER(0), POINTER(1))));
    case C99_FREOPEN: return answer(call, freopen(OPTIONAL(0), POINTER(1), stream) ? WORD(2) : 0);
    case C99_TMPFILE: return answer(call, add_stream(tmpfile()));
    case C99_TMPNAM: return answer(call, temporary_name(call));
    case C99_FCLOSE: streams[WORD(0)] = NULL; return answer(call, fclose(stream));
    case C99_FFLUSH: return answer(call, fflush(stream_of(WORD(0))));
    /* A buffer in the local store could go before the stream does. */
    case C99_SETBUF: return answer(call, setvbuf(stream, NULL, WORD(1) ? _IOFBF : _IONBF, BUFSIZ));
    case C99_SETVBUF: return answer(call, setvbuf(stream, NULL, INT(2), WORD(3)));
    case C99_FILENO: return answer(call, fileno(stream));
    case C99_REMOVE: return answer(call, remove(POINTER(0)));
    case C99_RENAME: return answer(call, rename(POINTER(0), POINTER(1)));

    case C99_FEOF: return answer(call, feof(stream));
    case C99_FERROR: return answer(call, ferror(stream));
    case C99_CLEARERR: clearerr(stream); return answer(call, 0);
    case C99_PERROR: errno = INT(1); perror(OPTIONAL(0)); errno = 0; return answer(call, 0);

    case C99_FTELL: return answer(call, ftell(stream));
    case C99_FGETPOS: return answer(call, (*(int32_t *)POINTER(1) = ftell(stream)) < 0 ? -1 : 0);
    case C99_FSEEK: return answer(call, fseek(stream, INT(1), INT(2)));
    case C99_FSETPOS: return answer(call, fseek(stream, *(int32_t *)POINTER(1), SEEK_SET));
    case C99_REWIND: rewind(stream); return answer(call, 0);

    case C99_FGETC: case C99_GETC: return answer(call, getc(stream));
    case C99_GETCHAR: return answer(call, getchar());
    case C99_UNGETC: return answer(call, ungetc(INT(0), stream));
    case C99_FGETS: return answer(call, fgets(POINTER(0), INT(1), stream) ? WORD(0) : 0);
    case C99_GETS: return answer(call, get_line(call));
    case C99_FREAD: return answer(call, fread(POINTER(0), WORD(1), WORD(2), stream));

    case C99_FPUTC: case C99_PUTC: return answer(call, putc(INT(0), stream));
    case C99_PUTCHAR: return answer(call, putchar(INT(0)));
    case C99_FPUTS: return answer(call, fputs(POINTER(0), stream));
    case C99_PUTS: return answer(call, puts(POINTER(0)));
    case C99_FWRITE: return answer(call, fwrite(POINTER(0), WORD(1), WORD(2), stream));

    case C99_VPRINTF: return answer(call, print(stdout, call, 0));
    case C99_VFPRINTF: return answer(call, print(stream, call, 1));
    case C99_VSPRINTF: return answer(call, print_to_buffer(call, SIZE_MAX, 1));
    case C99_VSNPRINTF: return answer(call, print_to_buffer(call, WORD(1), 2));
    case C99_VSCANF: return answer(call, scan(stdin, call, 0));
    case C99_VFSCANF: return answer(call, scan(stream, call, 1));
    case C99_VSSCANF: return answer(call, scan_buffer(call));
    default: return 1;
    }
}
