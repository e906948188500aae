/* usage: swaps THREADS
 *
 * Allreduce, allgather, alltoall and replies, at the sizes where native ranks change their ways
 * and between other messages. Each thread has a communicator of its own. */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const int COUNTS[] = {0, 1, 2, 3, 513, 1024, 1025, 2049, 4097, 32768, 32769, 65537, 300001, 1};
enum { UNCACHED = (1 << 20) + 3, MOST_THREADS = 4 };

static int rank, size, threads;

static int value(int from, int to, int index)
{
    return 1000003 * from + 101 * to + index;
}

/* With a spacing of 2, the rank's items are every other int. */
static void exchange(MPI_Comm comm, int count, int spacing, int is_gather, int is_in_place)
{
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_INT, 0, spacing * sizeof(int), &type);
    MPI_Type_commit(&type);
    int length = size * count * spacing;
    int *out = calloc(length + 1, sizeof *out), *in = calloc(length + 1, sizeof *in);
    for (int i = 0; i < size * count; i++)
        out[i * spacing] = value(rank, is_gather ? 0 : i / count, i % count);
    for (int i = 0; is_in_place && i < size * count; i++)
        in[i * spacing] = out[i * spacing];

    const void *from = is_in_place ? MPI_IN_PLACE : out;
    (is_gather ? MPI_Allgather : MPI_Alltoall)(from, count, type, in, count, type, comm);
    for (int i = 0; i <= length; i++) {
        int item = i / spacing, is_item = i < length && i % spacing == 0;
        assert(in[i] == (is_item ? value(item / count, is_gather ? 0 : rank, item % count) : 0));
    }
    free(out);
    free(in);
    MPI_Type_free(&type);
}

static void reduce(MPI_Comm comm, int count, int is_in_place)
{
    int *own = calloc(count + 1, sizeof *own), *sum = is_in_place ? own : calloc(count + 1, sizeof *sum);
    for (int i = 0; i < count; i++)
        own[i] = value(rank, 0, i);
    MPI_Allreduce(is_in_place ? MPI_IN_PLACE : own, sum, count, MPI_INT, MPI_SUM, comm);
    for (int i = 0; i <= count; i++)
        assert(sum[i] == (i < count ? value(size * (size - 1) / 2, 0, size * i) : 0));
    free(own);
    if (!is_in_place)
        free(sum);
}

/* Tiny collectives, now with a message before them in the queue, and now with a receive posted. */
static void interleave(MPI_Comm comm)
{
    for (int round = 0; round < 600; round++) {
        int left = -1, sum, has_message = round % 7 < 2, is_posted = round % 7 == 1;
        MPI_Request request;
        if (is_posted)
            MPI_Irecv(&left, 1, MPI_INT, (rank + size - 1) % size, 0, comm, &request);
        if (has_message)
            MPI_Send(&round, 1, MPI_INT, (rank + 1) % size, 0, comm);
        MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, comm);
        if (round % 3 == 0)
            MPI_Barrier(comm);
        if (has_message && !is_posted)
            MPI_Irecv(&left, 1, MPI_INT, (rank + size - 1) % size, 0, comm, &request);
        if (has_message)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        assert(sum == round * size && left == (has_message ? round : -1));
    }
}

/* Requests and replies of many sizes, in rooms that are exact, too long, or too short. Now and then
 * a message goes ahead of the one that is received first. */
static void rally(MPI_Comm comm)
{
    static const int SIZES[] = {16385, 131072, 8, 131073, 65536, 40000};
    enum { ROOM = 140000 };
    unsigned char *out = malloc(ROOM), *in = malloc(ROOM);
    int peer = rank ^ 1;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    for (int turn = 0; turn < 10000 && peer < size; turn++) {
        int bytes = turn % 331 < 6 ? SIZES[turn % 331] : turn % 50 < 9 ? turn % 50 : 8;
        int room = turn % 13 == 0 ? bytes + 1 : turn % 17 == 0 ? bytes / 2 : bytes;
        int has_forerunner = turn % 29 == 0, forerunner = turn, count;
        MPI_Status status;
        for (int i = 0; i < bytes; i++)
            out[i] = (unsigned char)(turn + i + i / 251);
        if (turn % 2 == rank % 2) {
            if (has_forerunner)
                MPI_Send(&forerunner, 1, MPI_INT, peer, 2, comm);
            MPI_Send(out, bytes, MPI_BYTE, peer, 1, comm);
            continue;
        }
        int taken = room < bytes ? room : bytes;
        in[taken] = 7;
        int error = MPI_Recv(in, room, MPI_BYTE, peer, 1, comm, &status);
        MPI_Get_count(&status, MPI_BYTE, &count);
        assert((error != MPI_SUCCESS) == (room < bytes) && count == taken && in[taken] == 7);
        assert(status.MPI_SOURCE == peer && status.MPI_TAG == 1 && !memcmp(in, out, taken));
        if (has_forerunner)
            MPI_Recv(&forerunner, 1, MPI_INT, peer, 2, comm, MPI_STATUS_IGNORE);
        assert(forerunner == turn);
    }
    free(out);
    free(in);
}

static void *run(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    for (unsigned i = 0; i < sizeof COUNTS / sizeof *COUNTS; i++)
        for (int is_in_place = 0; is_in_place < 2; is_in_place++) {
            reduce(comm, COUNTS[i], is_in_place);
            for (int is_gather = 0; is_gather < 2; is_gather++)
                exchange(comm, COUNTS[i], 1 + (rank + i) % 2, is_gather, is_in_place);
        }
    if (threads == 1)
        exchange(comm, UNCACHED, 1, 0, 0);
    interleave(comm);
    if (size == 2)
        rally(comm);
    return NULL;
}

int main(int argc, char **argv)
{
    MPI_Comm comms[MOST_THREADS];
    pthread_t others[MOST_THREADS];
    int provided;

    threads = atoi(argv[1]);
    MPI_Init_thread(&argc, &argv, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < threads; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, run, &comms[i]);
    run(&comms[0]);
    for (int i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    return MPI_Finalize();
}
