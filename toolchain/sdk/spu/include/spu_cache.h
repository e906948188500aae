/* The cache behind __ea pointers. It writes back when it needs the room, and when the program exits. */
#ifndef _SPU_CACHE_H
#define _SPU_CACHE_H

#include <sys/cdefs.h>

__BEGIN_DECLS
/* Where a byte is in the local store, until the next access through an __ea pointer. */
void *__cache_fetch(__ea void *);
/* The same for so many bytes of one line of 128, which count as written. */
void *__cache_fetch_dirty(__ea void *, int size);
/* Writes back and forgets one line, or all. */
void __cache_evict(__ea void *);
void __cache_flush(void);
__END_DECLS

#define cache_fetch __cache_fetch
#define cache_fetch_dirty __cache_fetch_dirty
#define cache_evict __cache_evict
#define cache_flush __cache_flush
#define cache_touch(address) ((void)__cache_fetch(address))

#endif
