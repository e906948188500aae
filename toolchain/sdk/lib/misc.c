/* The functions of <libmisc.h> that are not inline. */

#include <libmisc.h>

__MISC_FUNCTIONS(__SDK_DEFINE)
