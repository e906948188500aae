/* usage: threads THREADS self | pingpong | test | window [apart]
 *
 * The microseconds for each message, while so many threads of each rank exchange ints: with their
 * own rank, or with their twins on the other one, by blocking calls, by polling with MPI_Test, or
 * 32 at a time. With `apart`, twins have a communicator of their own. The share of the slowest
 * thread goes to stderr. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 64, WINDOW = 32, MICROSECONDS = 400000 };

static int rank;
static char pattern;
static atomic_int is_over;
static long messages[MOST_THREADS];
static MPI_Comm comms[MOST_THREADS];

static void receive(int *values, int count, int tag)
{
    MPI_Request requests[WINDOW];
    if (pattern == 'p') {
        MPI_Recv(values, 1, MPI_INT, !rank, tag, comms[tag], MPI_STATUS_IGNORE);
        return;
    }
    for (int i = 0; i < count; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, !rank, tag, comms[tag], &requests[i]);
    for (int is_done = 0; pattern == 't' && !is_done;)
        MPI_Test(requests, &is_done, MPI_STATUS_IGNORE);
    if (pattern == 'w')
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

/* Rank 0 says in each message whether it is the last. */
static void *exchange(void *counter)
{
    int tag = (long *)counter - messages, count = pattern == 'w' ? WINDOW : 1, in[WINDOW];
    long sent = 0;
    for (int is_last = 0; !is_last; sent += count) {
        is_last = is_over;
        if (pattern == 's') {
            MPI_Sendrecv(&tag, 1, MPI_INT, 0, tag, in, 1, MPI_INT, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
            continue;
        }
        if (rank == 1) {
            receive(in, count, tag);
            is_last = in[0];
        }
        for (int i = 0; i < count; i++)
            MPI_Send(&is_last, 1, MPI_INT, !rank, tag, comms[tag]);
        if (rank == 0)
            receive(in, count, tag);
    }
    *(long *)counter = pattern == 's' ? sent : 2 * sent;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    int level, count = atoi(argv[1]);
    long total = 0, least = -1;

    pattern = argv[2][0];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < count; i++)
        if (argc > 3)
            MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        else
            comms[i] = MPI_COMM_WORLD;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, exchange, &messages[i]);
    usleep(MICROSECONDS);
    is_over = 1;
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        total += messages[i];
        least = least < 0 || messages[i] < least ? messages[i] : least;
    }
    if (rank == 0)
        printf("%g\n", 1e6 * (MPI_Wtime() - start) / total);
    if (rank == 0)
        fprintf(stderr, "the slowest thread had %.2f of its share\n", (double)least * count / total);
    return MPI_Finalize();
}
