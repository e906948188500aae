//! How bytes get between a buffer and a file.
//!
//! A [`view`] makes a *stream* of the bytes that a rank sees, and an access names a range of it. A rank
//! does that [alone](independent), or, if all write short runs together, [by way of a few](aggregation).
//! Only bytes that some view covers are ever written, so no rank can undo another's, and no file is locked.

pub mod aggregation;
pub mod independent;
pub mod representation;
pub mod view;
