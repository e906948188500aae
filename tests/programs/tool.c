/* The tools interface, on two ranks: sets a tunable, and watches messages arrive unexpected. */
#include "expect.h"

static MPI_T_pvar_session session;
static int events;

static MPI_T_pvar_handle watch(const char *name, int class)
{
    MPI_T_pvar_handle handle;
    int index, count;
    EXPECT(MPI_T_pvar_get_index(name, class, &index) == MPI_SUCCESS);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
    MPI_T_pvar_start(session, handle);
    return handle;
}

static unsigned long long value_of(MPI_T_pvar_handle handle)
{
    unsigned long long value;
    EXPECT(MPI_T_pvar_read(session, handle, &value) == MPI_SUCCESS);
    return value;
}

static void count_event(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data)
{
    events++;
}

int main(int argc, char **argv)
{
    static char payload[1000];
    MPI_T_cvar_handle control;
    MPI_T_event_registration registration;
    unsigned value = 77;
    int provided, index, count, rank;
    EXPECT(MPI_T_cvar_get_num(&count) == MPI_T_ERR_NOT_INITIALIZED);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    EXPECT(MPI_T_cvar_get_index("MOC_SPIN_COUNT", &index) == MPI_SUCCESS);
    MPI_T_cvar_handle_alloc(index, NULL, &control, &count);
    EXPECT(MPI_T_cvar_write(control, &value) == MPI_SUCCESS);
    MPI_Init(&argc, &argv);
    value = 0;
    MPI_T_cvar_read(control, &value);
    EXPECT(value == 77 && MPI_T_cvar_write(control, &value) == MPI_T_ERR_CVAR_SET_NOT_NOW);

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle unexpected = watch("unexpected_messages", MPI_T_PVAR_CLASS_LEVEL), eager = watch("eager_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    EXPECT(MPI_T_event_get_index("message_unexpected", &index) == MPI_SUCCESS);
    MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration);
    MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, NULL, count_event);
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int tag = 0; tag < 3; tag++)
            MPI_Send(payload, sizeof payload, MPI_BYTE, 1, tag, MPI_COMM_WORLD);
    } else {
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        MPI_Recv(payload, sizeof payload, MPI_BYTE, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        EXPECT(value_of(unexpected) == 2 && events >= 2);
        for (int tag = 0; tag < 2; tag++)
            MPI_Recv(payload, sizeof payload, MPI_BYTE, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        EXPECT(value_of(unexpected) == 0);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
    EXPECT(value_of(eager) == (rank == 0 ? 3 * sizeof payload : 0));
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return MPI_T_finalize();
}
