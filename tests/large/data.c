/* Variables, the heap, frames and the C library, all beyond the local store. */
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include "check.h"

enum { N = 100000 };

static int zeros[N];
static int filled[N] = {[0] = 1, [N / 2] = 2, [N - 1] = 3};
static const char *const words[100] = {"first", [99] = "last"};
static int *inner = &filled[N / 2];

static unsigned draw(void) {
    static unsigned state = 1;
    return (state = state * 1664525 + 1013904223) >> 8;
}

static void variables(void) {
    long sum = 0;
    for (int i = 0; i < N; i++) sum += zeros[i] + filled[i], zeros[i] = i;
    CHECK(sum == 6 && *inner == 2 && zeros[draw() % 1 + N - 1] == N - 1);
    CHECK(!strcmp(words[draw() % 1 + 99], "last"));
}

/* Loops in both directions, with odd steps, over arrays that overlap or are local. */
struct odd { char letter; short small; int key[2]; } __attribute__((packed));
OPAQUE void add(int *to, const int *from, int n) { for (int i = 0; i < n; i++) to[i] += from[i]; }
OPAQUE void smooth(short *a, int n) { for (int i = n - 2; i > 0; i--) a[i] = a[i - 1] + a[i + 1] - a[i]; }
OPAQUE void count(struct odd *a, int n, int *total) { for (int i = 0; i < n; i++) *total += a[i].key[1] += i; }
OPAQUE int at(const volatile int *a, int i) { return a[i]; }

static void loops(void) {
    int local[64], total = 0;
    for (int start = 0; start < 600; start += 37) {
        for (int i = 0; i < 3000; i++) zeros[i] = 1;
        add(zeros + start + 1, zeros + start, 2000);
        CHECK(at(zeros, start + 2000) == 2001 && at(zeros, start + 2001) == 1);
        memset(local, 0, sizeof local);
        add(local, zeros + start, 64);
        CHECK(local[0] == 1 && local[63] == 64);
    }
    short *line = malloc(9000 * sizeof *line);
    for (int i = 0; i < 9000; i++) line[i] = 3 * i;
    line[8999] += 5;
    smooth(line, 9000);
    for (int i = 1; i < 9000; i++) CHECK(line[i] == 3 * i + (i == 8999 ? 5 : 5 - 3 * (8999 - i)) + 3 * (8999 - i));
    struct odd *odd = calloc(3000, sizeof *odd);
    count(odd, 3000, &total);
    CHECK(total == 2999 * 1500 && odd[2999].key[1] == 2999 && odd[2999].key[0] == 0);
    free(line), free(odd);
}

/* Columns at every alignment, of a matrix that changes between the walks and during them. */
OPAQUE int column(const int *a, int step, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += a[i * step];
    return sum;
}
OPAQUE void spread(int *row, const int *a, int step, int n) { for (int i = 0; i < n; i++) row[i] = a[i * step]; }

static void columns(void) {
    for (int step = 256; step < 261; step++) {
        for (int i = 0; i < 70 * step; i++) zeros[i] = i;
        for (int j = 0; j < 40; j++) {
            if (j % 8 == 7) zeros[33 * step + j] += 5;
            if (j == 20) sscanf("0", "%d", &zeros[j]);
            CHECK(column(zeros + j, step, 70) == 70 * j + 35 * 69 * step + 5 * (j % 8 == 7) - j * (j == 20));
        }
        spread(zeros + 50 * step, zeros + 45, step, 70);
        CHECK(at(zeros, 50 * step + 50) == 45 * step + 45 && at(zeros, 50 * step + 69) == 69 * step + 45);
    }
}

static void blocks(void) {
    enum { SIZE = 12000 };
    unsigned char *bytes = malloc(SIZE), *model = malloc(SIZE), *copy = malloc(SIZE);
    for (int i = 0; i < SIZE; i++) bytes[i] = model[i] = draw();
    for (int round = 0; round < 24; round++) {
        int size = draw() % (SIZE / 2), to = draw() % (SIZE - size), from = draw() % (SIZE - size);
        volatile unsigned char *slow = model, *held = copy;
        for (int i = 0; i < size; i++) held[i] = round % 4 ? slow[from + i] : round;
        for (int i = 0; i < size; i++) slow[to + i] = held[i];
        round % 4 ? memmove(bytes + to, bytes + from, size) : memset(bytes + to, round, size);
        CHECK(!memcmp(bytes, model, SIZE));
    }
    free(bytes), free(model), free(copy);
}

static void heap(void) {
    static struct { unsigned char *start; unsigned size; } live[200];
    for (int round = 0; round < 3000; round++) {
        unsigned i = draw() % 200, size = 1 + draw() % (2u << draw() % 17);
        if (live[i].start) CHECK(live[i].start[0] == i && live[i].start[live[i].size - 1] == i);
        if (round % 3) free(live[i].start), live[i].start = NULL;
        live[i].start = round % 3 == 1 ? aligned_alloc(256, size) : realloc(live[i].start, size);
        CHECK(live[i].start && (uintptr_t)live[i].start % (round % 3 == 1 ? 256 : 16) == 0);
        live[i].start[0] = live[i].start[(live[i].size = size) - 1] = i;
    }
    for (int i = 0; i < 200; i++) free(live[i].start);

    /* Nearly all of a PS3's 256 MiB, then null; and what is freed serves a larger request. */
    static void *volatile taken[300];
    int megabytes = 0;
    while ((taken[megabytes] = malloc(1 << 20))) megabytes++;
    CHECK(megabytes > 235 && megabytes < 256);
    while (megabytes--) free(taken[megabytes]);
    CHECK((taken[0] = calloc(200, 1 << 20)) && ((char *)taken[0])[(200 << 20) - 1] == 0);
    free(taken[0]);
}

static jmp_buf escape;

OPAQUE int descend(int depth, int jumps) {
    int fixed[100000], sized[1000 + depth];
    fixed[99999] = sized[depth] = depth;
    if (!depth && jumps) longjmp(escape, 7);
    return (depth ? descend(depth - 1, jumps) : 0) + at(fixed, 99999) + at(sized, depth);
}

/* Far deeper than the local stack: directly, in turns, through a pointer, and with a variable in use. */
OPAQUE double ping(int depth, int *above);
OPAQUE double pong(int depth, int *above) { return ping(depth - 1, above) + 0.5; }
double ping(int depth, int *above) {
    int own = *above + 1;
    if (depth > 0) return pong(depth, &own) + (own == *above + 1);
    return own + strtod("0", NULL);
}
static unsigned (*volatile again)(unsigned);
static unsigned hashed(unsigned depth) { return depth ? again(depth - 1) % 1000003 + 1 : 0; }

static void frames(void) {
    int zero = 0;
    again = hashed;
    CHECK(ping(5000, &zero) == 5001 + 7500 && again(20000) == 20000);
    CHECK(descend(20, 0) == 420);
    /* Were the frames that longjmp leaves not freed, main storage would run out. */
    for (volatile int round = 0; round < 100; round++) {
        if (!setjmp(escape)) descend(10, 1), CHECK(0);
    }
}

static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void library(void) {
    for (int i = 0; i < 3000; i++) zeros[i] = i * 7 % 3000;
    qsort(zeros, 3000, sizeof *zeros, compare);
    for (int i = 0; i < 3000; i++) CHECK(zeros[i] == i);

    FILE *file = tmpfile();
    CHECK(fwrite(zeros, sizeof *zeros, N, file) == N);
    rewind(file);
    CHECK(fread(filled, sizeof *filled, N, file) == N && !memcmp(filled, zeros, sizeof zeros));

    char *text = malloc(10000), *end;
    memset(text, 'a', 5000);
    CHECK(sprintf(text + 5000, " %s %d", words[0], 42) == 9 && strlen(text) == 5009);
    CHECK(sscanf(strchr(text, ' '), "%s %d", text, &zeros[N / 2]) == 2 && zeros[N / 2] == 42);
    CHECK(strtod(strcpy(text + 2040, "1234567890.5!"), &end) == 1234567890.5 && *end == '!');
}

int main(void) {
    variables(), loops(), columns(), blocks(), frames(), library(), heap();
    puts("passed");
}
