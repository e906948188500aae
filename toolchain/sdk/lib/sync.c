/* The functions of <libsync.h> that are not inline. */

#include <libsync.h>

__SYNC_FUNCTIONS(__SDK_DEFINE)
