/* Says that it has started, then computes for ever; with an argument, by recursion. */
#include <stdio.h>

static volatile int going = 1;

__attribute__((noinline)) int spin(int recursive)
{
    volatile char frame[1000];
    while (going)
        frame[0] = recursive ? spin(recursive) : 0;
    return frame[0];
}

int main(int argc, char **argv)
{
    puts("started");
    fflush(stdout);
    return spin(argc > 1) + 1;
}
