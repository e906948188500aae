/* The C library on main storage, through __ea pointers. realloc_ea and the mappings need libspe2. */
#ifndef _EA_H
#define _EA_H

#include <sys/cdefs.h>
#include <sys/mman.h>
#include <sys/types.h>

typedef size_t size_ea_t;
typedef ssize_t ssize_ea_t;

#define MAP_FAILED_EA ((__ea void *)-1)

__BEGIN_DECLS
__ea void *malloc_ea(size_ea_t);
__ea void *calloc_ea(size_ea_t, size_ea_t);
__ea void *realloc_ea(__ea void *, size_ea_t);
void free_ea(__ea void *);
__ea void *mmap_ea(__ea void *, size_ea_t, int protection, int flags, int file, off_t);
int munmap_ea(__ea void *, size_ea_t);
int msync_ea(__ea void *, size_ea_t, int flags);

__ea void *memcpy_ea(__ea void *, __ea const void *, size_ea_t);
__ea void *memmove_ea(__ea void *, __ea const void *, size_ea_t);
__ea void *memset_ea(__ea void *, int, size_ea_t);
int memcmp_ea(__ea const void *, __ea const void *, size_ea_t);
__ea void *memchr_ea(__ea const void *, int, size_ea_t);

size_ea_t strlen_ea(__ea const char *);
__ea char *strcpy_ea(__ea char *, __ea const char *);
__ea char *strncpy_ea(__ea char *, __ea const char *, size_ea_t);
__ea char *strcat_ea(__ea char *, __ea const char *);
__ea char *strncat_ea(__ea char *, __ea const char *, size_ea_t);
int strcmp_ea(__ea const char *, __ea const char *);
int strncmp_ea(__ea const char *, __ea const char *, size_ea_t);
__ea char *strchr_ea(__ea const char *, int);
__ea char *strrchr_ea(__ea const char *, int);
size_ea_t strspn_ea(__ea const char *, const char *);
size_ea_t strcspn_ea(__ea const char *, const char *);
__ea char *strpbrk_ea(__ea const char *, const char *);
__ea char *strstr_ea(__ea const char *, __ea const char *);
__END_DECLS

#endif
