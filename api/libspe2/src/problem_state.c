/* The mapped problem state. A load or a store of a register has effects, so its page is not
 * accessible, and the handler of SIGSEGV does what the instruction would have done. The program's
 * own handler gets every other fault, for which the library stands in for sigaction and signal. */

#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "internal.h"

enum {
    MSSYNC = 0,
    MFC = 0x3000,
    CONTROL = 0x4000,
    SIGNAL_1 = 0x14000,
    SIGNAL_2 = 0x1c000,
    PROBLEM_STATE_SIZE = 0x20000,
};

#define IN_MFC(name) (MFC + offsetof(spe_mfc_command_area_t, name))
#define IN_CONTROL(name) (CONTROL + offsetof(spe_spu_control_area_t, name))

/* By number, the contexts that were created with SPE_MAP_PS. */
static struct context *mapped[CONTEXTS];
static bool is_handling;
static struct sigaction programs_action;

static uint32_t load(struct context *context, uint32_t offset)
{
    uint32_t word = 0, *command = context->command;
    switch (offset) {
    case IN_MFC(MFC_LSA) ... IN_MFC(MFC_Size_Tag):
        return command[(offset - IN_MFC(MFC_LSA)) / 4];
    case IN_MFC(MFC_CMDStatus):
        /* The bit of a sequence error. */
        return ASK(ENQUEUE, context, NULL, command[4] & 0xff, command[0], command[1], command[2], command[3] >> 16,
                   command[3] & 0xffff) < 0;
    case IN_MFC(MFC_QStatus):
        word = ASK(READ_TAGS, context, NULL, PATIENCE_NOTHING, 0xffff) == 0xffff;
        return word << 31 | status_of(context) >> STATUS_ROOM_SHIFT;
    case IN_MFC(Prxy_QueryType): return context->query_type;
    case IN_MFC(Prxy_QueryMask): return context->query_mask;
    case IN_MFC(Prxy_TagStatus):
        return context->query_mask ? ASK(READ_TAGS, context, NULL, PATIENCE_NOTHING, context->query_mask) : 0;
    case IN_CONTROL(SPU_Out_Mbox):
        spe_out_mbox_read(&context->public, &word, 1);
        return word;
    case IN_CONTROL(SPU_Mbox_Stat):
        note_poll();
        return status_of(context) & 0xffffff;
    case IN_CONTROL(SPU_RunCntl): return context->status & 1;
    case IN_CONTROL(SPU_Status): return context->status;
    case IN_CONTROL(SPU_NPC): return context->npc;
    default: return 0;
    }
}

/* Says whether the register is one that can be written. */
static bool store(struct context *context, uint32_t offset, uint32_t word)
{
    switch (offset) {
    case IN_MFC(MFC_LSA) ... IN_MFC(MFC_ClassID_CMD): context->command[(offset - IN_MFC(MFC_LSA)) / 4] = word; break;
    case IN_MFC(Prxy_QueryType): context->query_type = word; break;
    case IN_MFC(Prxy_QueryMask): context->query_mask = word; break;
    case IN_CONTROL(SPU_In_Mbox):
        /* A real SPE would lose a word if it were full, but would seldom be as far behind. */
        spe_in_mbox_write(&context->public, &word, 1, SPE_MBOX_ALL_BLOCKING);
        break;
    case IN_CONTROL(SPU_NPC): context->npc = word; break;
    case SIGNAL_1 + offsetof(spe_sig_notify_1_area_t, SPU_Sig_Notify_1):
    case SIGNAL_2 + offsetof(spe_sig_notify_2_area_t, SPU_Sig_Notify_2):
        spe_signal_write(&context->public, offset < SIGNAL_2 ? SPE_SIG_NOTIFY_REG_1 : SPE_SIG_NOTIFY_REG_2, word);
        break;
    case MSSYNC: break;
    default: return false;
    }
    return true;
}

/* Carries out the load or store of a word at which a thread stands, and says whether it was one. */
static bool emulate(struct context *context, uint32_t offset, unsigned long address, unsigned long *registers)
{
    enum { NIP = 32, INDEXED = 31 << 10 };
    enum { LWZ = 32, LWZU, STW = 36, STWU, LWA = 58 };
    enum { LWZX = INDEXED | 23, LWZUX = INDEXED | 55, STWX = INDEXED | 151, STWUX = INDEXED | 183, LWAX = INDEXED | 341 };
    uint32_t instruction = *(uint32_t *)registers[NIP], opcode = instruction >> 26;
    unsigned long *data = &registers[instruction >> 21 & 31], *base = &registers[instruction >> 16 & 31];
    if (opcode << 10 == INDEXED)
        opcode = INDEXED | (instruction >> 1 & 0x3ff);
    if (offset % 4 != 0 || (opcode == LWA && (instruction & 3) != 2))
        return false;
    switch (opcode) {
    case LWZ: case LWZU: case LWZX: case LWZUX: *data = load(context, offset); break;
    case LWA: case LWAX: *data = (int32_t)load(context, offset); break;
    case STW: case STWU: case STWX: case STWUX:
        if (store(context, offset, *data))
            break;
        return false;
    default: return false;
    }
    if (opcode == LWZU || opcode == LWZUX || opcode == STWU || opcode == STWUX)
        *base = address;
    registers[NIP] += 4;
    return true;
}

int __sigaction(int, const struct sigaction *, struct sigaction *);

static void pass_on(siginfo_t *info, void *state)
{
    struct sigaction action = programs_action;
    if (action.sa_flags & SA_RESETHAND)
        programs_action.sa_handler = SIG_DFL;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        __sigaction(SIGSEGV, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(SIGSEGV);
    } else if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(SIGSEGV, info, state);
    } else {
        action.sa_handler(SIGSEGV);
    }
}

static void on_fault(int signal, siginfo_t *info, void *state)
{
    (void)signal;
#ifdef __powerpc64__
    unsigned long *registers = ((ucontext_t *)state)->uc_mcontext.gp_regs;
#else
    unsigned long *registers = ((ucontext_t *)state)->uc_mcontext.uc_regs->gregs;
#endif
    uintptr_t address = (uintptr_t)info->si_addr, distance = address - (uintptr_t)shared;
    uintptr_t number = (distance >> WINDOW_BITS) - 1, offset = distance % (1 << WINDOW_BITS) - LOCAL_STORE_SIZE;
    if (info->si_code > 0 && number < CONTEXTS && mapped[number] && offset < PROBLEM_STATE_SIZE) {
        int error = errno;
        bool is_done = emulate(mapped[number], offset, address, registers);
        errno = error;
        if (is_done)
            return;
        fprintf(stderr, "libspe2: the simulator does not support this access to the problem state, at offset %#lx\n",
                (unsigned long)offset);
    }
    pass_on(info, state);
}

int map_problem_state(struct context *context)
{
    mapped[context->number] = context->flags & SPE_MAP_PS ? context : NULL;
    pthread_mutex_lock(&library_lock);
    if (context->flags & SPE_MAP_PS && !is_handling) {
        struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
        is_handling = __sigaction(SIGSEGV, &action, &programs_action) == 0;
    }
    pthread_mutex_unlock(&library_lock);
    return mprotect(context->local_store + LOCAL_STORE_SIZE, (1 << WINDOW_BITS) - LOCAL_STORE_SIZE, PROT_NONE);
}

void *spe_ps_area_get(spe_context_ptr_t spe, enum ps_area area)
{
    static const uint32_t offsets[] = {
        [SPE_MSSYNC_AREA] = MSSYNC, [SPE_MFC_COMMAND_AREA] = MFC, [SPE_CONTROL_AREA] = CONTROL,
        [SPE_SIG_NOTIFY_1_AREA] = SIGNAL_1, [SPE_SIG_NOTIFY_2_AREA] = SIGNAL_2};
    struct context *context = context_of(spe);
    if (!context)
        return fail_null(ESRCH);
    if ((unsigned)area > SPE_SIG_NOTIFY_2_AREA)
        return fail_null(EINVAL);
    if (!(context->flags & SPE_MAP_PS))
        return fail_null(EACCES);
    return context->local_store + LOCAL_STORE_SIZE + offsets[area];
}

__attribute__((visibility("default"))) int sigaction(int signal, const struct sigaction *action,
                                                     struct sigaction *former)
{
    if (signal != SIGSEGV || !is_handling)
        return __sigaction(signal, action, former);
    struct sigaction replaced = programs_action;
    if (action)
        programs_action = *action;
    if (former)
        *former = replaced;
    return 0;
}

__attribute__((visibility("default"))) sighandler_t signal(int number, sighandler_t handler)
{
    struct sigaction former, action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    return sigaction(number, &action, &former) < 0 ? SIG_ERR : former.sa_handler;
}
