/* The C twin of twin.rs. Like it, it learns the length of each message that ping_pong receives. */

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
enum { WINDOW = 8 };

struct particle {
    double position[3];
    int kind;
};

static int rank, peer;

static inline void ping_pong(void *items, int count, MPI_Datatype type) {
    MPI_Status status;
    int length;
    if (rank == 0) MPI_Send(items, count, type, peer, 0, WORLD);
    MPI_Recv(items, count, type, peer, 0, WORLD, &status);
    if (rank == 1) MPI_Send(items, count, type, peer, 0, WORLD);
    MPI_Get_count(&status, type, &length);
}

static inline void requests(double *data, double *room) {
    MPI_Request all[2 * WINDOW];
    for (int i = 0; i < WINDOW; i++) MPI_Irecv(room + i, 1, MPI_DOUBLE, peer, 0, WORLD, all + i);
    for (int i = 0; i < WINDOW; i++) MPI_Isend(data + i, 1, MPI_DOUBLE, peer, 0, WORLD, all + WINDOW + i);
    MPI_Waitall(2 * WINDOW, all, MPI_STATUSES_IGNORE);
}

static void add(void *left, void *right, int *count, MPI_Datatype *type) {
    for (int i = 0, n = *count; i < n; i++) ((double *)right)[i] += ((double *)left)[i];
}

#define CASE(name, step) \
    if (!strcmp(argv[1], name)) \
        for (int pass = 0; pass < 2; pass++) { \
            MPI_Barrier(WORLD); \
            start = MPI_Wtime(); \
            for (int left = pass ? iterations : iterations / 10; left > 0; left--) step; \
        }

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int size, iterations = atoi(argv[2]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    peer = size - 1 - rank;

    double start = 0, *data = calloc(8192, sizeof *data), *room = calloc(8192, sizeof *room);
    struct particle particles[4] = {0};
    MPI_Datatype particle;
    MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){0, offsetof(struct particle, kind)},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &particle);
    MPI_Type_commit(&particle);
    MPI_Op own;
    MPI_Op_create(add, 0, &own);

    CASE("pingpong-8", ping_pong(data, 1, MPI_DOUBLE))
    CASE("pingpong-1k", ping_pong(data, 128, MPI_DOUBLE))
    CASE("structs", ping_pong(particles, 4, particle))
    CASE("sendrecv-64k", MPI_Sendrecv(data, 8192, MPI_DOUBLE, peer, 0, room, 8192, MPI_DOUBLE, peer, 0, WORLD, MPI_STATUS_IGNORE))
    CASE("requests", requests(data, room))
    CASE("barrier", MPI_Barrier(WORLD))
    CASE("broadcast", MPI_Bcast(data, 1, MPI_DOUBLE, 0, WORLD))
    CASE("allgather", MPI_Allgather(data, 1, MPI_DOUBLE, room, 1, MPI_DOUBLE, WORLD))
    CASE("allreduce", MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_DOUBLE, MPI_SUM, WORLD))
    CASE("closure", MPI_Allreduce(MPI_IN_PLACE, data, 128, MPI_DOUBLE, own, WORLD))

    if (rank == 0) printf("%.1f\n", (MPI_Wtime() - start) * 1e9 / iterations);
    return MPI_Finalize();
}
