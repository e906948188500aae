/* usage: one_message FROM TO BYTES */
#include <moc.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static char buffer[1 << 16] __attribute__((aligned(128)));
    int rank, error = 0, from = atoi(argv[1]), to = atoi(argv[2]), bytes = atoi(argv[3]);
    MOC_Init(&argc, &argv);
    MOC_Comm_rank(MOC_COMM_WORLD, &rank);
    if (rank == from)
        error = MOC_Send(buffer, bytes, MOC_BYTE, to, 0, MOC_COMM_WORLD);
    if (rank == to)
        error = MOC_Recv(buffer, bytes, MOC_BYTE, from, 0, MOC_COMM_WORLD, MOC_STATUS_IGNORE);
    return MOC_Finalize() || error;
}
