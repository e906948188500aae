//! Collectives that do not block.

use core::ptr::null_mut;

use crate::ffi::{IN_PLACE, call};
use crate::reduce::handle_of;
use crate::{Buffer, Predefined, Request, Result, Scope, machine, plain};

type Started<'scope, T> = Result<Request<'scope, &'scope mut [T]>>;

/// # Collectives
///
/// Each request gives back the items that the collective writes. None can be withdrawn, so a scope that
/// fails still waits for the other ranks to start theirs.
///
/// ```
/// # moc::test(3, |world| {
/// let (mut total, mut seed, mut ranks, me) = (1, world.rank(), [0_usize; 3], world.rank());
/// world.scope(|scope| {
///     let sum = scope.iall_reduce(&mut total, moc::Sum)?;
///     scope.ibroadcast(&mut seed, 2)?;
///     scope.iall_gather(&me, &mut ranks)?;
///     // Compute here.
///     assert_eq!(sum.wait()?, [3]);
///     scope.ibarrier()?.wait()
/// })?;
/// assert_eq!((seed, ranks), (2, [0, 1, 2]));
/// # Ok(()) });
/// ```
impl<'scope> Scope<'scope, '_> {
    /// Starts what [`Comm::broadcast`](crate::Comm::broadcast) does.
    #[track_caller]
    pub fn ibroadcast<B: Buffer + ?Sized>(
        &'scope self,
        buffer: &'scope mut B,
        root: usize,
    ) -> Started<'scope, B::Item> {
        machine::note_caller();
        let ((room, len, datatype), root) =
            (plain::room(buffer.items_mut())?, self.comm.member(root)?);
        // SAFETY: the items are borrowed for the scope.
        unsafe {
            self.adopt((room, len), false, |request| call!([len] MPI_Ibcast(room, len, datatype, root, self.comm.handle, request)))
        }
    }

    /// Starts what [`Comm::gather`](crate::Comm::gather) does.
    #[track_caller]
    pub fn igather<D, R>(
        &'scope self,
        data: &'scope D,
        room: &'scope mut R,
        root: usize,
    ) -> Started<'scope, D::Item>
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let ((data, given, datatype), (room, wanted, _)) =
            (plain::data(data.items())?, plain::room(room.items_mut())?);
        if self.comm.rank() == root {
            self.comm.require_blocks("igather", wanted, given)?;
        }
        let root = self.comm.member(root)?;
        // SAFETY: the root has room for every block, and the items are borrowed for the scope.
        unsafe {
            self.adopt((room, wanted), false, |request| call!([given] MPI_Igather(data, given, datatype, room, given, datatype, root, self.comm.handle, request)))
        }
    }

    /// Starts what [`Comm::scatter`](crate::Comm::scatter) does.
    #[track_caller]
    pub fn iscatter<D, R>(
        &'scope self,
        data: &'scope D,
        room: &'scope mut R,
        root: usize,
    ) -> Started<'scope, D::Item>
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let ((data, given, datatype), (room, wanted, _)) =
            (plain::data(data.items())?, plain::room(room.items_mut())?);
        if self.comm.rank() == root {
            self.comm.require_blocks("iscatter", given, wanted)?;
        }
        let root = self.comm.member(root)?;
        // SAFETY: the root has a block for every rank, and the items are borrowed for the scope.
        unsafe {
            self.adopt((room, wanted), false, |request| call!([wanted] MPI_Iscatter(data, wanted, datatype, room, wanted, datatype, root, self.comm.handle, request)))
        }
    }

    /// Starts what [`Comm::all_gather`](crate::Comm::all_gather) does.
    #[track_caller]
    pub fn iall_gather<D, R>(
        &'scope self,
        data: &'scope D,
        room: &'scope mut R,
    ) -> Started<'scope, D::Item>
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let ((data, given, datatype), (room, wanted, _)) =
            (plain::data(data.items())?, plain::room(room.items_mut())?);
        self.comm.require_blocks("iall_gather", wanted, given)?;
        // SAFETY: there is room for every block, and the items are borrowed for the scope.
        unsafe {
            self.adopt((room, wanted), false, |request| call!([given] MPI_Iallgather(data, given, datatype, room, given, datatype, self.comm.handle, request)))
        }
    }

    /// Starts what [`Comm::all_to_all`](crate::Comm::all_to_all) does.
    #[track_caller]
    pub fn iall_to_all<D, R>(
        &'scope self,
        data: &'scope D,
        room: &'scope mut R,
    ) -> Started<'scope, D::Item>
    where
        D: Buffer + ?Sized,
        R: Buffer<Item = D::Item> + ?Sized,
    {
        machine::note_caller();
        let ((data, given, datatype), (room, wanted, _)) =
            (plain::data(data.items())?, plain::room(room.items_mut())?);
        let len = given.div_ceil(self.comm.size());
        self.comm.require_blocks("iall_to_all", given, len)?;
        self.comm.require_blocks("iall_to_all", wanted, len)?;
        // SAFETY: both buffers have a block for every rank, and are borrowed for the scope.
        unsafe {
            self.adopt((room, wanted), false, |request| call!([len] MPI_Ialltoall(data, len, datatype, room, len, datatype, self.comm.handle, request)))
        }
    }

    /// Starts what [`Comm::reduce`](crate::Comm::reduce) does.
    #[track_caller]
    pub fn ireduce<B: Buffer + ?Sized>(
        &'scope self,
        buffer: &'scope mut B,
        op: impl Predefined<B::Item>,
        root: usize,
    ) -> Started<'scope, B::Item> {
        machine::note_caller();
        let ((items, len, datatype), op) = (plain::room(buffer.items_mut())?, handle_of(op));
        let (data, room) = if root == self.comm.rank() {
            (IN_PLACE, items)
        } else {
            (items.cast_const(), null_mut())
        };
        let root = self.comm.member(root)?;
        // SAFETY: the items are borrowed for the scope.
        unsafe {
            self.adopt((items, len), true, |request| call!([len] MPI_Ireduce(data, room, len, datatype, op, root, self.comm.handle, request)))
        }
    }

    /// Starts what [`Comm::all_reduce`](crate::Comm::all_reduce) does.
    #[track_caller]
    pub fn iall_reduce<B: Buffer + ?Sized>(
        &'scope self,
        buffer: &'scope mut B,
        op: impl Predefined<B::Item>,
    ) -> Started<'scope, B::Item> {
        machine::note_caller();
        let ((room, len, datatype), op) = (plain::room(buffer.items_mut())?, handle_of(op));
        // SAFETY: the items are borrowed for the scope.
        unsafe {
            self.adopt((room, len), true, |request| call!([len] MPI_Iallreduce(IN_PLACE, room, len, datatype, op, self.comm.handle, request)))
        }
    }

    /// Starts what [`Comm::scan`](crate::Comm::scan) does.
    #[track_caller]
    pub fn iscan<B: Buffer + ?Sized>(
        &'scope self,
        buffer: &'scope mut B,
        op: impl Predefined<B::Item>,
    ) -> Started<'scope, B::Item> {
        machine::note_caller();
        let ((room, len, datatype), op) = (plain::room(buffer.items_mut())?, handle_of(op));
        // SAFETY: the items are borrowed for the scope.
        unsafe {
            self.adopt((room, len), true, |request| call!([len] MPI_Iscan(IN_PLACE, room, len, datatype, op, self.comm.handle, request)))
        }
    }
}
