/* A program's surroundings and life, sorting, random numbers and the calendar. */
#include "../digest.h"
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((constructor)) static void before(void) { puts("constructor"); }
__attribute__((destructor)) static void after(void) { puts("destructor"); }
static void late(void) { puts("registered during exit"); }
static void first(void) { puts("registered first"); }
static void second(void) { puts("registered second"), atexit(late); }
static void caught(int number) { printf("signal %d\n", number); }

static jmp_buf place;

__attribute__((noinline)) static void descend(int depth) {
    volatile char frame[100] = {depth};
    if (frame[0] == 0) longjmp(place, 0);
    descend(depth - 1);
    puts("returned");
}

static int by_int(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int by_bytes(const void *a, const void *b) { return memcmp(a, b, 3); }

static void sorting(void) {
    static int numbers[1000];
    static unsigned char triples[1000][3];
    for (int count = 0; count <= 1000; count += 1 + count) {
        for (int i = 0; i < count; i++) {
            numbers[i] = count % 3 ? (int)(draw() % (count / 2 + 1)) : count - i;
            for (int j = 0; j < 3; j++) triples[i][j] = draw() & 0x83;
        }
        qsort(numbers, count, sizeof *numbers, by_int);
        qsort(triples, count, sizeof *triples, by_bytes);
        for (int i = 0; i < count; i++) {
            note(numbers[i]), note(triples[i][0] << 16 | triples[i][1] << 8 | triples[i][2]);
            note(!bsearch(&i, numbers, count, sizeof *numbers, by_int));
        }
    }
    report("sorted");
}

static void random_numbers(void) {
    static const unsigned seeds[] = {0, 42, 0x87654321};
    note(rand()), note(lrand48());
    for (int s = 0; s < 3; s++) {
        unsigned state = seeds[s];
        srand(state), srand48((int)state);
        for (int i = 0; i < 100; i++)
            note(rand()), note(rand_r(&state)), note_real(drand48()), note(mrand48());
    }
    report("random");
}

static void calendar(void) {
    char text[64];
    time_t moment = 1163203200;
    struct tm date = *gmtime(&moment);
    date.tm_mday += 60;
    printf("%ld ", (long)mktime(&date));
    strftime(text, sizeof text, "%F %A %j", &date);
    printf("%s %s", text, asctime(&date));
}

int main(int argc, char **argv, char **envp) {
    for (int option; (option = getopt(argc, argv, ":ab:c")) != -1;)
        printf("option %c %s\n", option, option == 'b' ? optarg : "");
    while (optind < argc) puts(argv[optind++]);
    for (; *envp; envp++)
        if (!strncmp(*envp, "TZ=", 3)) puts(*envp);
    printf("%s %d\n", getenv("TZ"), getenv("NO_SUCH_VARIABLE") == NULL);
    setenv("TZ", "kept", 0), setenv("NEW", "made", 0);
    printf("%s %s ", getenv("TZ"), getenv("NEW"));
    unsetenv("NEW");
    printf("%d\n", getenv("NEW") == NULL);

    switch (setjmp(place)) {
    case 0: descend(argc); break;
    case 1: printf("jumped with %d arguments\n", argc);
    }
    signal(SIGINT, caught), raise(SIGINT);
    sorting(), random_numbers(), calendar();
    atexit(first), atexit(second);
}
