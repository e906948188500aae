/* <sys/send_to_ppe.h> */

#include <errno.h>
#include <moc_spe.h>

#include "calls.h"

int __send_to_ppe(unsigned code, unsigned operation, void *data)
{
    /* `stop` carries its code, so each call writes the function that it runs. */
    enum { RETURN = 0x35000000 };
    static MOC_LOCAL volatile vec_uint4 function;
    function = (vec_uint4){code, operation << 24 | (unsigned)data, RETURN};
    spu_sync();
    ((void (*)(void))&function)();
    int *words = data;
    if (words[3])
        errno = words[3];
    return words[0];
}
