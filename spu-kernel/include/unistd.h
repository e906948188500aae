/* The part of POSIX that an SPE has: options, unbuffered files and sleep. */
#ifndef _MOC_UNISTD_H
#define _MOC_UNISTD_H

#include <sys/types.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

#define _POSIX_TIMERS 200809L
#define _SC_CLK_TCK 2
#define _SC_PAGESIZE 30
#define _SC_PAGE_SIZE _SC_PAGESIZE
#define _SC_NPROCESSORS_CONF 83
#define _SC_NPROCESSORS_ONLN 84

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4

extern char **environ;

extern char *optarg;
extern int optind, opterr, optopt;
int getopt(int, char *const[], const char *);

ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
off_t lseek(int, off_t, int);
int close(int);
int unlink(const char *);
int access(const char *, int);
int ftruncate(int, off_t);
int fsync(int);
int isatty(int);
int rmdir(const char *);
char *getcwd(char *, size_t);

pid_t getpid(void);
int getpagesize(void);
long sysconf(int);

unsigned sleep(unsigned);
int usleep(useconds_t);
int gethostname(char *, size_t);
__attribute__((__noreturn__)) void _exit(int);

__END_DECLS

#endif
