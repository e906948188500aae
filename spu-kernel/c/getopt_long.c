/* GNU's getopt_long. Unless the options start with a plus, it moves other arguments to the end. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

static int is_option(const char *word) { return word[0] == '-' && word[1]; }

/* Moves the word at `from` back to `to`. */
static void move_back(char **argv, int to, int from) {
    char *word = argv[from];
    memmove(argv + to + 1, argv + to, (from - to) * sizeof *argv);
    argv[to] = word;
}

static int complain(char **argv, int is_quiet, const char *fault, int answer) {
    if (opterr && !is_quiet) fprintf(stderr, "%s: option '%s' %s\n", argv[0], argv[optind - 1], fault);
    return answer;
}

/* Reads argv[optind], whose name starts at `name`. Gives -1 if `may_be_short` and nothing matches. */
static int long_option(int argc, char **argv, const char *name, const struct option *options, int *index,
                       int is_quiet, int may_be_short) {
    size_t length = strcspn(name, "=");
    const struct option *found = NULL;
    int is_ambiguous = 0;
    for (const struct option *each = options; each->name; each++) {
        if (strncmp(each->name, name, length)) continue;
        if (!each->name[length]) {
            found = each, is_ambiguous = 0;
            break;
        }
        is_ambiguous |= found && (found->has_arg != each->has_arg || found->flag != each->flag || found->val != each->val);
        if (!found) found = each;
    }
    if (!found && may_be_short) return -1;
    optind++, optopt = 0;
    if (!found || is_ambiguous) return complain(argv, is_quiet, found ? "is ambiguous" : "is unknown", '?');
    optopt = found->val;
    if (name[length]) {
        if (found->has_arg == no_argument) return complain(argv, is_quiet, "takes no argument", '?');
        optarg = (char *)name + length + 1;
    } else if (found->has_arg == required_argument) {
        if (optind == argc) return complain(argv, is_quiet, "requires an argument", is_quiet ? ':' : '?');
        optarg = argv[optind++];
    }
    if (index) *index = found - options;
    if (!found->flag) return found->val;
    *found->flag = found->val;
    return 0;
}

static int next(int argc, char **argv, const char *letters, const struct option *options, int *index,
                int takes_one_dash) {
    /* Whether getopt has letters of a word left to give. */
    static int is_within_word;
    int order = *letters == '+' || *letters == '-' ? *letters++ : 0;
    if (optind == 0) getopt(0, argv, ""), is_within_word = 0;
    int first = optind, answer = -1;
    optarg = NULL;
    while (!order && optind < argc && !is_option(argv[optind])) optind++;
    if (optind >= argc) return optind = first, -1;

    int start = optind;
    const char *word = argv[start];
    if (!is_option(word)) return order == '-' ? (optarg = argv[optind++], 1) : -1;
    int has_two_dashes = word[1] == '-', is_letter = !has_two_dashes && strchr(letters, word[1]);
    if (!is_within_word && (has_two_dashes ? word[2] : takes_one_dash && (word[2] || !is_letter))) {
        answer = long_option(argc, argv, word + 1 + has_two_dashes, options, index, *letters == ':', is_letter);
    }
    if (answer == -1) answer = getopt(argc, argv, letters);
    is_within_word = optind == start;
    for (int at = start; at < optind; at++) move_back(argv, first++, at);
    optind = first;
    return answer;
}

int getopt_long(int argc, char *const argv[], const char *letters, const struct option *options, int *index) {
    return next(argc, (char **)argv, letters, options, index, 0);
}

int getopt_long_only(int argc, char *const argv[], const char *letters, const struct option *options, int *index) {
    return next(argc, (char **)argv, letters, options, index, 1);
}
