//! `libmpi_abi.so.1`, which exports the C interface as it is bound to the host's fabrics.

extern crate moc_host_mpi;
