/* An SPE runs one program, so there is nothing to yield to. */
#ifndef _MOC_SCHED_H
#define _MOC_SCHED_H

#include <sys/cdefs.h>

__BEGIN_DECLS

int sched_yield(void);

__END_DECLS

#endif
