//! The compiler's intermediate forms.

mod index;
pub mod legal;

pub use index::{Id, Table};
