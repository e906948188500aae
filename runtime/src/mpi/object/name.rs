//! The names of objects.

use alloc::vec::Vec;
use core::cell::RefCell;

use moc_calls::abi;

use crate::mpi::base::argument::{Text, shorten};

/// The name that the program has given an object.
#[derive(Default)]
pub struct Name(RefCell<Option<Vec<u8>>>);

impl Name {
    pub fn set(&self, name: &[u8]) {
        self.0.replace(Some(
            shorten(name, abi::MPI_MAX_OBJECT_NAME)
                .trim_ascii_end()
                .to_vec(),
        ));
    }

    /// An object without a name has that of its predefined handle, or an empty one.
    pub fn or(name: Option<&Self>, predefined: Option<&'static str>) -> Text {
        let given = name.and_then(|it| it.0.borrow().clone());
        given.map_or(
            predefined.unwrap_or_default().as_bytes().into(),
            Text::Owned,
        )
    }
}
