/* Ends badly, in the way that the argument names. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int zero;

__attribute__((noinline)) static int recurse(int depth) {
    volatile int frame[50] = {depth};
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

int main(int argc, char **argv) {
    const char *way = argv[argc - 1];
    char *volatile block = malloc(200000);
    printf("unfinished line");
    assert(strcmp(way, "assert"));
    if (!strcmp(way, "abort")) abort();
    if (!strcmp(way, "free")) free(block), free(block);
    if (!strcmp(way, "divide")) return argc / zero;
    if (!strcmp(way, "null")) puts((char *)zero);
    if (!strcmp(way, "malloc")) puts(block = malloc(100000));
    /* This would fit, but for the heap. */
    if (!strcmp(way, "stack")) return recurse(500);
    return 7;
}
