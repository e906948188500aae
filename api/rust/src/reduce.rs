//! Reductions, and closures as their operators.

use core::cell::RefCell;
use core::ffi::c_int;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::{null, null_mut};

use moc_calls::abi;

use crate::ffi::{self, Handle, IN_PLACE, call};
use crate::job::{JobLocal, at_end, or_end_job};
use crate::plain::{self, Number};
use crate::{Buffer, Comm, Plain, Result, machine};

/// How a reduction combines two items: [`Sum`], [`Product`], [`Min`] or [`Max`] for numbers, or a
/// closure `Fn(T, T) -> T` for any plain type.
///
/// A closure must be associative, but need not commute: its left operand comes from lower ranks. If
/// it panics, the job ends, since other ranks would otherwise get a wrong result.
///
/// ```
/// #[derive(Clone, Copy, moc::Plain)]
/// struct Best {
///     score: f64,
///     rank: usize,
/// }
///
/// # moc::test(3, |world| {
/// let mut best = Best { score: [0.5, 0.9, 0.9][world.rank()], rank: world.rank() };
/// world.all_reduce(&mut best, |a: Best, b: Best| if b.score > a.score { b } else { a })?;
/// assert_eq!(best.rank, 1);
/// # Ok(()) });
/// ```
///
/// The closure is `Sync`, which keeps it from communicating in the middle of the reduction:
///
/// ```compile_fail,E0277
/// moc::run(|world| world.all_reduce(&mut 1, |a: i32, b: i32| world.barrier().map_or(a, |()| b)));
/// ```
#[diagnostic::on_unimplemented(
    note = "Sum, Product, Min and Max take numbers; for other items, pass a closure `|a: {T}, b: {T}| ...`"
)]
pub trait Operator<T>: sealed::Operator<T> {}

impl<T: Plain, F: Fn(T, T) -> T + Sync> Operator<T> for F {}

/// [`Sum`], [`Product`], [`Min`] or [`Max`]. What goes on after its call has returned takes only these.
pub trait Predefined<T>: Operator<T> + sealed::Predefined {}

mod sealed {
    use super::*;

    pub trait Predefined {
        const HANDLE: Handle;
    }

    pub trait Operator<T> {
        /// Gives `work` a handle that applies to items of `T`. A bound on the public trait lets any
        /// program call this, so it asks for a communicator as proof of the job and the thread.
        fn lend(&self, _: &Comm, work: impl FnOnce(Handle) -> Result) -> Result;
    }

    impl<T: Plain, F: Fn(T, T) -> T + Sync> Operator<T> for F {
        fn lend(&self, _: &Comm, work: impl FnOnce(Handle) -> Result) -> Result {
            let fields = plain::span::<T>()?;
            // SAFETY: both hold `count` items. The library's own copies may be less aligned than `T`
            // asks, and lack the padding before the first item and after the last.
            let combine = |left: *const u8, right: *mut u8, count: usize| unsafe {
                for index in 0..count {
                    let (a, b) = (left.cast::<T>(), right.cast::<T>());
                    let (a, b) = (a.wrapping_add(index), b.wrapping_add(index));
                    if plain::is_dense::<T>() || (0 < index && index + 1 < count) {
                        b.write_unaligned(self(a.read_unaligned(), b.read_unaligned()));
                    } else {
                        let (mut x, mut y) = (MaybeUninit::uninit(), MaybeUninit::uninit());
                        copy_part(a, x.as_mut_ptr(), &fields);
                        copy_part(b, y.as_mut_ptr(), &fields);
                        copy_part(&self(x.assume_init(), y.assume_init()), b, &fields);
                    }
                }
            };
            lend_function(&combine, false, work)
        }
    }
}

/// # Safety
/// These bytes of the one item can be read, and those of the other written.
unsafe fn copy_part<T>(from: *const T, to: *mut T, bytes: &Range<usize>) {
    let (from, to) = (
        from.wrapping_byte_add(bytes.start),
        to.wrapping_byte_add(bytes.start),
    );
    // SAFETY: as the caller promises.
    unsafe { to.cast::<u8>().copy_from(from.cast(), bytes.len()) }
}

macro_rules! predefined {
    ($($(#[$doc:meta])* $name:ident = $handle:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl<T: Number> Operator<T> for $name {}
        impl<T: Number> Predefined<T> for $name {}

        impl sealed::Predefined for $name {
            const HANDLE: Handle = abi::$handle;
        }

        impl<T: Number> sealed::Operator<T> for $name {
            #[inline(always)]
            fn lend(&self, _: &Comm, work: impl FnOnce(Handle) -> Result) -> Result {
                work(abi::$handle)
            }
        }
    )*};
}

predefined! {
    /// The [`Operator`] that adds. Integers wrap.
    Sum = MPI_SUM;
    /// The [`Operator`] that multiplies. Integers wrap.
    Product = MPI_PROD;
    /// The [`Operator`] that takes the least. With a NaN, it is unspecified which operand it takes.
    Min = MPI_MIN;
    /// The [`Operator`] that takes the greatest. With a NaN, it is unspecified which operand it takes.
    Max = MPI_MAX;
}

pub fn handle_of<T, P: Predefined<T>>(_: P) -> Handle {
    P::HANDLE
}

/// Sets `right = left ∘ right`, for so many items.
type Combine<'a> = &'a dyn Fn(*const u8, *mut u8, usize);

/// The [`Combine`] of the reduction under way. C passes its operators no data of their own.
static CURRENT: JobLocal<*const ()> = JobLocal(RefCell::new(null()));

/// The operators that call it, once they are made: the one that does not commute, and the other.
static HANDLES: JobLocal<[Option<Handle>; 2]> = JobLocal(RefCell::new([None; 2]));

/// Gives `work` a handle for `combine`.
#[inline]
fn lend_function(combine: Combine, commutes: bool, work: impl FnOnce(Handle) -> Result) -> Result {
    unsafe extern "C" fn apply(
        left: *const u8,
        right: *mut u8,
        count: *const c_int,
        _: *const Handle,
    ) {
        let current = *CURRENT.0.borrow();
        // SAFETY: it is called only by the blocking call in `work`, which `combine` outlives.
        let (combine, count) = unsafe { (*current.cast::<Combine>(), *count as usize) };
        or_end_job("an operator panicked", || combine(left, right, count));
    }

    let op = match &mut HANDLES.0.borrow_mut()[usize::from(commutes)] {
        Some(known) => *known,
        unknown => {
            let mut op = 0;
            // SAFETY: `apply` has the type that C expects.
            unsafe { call!(MPI_Op_create(apply, commutes.into(), &mut op))? };
            at_end(free_operators);
            *unknown.insert(op)
        }
    };
    // `Sync` is only a hint that an operator does not reduce: a wrapper can give it to a `&Comm`.
    let outer = CURRENT.0.replace((&raw const combine).cast());
    let outcome = work(op);
    CURRENT.0.replace(outer);
    outcome
}

/// Frees the handles, which `moc run --check` would otherwise report.
fn free_operators() -> Result {
    for mut op in HANDLES.0.take().into_iter().flatten() {
        // SAFETY: the handle is live, and is not used again.
        unsafe { call!(MPI_Op_free(&mut op))? };
    }
    Ok(())
}

/// Who gets what in a reduction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Root(usize),
    All,
    Prefix,
    ExclusivePrefix,
}

/// # Reductions
///
/// They combine the ranks' buffers item by item, and put the result in the place of the operand.
/// The same operands on the same ranks give the same bits in every run.
impl Comm<'_> {
    /// Combines all ranks' buffers into the root's. The others are left as they are.
    #[inline]
    #[track_caller]
    pub fn reduce<B: Buffer + ?Sized>(
        &self,
        buffer: &mut B,
        op: impl Operator<B::Item>,
        root: usize,
    ) -> Result {
        self.combine(Reach::Root(root), buffer.items_mut(), op)
    }

    /// Combines all ranks' buffers, and gives every rank the same result.
    ///
    /// ```
    /// # moc::test(4, |world| {
    /// let mut extremes = [world.rank() as f64, -(world.rank() as f64)];
    /// world.all_reduce(&mut extremes, moc::Max)?;
    /// assert_eq!(extremes, [3.0, 0.0]);
    /// # Ok(()) });
    /// ```
    #[inline]
    #[track_caller]
    pub fn all_reduce<B: Buffer + ?Sized>(
        &self,
        buffer: &mut B,
        op: impl Operator<B::Item>,
    ) -> Result {
        self.combine(Reach::All, buffer.items_mut(), op)
    }

    /// Gives each rank the combination of the buffers of the ranks up to and including itself.
    #[inline]
    #[track_caller]
    pub fn scan<B: Buffer + ?Sized>(&self, buffer: &mut B, op: impl Operator<B::Item>) -> Result {
        self.combine(Reach::Prefix, buffer.items_mut(), op)
    }

    /// Gives each rank the combination of the buffers of the ranks below it. Rank 0's buffer is left
    /// as it is.
    #[inline]
    #[track_caller]
    pub fn exclusive_scan<B: Buffer + ?Sized>(
        &self,
        buffer: &mut B,
        op: impl Operator<B::Item>,
    ) -> Result {
        self.combine(Reach::ExclusivePrefix, buffer.items_mut(), op)
    }

    /// Combines all ranks' `data`, which has a block for each rank, and gives each rank its block.
    ///
    /// ```
    /// # moc::test(2, |world| {
    /// let mut sum = 0;
    /// world.reduce_scatter(&[1, 10], &mut sum, moc::Sum)?;
    /// assert_eq!(sum, [2, 20][world.rank()]);
    /// # Ok(()) });
    /// ```
    #[track_caller]
    pub fn reduce_scatter<D, R>(&self, data: &D, room: &mut R, op: impl Operator<D::Item>) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (items, (data, total, datatype)) = (room.items_mut(), plain::data(data.items())?);
        let (room, len, _) = plain::room(items)?;
        self.require_blocks("reduce_scatter", total, len)?;
        // SAFETY: there is a block for every rank, and room for one.
        let run = |op| unsafe {
            call!([len] MPI_Reduce_scatter_block(data, room, len, datatype, op, self.handle))
        };
        op.lend(self, run).inspect_err(|_| plain::clear(items))
    }

    /// The same with blocks of different lengths.
    ///
    /// ```
    /// # moc::test(2, |world| {
    /// let mut sums = vec![0; world.rank() + 1];
    /// world.reduce_scatter_v(&[1, 10, 100], &[1, 2], &mut sums, |a: i32, b: i32| a + b)?;
    /// assert_eq!(sums.last(), Some(&[2, 200][world.rank()]));
    /// # Ok(()) });
    /// ```
    #[track_caller]
    pub fn reduce_scatter_v<D, R>(
        &self,
        data: &D,
        counts: &[usize],
        room: &mut R,
        op: impl Operator<D::Item>,
    ) -> Result
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let (items, (data, total, datatype)) = (room.items_mut(), plain::data(data.items())?);
        let (room, len, _) = plain::room(items)?;
        let (blocks, _) = self.blocks_at(self.rank(), "reduce_scatter_v", counts, total, len)?;
        // SAFETY: the blocks are within the data, and there is room for this rank's.
        let run = |op| unsafe {
            call!(MPI_Reduce_scatter(
                data,
                room,
                blocks.arrays().0,
                datatype,
                op,
                self.handle
            ))
        };
        op.lend(self, run).inspect_err(|_| plain::clear(items))
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn combine<T: Plain>(
        &self,
        reach: Reach,
        items: &mut [T],
        op: impl Operator<T>,
    ) -> Result {
        machine::note_caller();
        if let Reach::Root(root) = reach {
            self.member(root)?;
        }
        let buffer = plain::room(items)?;
        // SAFETY: the items are borrowed until the call returns, and the operator is one for them.
        op.lend(
            self,
            #[inline(always)]
            |op| unsafe { self.combine_raw(reach, buffer, op) },
        )
        .inspect_err(|_| plain::clear(items))
    }

    /// Reduces with a function that is given whole buffers, and sets `right = left ∘ right`.
    pub(crate) fn combine_whole(
        &self,
        reach: Reach,
        values: &mut [f64],
        commutes: bool,
        function: &(dyn Fn(&[f64], &mut [f64]) + Sync),
    ) -> Result {
        let (address, len, number) = plain::room(values)?;
        // SAFETY: the one item is `len` aligned numbers, and the operands are apart.
        let combine = |left: *const u8, right: *mut u8, _| unsafe {
            let left = core::slice::from_raw_parts(left.cast(), len);
            function(left, core::slice::from_raw_parts_mut(right.cast(), len));
        };
        let mut whole = 0;
        // SAFETY: the datatype covers the values, which are borrowed until the calls return.
        unsafe {
            call!([len] MPI_Type_contiguous(len, number, &mut whole))?;
            call!(MPI_Type_commit(&mut whole))?;
            let buffer = (address, len.min(1), whole);
            let outcome =
                lend_function(&combine, commutes, |op| self.combine_raw(reach, buffer, op));
            ffi::MPI_Type_free(&mut whole);
            outcome.inspect_err(|_| plain::clear(values))
        }
    }

    /// # Safety
    /// The buffer is writable, the operator applies to its datatype, and any root is a rank.
    #[inline(always)]
    unsafe fn combine_raw(
        &self,
        reach: Reach,
        (room, len, datatype): (*mut u8, usize, Handle),
        op: Handle,
    ) -> Result {
        let comm = self.handle;
        // SAFETY: as the caller promises.
        unsafe {
            match reach {
                Reach::Root(root) => {
                    let (data, room) = match root == self.rank() {
                        true => (IN_PLACE, room),
                        false => (room.cast_const(), null_mut()),
                    };
                    call!([len] MPI_Reduce(data, room, len, datatype, op, root as c_int, comm))
                }
                Reach::All => call!([len] MPI_Allreduce(IN_PLACE, room, len, datatype, op, comm)),
                Reach::Prefix => call!([len] MPI_Scan(IN_PLACE, room, len, datatype, op, comm)),
                Reach::ExclusivePrefix => {
                    call!([len] MPI_Exscan(IN_PLACE, room, len, datatype, op, comm))
                }
            }
        }
    }
}
