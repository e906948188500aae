/* A 64-bit clock and interval timers on the decrementer, and second-level interrupt handlers. Times
 * are in ticks of the timebase. Timers need spu_slih_register(MFC_DECREMENTER_EVENT, spu_clock_slih). */
#ifndef _SPU_TIMER_H
#define _SPU_TIMER_H

#include <limits.h>
#include <spu_mfcio.h>
#include <stdint.h>
#include <sys/cdefs.h>

#define SPU_TIMER_NTIMERS 4
#define SPU_TIMER_MIN_INTERVAL 100
#define SPU_TIMER_MAX_INTERVAL INT_MAX

#define SPU_CLOCK_ERR_NOT_RUNNING (-2)
#define SPU_CLOCK_ERR_STILL_RUNNING (-3)
#define SPU_CLOCK_ERR_TIMERS_ACTIVE (-4)
#define SPU_TIMER_ERR_INVALID_PARM (-10)
#define SPU_TIMER_ERR_NONE_FREE (-11)
#define SPU_TIMER_ERR_INVALID_ID (-12)
#define SPU_TIMER_ERR_ACTIVE (-13)
#define SPU_TIMER_ERR_NOT_ACTIVE (-14)
#define SPU_TIMER_ERR_NOCLOCK (-15)
#define SPU_TIMER_ERR_FREE (-16)
#define SPU_TIMER_ERR_NOT_STOPPED (-17)

__BEGIN_DECLS

/* Ticks in a second. */
unsigned spu_timebase(void);

/* The clock runs until each start has had its stop. It reads zero while it does not. */
void spu_clock_start(void);
int spu_clock_stop(void);
uint64_t spu_clock_read(void);

/* A timer that has been started calls its handler after each interval, with its number. */
int spu_timer_alloc(int interval, void (*handler)(int));
int spu_timer_free(int timer);
int spu_timer_start(int timer);
int spu_timer_stop(int timer);

/* A handler takes the pending events, and returns those that it leaves to others. */
void spu_slih_register(unsigned events, unsigned (*handler)(unsigned));
void spu_slih_reg(unsigned events, unsigned (*handler)(unsigned)) __asm__("spu_slih_register");
unsigned spu_clock_slih(unsigned events);

__END_DECLS

#endif
