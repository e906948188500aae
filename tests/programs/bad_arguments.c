/* Makes mistakes in a job of one rank.
 *
 * `bad_arguments` makes them all with MPI_ERRORS_RETURN, checks their classes and prints, for each, the
 * class and the message that it should end a program with. `bad_arguments N` makes the Nth one fatally.
 */
#include <moc.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD

static int chosen = -1, made, wrong;

#define MISTAKE(call, class, message)                                                              \
    if (chosen == made++ || chosen < 0)                                                            \
    compare(call, class, message)

static void compare(int code, int class, const char *message)
{
    printf("%d %s\n", class, message);
    if (code != class) {
        fprintf(stderr, "got class %d, not %d: %s\n", code, class, message);
        wrong++;
    }
}

static int data[4], result[4], number;
static MPI_Request request;
static MPI_Status statuses[2];

static int receive_too_little(void)
{
    return MPI_Sendrecv(data, 4, MPI_INT, 0, 0, result, 1, MPI_INT, 0, 0, WORLD, statuses);
}

static int wait_for_too_little(void)
{
    MPI_Request requests[2];
    MPI_Irecv(result, 2, MPI_INT, 0, 0, WORLD, &requests[1]);
    MPI_Isend(data, 3, MPI_INT, 0, 0, WORLD, &requests[0]);
    int code = MPI_Waitall(2, requests, statuses);
    wrong += statuses[0].MPI_ERROR != MPI_SUCCESS || statuses[1].MPI_ERROR != MPI_ERR_TRUNCATE;
    wrong += requests[0] != MPI_REQUEST_NULL || requests[1] != MPI_REQUEST_NULL;
    return code;
}

static void point_to_point(void)
{
    MISTAKE(MPI_Recv(data, 1, MPI_INT, 9, 0, WORLD, statuses), MPI_ERR_RANK,
            "MPI_Recv: source 9 is outside 0..0");
    MISTAKE(MPI_Send(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK,
            "MPI_Send: dest -1 is outside 0..0");
    MISTAKE(PMPI_Ssend(data, -5, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT,
            sizeof(long) == 8 ? "MPI_Ssend: count -5 is outside 0..2147483647"
                              : "MPI_Ssend: count -5 is outside 0..536870911");
    MISTAKE(MPI_Isend(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &request), MPI_ERR_TAG,
            "MPI_Isend: tag -2 is outside 0..2147483647");
    MISTAKE(MPI_Sendrecv(data, 1, MPI_INT, 0, 0, result, 1, MPI_INT, 0, -7, WORLD, statuses),
            MPI_ERR_TAG, "MPI_Sendrecv: recvtag -7 is outside 0..2147483647");
    MISTAKE(MPI_Send(NULL, 3, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER,
            "MPI_Send: buf is a null pointer, but the count is 3");
    MISTAKE(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER,
            "MPI_Send: buf may not be MPI_IN_PLACE here");
    MISTAKE(MPI_Irecv(data, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG,
            "MPI_Irecv: request is a null pointer");
    MISTAKE(receive_too_little(), MPI_ERR_TRUNCATE,
            "MPI_Sendrecv: 16 bytes arrived, the buffer holds 4");
    MISTAKE(wait_for_too_little(), MPI_ERR_IN_STATUS,
            "MPI_Waitall: 12 bytes arrived, the buffer holds 8");
}

static void handles(void)
{
    MPI_Request none = MPI_REQUEST_NULL, zeroed[2] = {MPI_REQUEST_NULL, 0};

    MISTAKE(MPI_Comm_rank(MPI_COMM_NULL, &number), MPI_ERR_COMM,
            "MPI_Comm_rank: comm is MPI_COMM_NULL, which is not a communicator");
    MISTAKE(MPI_Barrier((MPI_Comm)MPI_INT), MPI_ERR_COMM,
            "MPI_Barrier: comm is MPI_INT, which is not a communicator");
    MISTAKE(MPI_Type_size((MPI_Datatype)0x12345, &number), MPI_ERR_TYPE,
            "MPI_Type_size: datatype is 0x12345, which is not a supported datatype");
    MISTAKE(MPI_Bcast(data, 1, MPI_REAL16, 0, WORLD), MPI_ERR_TYPE,
            "MPI_Bcast: datatype is MPI_REAL16, which is not a supported datatype");
    MISTAKE(MPI_Request_free(&none), MPI_ERR_REQUEST,
            "MPI_Request_free: request holds MPI_REQUEST_NULL, which is not an active request");
    MISTAKE(MPI_Waitall(2, zeroed, statuses), MPI_ERR_REQUEST,
            "MPI_Waitall: array_of_requests holds 0x0, which is not an active request");
    MISTAKE(MPI_Testsome(1, &none, &number, NULL, statuses), MPI_ERR_ARG,
            "MPI_Testsome: array_of_indices is a null pointer");
    MISTAKE(MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &number), MPI_ERR_ARG,
            "MPI_Get_count: status is a null pointer");
    MISTAKE(MPI_Comm_set_errhandler(WORLD, MPI_ERRHANDLER_NULL), MPI_ERR_ERRHANDLER,
            "MPI_Comm_set_errhandler: errhandler is MPI_ERRHANDLER_NULL, "
            "which is not an error handler");
    MISTAKE(MPI_Error_class(-1, &number), MPI_ERR_ARG,
            "MPI_Error_class: -1 is not an error code that this call takes");
    MISTAKE(MPI_Init(NULL, NULL), MPI_ERR_OTHER, "MPI_Init: MPI is already initialised");
}

static void collectives(void)
{
    MISTAKE(MPI_Bcast(data, 1, MPI_INT, 1, WORLD), MPI_ERR_ROOT,
            "MPI_Bcast: root 1 is outside 0..0");
    MISTAKE(MPI_Allreduce(data, result, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP,
            "MPI_Allreduce: MPI_BAND is not defined on MPI_FLOAT");
    MISTAKE(MPI_Reduce(data, result, 1, MPI_INT, MPI_REPLACE, 0, WORLD), MPI_ERR_OP,
            "MPI_Reduce: op is MPI_REPLACE, which is not an operator for reductions");
    MISTAKE(MPI_Reduce(data, NULL, 2, MPI_INT, MPI_SUM, 0, WORLD), MPI_ERR_BUFFER,
            "MPI_Reduce: recvbuf is a null pointer, but the count is 2");
    MISTAKE(MPI_Allreduce(data, data, 2, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER,
            "MPI_Allreduce: sendbuf and recvbuf are the same; pass MPI_IN_PLACE as sendbuf");
}

#ifndef __SPU__
static int nest_without_end(void)
{
    MPI_Datatype type = MPI_INT;
    int code;
    while ((code = MPI_Type_contiguous(1, type, &type)) == MPI_SUCCESS)
        ;
    return code;
}
#endif

static void objects(void)
{
    MPI_Datatype vector;
    MPI_Comm comm, freed;

    MPI_Type_vector(2, 1, 2, MPI_INT, &vector);
    MISTAKE(MPI_Send(data, 1, vector, 0, 0, WORLD), MPI_ERR_TYPE,
            "MPI_Send: datatype has not been committed");
#ifndef __SPU__
    MISTAKE(nest_without_end(), MPI_ERR_TYPE,
            "MPI_Type_contiguous: datatypes cannot be nested more than 4096 deep");
#endif
    MPI_Comm_dup(WORLD, &comm);
    freed = comm;
    MPI_Comm_free(&comm);
    MISTAKE(MPI_Comm_size(freed, &number), MPI_ERR_COMM,
            "MPI_Comm_size: comm is 0x1001, which is not a communicator");
    MISTAKE(MPI_Cart_rank(WORLD, data, &number), MPI_ERR_TOPOLOGY,
            "MPI_Cart_rank: the communicator has no topology of this kind");
    MISTAKE(MPI_Bsend(data, 4, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER,
            "MPI_Bsend: the message needs 16 bytes of attached buffer, and 0 are free");
    MISTAKE(MPI_Win_sync(MPI_WIN_NULL), MPI_ERR_WIN, "MPI_Win_sync: win is MPI_WIN_NULL, which is not a window");
}

int main(int argc, char **argv)
{
    if (argc > 1)
        chosen = atoi(argv[1]);

    /* MOC_ calls return their errors whatever the handler is. */
    wrong += MOC_Barrier(WORLD) != MOC_ERR_OTHER;
    MPI_Init(&argc, &argv);
    wrong += MOC_Send(data, 1, MOC_INT, 1, 0, WORLD) != MOC_ERR_RANK;
    wrong += MOC_ISsend(data, 1, MOC_INT, 0, -1, WORLD, &request) != MOC_ERR_TAG;

    if (chosen < 0) {
        /* A handler belongs to one communicator, and a request's errors are its communicator's. */
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        point_to_point();
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    } else {
        point_to_point();
    }
    handles();
    collectives();
    objects();
    MPI_Finalize();
    wrong += MOC_Init(NULL, NULL) != MOC_ERR_OTHER;
    MISTAKE(MPI_Comm_size(WORLD, &number), MPI_ERR_OTHER,
            "MPI_Comm_size: MPI_Finalize has already been called");
    return wrong;
}
