/* An older name of <errno.h>. */
#ifndef _MOC_SYS_ERRNO_H
#define _MOC_SYS_ERRNO_H

#include <errno.h>

#endif
