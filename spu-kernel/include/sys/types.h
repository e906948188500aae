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

#endif
