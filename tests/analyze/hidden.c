/* Tags that change where a careless analysis would not look. Each has a communicator of its own,
 * so a change that is missed leaves a send and a receive unmatched. */
#include <mpi.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PASS_ON(comm, hidden, plain)                                                               \
    (rank == 0   ? MPI_Send(0, 0, MPI_INT, 1, hidden, comm)                                        \
     : rank == 1 ? MPI_Recv(0, 0, MPI_INT, 0, plain, comm, MPI_STATUS_IGNORE)                      \
                 : 0)
#define PASS(hidden, plain) (MPI_Comm_dup(MPI_COMM_WORLD, &own), PASS_ON(own, hidden, plain))

static int rank, early;
static jmp_buf back;

__attribute__((constructor)) static void construct(void) { early = 1; }

static int deep(int n) { return n ? deep(n - 1) + 1 : 0; }

static void assign(int value, ...)
{
    va_list rest;
    va_start(rest, value);
    *va_arg(rest, int *) = value;
    va_end(rest);
}

static void jump(void)
{
    volatile int tag = 0;
    if (setjmp(back)) {
        PASS_ON(MPI_COMM_WORLD, tag, 2);
    } else {
        tag = 2;
        longjmp(back, 1);
    }
}

int main(int argc, char **argv)
{
    MPI_Comm own;
    int scanned = 0, listed = 0, cast = 0, shared = 0, swapped = 0;
    union { int whole; unsigned char bytes[4]; } punned = {0};
    struct { int before, tag; } from = {0, 7}, to = {0, 0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PASS(early, 1);
    jump();
    sscanf("3", "%d", &scanned);
    PASS(scanned, 3);
    assign(4, &listed);
    PASS(listed, 4);
    *(int *)((uintptr_t)&cast ^ (argc - 1)) = 5;
    PASS(cast, 5);
    memset(punned.bytes, 6, 4);
    PASS(punned.whole, 0x06060606);
    memcpy(&to, &from, sizeof to);
    PASS(to.tag, 7);
    MPI_Allreduce(&(int){8}, &shared, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    PASS(shared, 8);
    __atomic_exchange_n(&swapped, 9, __ATOMIC_SEQ_CST);
    PASS(swapped, 9);
    PASS(deep(40), 40);
    unsigned char wrapped = 200;
    for (int i = 0; i < 100; i++)
        wrapped++;
    PASS(wrapped, 44);
    return MPI_Finalize();
}
