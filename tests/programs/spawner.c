/* usage: spawner early|late|never PROGRAM...
 *
 * Spawns two ranks of each program in turn, and works with them. It is that program too. The first word says
 * whether they fail before or after they have disconnected. */
#include "expect.h"

enum { LONG = 20000 };

/* Each rank leaves a number in its part of a shared window, and gets its neighbour's. */
static void share_memory(MPI_Comm all, int rank, int size)
{
    MPI_Comm host;
    MPI_Win window;
    int *own, found, sharers;
    MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &sharers);
#ifndef __SPU__
    if (sharers == size) {
        MPI_Win_allocate_shared(sizeof *own, 1, MPI_INFO_NULL, host, &own, &window);
        *own = 100 + rank;
        MPI_Win_fence(0, window);
        MPI_Get(&found, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
        MPI_Win_fence(0, window);
        EXPECT(found == 100 + (rank + 1) % size);
        MPI_Win_free(&window);
    }
#endif
    MPI_Comm_free(&host);
}

/* The parents come first. */
static void work_together(MPI_Comm between, int is_child)
{
    static int data[LONG];
    int rank, size, sum, remote;
    MPI_Comm all, copy, halves, again;
    MPI_Request request;
    MPI_Intercomm_merge(between, is_child, &all);
    MPI_Comm_idup(all, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_rank(copy, &rank);
    MPI_Comm_size(copy, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, copy);
    EXPECT(sum == size * (size - 1) / 2 && is_child == (rank >= size - 2));
    for (int i = 0; i < LONG; i++)
        data[i] = rank == size - 1 ? i : 0;
    MPI_Bcast(data, LONG, MPI_INT, size - 1, copy);
    EXPECT(data[LONG - 1] == LONG - 1);
    share_memory(all, rank, size);

    /* A group of both jobs, and a group of one. */
    MPI_Comm_split(all, rank % 2, rank, &halves);
    MPI_Intercomm_create(halves, 0, all, 1 - rank % 2, 0, &again);
    MPI_Comm_remote_size(again, &remote);
    MPI_Allreduce(&(int){ 1 }, &sum, 1, MPI_INT, MPI_SUM, again);
    EXPECT(sum == remote && remote == (size + rank % 2) / 2);
    for (MPI_Comm *it = (MPI_Comm[]){ all, copy, halves, again, MPI_COMM_NULL }; *it != MPI_COMM_NULL; it++)
        MPI_Comm_free(it);
    MPI_Comm_disconnect(&between);
}

int main(int argc, char **argv)
{
    MPI_Comm parent, children;
    int size, codes[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        EXPECT(size == 2 && strcmp(argv[1], ":") == 0);
        if (strcmp(argv[2], "early") == 0)
            MPI_Abort(MPI_COMM_WORLD, 7);
        work_together(parent, 1);
        MPI_Comm_get_parent(&parent);
        EXPECT(parent == MPI_COMM_NULL);
        if (strcmp(argv[2], "late") == 0)
            MPI_Abort(MPI_COMM_WORLD, 7);
        puts("child");
        return MPI_Finalize();
    }
    for (int program = 2; program < argc; program++) {
        double before = MPI_Wtime();
        MPI_Comm_spawn(argv[program], (char *[]){ ":", argv[1], NULL }, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, codes);
        EXPECT(codes[1] == MPI_SUCCESS && MPI_Wtime() >= before);
        work_together(children, 0);
    }
    return MPI_Finalize();
}
