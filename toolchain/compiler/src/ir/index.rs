//! Typed indices and the tables they index, in place of pointer graphs.

use std::marker::PhantomData;

/// A number that names one entry of a [`Table`].
pub trait Id: Copy {
    /// The name of the entry at this position.
    fn new(index: usize) -> Self;
    /// The position of the entry.
    fn index(self) -> usize;
}

/// Declares an [`Id`] that prints as a prefix and its number.
macro_rules! define_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $crate::ir::Id for $name {
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}
pub(crate) use define_id;

/// A vector indexed by `K`.
#[derive(Clone, Debug, PartialEq)]
pub struct Table<K, V> {
    entries: Vec<V>,
    key: PhantomData<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<K, V> From<Vec<V>> for Table<K, V> {
    fn from(entries: Vec<V>) -> Self {
        let key = PhantomData;
        Self { entries, key }
    }
}

impl<K, V> FromIterator<V> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(entries: I) -> Self {
        Vec::from_iter(entries).into()
    }
}

impl<K: Id, V> Table<K, V> {
    /// Adds an entry and names it.
    pub fn push(&mut self, entry: V) -> K {
        self.entries.push(entry);
        K::new(self.entries.len() - 1)
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Every name, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.len()).map(K::new)
    }

    /// Every entry with its name, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        let named = |(index, entry)| (K::new(index), entry);
        self.entries.iter().enumerate().map(named)
    }

    /// Every entry, in order.
    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.entries.iter()
    }

    /// Every entry, in order, for changing.
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.entries.iter_mut()
    }

    /// A table with the same names, each entry a copy of `entry`.
    pub fn filled<W: Clone>(&self, entry: W) -> Table<K, W> {
        vec![entry; self.len()].into()
    }
}

impl<K: Id, V> std::ops::Index<K> for Table<K, V> {
    type Output = V;

    fn index(&self, id: K) -> &V {
        &self.entries[id.index()]
    }
}

impl<K: Id, V> std::ops::IndexMut<K> for Table<K, V> {
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.entries[id.index()]
    }
}
