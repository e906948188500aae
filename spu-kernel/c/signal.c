/* <signal.h>. Nothing outside the program sends a signal to an SPE. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

typedef void (*Handler)(int);

static Handler handlers[SIGTERM + 1];

static int is_signal(int number) {
    if (number >= 1 && number <= SIGTERM) return 1;
    errno = EINVAL;
    return 0;
}

Handler signal(int number, Handler handler) {
    if (!is_signal(number)) return SIG_ERR;
    Handler old = handlers[number];
    handlers[number] = handler;
    return old;
}

int raise(int number) {
    if (!is_signal(number)) return -1;
    Handler handler = handlers[number];
    if (handler == SIG_DFL && number == SIGABRT) abort();
    /* This is the status that a shell gives a process that the signal has killed. */
    if (handler == SIG_DFL) _Exit(128 + number);
    if (handler != SIG_IGN) handler(number);
    return 0;
}
