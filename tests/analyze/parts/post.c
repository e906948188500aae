#include "post.h"

#include <stdlib.h>

struct box *open_box(MPI_Datatype type, int tag)
{
    struct box *box = malloc(sizeof *box);
    *box = (struct box){MPI_COMM_WORLD, type, tag};
    return box;
}

void post(const struct box *box, const void *item)
{
    MPI_Send(item, 1, box->type, 1, box->tag, box->comm);
}

void fetch(const struct box *box, void *item)
{
    MPI_Recv(item, 1, box->type, 0, box->tag, box->comm, MPI_STATUS_IGNORE);
}
