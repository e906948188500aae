/* The SPEs of ppu.c. */
#include <libsync.h>
#include <spu_mfcio.h>
#include <stddef.h>
#include <sys/send_to_ppe.h>

#include "cases.h"

/* Many programs take their parameters so. */
typedef union {
    unsigned long long ull;
    unsigned ui[2];
} addr64;

static struct shared local;
#define FIELD(name) (argp.ull + offsetof(struct shared, name))

static void await(void)
{
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
}

static void get(uint64_t from)
{
    mfc_get(&local, from, sizeof local, 0, 0, 0);
    await();
}

int main(unsigned long long spe, addr64 argp, addr64 envp)
{
    switch ((enum task)envp.ui[1]) {
    case ECHO:
        for (unsigned word; (word = spu_read_in_mbox());)
            word % 2 ? spu_write_out_intr_mbox(word + 1) : spu_write_out_mbox(word + 1);
        return 0;
    case COPY:
        spu_write_out_mbox((unsigned)&local);
        get(argp.ull);
        spu_read_in_mbox();
        mfc_put(local.bytes, local.other, sizeof local.bytes, 0, 0, 0);
        await();
        return 0;
    case COUNT_UP:
        for (int round = 0; round < ROUNDS; round++) {
            atomic_inc(FIELD(atomic));
            mutex_lock(FIELD(mutex));
            mfc_get(&local.guarded, FIELD(guarded), 4, 0, 0, 0);
            await();
            local.guarded++;
            mfc_put(&local.guarded, FIELD(guarded), 4, 0, 0, 0);
            await();
            mutex_unlock(FIELD(mutex));
        }
        return 0;
    case AWAIT_STORE:
        spu_write_event_mask(MFC_LLR_LOST_EVENT);
        mfc_getllar(&local.atomic, FIELD(atomic), 0, 0);
        mfc_read_atomic_status();
        spu_write_out_intr_mbox(0);
        CHECK(spu_read_event_status() == MFC_LLR_LOST_EVENT);
        mfc_putllc(&local.atomic, FIELD(atomic), 0, 0);
        CHECK(mfc_read_atomic_status() & MFC_PUTLLC_STATUS);
        return 0;
    case MEET:
        atomic_dec(FIELD(arrived));
        while (atomic_read(FIELD(arrived))) {}
        return 0;
    case SUM_SIGNALS:
        spu_read_in_mbox();
        return spu_read_signal1() + spu_read_signal2();
    case STOP: {
        vector unsigned data = {20};
        spu_stop(0x123);
        return __send_to_ppe(0x2100 | CALLBACK, 7, &data);
    }
    case MISALIGN:
        get(argp.ull + 4);
        return 0;
    case WRITE_CODE:
        get(argp.ull);
        mfc_put(local.bytes, local.other, 16, 0, 0, 0);
        await();
        return 0;
    case RACE:
        mfc_get(&local, argp.ull, sizeof local, 0, 0, 0);
        return *(volatile int *)&local.flag;
    case SPIN:
        spu_write_out_intr_mbox(0);
        for (;;)
            __asm__ volatile("");
    }
    return 1;
}
