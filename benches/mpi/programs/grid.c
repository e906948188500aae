/* usage: moc run -n SPES grid.c, compiled with -DCOLLECTIVE=NAME -DBY_HAND=NAME_by_hand
 *
 * Times one collective of floats on a power of two of SPEs. A line has the bytes in all, and then the
 * cycles of the blocking, non-blocking and persistent forms, of the obvious version by hand, and the
 * bound: the bytes that must pass the busiest port, at 8 a cycle. A time is that of the last rank to
 * finish, from the end of a barrier. */
#include <mpi.h>
#include <spu_intrinsics.h>
#include <stdio.h>
#include <string.h>

enum { MOST = 32768 / sizeof(float) };
static float out[MOST] __attribute__((aligned(128))), in[MOST] __attribute__((aligned(128)));
static float spare[MOST / 2] __attribute__((aligned(128)));
/* The floats in all, and in each rank's block. */
static int rank, size, all, each;

#define F MPI_FLOAT
#define WORLD MPI_COMM_WORLD

static void send(const float *from, int n, int peer) { MPI_Send(from, n, F, peer, 0, WORLD); }
static void receive(float *to, int n, int peer) { MPI_Recv(to, n, F, peer, 0, WORLD, MPI_STATUS_IGNORE); }

static void swap(const float *from, float *to, int n, int peer)
{
    MPI_Sendrecv(from, n, F, peer, 0, to, n, F, peer, 0, WORLD, MPI_STATUS_IGNORE);
}

static void add(float *sum, const float *a, const float *b, int n)
{
    for (; n >= 32; n -= 32, sum += 32, a += 32, b += 32) {
        vec_float4 sums[8];
        for (int k = 0; k < 8; k++)
            sums[k] = spu_add(((vec_float4 *)a)[k], ((vec_float4 *)b)[k]);
        for (int k = 0; k < 8; k++)
            ((vec_float4 *)sum)[k] = sums[k];
    }
    for (int i = 0; i < n; i++)
        sum[i] = a[i] + b[i];
}

/* Each has its names, whether it has blocks, the floats through its busiest port, and its arguments. */
#define barrier Barrier, Ibarrier, 0, 0, WORLD
static inline void barrier_by_hand(void)
{
    for (int bit = 1; bit < size; bit *= 2)
        swap(out, in, 0, rank ^ bit);
}

#define bcast Bcast, Ibcast, 0, all, out, all, F, 0, WORLD
static inline void bcast_by_hand(void)
{
    for (int bit = size / 2; bit; bit /= 2)
        if (rank % (2 * bit) == 0)
            send(out, all, rank + bit);
        else if (rank % bit == 0)
            receive(out, all, rank - bit);
}

#define gather Gather, Igather, 1, all - each, out, each, F, in, each, F, 0, WORLD
static inline void gather_by_hand(void)
{
    if (rank > 0)
        return send(out, each, 0);
    memcpy(in, out, 4 * each);
    for (int peer = 1; peer < size; peer++)
        receive(in + peer * each, each, peer);
}

#define scatter Scatter, Iscatter, 1, all - each, out, each, F, in, each, F, 0, WORLD
static inline void scatter_by_hand(void)
{
    if (rank > 0)
        return receive(in, each, 0);
    for (int peer = 1; peer < size; peer++)
        send(out + peer * each, each, peer);
    memcpy(in, out, 4 * each);
}

#define allgather Allgather, Iallgather, 1, all - each, out, each, F, in, each, F, WORLD
static inline void allgather_by_hand(void)
{
    memcpy(in + rank * each, out, 4 * each);
    for (int bit = 1, at = rank; bit < size; at &= ~bit, bit *= 2)
        swap(in + at * each, in + (at ^ bit) * each, bit * each, rank ^ bit);
}

#define alltoall Alltoall, Ialltoall, 1, all - each, out, each, F, in, each, F, WORLD
static inline void alltoall_by_hand(void)
{
    memcpy(in + rank * each, out + rank * each, 4 * each);
    for (int step = 1; step < size; step++)
        swap(out + (rank ^ step) * each, in + (rank ^ step) * each, each, rank ^ step);
}

#define reduce Reduce, Ireduce, 0, all, out, in, all, F, MPI_SUM, 0, WORLD
static inline void reduce_by_hand(void)
{
    for (int at = 0; at < all; at += MOST / 2) {
        int n = all - at < MOST / 2 ? all - at : MOST / 2, bit = 1;
        const float *sum = out + at;
        for (; bit < size && !(rank & bit); bit *= 2, sum = in + at)
            receive(spare, n, rank + bit), add(in + at, sum, spare, n);
        if (rank > 0)
            send(sum, n, rank - bit);
    }
}

#define allreduce Allreduce, Iallreduce, 0, 2 * (all - all / size), out, in, all, F, MPI_SUM, WORLD
static inline void allreduce_by_hand(void)
{
    const float *sum = out;
    int at = 0, n = all;
    if (all < 128 * size) {
        for (int bit = 1; bit < size; bit *= 2, sum = in)
            for (int done = 0; done < all; done += MOST / 2)
                swap(sum + done, spare, n = all - done < MOST / 2 ? all - done : MOST / 2, rank ^ bit),
                    add(in + done, sum + done, spare, n);
        return;
    }
    for (int bit = size / 2; bit; bit /= 2, sum = in) {
        n /= 2, at += rank & bit ? n : 0;
        swap(sum + (at ^ n), spare, n, rank ^ bit), add(in + at, sum + at, spare, n);
    }
    for (int bit = 1; bit < size; bit *= 2, at &= ~n, n *= 2)
        swap(in + at, in + (at ^ n), n, rank ^ bit);
}

#define reduce_scatter Reduce_scatter_block, Ireduce_scatter_block, 1, all - each, out, in, each, F, MPI_SUM, WORLD
static inline void reduce_scatter_by_hand(void)
{
    const float *sum = out + rank * each;
    for (int step = 1; step < size; step++, sum = in)
        swap(out + (rank ^ step) * each, spare, each, rank ^ step), add(in, sum, spare, each);
}

#define scan Scan, Iscan, 0, all, out, in, all, F, MPI_SUM, WORLD
static inline void scan_by_hand(void)
{
    memcpy(in, out, 4 * all);
    for (int at = 0; at < all; at += MOST / 2)
        for (int bit = 1, n = all - at < MOST / 2 ? all - at : MOST / 2; bit < size; bit *= 2) {
            MPI_Sendrecv(in + at, n, F, rank + bit < size ? rank + bit : MPI_PROC_NULL, 0, spare, n, F,
                         rank >= bit ? rank - bit : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
            if (rank >= bit)
                add(in + at, spare, in + at, n);
        }
}

static MPI_Request request, plan;

#define DEFINE(name, immediate, blocks, port, ...)                                                    \
    static const int has_blocks = blocks;                                                             \
    static int bound(void) { return (4 * (port) + 7) / 8; }                                           \
    static void blocking(void) { MPI_##name(__VA_ARGS__); }                                           \
    static void non_blocking(void) { MPI_##immediate(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE); } \
    static void make_plan(void) { MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &plan); }
#define EXPAND(macro, ...) macro(__VA_ARGS__)
EXPAND(DEFINE, COLLECTIVE)

static void persistent(void) { MPI_Start(&plan), MPI_Wait(&plan, MPI_STATUS_IGNORE); }

static void print_cycles(void (*step)(void))
{
    step();
    barrier_by_hand();
    double start = MPI_Wtime();
    step();
    float own = (MPI_Wtime() - start) * 3.2e9, other;
    barrier_by_hand();
    for (int bit = 1; bit < size; bit *= 2)
        swap(&own, &other, 1, rank ^ bit), own = other > own ? other : own;
    if (rank == 0)
        printf(" %.0f", own);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (const int *bytes = (const int[]){ 8, 128, 1024, 4096, 32768, 0 }; *bytes; bytes++) {
        all = *bytes / 4, each = all / size;
        if (has_blocks && each == 0)
            continue;
        if (rank == 0)
            printf("%d", bound() ? *bytes : 0);
        print_cycles(blocking);
        print_cycles(non_blocking);
        make_plan(), print_cycles(persistent), MPI_Request_free(&plan);
        print_cycles(BY_HAND);
        if (rank == 0)
            printf(" %d\n", bound());
        if (!bound())
            break;
    }
    return MPI_Finalize();
}
