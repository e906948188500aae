/* The numbers of the assisted calls that libspe2 serves beside those of <stdio.h>. */
#ifndef _BITS_SPE_CALLS_H
#define _BITS_SPE_CALLS_H

#define __POSIX_STOP 0x2101
enum {
    __POSIX_adjtimex = 1, __POSIX_close, __POSIX_creat, __POSIX_fstat, __POSIX_ftok, __POSIX_getpagesize,
    __POSIX_gettimeofday, __POSIX_kill, __POSIX_lseek, __POSIX_lstat, __POSIX_mmap, __POSIX_mremap,
    __POSIX_msync, __POSIX_munmap, __POSIX_open, __POSIX_read, __POSIX_shmat, __POSIX_shmctl, __POSIX_shmdt,
    __POSIX_shmget, __POSIX_shm_open, __POSIX_shm_unlink, __POSIX_stat, __POSIX_unlink, __POSIX_wait,
    __POSIX_waitpid, __POSIX_write, __POSIX_ftruncate, __POSIX_access, __POSIX_dup, __POSIX_time,
    __POSIX_nanosleep, __POSIX_chdir, __POSIX_fchdir, __POSIX_mkdir, __POSIX_mknod, __POSIX_rmdir,
    __POSIX_chmod, __POSIX_fchmod, __POSIX_chown, __POSIX_fchown, __POSIX_lchown, __POSIX_getcwd,
    __POSIX_link, __POSIX_symlink, __POSIX_readlink, __POSIX_sync, __POSIX_fsync, __POSIX_fdatasync,
    __POSIX_dup2, __POSIX_lockf, __POSIX_truncate, __POSIX_mkstemp, __POSIX_mktemp, __POSIX_opendir,
    __POSIX_closedir, __POSIX_readdir, __POSIX_rewinddir, __POSIX_seekdir, __POSIX_telldir,
    __POSIX_sched_yield, __POSIX_umask, __POSIX_utime, __POSIX_utimes, __POSIX_pread, __POSIX_pwrite,
    __POSIX_readv, __POSIX_writev
};

#define __LIBEA_STOP 0x2105
enum { __LIBEA_calloc = 1, __LIBEA_free, __LIBEA_malloc, __LIBEA_realloc, __LIBEA_posix_memalign };

#endif
