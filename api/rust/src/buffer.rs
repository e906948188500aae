//! What calls take as their data.

use alloc::vec::Vec;

use crate::Plain;

/// A run of [`Plain`](trait@Plain) items: one number or struct, or a slice, an array or a `Vec` of
/// them. No call changes a buffer's length.
///
/// A type of your own that holds a slice may implement it.
#[diagnostic::on_unimplemented(
    note = "a buffer is a number, a struct with `#[derive(moc::Plain)]`, or a slice, array or Vec of them",
    note = "if this is a reference already, pass it without another `&`"
)]
pub trait Buffer {
    /// What it is made of.
    type Item: Plain;

    /// The items, to be sent.
    fn items(&self) -> &[Self::Item];

    /// The same items, to be overwritten.
    fn items_mut(&mut self) -> &mut [Self::Item];
}

macro_rules! runs {
    ($([$($parameters:tt)*] $type:ty;)*) => {$(
        impl<T: Plain, $($parameters)*> Buffer for $type {
            type Item = T;

            #[inline(always)]
            fn items(&self) -> &[T] {
                self
            }

            #[inline(always)]
            fn items_mut(&mut self) -> &mut [T] {
                self
            }
        }
    )*};
}

runs! {
    [] [T];
    [] Vec<T>;
    [const N: usize] [T; N];
}
