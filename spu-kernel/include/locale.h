/* Locales. "C" is the only one. */
#ifndef _MOC_LOCALE_H
#define _MOC_LOCALE_H

#include <stddef.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

#define LC_CTYPE 0
#define LC_NUMERIC 1
#define LC_TIME 2
#define LC_COLLATE 3
#define LC_MONETARY 4
#define LC_MESSAGES 5
#define LC_ALL 6

struct lconv {
    char *decimal_point, *thousands_sep, *grouping;
    char *mon_decimal_point, *mon_thousands_sep, *mon_grouping;
    char *positive_sign, *negative_sign, *currency_symbol, *int_curr_symbol;
    char frac_digits, int_frac_digits;
    char p_cs_precedes, p_sep_by_space, p_sign_posn, n_cs_precedes, n_sep_by_space, n_sign_posn;
    char int_p_cs_precedes, int_p_sep_by_space, int_p_sign_posn;
    char int_n_cs_precedes, int_n_sep_by_space, int_n_sign_posn;
};

char *setlocale(int, const char *);
struct lconv *localeconv(void);

__END_DECLS

#endif
