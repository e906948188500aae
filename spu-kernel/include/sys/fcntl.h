/* An older name of <fcntl.h>. */
#ifndef _MOC_SYS_FCNTL_H
#define _MOC_SYS_FCNTL_H

#include <fcntl.h>

#endif
