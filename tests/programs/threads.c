/* Threads of each rank talk to their twins on the next rank, all at once. */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 50 };

static void *talk(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument, copy;
    int rank, size, is_main;

    MPI_Is_thread_main(&is_main);
    assert(!is_main);
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_rank(copy, &rank);
    MPI_Comm_size(copy, &size);
    for (int round = 0; round < ROUNDS; round++) {
        int token = round, sum;
        if (rank > 0)
            MPI_Recv(&token, 1, MPI_INT, rank - 1, 0, copy, MPI_STATUS_IGNORE);
        if (rank + 1 < size)
            MPI_Ssend(&token, 1, MPI_INT, rank + 1, 0, copy);
        MPI_Allreduce(&token, &sum, 1, MPI_INT, MPI_SUM, copy);
        assert(sum == round * size);
    }
    MPI_Comm_free(&copy);
    return NULL;
}

/* The main thread has gone to sleep in the library by now, and must let this one in. */
static void *complete(void *request)
{
    usleep(20000);
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

static int query(void *state, MPI_Status *status)
{
    return MPI_SUCCESS;
}

static int release(void *state)
{
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    return MPI_SUCCESS;
}

static void one_thread_wakes_another(void)
{
    MPI_Request request, copy;
    pthread_t thread;

    MPI_Grequest_start(query, release, cancel, NULL, &request);
    copy = request;
    pthread_create(&thread, NULL, complete, &copy);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
}

static void *barrier_alone(void *unused)
{
    usleep(20000);
    MPI_Barrier(MPI_COMM_SELF);
    return NULL;
}

static void a_collective_begins_while_another_waits(void)
{
    static int operand[4096], result[4096];
    pthread_t thread;
    int rank;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_create(&thread, NULL, barrier_alone, NULL);
    usleep(rank ? 60000 : 0);
    MPI_Allreduce(operand, result, 4096, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    pthread_join(thread, NULL);
}

int main(void)
{
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    int provided;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    assert(provided == MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        pthread_create(&threads[i], NULL, talk, &comms[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    one_thread_wakes_another();
    a_collective_begins_while_another_waits();
    return MPI_Finalize();
}
