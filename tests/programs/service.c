/* usage: service serve|ask NAME
 *
 * Two jobs meet by a published name, and add up their ranks in a window. */
#include "expect.h"

int main(int argc, char **argv)
{
    char port[MPI_MAX_PORT_NAME];
    int rank, size, sum = 0, is_server = strcmp(argv[1], "serve") == 0;
    MPI_Comm other, all;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 0 && is_server) {
        EXPECT(MPI_Lookup_name(argv[2], MPI_INFO_NULL, port) == MPI_ERR_NAME);
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(argv[2], MPI_INFO_NULL, port);
        EXPECT(MPI_Publish_name(argv[2], MPI_INFO_NULL, port) == MPI_ERR_SERVICE);
        puts("ready");
        fflush(stdout);
    } else if (rank == 0) {
        EXPECT(MPI_Comm_connect("no port", MPI_INFO_NULL, 0, MPI_COMM_SELF, &other) == MPI_ERR_PORT);
        EXPECT(MPI_Lookup_name(argv[2], MPI_INFO_NULL, port) == MPI_SUCCESS);
    }
    (is_server ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other);
    if (rank == 0 && is_server)
        EXPECT(MPI_Unpublish_name(argv[2], MPI_INFO_NULL, port) == MPI_SUCCESS && MPI_Close_port(port) == MPI_SUCCESS);
    MPI_Intercomm_merge(other, 0, &all);
    MPI_Comm_rank(all, &rank);
    MPI_Comm_size(all, &size);
    MPI_Win_create(&sum, sizeof sum, 1, MPI_INFO_NULL, all, &window);
    MPI_Win_fence(0, window);
    for (int target = 0; target < size; target++)
        MPI_Accumulate(&rank, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    printf("%d\n", sum);
    MPI_Win_free(&window);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
