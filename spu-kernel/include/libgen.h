/* The parts of a path. */
#ifndef _MOC_LIBGEN_H
#define _MOC_LIBGEN_H

#include <sys/cdefs.h>

__BEGIN_DECLS

char *basename(char *);
char *dirname(char *);

__END_DECLS

#endif
