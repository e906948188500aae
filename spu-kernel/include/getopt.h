/* Long options, as GNU has them. */
#ifndef _MOC_GETOPT_H
#define _MOC_GETOPT_H

#include <unistd.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

struct option {
    const char *name;
    int has_arg;
    int *flag;
    int val;
};

#define no_argument 0
#define required_argument 1
#define optional_argument 2

int getopt_long(int, char *const[], const char *, const struct option *, int *);
int getopt_long_only(int, char *const[], const char *, const struct option *, int *);

__END_DECLS

#endif
