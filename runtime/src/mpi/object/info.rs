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

    /// A hint that is true or false.
    pub(crate) fn flag(&self, key: &[u8]) -> Option<bool> {
        match self.get(key)?.trim_ascii() {
            b"true" => Some(true),
            b"false" => Some(false),
            _ => None,
        }
    }

    /// Sets those of some hints that an object knows.
    pub(crate) fn take_known(&mut self, hints: &Self, known: &[(&[u8], &[u8])]) {
        for (key, _) in known {
            hints.get(key).inspect(|value| self.set(key, value));
        }
    }

    /// All the hints that an object knows, with the defaults of those that are not set.
    pub(crate) fn with_defaults(&self, known: &[(&[u8], &[u8])]) -> Self {
        let mut all = Self::default();
        for (key, default) in known {
            all.set(key, self.get(key).unwrap_or(default));
        }
        all.set(b"mpi_memory_alloc_kinds", b"mpi,system");
        all
    }

    pub fn set(&mut self, key: &[u8], value: &[u8]) {
        match self.0.iter_mut().find(|entry| entry.0 == key) {
            Some(entry) => entry.1 = value.to_vec(),
            None => self.0.push((key.to_vec(), value.to_vec())),
        }
    }
}
