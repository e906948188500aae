/* Allocation on the stack. */
#ifndef _MOC_ALLOCA_H
#define _MOC_ALLOCA_H

#define alloca(size) __builtin_alloca(size)

#endif
