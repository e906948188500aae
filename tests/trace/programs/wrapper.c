/* A profiler over PMPI_, which prints the calls that it sees. */
#include <mpi.h>
#include <stdio.h>

void pmpi_init_(MPI_Fint *error);

#define WRAP(name, parameters, arguments) \
    int MPI_##name parameters             \
    {                                     \
        puts(#name);                      \
        return PMPI_##name arguments;     \
    }

WRAP(Init, (int *argc, char ***argv), (argc, argv))
WRAP(Finalize, (void), ())
WRAP(Barrier, (MPI_Comm comm), (comm))
WRAP(Send, (const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm),
     (buf, count, type, dest, tag, comm))
WRAP(Recv,
     (void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status *status),
     (buf, count, type, source, tag, comm, status))
WRAP(Wait, (MPI_Request *request, MPI_Status *status), (request, status))
WRAP(Bcast, (void *buf, int count, MPI_Datatype type, int root, MPI_Comm comm),
     (buf, count, type, root, comm))
WRAP(Allreduce,
     (const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm),
     (from, to, count, type, op, comm))
WRAP(Allgather,
     (const void *from, int sent, MPI_Datatype sent_type, void *to, int count, MPI_Datatype type,
      MPI_Comm comm),
     (from, sent, sent_type, to, count, type, comm))
