//! What every other module of the layer uses.

pub mod argument;
pub mod callback;
pub mod error;
pub mod handle;
pub mod machine;
pub mod predefined;
pub mod status;
