/* What POSIX tells a process about itself. An SPE runs one, all the time. */
#include <errno.h>
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { PAGE = 4096, TICKS_PER_SECOND = 100, NANOSECONDS = 1000000000 };

static int fail(int error) {
    errno = error;
    return -1;
}

static struct timespec time_used(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used;
}

int getrusage(int who, struct rusage *usage) {
    if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN) return fail(EINVAL);
    struct timespec used = who == RUSAGE_SELF ? time_used() : (struct timespec){0};
    *usage = (struct rusage){.ru_utime = {used.tv_sec, used.tv_nsec / 1000}};
    return 0;
}

clock_t times(struct tms *usage) {
    struct timespec used = time_used();
    clock_t ticks = used.tv_sec * TICKS_PER_SECOND + used.tv_nsec / (NANOSECONDS / TICKS_PER_SECOND);
    if (usage) *usage = (struct tms){.tms_utime = ticks};
    return ticks;
}

int clock_getres(clockid_t clock, struct timespec *step) {
    if ((unsigned)clock > CLOCK_THREAD_CPUTIME_ID) return fail(EINVAL);
    if (step) *step = (struct timespec){0, clock == CLOCK_REALTIME ? 1000 : PMPI_Wtick() * NANOSECONDS};
    return 0;
}

int getrlimit(int resource, struct rlimit *limit) {
    if ((unsigned)resource > RLIMIT_AS) return fail(EINVAL);
    *limit = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    return 0;
}

int setrlimit(int resource, const struct rlimit *limit) {
    if ((unsigned)resource > RLIMIT_AS) return fail(EINVAL);
    return limit->rlim_cur == RLIM_INFINITY ? 0 : fail(EPERM);
}

int getpagesize(void) { return PAGE; }

long sysconf(int name) {
    switch (name) {
    case _SC_CLK_TCK: return TICKS_PER_SECOND;
    case _SC_PAGESIZE: return PAGE;
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN: return 1;
    default: return fail(EINVAL);
    }
}

int sched_yield(void) { return 0; }

int uname(struct utsname *names) {
    memset(names, 0, sizeof *names);
    strcpy(names->sysname, "MOC");
    strcpy(names->machine, "spu");
    return gethostname(names->nodename, sizeof names->nodename);
}

/* The environment is the host's, so the text is copied, and later changes to it have no effect. */
int putenv(char *text) {
    size_t length = strcspn(text, "=");
    char *name = strndup(text, length);
    int result = !name ? -1 : text[length] ? setenv(name, text + length + 1, 1) : unsetenv(name);
    free(name);
    return result;
}
