//! The types that messages are made of, and their MPI datatypes.

use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::RefCell;
use core::ffi::c_int;
use core::ops::Range;
use core::slice;

use moc_calls::abi;

use crate::ffi::{Handle, call};
use crate::job::{JobLocal, at_end};
use crate::{Buffer, Result};

/// A type that can travel in a message: an integer of up to 64 bits, a float, an array of a plain
/// type, or a struct of them with `#[derive(Plain)]`.
///
/// A struct travels field by field. It needs no `repr(C)`, its padding is never sent, and each field
/// is converted between the PPU and an SPE. Its fields can arrive with any values.
///
/// ```
/// #[derive(Clone, Copy, Default, moc::Plain)]
/// struct Particle {
///     kind: u8,
///     position: [f64; 3],
/// }
///
/// # moc::test(2, |world| {
/// let mut particle = Particle::default();
/// if world.rank() == 0 {
///     particle = Particle { kind: 7, position: [1.0, 2.0, 3.0] };
/// }
/// world.broadcast(&mut particle, 0)?;
/// assert_eq!(particle.position[2], 3.0);
/// # Ok(()) });
/// ```
///
/// A receive that fails may leave the bits of another type, so any must be a valid value. That rules
/// out `bool`, `char`, enums, references and whatever holds one:
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, moc::Plain)]
/// struct Cell {
///     is_alive: bool,
/// }
/// ```
///
/// ```compile_fail
/// #[derive(Clone, Copy, moc::Plain)]
/// enum Cell {
///     Dead,
///     Alive,
/// }
/// ```
///
/// # Safety
///
/// Derive it, and do not implement it by hand: its items are private to this crate.
#[diagnostic::on_unimplemented(
    note = "numbers, arrays of them and structs with `#[derive(moc::Plain)]` can be sent",
    note = "bool, char, enums and references cannot, since a message may hold any bits"
)]
pub unsafe trait Plain: Copy + 'static {
    #[doc(hidden)]
    const SHAPE: Shape;

    /// Lists the parts of a type that is not a number.
    #[doc(hidden)]
    fn describe(_fields: &mut Fields) {}
}

/// What is known of a plain type at compile time.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The predefined datatype, for a number.
    number: Option<Handle>,
    /// Its size without padding.
    bytes: usize,
    /// The same on an SPE, whose `usize` is the shortest.
    spe_bytes: usize,
}

impl Shape {
    /// That of a struct with these fields.
    pub const fn of_struct(mut fields: &[Self]) -> Self {
        let (mut bytes, mut spe_bytes) = (0, 0);
        while let [field, rest @ ..] = fields {
            (bytes, spe_bytes) = (bytes + field.bytes, spe_bytes + field.spe_bytes);
            fields = rest;
        }
        Self {
            number: None,
            bytes,
            spe_bytes,
        }
    }
}

/// The bytes that an item takes in a message that has been received.
#[inline(always)]
pub const fn item_bytes<T: Plain>() -> usize {
    const { assert!(T::SHAPE.bytes > 0, "an item of a message cannot be empty") };
    T::SHAPE.bytes
}

/// The most items in a message that a probe has measured. The PPU measures a struct as an SPE would.
pub fn most_items<T: Plain>(bytes: usize) -> usize {
    match T::SHAPE.number {
        Some(_) => bytes.div_ceil(item_bytes::<T>()),
        None => bytes.div_ceil(T::SHAPE.spe_bytes),
    }
}

macro_rules! numbers {
    ($($type:ty: $datatype:ident, as $on_spe:ty;)*) => {$(
        // SAFETY: any bits are a number, and the datatype has its size on every machine.
        unsafe impl Plain for $type {
            const SHAPE: Shape = Shape {
                number: Some(abi::$datatype),
                bytes: size_of::<Self>(),
                spe_bytes: size_of::<$on_spe>(),
            };
        }

        impl Buffer for $type {
            type Item = Self;

            #[inline(always)]
            fn items(&self) -> &[Self] {
                slice::from_ref(self)
            }

            #[inline(always)]
            fn items_mut(&mut self) -> &mut [Self] {
                slice::from_mut(self)
            }
        }

        impl Number for $type {}
    )*};
}

/// A type that the predefined operators take.
pub trait Number: Plain {}

const _: () = assert!(size_of::<usize>() == size_of::<core::ffi::c_ulong>());

numbers! {
    u8: MPI_UINT8_T, as u8;
    i8: MPI_INT8_T, as i8;
    u16: MPI_UINT16_T, as u16;
    i16: MPI_INT16_T, as i16;
    u32: MPI_UINT32_T, as u32;
    i32: MPI_INT32_T, as i32;
    u64: MPI_UINT64_T, as u64;
    i64: MPI_INT64_T, as i64;
    usize: MPI_UNSIGNED_LONG, as u32;
    isize: MPI_LONG, as i32;
    f32: MPI_FLOAT, as f32;
    f64: MPI_DOUBLE, as f64;
}

// SAFETY: an array is its items, with nothing between them.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const SHAPE: Shape = Shape {
        number: None,
        bytes: N * T::SHAPE.bytes,
        spe_bytes: N * T::SHAPE.spe_bytes,
    };

    fn describe(fields: &mut Fields) {
        const {
            assert!(
                N <= c_int::MAX as usize,
                "the array is too long to be an item"
            )
        };
        fields.push::<T>(0, N as c_int);
    }
}

/// The parts of a type, in the order of their declaration, which is the same on every machine.
pub struct Fields(Vec<Field>);

struct Field {
    offset: usize,
    count: c_int,
    datatype: fn() -> Result<Handle>,
}

impl Fields {
    /// Adds the field that the function reads.
    pub fn add<S, T: Plain>(&mut self, offset: usize, _field: fn(S) -> T) {
        self.push::<T>(offset, 1);
    }

    fn push<T: Plain>(&mut self, offset: usize, count: c_int) {
        if T::SHAPE.bytes > 0 {
            self.0.push(Field {
                offset,
                count,
                datatype: find::<T>,
            });
        }
    }

    /// Makes the datatype of a type of `size` bytes with these parts.
    fn commit(self, size: usize) -> Result<Handle> {
        let (mut counts, mut offsets, mut types) = (Vec::new(), Vec::new(), Vec::new());
        for field in self.0 {
            counts.push(field.count);
            offsets.push(field.offset as isize);
            types.push((field.datatype)()?);
        }
        let (len, mut tight, mut whole) = (types.len() as c_int, 0, 0);
        // SAFETY: the three arrays have `len` entries.
        unsafe {
            call!(MPI_Type_create_struct(
                len,
                counts.as_ptr(),
                offsets.as_ptr(),
                types.as_ptr(),
                &mut tight
            ))?;
            call!(MPI_Type_create_resized(tight, 0, size as isize, &mut whole))?;
            call!(MPI_Type_free(&mut tight))?;
            call!(MPI_Type_commit(&mut whole))?;
        }
        Ok(whole)
    }
}

/// The datatypes that have been made so far.
static DATATYPES: JobLocal<Vec<(TypeId, Handle)>> = JobLocal(RefCell::new(Vec::new()));

/// The datatype of the items of a message.
#[inline(always)]
pub fn datatype<T: Plain>() -> Result<Handle> {
    item_bytes::<T>();
    find::<T>()
}

#[inline(always)]
fn find<T: Plain>() -> Result<Handle> {
    match T::SHAPE.number {
        Some(predefined) => Ok(predefined),
        None => derived(TypeId::of::<T>(), size_of::<T>(), T::describe),
    }
}

fn derived(id: TypeId, size: usize, describe: fn(&mut Fields)) -> Result<Handle> {
    if let Some(&(_, known)) = DATATYPES.0.borrow().iter().find(|it| it.0 == id) {
        return Ok(known);
    }
    let mut fields = Fields(Vec::new());
    describe(&mut fields);
    let datatype = fields.commit(size)?;
    DATATYPES.0.borrow_mut().push((id, datatype));
    at_end(free_datatypes);
    Ok(datatype)
}

/// Whether it has no padding.
#[inline(always)]
pub const fn is_dense<T: Plain>() -> bool {
    item_bytes::<T>() == size_of::<T>()
}

/// The bytes of an item from its first field to its last.
#[inline]
pub fn span<T: Plain>() -> Result<Range<usize>> {
    if is_dense::<T>() {
        return Ok(0..size_of::<T>());
    }
    let (mut start, mut len) = (0, 0);
    // SAFETY: the call writes only the two variables.
    unsafe { call!(MPI_Type_get_true_extent(find::<T>()?, &mut start, &mut len))? };
    Ok(start as usize..(start + len) as usize)
}

/// Frees the datatypes, which `moc run --check` would otherwise report.
fn free_datatypes() -> Result {
    for (_, mut datatype) in DATATYPES.0.take() {
        // SAFETY: the handle is live, and is not used again.
        unsafe { call!(MPI_Type_free(&mut datatype))? };
    }
    Ok(())
}

/// A slice as C takes it.
#[inline(always)]
pub fn data<T: Plain>(items: &[T]) -> Result<(*const u8, usize, Handle)> {
    let address = address::<T>(items.as_ptr().cast_mut().cast(), items.len());
    Ok((address, items.len(), datatype::<T>()?))
}

/// A slice as C overwrites it, with any bits.
#[inline(always)]
pub fn room<T: Plain>(items: &mut [T]) -> Result<(*mut u8, usize, Handle)> {
    let address = address::<T>(items.as_mut_ptr().cast(), items.len());
    Ok((address, items.len(), datatype::<T>()?))
}

/// Zeroes items into which a failed reduction may have copied memory that was never written.
#[cold]
pub fn clear<T: Plain>(items: &mut [T]) {
    // SAFETY: any bits are a `T`.
    unsafe { items.as_mut_ptr().write_bytes(0, items.len()) }
}

/// An empty slice of bytes may have the address 1, which C would take for `MPI_IN_PLACE`.
#[inline(always)]
pub fn address<T>(start: *mut u8, len: usize) -> *mut u8 {
    match align_of::<T>() == abi::MPI_IN_PLACE && len == 0 {
        true => core::ptr::dangling_mut::<u64>().cast(),
        false => start,
    }
}
