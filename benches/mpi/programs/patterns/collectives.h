/* Every collective in every form. A size is that of one rank's block, in doubles. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define INIT(name) MPI_##name##_init
#else
#include <mpi-ext.h>
#define INIT(name) MPIX_##name##_init
#endif

enum { BLOCKING, NON_BLOCKING, PERSISTENT };

static MPI_Comm ring;
static MPI_Request collective;
static MPI_Op own_sum;
static int count, counts[MOST_RANKS], places[MOST_RANKS], offsets[MOST_RANKS];
static MPI_Datatype types[MOST_RANKS];

static void add_doubles(void *from, void *to, int *length, MPI_Datatype *type)
{
    for (int i = 0; i < *length; i++)
        ((double *)to)[i] += ((double *)from)[i];
}

static void before_collective(void)
{
    count = bytes / sizeof(double);
    for (int i = 0; i < size; i++)
        counts[i] = count, places[i] = i * count, offsets[i] = i * bytes, types[i] = MPI_DOUBLE;
    collective = MPI_REQUEST_NULL;
    MPI_Op_create(add_doubles, 1, &own_sum);
}

static void after_collective(void)
{
    if (collective != MPI_REQUEST_NULL)
        MPI_Request_free(&collective);
    MPI_Op_free(&own_sum);
}

#define D MPI_DOUBLE
#define COLLECTIVES(X)                                                                                             \
    X(barrier, Barrier, Ibarrier, comm)                                                                            \
    X(bcast, Bcast, Ibcast, out, count, D, 0, comm)                                                                \
    X(gather, Gather, Igather, out, count, D, in, count, D, 0, comm)                                               \
    X(gatherv, Gatherv, Igatherv, out, count, D, in, counts, places, D, 0, comm)                                   \
    X(scatter, Scatter, Iscatter, out, count, D, in, count, D, 0, comm)                                            \
    X(scatterv, Scatterv, Iscatterv, out, counts, places, D, in, count, D, 0, comm)                                \
    X(allgather, Allgather, Iallgather, out, count, D, in, count, D, comm)                                         \
    X(allgatherv, Allgatherv, Iallgatherv, out, count, D, in, counts, places, D, comm)                             \
    X(alltoall, Alltoall, Ialltoall, out, count, D, in, count, D, comm)                                            \
    X(alltoallv, Alltoallv, Ialltoallv, out, counts, places, D, in, counts, places, D, comm)                       \
    X(alltoallw, Alltoallw, Ialltoallw, out, counts, offsets, types, in, counts, offsets, types, comm)             \
    X(reduce, Reduce, Ireduce, out, in, count, D, MPI_SUM, 0, comm)                                                \
    X(allreduce, Allreduce, Iallreduce, out, in, count, D, MPI_SUM, comm)                                          \
    X(allreduce_maxloc, Allreduce, Iallreduce, out, in, (count + 1) / 2, MPI_DOUBLE_INT, MPI_MAXLOC, comm)         \
    X(allreduce_own_op, Allreduce, Iallreduce, out, in, count, D, own_sum, comm)                                   \
    X(reduce_scatter, Reduce_scatter, Ireduce_scatter, out, in, counts, D, MPI_SUM, comm)                          \
    X(reduce_scatter_block, Reduce_scatter_block, Ireduce_scatter_block, out, in, count, D, MPI_SUM, comm)         \
    X(scan, Scan, Iscan, out, in, count, D, MPI_SUM, comm)                                                         \
    X(exscan, Exscan, Iexscan, out, in, count, D, MPI_SUM, comm)                                                   \
    X(neighbor_allgather, Neighbor_allgather, Ineighbor_allgather, out, count, D, in, count, D, ring)              \
    X(neighbor_alltoall, Neighbor_alltoall, Ineighbor_alltoall, out, count, D, in, count, D, ring)                 \
    X(neighbor_alltoallv, Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, places, D, in, counts, places, D, ring)

/* A persistent one is made in the first step, which is part of the warm-up. */
#define STEP(name, blocking, non_blocking, ...)                      \
    static void name(void)                                           \
    {                                                                \
        if (current->form == BLOCKING) {                             \
            MPI_##blocking(__VA_ARGS__);                             \
            return;                                                  \
        }                                                            \
        if (current->form == NON_BLOCKING)                           \
            MPI_##non_blocking(__VA_ARGS__, &collective);            \
        else if (collective == MPI_REQUEST_NULL)                     \
            INIT(blocking)(__VA_ARGS__, MPI_INFO_NULL, &collective); \
        if (current->form == PERSISTENT)                             \
            MPI_Start(&collective);                                  \
        MPI_Wait(&collective, MPI_STATUS_IGNORE);                    \
    }
COLLECTIVES(STEP)

static void add_collective(struct pattern pattern, int bytes)
{
    static const char *groups[] = { "Blocking collectives", "Non-blocking collectives", "Persistent collectives" };
    static const char *details[][2] = {
        { "", ", split" }, { ", non-blocking", ", non-blocking, split" }, { ", persistent", ", persistent, split" }
    };
    for (int form = BLOCKING; form <= PERSISTENT; form++)
        for (int is_split = 0; is_split < 2; is_split++) {
            struct bench_case *it = add_case(groups[form], pattern, bytes, details[form][is_split]);
            it->form = form, it->is_split = is_split;
        }
}

static void add_collectives(void)
{
#define PATTERN(name, ...) { #name, name, before_collective, after_collective },
    static const struct pattern all[] = { COLLECTIVES(PATTERN) };
    add_collective(all[0], 0);
    for (size_t i = 1; i < sizeof all / sizeof *all; i++) {
        add_collective(all[i], 8);
        add_collective(all[i], 8 * KIB);
        add_collective(all[i], 512 * KIB);
    }
}
