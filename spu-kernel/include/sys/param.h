/* Small macros that came from BSD. */
#ifndef _MOC_SYS_PARAM_H
#define _MOC_SYS_PARAM_H

#include <limits.h>
#include <sys/types.h>

#define MAXHOSTNAMELEN 64
#define MAXPATHLEN 4096

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
