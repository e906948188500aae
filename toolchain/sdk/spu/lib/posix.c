/* The functions of POSIX that spu-gcc's C library has and MOC's own lacks. libspe2 serves them. */

#include <dirent.h>
#include <stdlib.h>
#include <sys/types.h>

#include "calls.h"

#define POSIX(name, ...) ASK(__POSIX_STOP, __POSIX_##name, __VA_ARGS__)

/* Each argument and each result is one word. */
#define CALL_1(name, A) int name(A a) { return si_to_int(POSIX(name, WORD(a))); }
#define CALL_2(name, A, B) int name(A a, B b) { return si_to_int(POSIX(name, WORD(a), WORD(b))); }
#define CALL_3(name, A, B, C) int name(A a, B b, C c) { return si_to_int(POSIX(name, WORD(a), WORD(b), WORD(c))); }
#define CALL_4(name, A, B, C, D) \
    int name(A a, B b, C c, D d) { return si_to_int(POSIX(name, WORD(a), WORD(b), WORD(c), WORD(d))); }

CALL_2(creat, const char *, mode_t)
CALL_1(mkstemp, char *)
CALL_1(dup, int)
CALL_2(dup2, int, int)
CALL_4(pread, int, void *, size_t, off_t)
CALL_4(pwrite, int, const void *, size_t, off_t)
CALL_3(readv, int, const void *, int)
CALL_3(writev, int, const void *, int)
CALL_3(lockf, int, int, off_t)
CALL_1(fdatasync, int)
CALL_2(truncate, const char *, off_t)
CALL_2(link, const char *, const char *)
CALL_2(symlink, const char *, const char *)
CALL_3(readlink, const char *, char *, size_t)
CALL_1(chdir, const char *)
CALL_1(fchdir, int)
CALL_1(umask, mode_t)
CALL_2(chmod, const char *, mode_t)
CALL_2(fchmod, int, mode_t)
CALL_3(chown, const char *, uid_t, gid_t)
CALL_3(fchown, int, uid_t, gid_t)
CALL_1(shm_unlink, const char *)
CALL_3(shm_open, const char *, int, mode_t)
CALL_2(kill, pid_t, int)

/* The names of the SDK before it had __ea. */
uint64_t mmap_eaddr(uint64_t start, size_t size, int protection, int flags, int file, off_t offset)
{
    return si_to_ullong(POSIX(mmap, WIDE(start), WORD(size), WORD(protection), WORD(flags), WORD(file), WORD(offset)));
}

int munmap_eaddr(uint64_t start, size_t size)
{
    return si_to_int(POSIX(munmap, WIDE(start), WORD(size)));
}

int msync_eaddr(uint64_t start, size_t size, int flags)
{
    return si_to_int(POSIX(msync, WIDE(start), WORD(size), WORD(flags)));
}

struct __moc_directory {
    uint64_t on_ppu;
    struct dirent entry;
};

DIR *opendir(const char *path)
{
    DIR *directory = malloc(sizeof *directory);
    if (directory && (directory->on_ppu = si_to_ullong(POSIX(opendir, WORD(path)))))
        return directory;
    free(directory);
    return NULL;
}

int closedir(DIR *directory)
{
    uint64_t on_ppu = directory->on_ppu;
    free(directory);
    return si_to_int(POSIX(closedir, WIDE(on_ppu)));
}

struct dirent *readdir(DIR *directory)
{
    return si_to_ptr(POSIX(readdir, WIDE(directory->on_ppu), WORD(&directory->entry)));
}

void rewinddir(DIR *directory)
{
    POSIX(rewinddir, WIDE(directory->on_ppu));
}

long telldir(DIR *directory)
{
    return si_to_int(POSIX(telldir, WIDE(directory->on_ppu)));
}

void seekdir(DIR *directory, long place)
{
    POSIX(seekdir, WIDE(directory->on_ppu), WORD(place));
}
