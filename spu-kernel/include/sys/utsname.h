/* The names of the machine. */
#ifndef _MOC_SYS_UTSNAME_H
#define _MOC_SYS_UTSNAME_H

#include <sys/cdefs.h>

__BEGIN_DECLS

struct utsname {
    char sysname[65], nodename[65], release[65], version[65], machine[65];
};

int uname(struct utsname *);

__END_DECLS

#endif
