"""Each rank waits for the other. The argument is the path of a peer's library."""

import ctypes
import sys

mpi = ctypes.CDLL(sys.argv[1])
is_open_mpi = hasattr(mpi, "ompi_mpi_comm_world")
world = ctypes.c_void_p(0x44000000) if not is_open_mpi else mpi.ompi_mpi_comm_world
rank, status = ctypes.c_int(), (ctypes.c_long * 4)()

mpi.MPI_Init(None, None)
mpi.MPI_Comm_rank(world, ctypes.byref(rank))
mpi.MPI_Probe(1 - rank.value, 0, world, status)
