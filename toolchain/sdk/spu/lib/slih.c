/* The second-level interrupt handlers of <spu_timer.h>. */

#include <spu_timer.h>

enum { EVENTS = 13 };

/* By the number of each event's bit. */
static unsigned (*handlers[EVENTS])(unsigned);

/* flih.s has this at address 0, and is linked for its sake. */
void __moc_flih(void);

void spu_slih_register(unsigned events, unsigned (*handler)(unsigned))
{
    __asm__ volatile("" : : "r"(__moc_flih));
    for (int bit = 0; bit < EVENTS; bit++)
        if (events >> bit & 1)
            handlers[bit] = handler;
}

/* The highest event comes first. One that has no handler is dropped. */
void __moc_dispatch_events(void)
{
    unsigned events = spu_read_event_status();
    spu_write_event_ack(events);
    for (int bit = EVENTS - 1; bit >= 0; bit--)
        if (events >> bit & 1 && handlers[bit])
            events = handlers[bit](events);
}
