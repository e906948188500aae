/* POSIX's limits. Those of C are clang's. */
#include_next <limits.h>

#if !defined __STRICT_ANSI__ || defined _POSIX_C_SOURCE || defined _GNU_SOURCE || defined __cplusplus
#define HOST_NAME_MAX 64
#define NAME_MAX 255
#define PATH_MAX 4096
#define SSIZE_MAX __INT_MAX__
#endif
