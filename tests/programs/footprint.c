/* After every pair has exchanged large messages, the PPU rank prints the peak resident memory, in
 * KiB, of itself and of the launcher's two processes above it. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { BYTES = 8192, MOST_RANKS = 7, PROCESSES = 3 };

static char sent[MOST_RANKS * BYTES], received[MOST_RANKS * BYTES];

#ifndef __SPU__
/* Returns the parent. */
static int print_peak(int process)
{
    char line[256];
    int parent = 0, peak;
    snprintf(line, sizeof line, "/proc/%d/status", process);
    FILE *status = fopen(line, "r");
    while (fgets(line, sizeof line, status))
        if (sscanf(line, "PPid: %d", &parent) != 1 && sscanf(line, "VmHWM: %d", &peak) == 1)
            printf("%d\n", peak);
    fclose(status);
    return parent;
}
#endif

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Alltoall(sent, BYTES, MPI_BYTE, received, BYTES, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
#ifndef __SPU__
    for (int i = 0, process = getpid(); i < PROCESSES; i++)
        process = print_peak(process);
#endif
    return MPI_Finalize();
}
