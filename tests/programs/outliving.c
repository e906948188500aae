/* Requests and messages that outlive their datatype, their communicator or their call. It runs on two
 * ranks. An argument makes it go on until the runtime's own numbers come round again. */
#include <assert.h>
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF

static int rank, handled;

static void add(void *left, void *right, int *count, MPI_Datatype *type)
{
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count * bytes / 4; i++)
        ((int *)right)[i] += ((int *)left)[i];
}

static void an_operator_gets_its_freed_datatype(void)
{
    int mine[4] = {1, 2, 3, 4}, sums[4] = {0};
    MPI_Datatype type;
    MPI_Request request;
    MPI_Op op;

    MPI_Type_contiguous(4, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce_init(mine, sums, 1, type, op, WORLD, MPI_INFO_NULL, &request);
    MPI_Type_free(&type);
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    assert(sums[3] == 8);
    MPI_Request_free(&request);
    MPI_Type_free(&type);
    MPI_Op_free(&op);
}

static void a_persistent_request_keeps_its_context(int rounds)
{
    int old, new, is_done;
    MPI_Request request;
    MPI_Comm comm;

    MPI_Comm_dup(SELF, &comm);
    MPI_Recv_init(&old, 1, MPI_INT, 0, 0, comm, &request);
    MPI_Comm_free(&comm);
    MPI_Start(&request);
    for (int round = 0; round < rounds; round++) {
        MPI_Comm_dup(SELF, &comm);
        MPI_Sendrecv(&round, 1, MPI_INT, 0, 0, &new, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
    }
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    assert(!is_done);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void partitioned(int *value, int tag, MPI_Request *request)
{
    if (rank == 0)
        MPI_Psend_init(value, 1, 1, MPI_INT, 1, tag, WORLD, MPI_INFO_NULL, request);
    else
        MPI_Precv_init(value, 1, 1, MPI_INT, 0, tag, WORLD, MPI_INFO_NULL, request);
}

static void a_lasting_channel_stays_apart_from_new_ones(int rounds)
{
    int values[2];
    MPI_Request requests[2];

    partitioned(&values[0], 1, &requests[0]);
    for (int round = 0; round < rounds; round++) {
        values[0] = rank ? 0 : 111, values[1] = rank ? 0 : 222;
        partitioned(&values[1], 0, &requests[1]);
        MPI_Startall(2, requests);
        for (int i = 1; rank == 0 && i >= 0; i--)
            MPI_Pready(0, requests[i]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        assert(values[0] == 111 && values[1] == 222);
        MPI_Request_free(&requests[1]);
    }
    MPI_Request_free(&requests[0]);
}

static void a_flush_waits_for_its_own_buffer(void)
{
    static char message[17000];
    int is_done, size;
    MPI_Request flush;
    MPI_Comm comm;
    void *address;

    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0) {
        MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
        MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
        MPI_Bsend(message, sizeof message, MPI_CHAR, 1, 0, WORLD);
        MPI_Buffer_iflush(&flush);
        MPI_Comm_detach_buffer(comm, &address, &size);
        MPI_Test(&flush, &is_done, MPI_STATUS_IGNORE);
        assert(!is_done);
        MPI_Barrier(comm);
        MPI_Buffer_detach(&address, &size);
        MPI_Test(&flush, &is_done, MPI_STATUS_IGNORE);
        assert(is_done);
    } else {
        MPI_Barrier(comm);
        MPI_Recv(message, sizeof message, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&comm);
}

static void note(MPI_Comm *comm, int *code, ...)
{
    handled = *code;
}

static void errors_reach_the_first_requests_handler(void)
{
    int two[2] = {0}, one;
    MPI_Request requests[3];
    MPI_Errhandler handler;
    MPI_Comm comms[3];

    MPI_Comm_create_errhandler(note, &handler);
    for (int i = 0; i < 3; i++) {
        MPI_Comm_dup(SELF, &comms[i]);
        MPI_Comm_set_errhandler(comms[i], i ? MPI_ERRORS_RETURN : handler);
        MPI_Irecv(&one, 1, MPI_INT, 0, 0, comms[i], &requests[i]);
        MPI_Send(two, 2, MPI_INT, 0, 0, comms[i]);
    }
    assert(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) == MPI_ERR_IN_STATUS);
    assert(handled == MPI_ERR_TRUNCATE);
    MPI_Comm_free(&comms[2]);
    assert(MPI_Wait(&requests[2], MPI_STATUS_IGNORE) == MPI_ERR_TRUNCATE);

    MPI_Send_init(two, 1, MPI_INT, MPI_PROC_NULL, 0, comms[1], requests);
    MPI_Start(requests);
    assert(MPI_Start(requests) == MPI_ERR_REQUEST);
    MPI_Request_free(requests);

    MPI_Comm_free(&comms[0]);
    MPI_Comm_free(&comms[1]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    an_operator_gets_its_freed_datatype();
    a_lasting_channel_stays_apart_from_new_ones(argc > 1 ? 8200 : 3);
    a_persistent_request_keeps_its_context(argc > 1 ? 17000 : 3);
    a_flush_waits_for_its_own_buffer();
    errors_reach_the_first_requests_handler();
    return MPI_Finalize();
}
