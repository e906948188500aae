/* Messages from rank 0 to rank 1. */
#include <mpi.h>

struct box {
    MPI_Comm comm;
    MPI_Datatype type;
    int tag;
};

struct box *open_box(MPI_Datatype type, int tag);
void post(const struct box *box, const void *item);
void fetch(const struct box *box, void *item);
