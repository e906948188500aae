/* Mailboxes and signals. */

#include "internal.h"

static int status(spe_context_ptr_t spe, enum mailbox mailbox)
{
    if (!spe)
        return fail(ESRCH);
    if (!is_connected())
        return -1;
    int count = mailbox_count(context_of(spe), mailbox);
    if (count == 0)
        note_poll();
    return count;
}

static int transfer(spe_context_ptr_t spe, enum mailbox mailbox, unsigned *words, int count, unsigned behavior)
{
    if (!spe)
        return fail(ESRCH);
    if (!words || count < 1 || behavior < SPE_MBOX_ALL_BLOCKING || behavior > SPE_MBOX_ANY_NONBLOCKING)
        return fail(EINVAL);
    enum operation operation = mailbox == IN_MAILBOX    ? OPERATION_WRITE_MAILBOX
                               : mailbox == OUT_MAILBOX ? OPERATION_READ_MAILBOX
                                                        : OPERATION_READ_INTERRUPT_MAILBOX;
    /* Only the first of a row of misses waits for the SPE to catch up, so that polling is cheap. */
    bool *has_missed = &context_of(spe)->has_missed[mailbox / 8];
    int done = 0;
    for (; done < count; done++) {
        bool waits = behavior == SPE_MBOX_ALL_BLOCKING || (behavior == SPE_MBOX_ANY_BLOCKING && done == 0);
        if (!waits && *has_missed && status(spe, mailbox) == 0)
            break;
        uint32_t results[3], arguments[] = {waits ? PATIENCE_ANY : PATIENCE_BRIEFLY, words[done]};
        int64_t moved = ask(operation, context_of(spe), arguments, 2, results);
        *has_missed = moved == 0;
        if (moved <= 0)
            return done > 0 ? done : moved;
        if (mailbox != IN_MAILBOX)
            words[done] = results[1];
    }
    return done;
}

int spe_out_mbox_read(spe_context_ptr_t spe, unsigned int *words, int count)
{
    return transfer(spe, OUT_MAILBOX, words, count, SPE_MBOX_ANY_NONBLOCKING);
}

int spe_in_mbox_write(spe_context_ptr_t spe, unsigned int *words, int count, unsigned int behavior)
{
    return transfer(spe, IN_MAILBOX, words, count, behavior);
}

int spe_out_intr_mbox_read(spe_context_ptr_t spe, unsigned int *words, int count, unsigned int behavior)
{
    return transfer(spe, INTERRUPT_MAILBOX, words, count, behavior);
}

int spe_out_mbox_status(spe_context_ptr_t spe)
{
    return status(spe, OUT_MAILBOX);
}

int spe_in_mbox_status(spe_context_ptr_t spe)
{
    return status(spe, IN_MAILBOX);
}

int spe_out_intr_mbox_status(spe_context_ptr_t spe)
{
    return status(spe, INTERRUPT_MAILBOX);
}

int spe_signal_write(spe_context_ptr_t spe, unsigned int signal_register, unsigned int word)
{
    if (!spe)
        return fail(ESRCH);
    if (signal_register != SPE_SIG_NOTIFY_REG_1 && signal_register != SPE_SIG_NOTIFY_REG_2)
        return fail(EINVAL);
    return ASK(SIGNAL, context_of(spe), NULL, signal_register == SPE_SIG_NOTIFY_REG_2, word);
}
