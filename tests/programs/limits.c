/* Nests datatypes deeply, and prints how many communicators a rank can make. */
#include <mpi.h>
#include <stdio.h>

enum { DEPTH = 1000 };

int main(int argc, char **argv)
{
    int sent[3] = {1, 2, 3}, received[2], made = 0, error, class;
    MPI_Datatype type;
    MPI_Comm comm;
    MPI_Init(&argc, &argv);

    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    for (int level = 0; level < DEPTH; level++)
        MPI_Type_create_struct(1, (int[]){1}, (MPI_Aint[]){0}, (MPI_Datatype[]){type}, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(sent, 1, type, 0, 0, received, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    printf("%d %d\n", received[0], received[1]);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    while ((error = MPI_Comm_dup(MPI_COMM_WORLD, &comm)) == MPI_SUCCESS)
        made++;
    MPI_Error_class(error, &class);
    printf("%d\n", made);
    return MPI_Finalize() || class != MPI_ERR_OTHER;
}
