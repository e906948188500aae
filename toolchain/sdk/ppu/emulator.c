/* What QEMU lacks of a PPU. `moc run` preloads it, and a static executable has it inside. */

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

/* The registers of a thread that has been interrupted. */
struct registers {
    unsigned long *general;
    union { double real; int64_t whole; } *floating;
    unsigned char (*vector)[16];
};

enum { NIP = 32 };
#define OPCODE(primary, extended) ((uint32_t)(primary) << 26 | (extended) << 1)
#define OPCODE_BITS OPCODE(63, 0x3ff)

static bool make_writable(void *code)
{
    void *page = (void *)((uintptr_t)code & -(uintptr_t)getpagesize());
    return mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

/* Functions such as sin use POWER9's variants of mffs, which differ in bits that older processors
 * ignore. QEMU 7.2 refuses them, so each becomes a plain mffs when it is first met. */
static bool simplify_mffs(uint32_t *instruction)
{
    if ((*instruction & OPCODE_BITS) != OPCODE(63, 583) || !make_writable(instruction))
        return false;
    *instruction &= ~0x001ff800;
    return true;
}

static int64_t saturated(double x)
{
    return x >= 0x1p63 ? INT64_MAX : x > -0x1p63 ? (int64_t)x : INT64_MIN;
}

/* Carries out the Cell's loads and stores of a vector's left or right part, and the conversions
 * of 64-bit integers that a PPU has in programs of 32 bits too. */
static bool emulate(uint32_t instruction, struct registers registers)
{
    enum { LEAST_RECENTLY_USED = 256 };
    unsigned t = instruction >> 21 & 31, a = instruction >> 16 & 31, b = instruction >> 11 & 31;
    unsigned char *address = (unsigned char *)((a ? registers.general[a] : 0) + registers.general[b]);
    unsigned char *vector = registers.vector[t];
    size_t right = (uintptr_t)address % 16, left = 16 - right;
    double real = registers.floating[b].real, shift = real < 0 ? -0x1p52 : 0x1p52;
    switch (instruction & OPCODE_BITS) {
#define VECTOR(extended) OPCODE(31, extended): case OPCODE(31, extended | LEAST_RECENTLY_USED)
    case VECTOR(519): /* lvlx */
        memcpy(memset(vector, 0, 16), address, left);
        break;
    case VECTOR(551): /* lvrx */
        memset(vector, 0, 16);
        memcpy(vector + left, address - right, right);
        break;
    case VECTOR(647): /* stvlx */
        memcpy(address, vector, left);
        break;
    case VECTOR(679): /* stvrx */
        memcpy(address - right, vector + left, right);
        break;
    case OPCODE(63, 846): /* fcfid */
        registers.floating[t].real = registers.floating[b].whole;
        break;
    case OPCODE(63, 814): /* fctid */
        registers.floating[t].whole = saturated(real / shift < 1 ? real + shift - shift : real);
        break;
    case OPCODE(63, 815): /* fctidz */
        registers.floating[t].whole = saturated(real);
        break;
    default:
        return false;
    }
    registers.general[NIP] += 4;
    return true;
}

static void on_illegal_instruction(int number, siginfo_t *info, void *context)
{
#ifdef __powerpc64__
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    struct registers registers = {state->gp_regs, (void *)state->fp_regs, (void *)state->v_regs};
#else
    mcontext_t *state = ((ucontext_t *)context)->uc_mcontext.uc_regs;
    struct registers registers = {state->gregs, (void *)&state->fpregs, (void *)&state->vrregs};
#endif
    uint32_t *instruction = (uint32_t *)registers.general[NIP];
    if (info->si_code > 0 && (simplify_mffs(instruction) || emulate(*instruction, registers)))
        return;
    signal(number, SIG_DFL);
    raise(number);
}

/* In 32 bits, libgcc aborts when it unwinds through the emulator's return from a signal, as for
 * pthread_cancel. It knows that code by its `sc`. Given a level, which the emulator ignores, it
 * takes the stack to end there, and the C library goes on to the thread's cleanup handlers. */
static void disguise_signal_return(int number)
{
    enum { SC = 0x44000002, LEVEL = 1 << 5 };
    uint32_t *call = (uint32_t *)__builtin_return_address(0) + 1;
    (void)number;
    if (*call == SC && make_writable(call))
        *call |= LEVEL;
}

__attribute__((constructor(101))) static void start(void)
{
    /* The programs that this one starts are the host's. */
    unsetenv("LD_PRELOAD");
    if (sizeof(long) == 4) {
        sigaction(SIGILL, &(struct sigaction){.sa_handler = disguise_signal_return, .sa_flags = SA_SIGINFO}, NULL);
        raise(SIGILL);
    }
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
