//! What every other module of the layer uses.

pub mod argument;
pub mod callback;
pub mod error;
pub mod file_system;
pub mod handle;
pub mod machine;
pub mod predefined;
pub mod processes;
pub mod status;
