//! Atomics that have the size of real ones, so that shared structures keep their layout.
//!
//! One in shared memory is all zeros, and stands for the loom atomic that belongs to its address.
//! One that the code has made itself holds the number of its own.

use std::rc::Rc;

use loom::sync::atomic::{self, Ordering};

use super::memory::{Key, with_execution};
use crate::model::weaken::strength;

macro_rules! atomics {
    ($($name:ident($type:ty) in $pool:ident),*) => {$(
        #[repr(transparent)]
        pub struct $name($type);

        impl Default for $name {
            fn default() -> Self {
                with_execution(|execution| {
                    execution.atomics_made += 1;
                    Self(execution.atomics_made.into())
                })
            }
        }

        #[allow(dead_code, reason = "the two widths need different methods")]
        impl $name {
            pub(super) fn key(&self) -> Key {
                match self.0 {
                    0 => Key::Address(with_execution(|it| it.resolve((&raw const *self).addr()))),
                    number => Key::Number(number.into()),
                }
            }

            fn model(&self) -> Rc<atomic::$name> {
                let key = self.key();
                with_execution(|execution| execution.$pool.get(key))
            }

            #[track_caller]
            pub fn load(&self, order: Ordering) -> $type {
                self.model().load(strength(order))
            }

            /// Loom leaves a store unordered with another thread's swap, as no machine does. Only
            /// words are used in both ways at once, so their stores are swaps here.
            #[track_caller]
            pub fn store(&self, value: $type, order: Ordering) {
                match size_of::<Self>() {
                    4 => _ = self.model().swap(value, strength(order)),
                    _ => self.model().store(value, strength(order)),
                }
            }

            #[track_caller]
            pub fn compare_exchange(
                &self,
                old: $type,
                new: $type,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$type, $type> {
                self.model().compare_exchange(old, new, strength(success), strength(failure))
            }

            atomics!(@modify $type: swap, fetch_add, fetch_sub, fetch_or, fetch_and);
        }
    )*};
    (@modify $type:ty: $($method:ident),*) => {$(
        #[track_caller]
        pub fn $method(&self, value: $type, order: Ordering) -> $type {
            self.model().$method(value, strength(order))
        }
    )*};
}

atomics!(AtomicU32(u32) in words, AtomicU64(u64) in doublewords);
