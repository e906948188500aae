/* POSIX's getopt. It stops at the first argument that is no option. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *optarg;
int optind = 1, opterr = 1, optopt;

static int complain(const char *program, const char *options, const char *fault) {
    if (opterr && *options != ':') fprintf(stderr, "%s: %s -- '%c'\n", program, fault, optopt);
    return '?';
}

int getopt(int argc, char *const argv[], const char *options) {
    /* The letters of argv[optind] that have not been returned yet. */
    static char *rest;
    if (optind == 0) optind = 1, rest = NULL;
    if (*options == '+') options++;
    optarg = NULL;

    if (!rest) {
        if (optind >= argc || argv[optind][0] != '-' || !argv[optind][1]) return -1;
        if (!strcmp(argv[optind], "--")) return optind++, -1;
        rest = argv[optind] + 1;
    }
    int letter = *rest++;
    const char *known = letter == ':' ? NULL : strchr(options, letter);
    int takes_argument = known && known[1] == ':';
    if (takes_argument && *rest) optarg = rest;
    if (takes_argument || !*rest) optind++, rest = NULL;

    if (!known) {
        optopt = letter;
        return complain(argv[0], options, "invalid option");
    }
    if (takes_argument && !optarg && known[2] != ':') {
        if (optind < argc) return optarg = argv[optind++], letter;
        optopt = letter;
        return *options == ':' ? ':' : complain(argv[0], options, "option requires an argument");
    }
    return letter;
}
