/* What QEMU lacks for today's C library. `moc run` preloads it, and a static executable has it inside. */

#include <dirent.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Functions such as sin use POWER9's variants of mffs, which differ in bits that older processors
 * ignore. QEMU 7.2 refuses them, so each becomes a plain mffs when it is first met. */
static void on_illegal_instruction(int number, siginfo_t *info, void *context)
{
    enum { MFFS = 0xfc00048e, OPCODE_BITS = 0xfc0007fe, VARIANT_BITS = 0x001ff800 };
    uint32_t *instruction = info->si_addr;
    void *page = (void *)((uintptr_t)instruction & -(uintptr_t)getpagesize());
    (void)context;
    if (info->si_code > 0 && (*instruction & OPCODE_BITS) == MFFS &&
        mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0) {
        *instruction &= ~VARIANT_BITS;
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

__attribute__((constructor(101))) static void start(void)
{
    /* The programs that this one starts are the host's. */
    unsetenv("LD_PRELOAD");
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_illegal_instruction, .sa_flags = SA_SIGINFO}, NULL);
}

#ifndef __powerpc64__
/* The host's kernel gives the emulator positions of 64 bits, for which the C library's readdir fails. */
__attribute__((weak)) struct dirent *readdir(DIR *directory)
{
    struct dirent64 *wide = readdir64(directory);
    if (!wide)
        return NULL;
    /* The two differ only in the width of what comes before the length. */
    struct dirent *narrow = (void *)((char *)&wide->d_reclen - offsetof(struct dirent, d_reclen));
    narrow->d_ino = wide->d_ino;
    return narrow;
}
#endif
