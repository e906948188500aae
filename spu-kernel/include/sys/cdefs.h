/* What gives declarations C's linkage in C++. */
#ifndef _MOC_SYS_CDEFS_H
#define _MOC_SYS_CDEFS_H

#ifdef __cplusplus
#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#else
#define __BEGIN_DECLS
#define __END_DECLS
#endif

#endif
