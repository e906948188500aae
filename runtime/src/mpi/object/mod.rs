//! What handles stand for.

pub mod attribute;
pub mod comm;
pub mod context;
pub mod datatype;
pub mod group;
pub mod info;
pub mod name;
pub mod operator;
pub mod topology;
