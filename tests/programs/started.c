/* Each rank prints its number, MPI_APPNUM, and what MPI_INFO_ENV says of its program. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static char *value_of(const char *key)
{
    static char value[MPI_MAX_INFO_VAL];
    int length = sizeof value, flag;
    MPI_Info_get_string(MPI_INFO_ENV, key, &length, value, &flag);
    return flag ? value : "none";
}

int main(int argc, char **argv)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int rank, *application, flag;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &application, &flag);
    assert(flag && strcmp(value_of("command"), argv[0]) == 0);
    MPI_Get_processor_name(host, &flag);
    assert(strcmp(value_of("host"), host) == 0);
    printf("%d: program %d on %s,", rank, *application, value_of("maxprocs"));
    printf(" with %s\n", value_of("argv"));
    return MPI_Finalize();
}
