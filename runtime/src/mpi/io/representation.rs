//! The forms that elements have in a file.

use alloc::rc::Rc;
use alloc::vec::Vec;

use crate::mpi::base::callback::Callback;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;

/// Which way a conversion goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

/// A program's own representation.
pub trait Converter {
    /// The size in a file of a predefined datatype.
    fn extent(&self, datatype: Handle) -> Outcome<usize>;
    /// Whether it changes anything in that direction.
    fn converts(&self, direction: Direction) -> bool;
    /// Converts the first so many basic elements of a buffer.
    ///
    /// # Safety
    /// Both have them.
    unsafe fn convert(
        &self,
        direction: Direction,
        buffer: *mut u8,
        datatype: Handle,
        count: usize,
        packed: *mut u8,
    ) -> Outcome;
}

#[derive(Clone)]
pub enum Representation {
    Native,
    External32,
    Registered(Rc<Callback<dyn Converter>>),
}

/// The representations that have names.
pub struct Representations(pub Vec<(Vec<u8>, Representation)>);

impl Default for Representations {
    /// A file in the `internal` one must mean the same to a host and to an SPE.
    fn default() -> Self {
        Self(alloc::vec![
            (b"native".into(), Representation::Native),
            (b"internal".into(), Representation::External32),
            (b"external32".into(), Representation::External32),
        ])
    }
}

impl Representations {
    pub fn find(&self, name: &[u8]) -> Option<Representation> {
        // Programs write the predefined names in either case.
        let is_named = |(index, it): &(usize, &(Vec<u8>, _))| {
            it.0 == name || *index < 3 && it.0.eq_ignore_ascii_case(name)
        };
        self.0
            .iter()
            .enumerate()
            .find(is_named)
            .map(|it| it.1)
            .map(|it| it.1.clone())
    }
}
