/* An older home of malloc and memalign. */
#ifndef _MOC_MALLOC_H
#define _MOC_MALLOC_H

#include <stdlib.h>

#endif
