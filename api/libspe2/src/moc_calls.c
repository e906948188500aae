/* The assisted calls that MOC's C library for SPEs has beyond IBM's. This file uses only the public
 * interface, and is linked into each executable too, which thus runs on a console's own libspe2. */

#include <libspe2.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "calls.h"

enum { LINE = 128, TM_WORDS = 9, NANOSECONDS = 1000000000 };

/* Stores as much of `text` as fits, and gives its whole length. */
static int store_text(char *buffer, uint32_t size, const char *text)
{
    return snprintf(buffer, buffer ? size : 0, "%s", text);
}

static int store_status(uint32_t *to, const struct stat *it, int result)
{
    if (result == 0) {
        uint32_t words[] = {it->st_dev, it->st_ino, it->st_mode, it->st_nlink, it->st_uid, it->st_gid, it->st_size,
                            it->st_blksize, it->st_blocks, it->st_atime, it->st_mtime, it->st_ctime};
        memcpy(to, words, sizeof words);
    }
    return result;
}

static int parse_real(struct call call)
{
    char *text = POINTER(0), *end;
    union { double wide; float narrow; uint64_t bits; } real = {.bits = 0};
    if (call.operation == MOC_STRTOD)
        real.wide = strtod(text, &end);
    else
        real.narrow = strtof(text, &end);
    if (WORD(1))
        *(uint32_t *)POINTER(1) = WORD(0) + (end - text);
    return answer_wide(call, real.bits);
}

/* An SPE's struct tm is the start of this side's, and its zone is UTC. */
static int calendar(struct call call)
{
    struct tm tm = {.tm_zone = "UTC"};
    if (call.operation == MOC_STRFTIME) {
        memcpy(&tm, POINTER(3), TM_WORDS * sizeof(int));
        return answer(call, strftime(POINTER(0), WORD(1), POINTER(2), &tm));
    }
    bool is_gmtime = call.operation == MOC_GMTIME;
    void *fields = POINTER(is_gmtime);
    time_t time = is_gmtime ? INT(0) : timegm(memcpy(&tm, fields, TM_WORDS * sizeof(int)));
    memcpy(fields, gmtime_r(&time, &tm), TM_WORDS * sizeof(int));
    return answer(call, is_gmtime ? WORD(1) : (uint32_t)time);
}

/* The simulator answers this call itself. Here the SPE is told not to trust its decrementer. */
static int timebase(struct call call)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    answer_wide(call, (uint64_t)now.tv_sec * NANOSECONDS + now.tv_nsec);
    (&WORD(0))[2] = NANOSECONDS;
    return 0;
}

static int serve(void *local_store, unsigned npc)
{
    struct call call = begin_call(local_store, npc);
    struct stat status;
    char *block;
    switch (call.operation) {
    case MOC_EA_ALLOC:
        block = memalign(LINE, WORD(0));
        return answer_address(call, block ? memset(block, 0, WORD(0)) : NULL);
    case MOC_EA_FREE: free(ADDRESS(0)); return answer(call, 0);
    case MOC_OWN_LS_BASE: return answer_address(call, local_store);
    case MOC_LS_BASE: case MOC_REFUSED: return answer(call, 0);
    case MOC_HOST_NAME: return answer(call, gethostname(POINTER(0), WORD(1)));
    case MOC_TIMEBASE: return timebase(call);
    case MOC_GETENV:
        block = getenv(POINTER(0));
        return answer(call, block ? store_text(OPTIONAL(1), WORD(2), block) : -1);
    case MOC_STRTOD: case MOC_STRTOF: return parse_real(call);
    case MOC_STRERROR: return answer(call, store_text(POINTER(1), WORD(2), strerror(INT(0))));
    case MOC_GMTIME: case MOC_MKTIME: case MOC_STRFTIME: return calendar(call);
    case MOC_STAT: return answer(call, store_status(POINTER(1), &status, stat(POINTER(0), &status)));
    case MOC_FSTAT: return answer(call, store_status(POINTER(1), &status, fstat(INT(0), &status)));
    case MOC_MKDIR: return answer(call, mkdir(POINTER(0), WORD(1)));
    case MOC_RMDIR: return answer(call, rmdir(POINTER(0)));
    case MOC_GETCWD: return answer(call, getcwd(POINTER(0), WORD(1)) ? 0 : -1);
    case MOC_FTRUNCATE: return answer(call, ftruncate(INT(0), INT(1)));
    case MOC_FSYNC: return answer(call, fsync(INT(0)));
    case MOC_GETPID: return answer(call, getpid());
    /* The run ends with SPE_CALLBACK_ERROR, also for a failed assertion on a console. */
    default: return call.operation;
    }
}

/* The second copy in a process finds the first registered. */
__attribute__((constructor(101))) static void register_handler(void)
{
    int error = errno;
    spe_callback_handler_register(serve, MOC_STOP & 0xff, SPE_CALLBACK_NEW);
    errno = error;
}
