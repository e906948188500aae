/* The time of day. */
#ifndef _MOC_SYS_TIME_H
#define _MOC_SYS_TIME_H

#include <time.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

struct timeval {
    time_t tv_sec;
    suseconds_t tv_usec;
};

struct timezone {
    int tz_minuteswest, tz_dsttime;
};

#define timerisset(t) ((t)->tv_sec || (t)->tv_usec)
#define timerclear(t) ((t)->tv_sec = (t)->tv_usec = 0)
#define timercmp(a, b, OP) ((a)->tv_sec == (b)->tv_sec ? (a)->tv_usec OP (b)->tv_usec : (a)->tv_sec OP (b)->tv_sec)
#define timeradd(a, b, sum) __moc_set_time(sum, (a)->tv_sec + (b)->tv_sec, (a)->tv_usec + (b)->tv_usec)
#define timersub(a, b, gap) __moc_set_time(gap, (a)->tv_sec - (b)->tv_sec, (a)->tv_usec - (b)->tv_usec)

static __inline__ void __moc_set_time(struct timeval *__time, time_t __seconds, suseconds_t __rest) {
    int __carry = (__rest >= 1000000) - (__rest < 0);
    __time->tv_sec = __seconds + __carry;
    __time->tv_usec = __rest - __carry * 1000000;
}

int gettimeofday(struct timeval *__restrict, void *__restrict);

__END_DECLS

#endif
