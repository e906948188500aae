/* A jmp_buf may be far, so setjmp and longjmp work on a local copy of it. */
#include <setjmp.h>
#include <string.h>

#include "resident.h"

__attribute__((noreturn)) void __moc_local_longjmp(vec_uint4 *registers, int value);

vec_uint4 __moc_jump_registers[sizeof(jmp_buf) / 16];

/* The end of setjmp, which has filled the copy. */
RESIDENT int __moc_keep_registers(jmp_buf buffer) {
    __moc_jump_registers[0] = __moc_overlay_link(__moc_jump_registers[0]);
    memcpy(buffer, __moc_jump_registers, sizeof(jmp_buf));
    return 0;
}

RESIDENT void longjmp(jmp_buf buffer, int value) {
    memcpy(__moc_jump_registers, buffer, sizeof(jmp_buf));
    __moc_local_longjmp(__moc_jump_registers, value);
}
