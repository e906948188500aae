/* Jumps out of functions. */
#ifndef _MOC_SETJMP_H
#define _MOC_SETJMP_H

#include <sys/cdefs.h>

__BEGIN_DECLS

typedef struct __attribute__((__aligned__(16))) {
    unsigned char __registers[50][16];
} jmp_buf[1];

__attribute__((__returns_twice__)) int setjmp(jmp_buf);
__attribute__((__noreturn__)) void longjmp(jmp_buf, int);

__END_DECLS

#endif
