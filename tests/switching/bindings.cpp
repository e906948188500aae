// Two operators of the C++ bindings, on two ranks.
#include <mpi.h>
#include <cstdio>
#include <cstdlib>

static void add(const void *a, void *b, int n, const MPI::Datatype &type) {
    if (type != MPI::INT || type.Get_size() != 4) std::abort();
    for (int i = 0; i < n; i++) static_cast<int *>(b)[i] += static_cast<const int *>(a)[i];
}

static void multiply(const void *a, void *b, int n, const MPI::Datatype &) {
    for (int i = 0; i < n; i++) static_cast<int *>(b)[i] *= static_cast<const int *>(a)[i];
}

int main(int argc, char **argv) {
    MPI::Init(argc, argv);
    MPI::Intracomm comm = MPI::COMM_WORLD.Dup();
    MPI::Op sum, product;
    sum.Init(add, true);
    product.Init(multiply, true);
    int own = comm.Get_rank() + 3, a, b;
    comm.Allreduce(&own, &a, 1, MPI::INT, sum);
    comm.Allreduce(&own, &b, 1, MPI::INT, product);
    std::printf("%d %d\n", a, b);
    comm.Free();
    MPI::Finalize();
}
