/* What portable programs use of POSIX, GNU and BSD. */
#define _GNU_SOURCE
#include <endian.h>
#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static void options(const char *letters, const char *line) {
    static int flag;
    static const struct option known[] = {
        {"size", required_argument, NULL, 's'}, {"silent", no_argument, &flag, 7}, {"level", optional_argument, NULL, 'l'}, {0},
    };
    char *argv[20] = {"program"};
    int argc = 1, index = -1;
    for (char *word = strtok(strdup(line), " "); word; word = strtok(NULL, " ")) argv[argc++] = word;
    optind = opterr = 0;
    for (int found; (found = getopt_long(argc, argv, letters, known, &index)) != -1;) {
        printf("%d(%s,%d,%d) ", found, optarg ? optarg : "", index, flag);
    }
    while (optind < argc) printf("%s ", argv[optind++]);
    puts("");
}

struct item {
    int value;
    SLIST_ENTRY(item) s;
    STAILQ_ENTRY(item) st;
    LIST_ENTRY(item) l;
    TAILQ_ENTRY(item) t;
};

static void lists(void) {
    struct item items[6], *each;
    SLIST_HEAD(, item) s = SLIST_HEAD_INITIALIZER(s);
    STAILQ_HEAD(, item) st = STAILQ_HEAD_INITIALIZER(st);
    LIST_HEAD(, item) l = LIST_HEAD_INITIALIZER(l);
    TAILQ_HEAD(queue, item) t = TAILQ_HEAD_INITIALIZER(t);
    for (int i = 0; i < 5; i++) {
        items[i].value = i;
        SLIST_INSERT_HEAD(&s, &items[i], s);
        STAILQ_INSERT_TAIL(&st, &items[i], st);
        LIST_INSERT_HEAD(&l, &items[i], l);
        TAILQ_INSERT_TAIL(&t, &items[i], t);
    }
    for (int i = 0; i < 5; i += 2) {
        SLIST_REMOVE(&s, &items[i], item, s);
        STAILQ_REMOVE(&st, &items[i], item, st);
        LIST_REMOVE(&items[i], l);
        TAILQ_REMOVE(&t, &items[i], t);
    }
    SLIST_INSERT_AFTER(&items[3], &items[0], s);
    STAILQ_INSERT_TAIL(&st, &items[0], st);
    LIST_INSERT_BEFORE(&items[1], &items[0], l);
    TAILQ_INSERT_BEFORE(&items[1], &items[0], t);
    TAILQ_INSERT_AFTER(&t, &items[3], &items[2], t);
    SLIST_FOREACH(each, &s, s) printf("s%d ", each->value);
    STAILQ_FOREACH(each, &st, st) printf("st%d ", each->value);
    LIST_FOREACH(each, &l, l) printf("l%d ", each->value);
    TAILQ_FOREACH_REVERSE(each, &t, queue, t) printf("t%d ", each->value);
    puts("");
}

static void files(void) {
    char path[] = "/tmp/moc-posix-XXXXXX", here[PATH_MAX], *text;
    struct stat status;
    int file = mkstemp(path), length = asprintf(&text, "%s %d", "mapped", 12);
    FILE *stream = fdopen(file, "w+");
    fputs(text, stream), fflush(stream);
    printf("%d %d", length, ftruncate(file, 8)), printf(" %d", fsync(file)), printf(" %d", fstat(file, &status));
    printf(" %ld %d %o\n", (long)status.st_size, S_ISREG(status.st_mode), status.st_mode & 0777);
    char *copy = mmap(NULL, 8, PROT_READ, MAP_PRIVATE, file, 0);
    char *zeros = mmap(NULL, 9000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("%s %d %ld\n", copy, zeros[8999], (long)ftello(stream));
    printf("%d %d\n", munmap(copy, 8), munmap(zeros, 9000));
    fclose(stream), unlink(path);
    printf("%d", mkdir(path, 0700)), printf(" %d", stat(path, &status)), printf(" %d", S_ISDIR(status.st_mode));
    printf(" %d", rmdir(path)), printf(" %d", stat(path, &status)), printf(" %d\n", errno == ENOENT);
    printf("%d %d\n", getcwd(here, sizeof here) && here[0] == '/', !getcwd(here, 1));
    const char *paths[] = {"/usr/lib", "/usr/", "usr", "/", "", "a//b//"};
    for (int i = 0; i < 6; i++) printf("%s|%s ", dirname(strdup(paths[i])), basename(strdup(paths[i])));
}

int main(void) {
    options("ab:", "one --size 3 -ab 4 two --sil --level --level=2 -- -a three");
    options(":ab:", "--si --nothing --silent=1 x -a --size");
    options("+a", "-a stop -a");
    options("-a", "first -a last");
    lists(), files();
    struct rusage usage;
    struct timeval a = {3, 200}, b = {1, 900000}, gap;
    timersub(&a, &b, &gap);
    putenv("MOC_POSIX=set");
    printf("%d %ld %ld %s %x\n", getrusage(RUSAGE_SELF, &usage), (long)gap.tv_sec, (long)gap.tv_usec, getenv("MOC_POSIX"), htole32(be32toh(le32toh(htobe32(0x1234)))));
}
