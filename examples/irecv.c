/* Rank 1 makes blocks, and rank 0 works through them. docs/tutorial.md explains it.
 *
 *     moc run -n 2 irecv.c            waits for each block
 *     moc run -n 2 irecv.c overlap    receives the next block while it computes
 */
#include <moc.h>
#include <stdio.h>

#include "block.h"

enum { CONSUMER, PRODUCER, TAG = 0, FLOATS = 4 * VECTORS };

static Block buffers[2];

/* It fills one buffer while the other is on offer. */
static void produce(void)
{
    MOC_Request sends[2] = {MOC_REQUEST_NULL, MOC_REQUEST_NULL};
    for (int i = 0; i < BLOCKS; i++) {
        MOC_Wait(&sends[i % 2], MOC_STATUS_IGNORE);
        fill(&buffers[i % 2], i);
        MOC_ISsend(&buffers[i % 2], FLOATS, MOC_FLOAT, CONSUMER, TAG, MOC_COMM_WORLD, &sends[i % 2]);
    }
    for (int i = 0; i < 2; i++)
        MOC_Wait(&sends[i], MOC_STATUS_IGNORE);
}

static unsigned one_buffer(void)
{
    unsigned total = 0;
    for (int i = 0; i < BLOCKS; i++) {
        MOC_Recv(&buffers[0], FLOATS, MOC_FLOAT, PRODUCER, TAG, MOC_COMM_WORLD, MOC_STATUS_IGNORE);
        total += energy(&buffers[0]);
    }
    return total;
}

static unsigned two_buffers(void)
{
    unsigned total = 0;
    MOC_Request next;
    MOC_Irecv(&buffers[0], FLOATS, MOC_FLOAT, PRODUCER, TAG, MOC_COMM_WORLD, &next);
    for (int i = 0; i < BLOCKS; i++) {
        MOC_Wait(&next, MOC_STATUS_IGNORE);
        if (i + 1 < BLOCKS)
            MOC_Irecv(&buffers[(i + 1) % 2], FLOATS, MOC_FLOAT, PRODUCER, TAG, MOC_COMM_WORLD, &next);
        total += energy(&buffers[i % 2]);
    }
    return total;
}

int main(int argc, char **argv)
{
    int rank, size;
    MOC_Init(&argc, &argv);
    MOC_Comm_rank(MOC_COMM_WORLD, &rank);
    MOC_Comm_size(MOC_COMM_WORLD, &size);
    if (size != 2) {
        fputs("this program takes two ranks\n", stderr);
        MOC_Abort(MOC_COMM_WORLD, 1);
    }
    if (rank == PRODUCER) {
        produce();
    } else {
        double begun = MOC_Wtime();
        unsigned total = argc > 1 ? two_buffers() : one_buffer();
        double cycles = (MOC_Wtime() - begun) * CYCLES_PER_SECOND;
        printf("energy %u, in %.0f cycles a block\n", total, cycles / BLOCKS);
    }
    return MOC_Finalize();
}
