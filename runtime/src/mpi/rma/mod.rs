//! Remote memory access: how an operation reaches a window, and how a window is locked.
//!
//! A window's members agree on one of two ways when they make it.
//!
//! | Way | When | Who does the work |
//! |---|---|---|
//! | [`direct`] | each member can reach every other's memory | the origin, whatever the target is doing. It offers a [`batch`] of short operations to a target that it reaches only through the kernel |
//! | by messages | otherwise | the [`origin`] sends a [`request`], which the target's [`server`] performs in some call of MPI |
//!
//! An [`access`] and a [`lock`] mean the same in both. A [`mutex`] makes direct ones atomic.

pub mod access;
mod batch;
mod direct;
pub mod lock;
pub mod mutex;
mod origin;
mod request;
mod server;
mod window;

pub use direct::Exposure;
pub use server::Server;
pub use window::{Epoch, Flavor, Memory, Note, Target, Window, Windows};
