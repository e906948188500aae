// "C" is the only locale, so libc++'s stand-ins serve for the functions that take one.
#include <ctype.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <__support/xlocale/__nop_locale_mgmt.h>
#include <__support/xlocale/__posix_l_fallback.h>
#include <__support/xlocale/__strtonum_fallback.h>

#include_next <__locale_dir/locale_base_api.h>
