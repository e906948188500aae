/* Sessions before, beside and after the World Model, or without it if there is an argument. */
#include "expect.h"

static void use_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int size, one = 1, sum;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    EXPECT(MPI_Group_from_session_pset(session, "mpi://NOWHERE", &group) == MPI_ERR_ARG);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_size(comm, &size);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
    EXPECT(size == 3 && sum == 3);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    EXPECT(session == MPI_SESSION_NULL);
}

int main(int argc, char **argv)
{
    int is_initialised;
    use_a_session();
    MPI_Initialized(&is_initialised);
    EXPECT(!is_initialised);
    if (argc < 2) {
        MPI_Init(&argc, &argv);
        use_a_session();
        MPI_Finalize();
    }
    use_a_session();
}
