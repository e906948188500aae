/* Opening unbuffered files. */
#ifndef _MOC_FCNTL_H
#define _MOC_FCNTL_H

#include <sys/stat.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

#define O_RDONLY 0
#define O_WRONLY 01
#define O_RDWR 02
#define O_ACCMODE 03
#define O_CREAT 0100
#define O_EXCL 0200
#define O_NOCTTY 0400
#define O_TRUNC 01000
#define O_APPEND 02000
#define O_NONBLOCK 04000
#define O_DSYNC 010000

int open(const char *, int, ...);

__END_DECLS

#endif
