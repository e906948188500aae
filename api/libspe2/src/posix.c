/* An SPE's POSIX calls, and those of its library for main storage. Descriptors are the program's own. */

#include <bits/spe_calls.h>
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#include "internal.h"

/* An SPE's structures have 32-bit words for members. */
#define STORE_WORDS(to, ...) memcpy(to, (uint32_t[]){__VA_ARGS__}, sizeof(uint32_t[]){__VA_ARGS__})

static int store_status(void *to, const struct stat *it, int result)
{
    if (result == 0)
        STORE_WORDS(to, it->st_dev, it->st_ino, it->st_mode, it->st_nlink, it->st_uid, it->st_gid, it->st_rdev,
                    it->st_size, it->st_blksize, it->st_blocks, it->st_atime, it->st_mtime, it->st_ctime);
    return result;
}

static int time_of_day(void *time, void *zone)
{
    struct timeval now;
    gettimeofday(&now, NULL);
    if (time)
        STORE_WORDS(time, now.tv_sec, now.tv_usec);
    if (zone)
        STORE_WORDS(zone, 0, 0);
    return 0;
}

static int seconds(int32_t *copy)
{
    int32_t now = time(NULL);
    return copy ? *copy = now : now;
}

static int sleep_for(const int32_t *duration, void *left)
{
    struct timespec rest;
    int result = nanosleep(&(struct timespec){duration[0], duration[1]}, &rest);
    if (result < 0 && left)
        STORE_WORDS(left, rest.tv_sec, rest.tv_nsec);
    return result;
}

static int transfer_vector(struct call call, ssize_t (*transfer)(int, const struct iovec *, int))
{
    struct iovec pieces[IOV_MAX];
    const uint32_t *words = POINTER(1);
    if (WORD(2) > IOV_MAX)
        return fail(EINVAL);
    for (uint32_t i = 0; i < WORD(2); i++)
        pieces[i] = (struct iovec){local_pointer(call, words[2 * i]), words[2 * i + 1]};
    return transfer(INT(0), pieces, INT(2));
}

static uint32_t read_directory(struct call call)
{
    struct dirent *entry = readdir(ADDRESS(0));
    uint32_t *to = POINTER(1);
    if (!entry)
        return 0;
    to[0] = entry->d_ino;
    strcpy((char *)&to[1], entry->d_name);
    return WORD(1);
}

static uint32_t temporary_name(struct call call)
{
    char *name = POINTER(0);
    int file = mkstemp(name);
    if (file < 0 || close(file) < 0 || unlink(name) < 0)
        name[0] = 0;
    return WORD(0);
}

int serve_posix(void *local_store, unsigned npc)
{
    struct call call = begin_call(local_store, npc);
    struct stat status;
    const int32_t *times = OPTIONAL(1);
    switch (call.operation) {
#define WORD_CALL(name, ...) case __POSIX_##name: return answer(call, name(__VA_ARGS__))
#define ADDRESS_CALL(name, ...) case __POSIX_##name: return answer_address(call, name(__VA_ARGS__))
    WORD_CALL(open, POINTER(0), INT(1), WORD(2));
    WORD_CALL(creat, POINTER(0), WORD(1));
    WORD_CALL(mkstemp, POINTER(0));
    WORD_CALL(close, INT(0));
    WORD_CALL(dup, INT(0));
    WORD_CALL(dup2, INT(0), INT(1));
    WORD_CALL(read, INT(0), POINTER(1), WORD(2));
    WORD_CALL(write, INT(0), POINTER(1), WORD(2));
    WORD_CALL(pread, INT(0), POINTER(1), WORD(2), INT(3));
    WORD_CALL(pwrite, INT(0), POINTER(1), WORD(2), INT(3));
    WORD_CALL(lseek, INT(0), INT(1), INT(2));
    WORD_CALL(lockf, INT(0), INT(1), INT(2));
    WORD_CALL(fsync, INT(0));
    WORD_CALL(fdatasync, INT(0));
    WORD_CALL(truncate, POINTER(0), INT(1));
    WORD_CALL(ftruncate, INT(0), INT(1));
    case __POSIX_readv: return answer(call, transfer_vector(call, readv));
    case __POSIX_writev: return answer(call, transfer_vector(call, writev));
    case __POSIX_sync: sync(); return answer(call, 0);
    case __POSIX_mktemp: return answer(call, temporary_name(call));

    WORD_CALL(access, POINTER(0), INT(1));
    WORD_CALL(link, POINTER(0), POINTER(1));
    WORD_CALL(symlink, POINTER(0), POINTER(1));
    WORD_CALL(readlink, POINTER(0), POINTER(1), WORD(2));
    WORD_CALL(unlink, POINTER(0));
    WORD_CALL(mknod, POINTER(0), WORD(1), WORD(2));
    WORD_CALL(umask, WORD(0));
    WORD_CALL(chmod, POINTER(0), WORD(1));
    WORD_CALL(fchmod, INT(0), WORD(1));
    WORD_CALL(chown, POINTER(0), WORD(1), WORD(2));
    WORD_CALL(fchown, INT(0), WORD(1), WORD(2));
    WORD_CALL(lchown, POINTER(0), WORD(1), WORD(2));
    WORD_CALL(utime, POINTER(0), times ? &(struct utimbuf){times[0], times[1]} : NULL);
    WORD_CALL(utimes, POINTER(0), times ? (struct timeval[]){{times[0], times[1]}, {times[2], times[3]}} : NULL);
    case __POSIX_stat: return answer(call, store_status(POINTER(1), &status, stat(POINTER(0), &status)));
    case __POSIX_lstat: return answer(call, store_status(POINTER(1), &status, lstat(POINTER(0), &status)));
    case __POSIX_fstat: return answer(call, store_status(POINTER(1), &status, fstat(INT(0), &status)));

    WORD_CALL(mkdir, POINTER(0), WORD(1));
    WORD_CALL(rmdir, POINTER(0));
    WORD_CALL(chdir, POINTER(0));
    WORD_CALL(fchdir, INT(0));
    ADDRESS_CALL(opendir, POINTER(0));
    WORD_CALL(closedir, ADDRESS(0));
    WORD_CALL(telldir, ADDRESS(0));
    case __POSIX_readdir: return answer(call, read_directory(call));
    case __POSIX_rewinddir: rewinddir(ADDRESS(0)); return answer(call, 0);
    case __POSIX_seekdir: seekdir(ADDRESS(0), INT(1)); return answer(call, 0);
    case __POSIX_getcwd: return answer(call, getcwd(POINTER(0), WORD(1)) ? WORD(0) : 0);

    ADDRESS_CALL(mmap, ADDRESS(0), WORD(1), INT(2), INT(3), INT(4), INT(5));
    ADDRESS_CALL(mremap, ADDRESS(0), WORD(1), WORD(2), INT(3));
    WORD_CALL(msync, ADDRESS(0), WORD(1), INT(2));
    WORD_CALL(munmap, ADDRESS(0), WORD(1));
    WORD_CALL(getpagesize, );
    WORD_CALL(ftok, POINTER(0), INT(1));
    WORD_CALL(shmget, INT(0), WORD(1), INT(2));
    ADDRESS_CALL(shmat, INT(0), ADDRESS(1), INT(2));
    WORD_CALL(shmctl, INT(0), INT(1), POINTER(2));
    WORD_CALL(shmdt, ADDRESS(0));
    WORD_CALL(shm_open, POINTER(0), INT(1), WORD(2));
    WORD_CALL(shm_unlink, POINTER(0));

    WORD_CALL(kill, INT(0), INT(1));
    WORD_CALL(wait, OPTIONAL(0));
    WORD_CALL(waitpid, INT(0), OPTIONAL(1), INT(2));
    WORD_CALL(sched_yield, );
    case __POSIX_time: return answer(call, seconds(OPTIONAL(0)));
    case __POSIX_gettimeofday: return answer(call, time_of_day(OPTIONAL(0), OPTIONAL(1)));
    case __POSIX_nanosleep: return answer(call, sleep_for(POINTER(0), OPTIONAL(1)));
    /* The host's clock is not a simulated program's to set. */
    case __POSIX_adjtimex: return answer(call, fail(EPERM));
    default: return 1;
    }
}

/* A size that this process cannot have becomes one that it cannot get. */
#define SIZE(n) (WIDE(n) > SIZE_MAX ? SIZE_MAX : (size_t)WIDE(n))

int serve_libea(void *local_store, unsigned npc)
{
    struct call call = begin_call(local_store, npc);
    switch (call.operation) {
    case __LIBEA_calloc: return answer_address(call, calloc(SIZE(0), SIZE(1)));
    case __LIBEA_malloc: return answer_address(call, malloc(SIZE(0)));
    case __LIBEA_realloc: return answer_address(call, realloc(ADDRESS(0), SIZE(1)));
    case __LIBEA_free: free(ADDRESS(0)); return answer(call, 0);
    case __LIBEA_posix_memalign: return answer(call, posix_memalign(POINTER(0), SIZE(1), SIZE(2)));
    default: return 1;
    }
}
