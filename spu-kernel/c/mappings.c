/* mmap, without an address translation to do it with: a mapping is a block of the heap. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct mapping {
    struct mapping *next;
    char *start;
    size_t size;
} *mappings;

static void *fail(int error) {
    errno = error;
    return MAP_FAILED;
}

/* Reads a part of a file, and leaves its position as it was. */
static int copy_file(char *to, size_t size, int file, off_t offset) {
    off_t position = lseek(file, 0, SEEK_CUR);
    if (position < 0 || lseek(file, offset, SEEK_SET) < 0) return -1;
    ssize_t count = read(file, to, size);
    return lseek(file, position, SEEK_SET) < 0 ? -1 : count;
}

void *mmap(void *hint, size_t size, int protection, int flags, int file, off_t offset) {
    (void)hint;
    int is_file = !(flags & MAP_ANONYMOUS);
    size_t page = getpagesize(), whole = (size + page - 1) & -page;
    if (!size || offset % page) return fail(EINVAL);
    if (flags & MAP_FIXED || (is_file && flags & MAP_SHARED && protection & PROT_WRITE)) return fail(ENOTSUP);
    char *start = whole < size || whole > -2 * page ? NULL : aligned_alloc(page, whole + sizeof *mappings);
    if (!start) return fail(ENOMEM);
    memset(start, 0, whole);
    if (is_file && copy_file(start, size, file, offset) < 0) return free(start), MAP_FAILED;
    struct mapping *mapping = (struct mapping *)(start + whole);
    *mapping = (struct mapping){mappings, start, size};
    mappings = mapping;
    return start;
}

/* A mapping of which only a part is given up stays. */
int munmap(void *start, size_t size) {
    if (!size || (size_t)start % getpagesize()) return fail(EINVAL), -1;
    for (struct mapping **link = &mappings; *link; link = &(*link)->next) {
        if ((*link)->start == start && (*link)->size <= size) {
            *link = (*link)->next;
            free(start);
            break;
        }
    }
    return 0;
}

/* No memory is ever paged out. */
#define NEEDLESS(name, ...) int name(__VA_ARGS__) { return 0; }
#pragma clang diagnostic ignored "-Wunused-parameter"
NEEDLESS(madvise, void *start, size_t size, int advice)
NEEDLESS(mlock, const void *start, size_t size)
NEEDLESS(munlock, const void *start, size_t size)
