/* The state of a multibyte conversion, where libc++ looks for it. */
#ifndef _MOC_BITS_TYPES_MBSTATE_T_H
#define _MOC_BITS_TYPES_MBSTATE_T_H

typedef struct {
    unsigned __unused_state[2];
} mbstate_t;

#endif
