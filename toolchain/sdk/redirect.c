/* The library that `moc sdk` preloads into its command. It leads the paths at which IBM installed
 * the SDK to MOC's own, and starts PowerPC and SPU executables, as if this were a console. */

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The beginnings of paths, and what stands for each below the SDK's directory. */
static const char *const redirections[][2] = {
    {"/opt/cell/sdk", ""},
    {"/opt/cell/sysroot", ""},
    {"/opt/cell/toolchain-3.3", ""},
    {"/opt/cell/toolchain", ""},
    {"/opt/cell", ""},
    {"/opt/ibm/cell-sdk/prototype", ""},
    {"/opt/IBM/cell-sdk-1.1", ""},
    {"/usr/spu", "/usr/spu"},
    {"/usr/bin/spu-", "/bin/spu-"},
    {"/usr/bin/ppu-", "/bin/ppu-"},
    {"/usr/bin/ppu32-", "/bin/ppu32-"},
    {"/usr/bin/embedspu", "/bin/embedspu"},
};

static char root[PATH_MAX];

__attribute__((constructor)) static void find_root(void)
{
    Dl_info library;
    if (dladdr(root, &library) && strrchr(library.dli_fname, '/'))
        snprintf(root, sizeof root, "%.*s", (int)(strrchr(library.dli_fname, '/') - library.dli_fname),
                 library.dli_fname);
}

static const char *redirected(const char *path, char buffer[PATH_MAX])
{
    /* MOC itself may be installed in one of those places. */
    if (!path || strncmp(path, root, strlen(root)) == 0)
        return path;
    for (size_t i = 0; i < sizeof redirections / sizeof *redirections; i++) {
        size_t length = strlen(redirections[i][0]);
        if (strncmp(path, redirections[i][0], length) == 0 &&
            (path[length - 1] == '-' || path[length] == '/' || !path[length]) &&
            snprintf(buffer, PATH_MAX, "%s%s%s", root, redirections[i][1], path + length) < PATH_MAX)
            return buffer;
    }
    return path;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

/* Stands in for a function that has a parameter `path`. */
#define REDIRECT(type, name, parameters, ...)  \
    type name parameters                       \
    {                                          \
        char buffer[PATH_MAX];                 \
        path = redirected(path, buffer);       \
        return REAL(name)(__VA_ARGS__);        \
    }

REDIRECT(FILE *, fopen, (const char *path, const char *mode), path, mode)
REDIRECT(FILE *, fopen64, (const char *path, const char *mode), path, mode)
REDIRECT(DIR *, opendir, (const char *path), path)
REDIRECT(int, chdir, (const char *path), path)
REDIRECT(int, access, (const char *path, int mode), path, mode)
REDIRECT(int, eaccess, (const char *path, int mode), path, mode)
REDIRECT(int, faccessat, (int at, const char *path, int mode, int flags), at, path, mode, flags)
REDIRECT(int, stat, (const char *path, struct stat *to), path, to)
REDIRECT(int, stat64, (const char *path, struct stat64 *to), path, to)
REDIRECT(int, lstat, (const char *path, struct stat *to), path, to)
REDIRECT(int, lstat64, (const char *path, struct stat64 *to), path, to)
REDIRECT(int, fstatat, (int at, const char *path, struct stat *to, int flags), at, path, to, flags)
REDIRECT(int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *to), at, path, flags, mask, to)
REDIRECT(int, mkdir, (const char *path, mode_t mode), path, mode)

/* What stat was before version 2.33 of the C library. */
int __xstat(int version __attribute__((unused)), const char *path, struct stat *to) { return stat(path, to); }
int __lxstat(int version __attribute__((unused)), const char *path, struct stat *to) { return lstat(path, to); }
int __xstat64(int version __attribute__((unused)), const char *path, struct stat64 *to) { return stat64(path, to); }

/* The last argument of open, which is there only for a file that may be created. */
#define MODE                                                                           \
    ({                                                                                 \
        va_list rest;                                                                  \
        va_start(rest, flags);                                                         \
        bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;            \
        mode_t mode = creates ? va_arg(rest, mode_t) : 0;                              \
        va_end(rest);                                                                  \
        mode;                                                                          \
    })

REDIRECT(int, open, (const char *path, int flags, ...), path, flags, MODE)
REDIRECT(int, open64, (const char *path, int flags, ...), path, flags, MODE)
REDIRECT(int, openat, (int at, const char *path, int flags, ...), at, path, flags, MODE)

static bool is_for_cell(const char *path)
{
    unsigned char start[20];
    int file = strchr(path, '/') ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0)
        return false;
    bool is_elf = read(file, start, sizeof start) == sizeof start && memcmp(start, ELFMAG, SELFMAG) == 0;
    close(file);
    int machine = is_elf && start[EI_DATA] == ELFDATA2MSB ? start[18] << 8 | start[19] : EM_NONE;
    return machine == EM_PPC || machine == EM_PPC64 || machine == EM_SPU;
}

static size_t count(char *const words[])
{
    size_t length = 0;
    while (words[length])
        length++;
    return length;
}

/* Stands in for a function that starts `path` with `argv`. It may run after vfork, and so uses
 * only the stack. */
#define REDIRECT_START(name, parameters, ...)                                  \
    int name parameters                                                        \
    {                                                                          \
        char buffer[PATH_MAX], runner[PATH_MAX + 16], *words[count(argv) + 3]; \
        path = redirected(path, buffer);                                       \
        if (argv[0] && is_for_cell(path)) {                                 \
            stpcpy(stpcpy(runner, root), "/bin/ppu-run");                      \
            words[0] = runner, words[1] = (char *)path;                        \
            memcpy(words + 2, argv + 1, count(argv) * sizeof *argv);           \
            path = runner, argv = words;                                       \
        }                                                                      \
        return REAL(name)(__VA_ARGS__);                                        \
    }

#define SPAWN_PARAMETERS                                                                       \
    (pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                  \
     const posix_spawnattr_t *attributes, char *const argv[], char *const environment[])

REDIRECT_START(execv, (const char *path, char *const argv[]), path, argv)
REDIRECT_START(execvp, (const char *path, char *const argv[]), path, argv)
REDIRECT_START(execve, (const char *path, char *const argv[], char *const environment[]), path, argv, environment)
REDIRECT_START(posix_spawn, SPAWN_PARAMETERS, pid, path, actions, attributes, argv, environment)
REDIRECT_START(posix_spawnp, SPAWN_PARAMETERS, pid, path, actions, attributes, argv, environment)
