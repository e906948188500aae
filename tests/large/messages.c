/* MPI between buffers in main storage, whose ends share lines with data that changes meanwhile. */
#include <mpi.h>
#include <string.h>

#include "check.h"

enum { MOST = 700000, EDGE = 40, COUNT = 80000 };
static int rank, size, next, previous;
static unsigned char out[MOST + 2 * EDGE], in[MOST + 2 * EDGE];

static void fill(unsigned char *bytes, int count, int seed) {
    for (int i = 0; i < count; i += 1 + i / 4096 % 2 * 60) bytes[i] = i + (i >> 8) + seed;
}

static void verify(const unsigned char *bytes, int count, int seed) {
    for (int i = 0; i < count; i += 1 + i / 4096 % 2 * 60) CHECK(bytes[i] == (unsigned char)(i + (i >> 8) + seed));
}

static void ring(int count, int from, int to) {
    MPI_Request *requests = malloc(2 * sizeof *requests);
    fill(out + from, count, rank + count);
    MPI_Irecv(in + to, count, MPI_BYTE, previous, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out + from, count, MPI_BYTE, next, 0, MPI_COMM_WORLD, &requests[1]);
    in[to - 1] = in[to + count] = count + 1;
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    verify(in + to, count, previous + count);
    CHECK(in[to - 1] == (unsigned char)(count + 1) && in[to + count] == in[to - 1]);
    free(requests);
}

static void between_local_and_far(void) {
    unsigned char local[1500];
    fill(local, sizeof local, rank);
    MPI_Sendrecv(local, sizeof local, MPI_BYTE, next, 0, in + 1, sizeof local, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(in + 1, sizeof local, MPI_BYTE, previous, 0, local, sizeof local, MPI_BYTE, next, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    verify(local, sizeof local, rank);
}

static void buffered(void) {
    int bytes = MOST + MPI_BSEND_OVERHEAD;
    void *room = malloc(bytes);
    MPI_Buffer_attach(room, bytes);
    fill(out + 3, MOST, rank);
    MPI_Bsend(out + 3, MOST, MPI_BYTE, next, 0, MPI_COMM_WORLD);
    fill(out + 3, MOST, 99);
    MPI_Recv(in, MOST, MPI_BYTE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    verify(in, MOST, previous);
    MPI_Buffer_detach(&room, &bytes);
}

static void collectives_and_types(void) {
    int *mine = malloc(2 * COUNT * sizeof *mine), *sums = malloc(COUNT * sizeof *sums);
    for (int i = 0; i < 2 * COUNT; i++) mine[i] = i + rank;
    MPI_Allreduce(mine, sums, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++) CHECK(sums[i] == size * i + size * (size - 1) / 2);

    MPI_Datatype rows;
    MPI_Type_vector(COUNT / 16, 16, 32, MPI_INT, &rows);
    MPI_Type_commit(&rows);
    MPI_Sendrecv(mine, 1, rows, next, 0, sums, COUNT, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++) CHECK(sums[i] == i / 16 * 32 + i % 16 + previous);
    MPI_Bcast(mine, 1, rows, 1, MPI_COMM_WORLD);
    for (int i = 0; i < 2 * COUNT; i++) CHECK(mine[i] == i + (i % 32 < 16 ? 1 : rank));
    MPI_Type_free(&rows);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int count = 1; count <= MOST; count = 5 * count + 2) {
        ring(count, 16, 32), ring(count + 1, 5, 21), ring(count + 2, 3, 8);
    }
    between_local_and_far(), buffered(), collectives_and_types();
    MPI_Finalize();
    if (rank == 0) puts("passed");
}
