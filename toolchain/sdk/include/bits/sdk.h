/* What the SDK's libraries share. Each function is inline under its name with an underscore before
 * it, and a table of a library's functions declares and defines those without. */
#ifndef _BITS_SDK_H
#define _BITS_SDK_H

#include <sys/cdefs.h>
#ifdef __SPU__
#include <spu_mfcio.h>
#endif

#define __SDK_INLINE static __inline__ __attribute__((__unused__))

/* A row of a table is X(result, name, parameters, arguments). */
#define __SDK_DECLARE(result, name, parameters, arguments) result name parameters;
#define __SDK_DEFINE(result, name, parameters, arguments) \
    result name parameters { return _##name arguments; }

/* Unlike AltiVec's, these vectors are compared element by element. */
typedef float __sdk_floats __attribute__((__vector_size__(16)));
typedef int __sdk_ints __attribute__((__vector_size__(16)));
typedef unsigned __sdk_words __attribute__((__vector_size__(16)));

/* The bits of `yes` where `mask` has ones, and of `no` elsewhere. */
#define __SDK_SELECT(mask, yes, no) \
    ((__typeof__(yes))(((__sdk_words)(yes) & (__sdk_words)(mask)) | ((__sdk_words)(no) & ~(__sdk_words)(mask))))

#endif
