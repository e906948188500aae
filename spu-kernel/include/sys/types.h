/* The types of POSIX. */
#ifndef _MOC_SYS_TYPES_H
#define _MOC_SYS_TYPES_H

#include <stddef.h>

typedef int ssize_t;
typedef long off_t;
typedef long time_t;
typedef long clock_t;
typedef long suseconds_t;
typedef unsigned useconds_t;
typedef unsigned mode_t;
typedef int clockid_t;
typedef int pid_t;
typedef unsigned uid_t, gid_t, dev_t, ino_t, nlink_t;
typedef long blksize_t, blkcnt_t;
typedef unsigned char u_char, u_int8_t;
typedef unsigned short u_short, u_int16_t;
typedef unsigned u_int, u_int32_t;
typedef unsigned long u_long;
typedef unsigned long long u_int64_t;
typedef char *caddr_t;

#endif
