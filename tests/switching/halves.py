"""Two ranks each write every other column of one HDF5 dataset, and read all of it back."""

import numpy
from h5py import _debian_h5py_mpi as h5py
from mpi4py import MPI

world = MPI.COMM_WORLD
squares = numpy.arange(600).reshape(20, 30) ** 2
with h5py.File("squares.h5", "w", driver="mpio", comm=world) as file:
    dataset = file.create_dataset("squares", squares.shape, squares.dtype)
    with dataset.collective:
        dataset[:, world.rank :: 2] = squares[:, world.rank :: 2]
with h5py.File("squares.h5", "r", driver="mpio", comm=world) as file:
    if (file["squares"][:] == squares).all() and world.rank == 1:
        print("right")
