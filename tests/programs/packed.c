/* Any message can be received as packed, and a packed one as what it holds, whatever the two ranks are. */
#include <assert.h>
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

enum { MOST = 700 };

static long sent[MOST], got[2 * MOST];
static char packed[sizeof sent];

static int pack(int count)
{
    int position = 0;
    MPI_Pack(sent, count, MPI_LONG, packed, sizeof packed, &position, WORLD);
    return position;
}

static void check(long *values, int count)
{
    for (int i = 0; i < count; i++) {
        assert(values[i] == sent[i]);
        values[i] = 0;
    }
}

static void exchange(int peer, int count)
{
    int length, position = 0;
    MPI_Status status;

    MPI_Sendrecv(sent, count, MPI_LONG, peer, 0, packed, sizeof packed, MPI_PACKED, peer, 0, WORLD, &status);
    MPI_Get_count(&status, MPI_PACKED, &length);
    MPI_Unpack(packed, length, &position, got, count, MPI_LONG, WORLD);
    assert(position == length);
    check(got, count);

    MPI_Sendrecv(packed, pack(count), MPI_PACKED, peer, 0, got, MOST, MPI_LONG, peer, 0, WORLD, &status);
    MPI_Get_count(&status, MPI_LONG, &length);
    assert(length == count);
    check(got, count);

    MPI_Allgather(packed, pack(count), MPI_PACKED, got, count, MPI_LONG, WORLD);
    check(got, count);
    check(got + count, count);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 0; i < MOST; i++)
        sent[i] = 1000 * i - 7;
    for (int count = 1; count <= MOST; count = 3 * count + 1) {
        exchange(rank, count);
        exchange(!rank, count);
    }
    return MPI_Finalize();
}
