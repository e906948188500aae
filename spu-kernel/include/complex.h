/* Complex numbers. */
#ifndef _MOC_COMPLEX_H
#define _MOC_COMPLEX_H

#include <sys/cdefs.h>

__BEGIN_DECLS

#define complex _Complex
#define _Complex_I __builtin_complex(0.0f, 1.0f)
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))

/* Declares the functions of the real type T and the complex type C, whose names end in S. */
#define __MOC_COMPLEX(T, C, S) \
    T creal##S(C), cimag##S(C), cabs##S(C), carg##S(C); \
    C conj##S(C), cproj##S(C), cexp##S(C), clog##S(C), csqrt##S(C), cpow##S(C, C); \
    C csin##S(C), ccos##S(C), ctan##S(C), csinh##S(C), ccosh##S(C), ctanh##S(C); \
    C casin##S(C), cacos##S(C), catan##S(C), casinh##S(C), cacosh##S(C), catanh##S(C);

__MOC_COMPLEX(double, double _Complex, )
__MOC_COMPLEX(float, float _Complex, f)
__MOC_COMPLEX(long double, long double _Complex, l)
#undef __MOC_COMPLEX

__END_DECLS

#endif
