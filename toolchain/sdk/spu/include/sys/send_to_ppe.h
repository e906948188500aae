/* An assisted call of a program's own, which a handler that it has given libspe2 serves. */
#ifndef _SYS_SEND_TO_PPE_H
#define _SYS_SEND_TO_PPE_H

#include <sys/cdefs.h>

__BEGIN_DECLS
/* Executes `stop code`, before a word that has `operation` in its top byte and the address of the
 * quadwords `data` below. Returns their word 0, and takes errno from word 3 unless that is zero. */
int __send_to_ppe(unsigned code, unsigned operation, void *data);
__END_DECLS

#endif
