//! Info objects.

use alloc::vec::Vec;

use crate::mpi::base::handle::{Handled, Kind};

/// Keys and their values, in the order in which the keys were first set.
#[derive(Clone, Debug, Default)]
pub struct Info(pub(crate) Vec<(Vec<u8>, Vec<u8>)>);

impl Handled for Info {
    const KIND: Kind = Kind::Info;
}

impl Info {
    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.0
            .iter()
            .find(|entry| entry.0 == key)
            .map(|entry| &*entry.1)
    }

    pub fn set(&mut self, key: &[u8], value: &[u8]) {
        match self.0.iter_mut().find(|entry| entry.0 == key) {
            Some(entry) => entry.1 = value.to_vec(),
            None => self.0.push((key.to_vec(), value.to_vec())),
        }
    }
}
