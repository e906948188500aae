/* The calls that need no second rank: queries, conversions, and requests at their edges. */
#include <assert.h>
#include <mpi.h>
#include <stdbool.h>
#include <string.h>

#define SELF MPI_COMM_SELF

static int a, b;

static void state_is(int initialised, int finalised)
{
    MPI_Initialized(&a);
    MPI_Finalized(&b);
    assert(a == initialised && b == finalised);
}

static void names_and_versions(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];

    MPI_Get_version(&a, &b);
    assert(a == 5 && b == 0);
    MPI_Abi_get_version(&a, &b);
    assert(a == 1 && b == 0);
    MPI_Get_library_version(text, &a);
    assert(strncmp(text, "MOC ", 4) == 0 && a == (int)strlen(text));
    MPI_Get_processor_name(text, &a);
    assert(a > 0 && a == (int)strlen(text));
    MPI_Error_string(MPI_ERR_RANK, text, &a);
    assert(strcmp(text, "invalid rank") == 0 && a == 12);
    MPI_Error_class(MPI_ERR_TAG, &a);
    assert(a == MPI_ERR_TAG);
}

static void sizes(void)
{
#define SIZE_IS(datatype, size) MPI_Type_size(datatype, &a), assert(a == (size))
    SIZE_IS(MPI_C_BOOL, sizeof(bool));
    SIZE_IS(MPI_WCHAR, sizeof(wchar_t));
    SIZE_IS(MPI_LONG, sizeof(long));
    SIZE_IS(MPI_AINT, sizeof(MPI_Aint));
    SIZE_IS(MPI_LONG_DOUBLE, sizeof(long double));
    SIZE_IS(MPI_C_LONG_DOUBLE_COMPLEX, 2 * sizeof(long double));
    SIZE_IS(MPI_SHORT_INT, sizeof(short) + sizeof(int));
    SIZE_IS(MPI_DOUBLE_INT, sizeof(double) + sizeof(int));
    SIZE_IS(MPI_REAL16, MPI_UNDEFINED);
}

/* A status holds more than an SPE can address. */
static void large_counts(void)
{
    MPI_Datatype triple;
    MPI_Status status;
    MPI_Count count;

    MPI_Type_contiguous(3, MPI_INT, &triple);
    MPI_Status_set_elements_c(&status, MPI_INT, 9000000000);
    MPI_Get_count_c(&status, triple, &count);
    MPI_Get_count(&status, triple, &a);
    assert(count == 3000000000 && a == MPI_UNDEFINED);
    MPI_Type_free(&triple);
}

static void counts(void)
{
    struct {
        double value;
        int index;
    } out[3] = {{0}}, in[4];
    MPI_Status status, copy;
    MPI_Fint fortran[MPI_F_STATUS_SIZE];

    MPI_Sendrecv(out, 3, MPI_DOUBLE_INT, 0, 5, in, 4, MPI_DOUBLE_INT, 0, 5, SELF, &status);
    MPI_Status_c2f(&status, fortran);
    MPI_Status_f2c(fortran, &copy);
    MPI_Get_count(&copy, MPI_DOUBLE_INT, &a);
    assert(a == 3 && fortran[MPI_F_TAG] == 5);

    status.MPI_ERROR = 99;
    MPI_Sendrecv(out, 6, MPI_BYTE, 0, 0, in, 8, MPI_BYTE, 0, 0, SELF, &status);
    MPI_Get_count(&status, MPI_INT, &a);
    assert(a == MPI_UNDEFINED && status.MPI_ERROR == 99);
}

static void is_empty(const MPI_Status *status, int source)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    assert(status->MPI_SOURCE == source && status->MPI_TAG == MPI_ANY_TAG && count == 0);
}

static void no_peer(void)
{
    MPI_Request requests[2];
    MPI_Status status[2];

    MPI_Ssend(&a, 1, MPI_INT, MPI_PROC_NULL, 0, SELF);
    MPI_Recv(&a, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, status);
    is_empty(status, MPI_PROC_NULL);
    MPI_Iprobe(MPI_PROC_NULL, 0, SELF, &a, &status[1]);
    assert(a);
    is_empty(&status[1], MPI_PROC_NULL);
    MPI_Issend(&a, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, &requests[0]);
    MPI_Irecv(&a, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, &requests[1]);
    memset(status, 1, sizeof status);
    MPI_Testall(2, requests, &b, status);
    assert(b && requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL);
    is_empty(&status[1], MPI_PROC_NULL);
}

static void null_requests(void)
{
    MPI_Request none[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status status;
    int indices[2];

    MPI_Wait(none, &status);
    is_empty(&status, MPI_ANY_SOURCE);
    MPI_Waitany(2, none, &a, &status);
    assert(a == MPI_UNDEFINED);
    MPI_Testany(0, NULL, &a, &b, &status);
    assert(a == MPI_UNDEFINED && b);
    MPI_Waitsome(2, none, &a, indices, MPI_STATUSES_IGNORE);
    assert(a == MPI_UNDEFINED);
}

static void some_requests(void)
{
    MPI_Request requests[4], freed;
    MPI_Status statuses[4];
    int in[4] = {0}, indices[4], out = 42;

    for (int tag = 0; tag < 4; tag++)
        MPI_Irecv(&in[tag], 1, MPI_INT, 0, tag, SELF, &requests[tag]);
    for (int i = 0; i < 4; i++)
        assert(MPI_Request_f2c(MPI_Request_c2f(requests[i])) == requests[i]);
    MPI_Testsome(4, requests, &a, indices, statuses);
    assert(a == 0);
    MPI_Testany(4, requests, &a, &b, statuses);
    assert(a == MPI_UNDEFINED && !b);

    MPI_Ssend(&out, 1, MPI_INT, 0, 3, SELF);
    MPI_Ssend(&out, 1, MPI_INT, 0, 1, SELF);
    MPI_Testall(4, requests, &b, statuses);
    assert(!b && requests[1] != MPI_REQUEST_NULL);
    MPI_Waitsome(4, requests, &a, indices, statuses);
    assert(a == 2 && indices[0] == 1 && indices[1] == 3 && statuses[1].MPI_TAG == 3);

    MPI_Issend(&out, 1, MPI_INT, 0, 2, SELF, &freed);
    MPI_Request_free(&freed);
    MPI_Waitany(4, requests, &a, statuses);
    assert(a == 2 && in[2] == 42 && freed == MPI_REQUEST_NULL);

    MPI_Request_free(&requests[0]);
    MPI_Ssend(&out, 1, MPI_INT, 0, 0, SELF);
    assert(in[0] == 42);
}

static void external32(void)
{
    static const unsigned char expected[] = {255, 255, 255, 255, 255, 255, 255, 0xfe, 0x80, 0x41};
    unsigned char packed[sizeof expected];
    MPI_Aint address = -2, position = 0;
    wchar_t letter = 0x8041;

    MPI_Pack_external("external32", &address, 1, MPI_AINT, packed, sizeof packed, &position);
    MPI_Pack_external("external32", &letter, 1, MPI_WCHAR, packed, sizeof packed, &position);
    assert(position == sizeof packed && memcmp(packed, expected, sizeof packed) == 0);
    address = letter = position = 0;
    MPI_Unpack_external("external32", packed, sizeof packed, &position, &address, 1, MPI_AINT);
    MPI_Unpack_external("external32", packed, sizeof packed, &position, &letter, 1, MPI_WCHAR);
    assert(address == -2 && letter == 0x8041);
}

static bool asserts_no_any_tag(MPI_Comm comm)
{
    char value[8];
    MPI_Info info;

    MPI_Comm_get_info(comm, &info);
    MPI_Info_get(info, "unknown", sizeof value - 1, value, &a);
    MPI_Info_get(info, "mpi_assert_no_any_tag", sizeof value - 1, value, &b);
    assert(!a && b);
    MPI_Info_free(&info);
    return strcmp(value, "true") == 0;
}

static void hints(void)
{
    MPI_Comm hinted, copy;
    MPI_Info info;

    MPI_Info_create(&info);
    MPI_Info_set(info, "unknown", "true");
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Comm_dup_with_info(SELF, info, &hinted);
    MPI_Comm_dup(hinted, &copy);
    assert(asserts_no_any_tag(hinted) && !asserts_no_any_tag(copy));
    MPI_Info_set(info, "mpi_assert_no_any_tag", "false");
    MPI_Comm_set_info(hinted, info);
    assert(!asserts_no_any_tag(hinted));
    MPI_Info_free(&info);
    MPI_Comm_free(&hinted);
    MPI_Comm_free(&copy);
}

int main(void)
{
    MPI_Errhandler handler;
    double start = MPI_Wtime();

    state_is(0, 0);
    names_and_versions();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &a);
    MPI_Query_thread(&b);
    assert(a >= MPI_THREAD_SERIALIZED && b == a);
    MPI_Is_thread_main(&a);
    assert(a);
    state_is(1, 0);

    MPI_Comm_get_errhandler(SELF, &handler);
    assert(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
    assert(handler == MPI_ERRHANDLER_NULL);
    assert(MPI_Comm_toint(SELF) == 0x102 && MPI_Type_f2c(MPI_Type_c2f(MPI_INT)) == MPI_INT);
    sizes();
    counts();
    large_counts();
    external32();
    hints();
    no_peer();
    null_requests();
    some_requests();
    assert(MPI_Wtime() >= start && MPI_Wtick() > 0);
    MPI_Finalize();
    state_is(1, 1);
    return 0;
}
