/* An older home of memcpy and its relatives. */
#ifndef _MOC_MEMORY_H
#define _MOC_MEMORY_H

#include <string.h>

#endif
