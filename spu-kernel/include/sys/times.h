/* The time that a rank has used, in the ticks of sysconf(_SC_CLK_TCK). */
#ifndef _MOC_SYS_TIMES_H
#define _MOC_SYS_TIMES_H

#include <sys/types.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

struct tms {
    clock_t tms_utime, tms_stime, tms_cutime, tms_cstime;
};

clock_t times(struct tms *);

__END_DECLS

#endif
