/* The rounding mode and the flags of the SPU's double-precision instructions. */
#ifndef _MOC_FENV_H
#define _MOC_FENV_H

#include <sys/cdefs.h>

__BEGIN_DECLS

/* The status register. Its bits for float are saved and restored, but have no name here. */
typedef unsigned fenv_t __attribute__((__vector_size__(16)));
typedef unsigned fexcept_t;

/* Division is a routine, so there is no FE_DIVBYZERO. */
#define FE_INVALID 0x0400
#define FE_INEXACT 0x0800
#define FE_UNDERFLOW 0x1000
#define FE_OVERFLOW 0x2000
#define FE_ALL_EXCEPT 0x3c00

#define FE_TONEAREST 0
#define FE_TOWARDZERO 1
#define FE_UPWARD 2
#define FE_DOWNWARD 3

extern const fenv_t __moc_default_fenv;
#define FE_DFL_ENV (&__moc_default_fenv)

int feclearexcept(int);
int feraiseexcept(int);
int fetestexcept(int);
int fegetexceptflag(fexcept_t *, int);
int fesetexceptflag(const fexcept_t *, int);

int fegetround(void);
int fesetround(int);

int fegetenv(fenv_t *);
int fesetenv(const fenv_t *);
int feholdexcept(fenv_t *);
int feupdateenv(const fenv_t *);

__END_DECLS

#endif
