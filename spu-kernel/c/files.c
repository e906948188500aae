/* POSIX's functions on paths and streams that are made of others. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int __moc_getcwd(char *buffer, size_t size);

char *getcwd(char *buffer, size_t size) {
    if (buffer) return __moc_getcwd(buffer, size) ? NULL : buffer;
    if (!size) size = PATH_MAX;
    if ((buffer = malloc(size)) && __moc_getcwd(buffer, size)) return free(buffer), NULL;
    return buffer;
}

/* The host has a stream behind every descriptor, and numbers it one higher. */
FILE *fdopen(int file, const char *mode) {
    struct stat status;
    (void)mode;
    return fstat(file, &status) ? NULL : (FILE *)(file + 1);
}

int fseeko(FILE *stream, off_t offset, int whence) { return fseek(stream, offset, whence); }
off_t ftello(FILE *stream) { return ftell(stream); }

/* A rank's standard streams pass through the launcher. */
int isatty(int file) {
    (void)file;
    errno = ENOTTY;
    return 0;
}

int mkstemp(char *path) {
    enum { LETTERS = 6 };
    size_t length = strlen(path);
    if (length < LETTERS || strspn(path + length - LETTERS, "X") != LETTERS) return errno = EINVAL, -1;
    for (unsigned state = getpid();;) {
        for (int i = 1; i <= LETTERS; i++) path[length - i] = 'a' + rand_r(&state) % 26;
        int file = open(path, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
        if (file >= 0 || errno != EEXIST) return file;
    }
}

int vasprintf(char **text, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    if (length < 0 || !(*text = malloc(length + 1))) return -1;
    return vsprintf(*text, format, arguments);
}

int asprintf(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

int strerror_r(int error, char *buffer, size_t size) {
    return (size_t)snprintf(buffer, size, "%s", strerror(error)) < size ? 0 : ERANGE;
}

/* Cuts off the slashes at the end of a path, but not its first. */
static char *trimmed(char *path) {
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';) path[--length] = 0;
    return path;
}

char *basename(char *path) {
    if (!path || !*path) return ".";
    char *slash = strrchr(trimmed(path), '/');
    return slash && slash[1] ? slash + 1 : path;
}

char *dirname(char *path) {
    char *slash = path ? strrchr(trimmed(path), '/') : NULL;
    if (!slash) return ".";
    slash[1] = 0;
    return trimmed(path);
}
