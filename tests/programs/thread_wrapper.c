/* A wrapper that starts its rank from a thread, which ends while the rank goes on. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TO_WRAPPER = 98, TO_RANK = 99 };

static int up[2], down[2];
static char byte;

static void *start_rank(void *program)
{
    if (fork() == 0) {
        dup2(up[1], TO_WRAPPER);
        dup2(down[0], TO_RANK);
        execl(program, program, "rank", (char *)NULL);
    }
    return read(up[0], &byte, 1) == 1 ? NULL : program;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        MPI_Init(&argc, &argv);
        if (write(TO_WRAPPER, "", 1) != 1 || read(TO_RANK, &byte, 1) != 1)
            return 2;
        puts("alive");
        return MPI_Finalize();
    }
    pthread_t thread;
    int status;
    if (pipe(up) != 0 || pipe(down) != 0)
        return 2;
    pthread_create(&thread, NULL, start_rank, argv[0]);
    pthread_join(thread, NULL);
    /* The kernel signals a thread's children only after the thread can be joined. */
    usleep(100000);
    return write(down[1], "", 1) != 1 || wait(&status) < 0 || status != 0;
}
