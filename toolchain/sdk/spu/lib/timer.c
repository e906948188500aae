/* The clock and the timers of <spu_timer.h>. The decrementer counts down to the next expiry. */

#include <spu_timer.h>
#include <stdbool.h>

#include "calls.h"

static struct timer {
    void (*handler)(int);
    int interval;
    bool is_active;
    uint64_t expiry;
} timers[SPU_TIMER_NTIMERS];

static unsigned starts;
static bool were_interrupts_enabled;
/* The decrementer was set to `count` at the time `base`. */
static uint64_t base;
static uint32_t count;

unsigned spu_timebase(void)
{
    qword answer = {0};
    __send_to_ppe(MOC_STOP, MOC_TIMEBASE, &answer);
    return ((vec_uint4)answer)[2];
}

static uint64_t now(void)
{
    return base + (count - spu_read_decrementer());
}

/* Interrupts must be off. */
static void set_decrementer(void)
{
    uint64_t time = now(), next = time + INT_MAX;
    for (struct timer *it = timers; it < timers + SPU_TIMER_NTIMERS; it++)
        if (it->is_active && it->expiry < next)
            next = it->expiry;
    base = now();
    count = next > base ? next - base : 0;
    spu_write_decrementer(count);
}

void spu_clock_start(void)
{
    if (starts++ > 0)
        return;
    were_interrupts_enabled = mfc_begin_critical_section() & 1;
    base = 0;
    spu_write_decrementer(count = INT_MAX);
    spu_write_event_mask(spu_read_event_mask() | MFC_DECREMENTER_EVENT);
    spu_ienable();
}

int spu_clock_stop(void)
{
    if (starts == 0)
        return SPU_CLOCK_ERR_NOT_RUNNING;
    if (starts > 1)
        return starts--, SPU_CLOCK_ERR_STILL_RUNNING;
    for (struct timer *it = timers; it < timers + SPU_TIMER_NTIMERS; it++)
        if (it->is_active)
            return SPU_CLOCK_ERR_TIMERS_ACTIVE;
    starts = 0;
    spu_idisable();
    spu_write_event_mask(spu_read_event_mask() & ~MFC_DECREMENTER_EVENT);
    spu_write_event_ack(MFC_DECREMENTER_EVENT);
    mfc_end_critical_section(were_interrupts_enabled);
    return 0;
}

uint64_t spu_clock_read(void)
{
    uint32_t status = mfc_begin_critical_section();
    uint64_t time = starts ? now() : 0;
    mfc_end_critical_section(status);
    return time;
}

unsigned spu_clock_slih(unsigned events)
{
    for (int number = 0; number < SPU_TIMER_NTIMERS; number++) {
        struct timer *it = &timers[number];
        if (!it->is_active || it->expiry > now())
            continue;
        it->handler(number);
        /* A timer that has fallen behind skips its intervals, or the program would never go on. */
        it->expiry += it->interval;
        if (it->expiry <= now())
            it->expiry = now() + it->interval;
    }
    set_decrementer();
    return events & ~MFC_DECREMENTER_EVENT;
}

int spu_timer_alloc(int interval, void (*handler)(int))
{
    if (interval < SPU_TIMER_MIN_INTERVAL || !handler)
        return SPU_TIMER_ERR_INVALID_PARM;
    for (int number = 0; number < SPU_TIMER_NTIMERS; number++) {
        if (!timers[number].handler) {
            timers[number] = (struct timer){.handler = handler, .interval = interval};
            return number;
        }
    }
    return SPU_TIMER_ERR_NONE_FREE;
}

int spu_timer_free(int number)
{
    if ((unsigned)number >= SPU_TIMER_NTIMERS)
        return SPU_TIMER_ERR_INVALID_ID;
    if (!timers[number].handler || timers[number].is_active)
        return timers[number].is_active ? SPU_TIMER_ERR_ACTIVE : SPU_TIMER_ERR_FREE;
    timers[number].handler = 0;
    return 0;
}

static int set_active(int number, bool is_active)
{
    if ((unsigned)number >= SPU_TIMER_NTIMERS)
        return SPU_TIMER_ERR_INVALID_ID;
    struct timer *it = &timers[number];
    if (starts == 0)
        return SPU_TIMER_ERR_NOCLOCK;
    if (!it->handler || it->is_active == is_active)
        return is_active ? SPU_TIMER_ERR_NOT_STOPPED : SPU_TIMER_ERR_NOT_ACTIVE;
    uint32_t status = mfc_begin_critical_section();
    it->is_active = is_active;
    it->expiry = now() + it->interval;
    set_decrementer();
    mfc_end_critical_section(status);
    return 0;
}

int spu_timer_start(int number)
{
    return set_active(number, true);
}

int spu_timer_stop(int number)
{
    return set_active(number, false);
}
