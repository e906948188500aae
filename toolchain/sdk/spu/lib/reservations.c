/* The SPU's three operations of <bits/sync.h>. */

#include <bits/sync.h>
#include <moc_spe.h>
#include <spu_mfcio.h>

/* Room for a line at a multiple of 128. */
static MOC_LOCAL volatile int room[64];

static volatile int *line(void)
{
    return (volatile int *)mfc_ceil128((unsigned)room);
}

static volatile int *reserve(eaddr_t word)
{
    mfc_getllar(line(), ALIGN128_EA(word), 0, 0);
    mfc_read_atomic_status();
    return &line()[mfc_ea2l(word) % 128 / sizeof(int)];
}

int __sync_peek(eaddr_t word)
{
    uint32_t status = mfc_begin_critical_section();
    int value = *reserve(word);
    mfc_end_critical_section(status);
    return value;
}

int __sync_replace(eaddr_t word, int from, int to)
{
    uint32_t status = mfc_begin_critical_section();
    volatile int *copy = reserve(word);
    int is_replaced = *copy == from;
    if (is_replaced) {
        *copy = to;
        mfc_putllc(line(), ALIGN128_EA(word), 0, 0);
        is_replaced = !(mfc_read_atomic_status() & MFC_PUTLLC_STATUS);
    }
    mfc_end_critical_section(status);
    return is_replaced;
}

/* It sleeps until the reservation is lost, unless that would keep interrupts waiting. */
void __sync_await(eaddr_t word, int value)
{
    if (spu_read_machine_status() & 1)
        return;
    uint32_t mask = spu_read_event_mask();
    spu_write_event_mask(MFC_LLR_LOST_EVENT);
    spu_write_event_ack(MFC_LLR_LOST_EVENT);
    if (*reserve(word) == value)
        spu_read_event_status();
    spu_write_event_mask(0);
    spu_write_event_ack(MFC_LLR_LOST_EVENT);
    if (spu_stat_event_status())
        spu_read_event_status();
    spu_write_event_mask(mask);
}
