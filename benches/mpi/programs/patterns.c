/* usage: patterns [SOCKET]
 *
 * What applications do with an even number of ranks, each pattern at several sizes. Without an
 * argument it lists its cases, as a group and a name on each line. With one, every rank connects to
 * that Unix socket, and waits there for the number of a case to run. It answers with the
 * microseconds of a step. So several MPIs can take turns at each case without a launch between. */
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { KIB = 1 << 10, MIB = 1 << 20, BUFFER_BYTES = 16 * MIB, MOST_RANKS = 16, MOST_CASES = 1024 };

struct pattern {
    const char *name;
    void (*step)(void);
    /* Both are optional, and are not timed. */
    void (*before)(void), (*after)(void);
};

static struct bench_case {
    const char *group;
    char name[96];
    struct pattern pattern;
    int bytes, form, is_split;
} cases[MOST_CASES], *current;
static int case_count;

/* What a step works with. The ranks form a ring, and also pairs. */
static MPI_Comm comm;
static int rank, size, bytes, partner, left, right;
static char *out, *in;

static struct bench_case *add_case(const char *group, struct pattern pattern, int bytes, const char *detail)
{
    struct bench_case *it = &cases[case_count++];
    int unit = bytes % MIB == 0 ? MIB : bytes % KIB == 0 ? KIB : 1;
    *it = (struct bench_case){ .group = group, .pattern = pattern, .bytes = bytes };
    snprintf(it->name, sizeof it->name, "%s%s, %d %s", pattern.name, detail, bytes / unit,
             !bytes || unit == 1 ? "B" : unit == KIB ? "KiB" : "MiB");
    return it;
}

#include "patterns/collectives.h"
#include "patterns/datatypes.h"
#include "patterns/messages.h"
#include "patterns/windows.h"
#include "patterns/files.h"

/* The number of steps doubles until they last long enough, so the earlier batches are the warm-up. */
static double microseconds_per(void (*step)(void))
{
    for (long steps = 1;; steps *= 2) {
        MPI_Barrier(comm);
        double start = MPI_Wtime(), slowest;
        for (long i = 0; i < steps; i++)
            step();
        double mine = MPI_Wtime() - start;
        MPI_Allreduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, comm);
        if (slowest >= 1.5e-3 * size && steps >= 4)
            return 1e6 * slowest / steps;
    }
}

static MPI_Comm ring_of(MPI_Comm ranks)
{
    MPI_Comm ring;
    MPI_Cart_create(ranks, 1, &size, (int[]){ 1 }, 0, &ring);
    return ring;
}

static void serve(FILE *driver)
{
    MPI_Comm comms[2] = { MPI_COMM_WORLD }, rings[2];
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comms[1]);
    for (int i = 0; i < 2; i++)
        rings[i] = ring_of(comms[i]);
    out = memset(malloc(BUFFER_BYTES), 0, BUFFER_BYTES);
    in = memset(malloc(BUFFER_BYTES), 0, BUFFER_BYTES);
    for (char line[16]; fgets(line, sizeof line, driver);) {
        current = &cases[atoi(line)];
        comm = comms[current->is_split], ring = rings[current->is_split], bytes = current->bytes;
        MPI_Comm_rank(comm, &rank);
        partner = rank ^ 1, left = (rank + size - 1) % size, right = (rank + 1) % size;
        if (current->pattern.before)
            current->pattern.before();
        double figure = microseconds_per(current->pattern.step);
        if (current->pattern.after)
            current->pattern.after();
        dprintf(fileno(driver), "%g\n", figure);
    }
}

int main(int argc, char **argv)
{
    add_collectives();
    add_messages();
    add_datatypes();
    add_windows();
    add_files();
    if (argc < 2) {
        for (int i = 0; i < case_count; i++)
            printf("%s\t%s\n", cases[i].group, cases[i].name);
        return 0;
    }
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    strncpy(address.sun_path, argv[1], sizeof address.sun_path - 1);
    MPI_Init(&argc, &argv);
    int driver = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(driver, (struct sockaddr *)&address, sizeof address) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    serve(fdopen(driver, "r"));
    return MPI_Finalize();
}
