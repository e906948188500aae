/* The encoding and the separators of numbers, in the "C" locale. */
#ifndef _MOC_LANGINFO_H
#define _MOC_LANGINFO_H

typedef int nl_item;

#define CODESET 14
#define RADIXCHAR 0x10000
#define THOUSEP 0x10001

static __inline__ char *nl_langinfo(nl_item __item) {
    return (char *)(__item == CODESET ? "ANSI_X3.4-1968" : __item == RADIXCHAR ? "." : "");
}

#endif
