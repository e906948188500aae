/* Vector constants, as they were written for compilers that disagreed on their syntax. */
#ifndef _VEC_LITERAL_H
#define _VEC_LITERAL_H

#define VEC_LITERAL(type, ...) ((type){__VA_ARGS__})

#define __VEC_TWICE(...) __VA_ARGS__, __VA_ARGS__
#define __VEC_2(type, x) VEC_LITERAL(__vector type, x, x)
#define __VEC_4(type, x) VEC_LITERAL(__vector type, x, x, x, x)
#define __VEC_8(type, x) VEC_LITERAL(__vector type, __VEC_TWICE(x, x, x, x))
#define __VEC_16(type, x) VEC_LITERAL(__vector type, __VEC_TWICE(__VEC_TWICE(x, x, x, x)))

#define VEC_SPLAT_U8(x) __VEC_16(unsigned char, x)
#define VEC_SPLAT_S8(x) __VEC_16(signed char, x)
#define VEC_SPLAT_U16(x) __VEC_8(unsigned short, x)
#define VEC_SPLAT_S16(x) __VEC_8(signed short, x)
#define VEC_SPLAT_U32(x) __VEC_4(unsigned int, x)
#define VEC_SPLAT_S32(x) __VEC_4(signed int, x)
#define VEC_SPLAT_F32(x) __VEC_4(float, x)
#define VEC_SPLAT_U64(x) __VEC_2(unsigned long long, x)
#define VEC_SPLAT_S64(x) __VEC_2(signed long long, x)
#define VEC_SPLAT_F64(x) __VEC_2(double, x)

#endif
