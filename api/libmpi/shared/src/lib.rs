//! `libmpi_abi.so.1`, which exports the C interface.

extern crate moc_capi;
