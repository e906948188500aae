/* Time is simulated, survives the decrementer's wrap, and with -DOWN_DECREMENTER its misuse. */
#include <assert.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

void __spu_wrch(unsigned channel, unsigned value);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(void) {
    static const unsigned naps[] = {100, 100, 5000, 20000, 53000000, 54000000, 200000000};
    time_t start = time(NULL);
    for (int i = 0; i < 7; i++) {
        double before = now();
        usleep(naps[i]);
#ifdef OWN_DECREMENTER
        __spu_wrch(7, -1);
#endif
        double excess = now() - before - 1e-6 * naps[i];
        assert(excess >= 0 && excess < 50e-6);
    }
    assert(time(NULL) - start == 307 && clock() / CLOCKS_PER_SEC == 307);
    puts("passed");
}
