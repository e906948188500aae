/* Two native ranks that both sit in MPI_Recv for over a second, and yet are not deadlocked:
 * rank 0 has been `stopped` with a message waiting, or has a `thread` that sends late. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { PAUSE = 1200000 };

static void send_to(int rank, int value) {
    MPI_Send(&value, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
}

static int receive_from(int rank) {
    int value;
    MPI_Recv(&value, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return value;
}

static void *send_late(void *unused) {
    usleep(PAUSE);
    send_to(1, 0);
    return unused;
}

static void *continue_late(void *process) {
    usleep(PAUSE);
    kill(*(int *)process, SIGCONT);
    return NULL;
}

int main(int argc, char **argv) {
    int rank, provided, is_threaded = !strcmp(argv[1], "thread");
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, is_threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (is_threaded && rank == 0) {
        pthread_create(&thread, NULL, send_late, NULL);
        receive_from(1);
        pthread_join(thread, NULL);
    } else if (is_threaded) {
        send_to(0, receive_from(0));
    } else if (rank == 0) {
        send_to(1, getpid());
        send_to(1, receive_from(1));
    } else {
        int process = receive_from(0);
        /* Long enough for rank 0 to count as stuck. */
        usleep(PAUSE / 2);
        kill(process, SIGSTOP);
        pthread_create(&thread, NULL, continue_late, &process);
        send_to(0, 0);
        receive_from(0);
        pthread_join(thread, NULL);
    }
    return MPI_Finalize();
}
