/* POSIX's getline, with one assisted call for each piece rather than for each byte. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_ROOM = 64 };

int getline(char **line, size_t *size, FILE *stream) {
    size_t length = 0;
    if (!*line) *size = 0;
    for (;;) {
        if (*size - length < 2) {
            size_t larger = *size + *size / 2 + LEAST_ROOM;
            char *moved = realloc(*line, larger);
            if (!moved) return -1;
            *line = moved, *size = larger;
        }
        /* The line may hold null bytes. The last one in the room is the terminator. */
        char *room = *line + length, *end = *line + *size;
        memset(room, 1, end - room);
        if (!fgets(room, end - room, stream)) {
            *room = 0;
            return length ? (int)length : -1;
        }
        while (*--end) {}
        length = end - *line;
        if (end[-1] == '\n') return length;
    }
}
