//! The C interface, which this crate is built on so that it shares its checks, deadlock reports and
//! traces.
//!
//! One thread makes all calls: only [`run`](crate::run) makes a [`Comm`](crate::Comm), once in a
//! process, and nothing that can call the library is `Send` or `Sync`. No `SAFETY` comment repeats
//! that.

use alloc::vec::Vec;
use core::ffi::c_int;

use moc_calls::abi;

use crate::{Error, ErrorKind, Result};

/// A communicator, a datatype, an operator or a request.
pub type Handle = usize;

pub const IN_PLACE: *const u8 = core::ptr::without_provenance(abi::MPI_IN_PLACE);

/// `MPI_Status`.
#[derive(Default)]
#[repr(C)]
pub struct RawStatus {
    pub source: c_int,
    pub tag: c_int,
    error: c_int,
    /// The low half, then the high one. Reading them saves a call of `MPI_Get_count`.
    bytes: [u32; 2],
    rest: [c_int; 3],
}

impl RawStatus {
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        (u64::from(self.bytes[0]) | u64::from(self.bytes[1]) << 32) as usize
    }
}

pub type UserFunction = unsafe extern "C" fn(*const u8, *mut u8, *const c_int, *const Handle);

/// Declares calls in both forms: `Count` is an `int` in the first, and an `MPI_Count` in the second.
macro_rules! both_forms {
    ($($narrow:ident | $wide:ident $parameters:tt;)*) => {
        pub mod narrow {
            use super::*;
            type Count = c_int;
            unsafe extern "C" { $(pub fn $narrow $parameters -> c_int;)* }
        }
        pub mod wide {
            use super::*;
            type Count = i64;
            unsafe extern "C" { $(#[link_name = stringify!($wide)] pub fn $narrow $parameters -> c_int;)* }
        }
    };
}

both_forms! {
    MPI_Send | MPI_Send_c(data: *const u8, count: Count, datatype: Handle, to: c_int, tag: c_int, comm: Handle);
    MPI_Ssend | MPI_Ssend_c(data: *const u8, count: Count, datatype: Handle, to: c_int, tag: c_int, comm: Handle);
    MPI_Isend | MPI_Isend_c(data: *const u8, count: Count, datatype: Handle, to: c_int, tag: c_int, comm: Handle,
        request: *mut Handle);
    MPI_Recv | MPI_Recv_c(room: *mut u8, count: Count, datatype: Handle, from: c_int, tag: c_int, comm: Handle,
        status: *mut RawStatus);
    MPI_Irecv | MPI_Irecv_c(room: *mut u8, count: Count, datatype: Handle, from: c_int, tag: c_int, comm: Handle,
        request: *mut Handle);
    MPI_Sendrecv | MPI_Sendrecv_c(data: *const u8, count: Count, datatype: Handle, to: c_int, tag: c_int,
        room: *mut u8, capacity: Count, room_type: Handle, from: c_int, room_tag: c_int, comm: Handle,
        status: *mut RawStatus);
    MPI_Bcast | MPI_Bcast_c(room: *mut u8, count: Count, datatype: Handle, root: c_int, comm: Handle);
    MPI_Gather | MPI_Gather_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, root: c_int, comm: Handle);
    MPI_Scatter | MPI_Scatter_c(data: *const u8, each: Count, datatype: Handle,
        room: *mut u8, count: Count, room_type: Handle, root: c_int, comm: Handle);
    MPI_Allgather | MPI_Allgather_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, comm: Handle);
    MPI_Alltoall | MPI_Alltoall_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, comm: Handle);
    MPI_Reduce | MPI_Reduce_c(data: *const u8, room: *mut u8, count: Count, datatype: Handle, op: Handle,
        root: c_int, comm: Handle);
    MPI_Allreduce | MPI_Allreduce_c(data: *const u8, room: *mut u8, count: Count, datatype: Handle, op: Handle,
        comm: Handle);
    MPI_Scan | MPI_Scan_c(data: *const u8, room: *mut u8, count: Count, datatype: Handle, op: Handle, comm: Handle);
    MPI_Exscan | MPI_Exscan_c(data: *const u8, room: *mut u8, count: Count, datatype: Handle, op: Handle, comm: Handle);
    MPI_Reduce_scatter_block | MPI_Reduce_scatter_block_c(data: *const u8, room: *mut u8, each: Count, datatype: Handle,
        op: Handle, comm: Handle);
    MPI_Neighbor_allgather | MPI_Neighbor_allgather_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, comm: Handle);
    MPI_Neighbor_alltoall | MPI_Neighbor_alltoall_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, comm: Handle);

    MPI_Ibcast | MPI_Ibcast_c(room: *mut u8, count: Count, datatype: Handle, root: c_int, comm: Handle, request: *mut Handle);
    MPI_Igather | MPI_Igather_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, root: c_int, comm: Handle, request: *mut Handle);
    MPI_Iscatter | MPI_Iscatter_c(data: *const u8, each: Count, datatype: Handle,
        room: *mut u8, count: Count, room_type: Handle, root: c_int, comm: Handle, request: *mut Handle);
    MPI_Iallgather | MPI_Iallgather_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, comm: Handle, request: *mut Handle);
    MPI_Ialltoall | MPI_Ialltoall_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, comm: Handle, request: *mut Handle);
    MPI_Ireduce | MPI_Ireduce_c(data: *const u8, room: *mut u8, count: Count, datatype: Handle, op: Handle,
        root: c_int, comm: Handle, request: *mut Handle);
    MPI_Iallreduce | MPI_Iallreduce_c(data: *const u8, room: *mut u8, count: Count, datatype: Handle, op: Handle,
        comm: Handle, request: *mut Handle);
    MPI_Iscan | MPI_Iscan_c(data: *const u8, room: *mut u8, count: Count, datatype: Handle, op: Handle,
        comm: Handle, request: *mut Handle);

    MPI_Send_init | MPI_Send_init_c(data: *const u8, count: Count, datatype: Handle, to: c_int, tag: c_int, comm: Handle,
        request: *mut Handle);
    MPI_Recv_init | MPI_Recv_init_c(room: *mut u8, count: Count, datatype: Handle, from: c_int, tag: c_int, comm: Handle,
        request: *mut Handle);
    MPI_Bcast_init | MPI_Bcast_init_c(room: *mut u8, count: Count, datatype: Handle, root: c_int, comm: Handle,
        info: Handle, request: *mut Handle);
    MPI_Allgather_init | MPI_Allgather_init_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, comm: Handle, info: Handle, request: *mut Handle);
    MPI_Alltoall_init | MPI_Alltoall_init_c(data: *const u8, count: Count, datatype: Handle,
        room: *mut u8, each: Count, room_type: Handle, comm: Handle, info: Handle, request: *mut Handle);
    MPI_Allreduce_init | MPI_Allreduce_init_c(data: *const u8, room: *mut u8, count: Count, datatype: Handle, op: Handle,
        comm: Handle, info: Handle, request: *mut Handle);

    MPI_Rput | MPI_Rput_c(data: *const u8, count: Count, datatype: Handle,
        target: c_int, index: isize, its_count: Count, its_type: Handle, window: Handle, request: *mut Handle);
    MPI_Rget | MPI_Rget_c(room: *mut u8, count: Count, datatype: Handle,
        target: c_int, index: isize, its_count: Count, its_type: Handle, window: Handle, request: *mut Handle);
    MPI_Raccumulate | MPI_Raccumulate_c(data: *const u8, count: Count, datatype: Handle,
        target: c_int, index: isize, its_count: Count, its_type: Handle, op: Handle, window: Handle, request: *mut Handle);

    MPI_File_read_at | MPI_File_read_at_c(file: Handle, index: i64, room: *mut u8, count: Count, datatype: Handle,
        status: *mut RawStatus);
    MPI_File_read_at_all | MPI_File_read_at_all_c(file: Handle, index: i64, room: *mut u8, count: Count, datatype: Handle,
        status: *mut RawStatus);
    MPI_File_write_at | MPI_File_write_at_c(file: Handle, index: i64, data: *const u8, count: Count, datatype: Handle,
        status: *mut RawStatus);
    MPI_File_write_at_all | MPI_File_write_at_all_c(file: Handle, index: i64, data: *const u8, count: Count,
        datatype: Handle, status: *mut RawStatus);
    MPI_File_write_ordered | MPI_File_write_ordered_c(file: Handle, data: *const u8, count: Count, datatype: Handle,
        status: *mut RawStatus);

    MPI_Type_contiguous | MPI_Type_contiguous_c(count: Count, old: Handle, new: *mut Handle);
}

#[rustfmt::skip]
unsafe extern "C" {
    pub fn MPI_Init_thread(argc: *mut c_int, argv: *mut u8, required: c_int, provided: *mut c_int) -> c_int;
    pub fn MPI_Finalize() -> c_int;
    pub fn MPI_Abort(comm: Handle, code: c_int) -> !;
    pub fn MPI_Wtime() -> f64;

    pub fn MPI_Comm_set_errhandler(comm: Handle, handler: Handle) -> c_int;
    pub fn MPI_Comm_rank(comm: Handle, rank: *mut c_int) -> c_int;
    pub fn MPI_Comm_size(comm: Handle, size: *mut c_int) -> c_int;
    pub fn MPI_Comm_dup(comm: Handle, new: *mut Handle) -> c_int;
    pub fn MPI_Comm_split(comm: Handle, color: c_int, key: c_int, new: *mut Handle) -> c_int;
    pub fn MPI_Comm_free(comm: *mut Handle) -> c_int;

    pub fn MPI_Probe(from: c_int, tag: c_int, comm: Handle, status: *mut RawStatus) -> c_int;
    pub fn MPI_Iprobe(from: c_int, tag: c_int, comm: Handle, flag: *mut c_int, status: *mut RawStatus) -> c_int;
    pub fn MPI_Wait(request: *mut Handle, status: Option<&mut RawStatus>) -> c_int;
    pub fn MPI_Waitany(count: c_int, requests: *mut Handle, index: *mut c_int, status: *mut RawStatus) -> c_int;
    pub fn MPI_Request_get_status(request: Handle, flag: *mut c_int, status: *mut RawStatus) -> c_int;
    pub fn MPI_Cancel(request: *mut Handle) -> c_int;
    pub fn MPI_Test_cancelled(status: *const RawStatus, flag: *mut c_int) -> c_int;

    pub fn MPI_Barrier(comm: Handle) -> c_int;
    pub fn MPI_Gatherv(data: *const u8, count: c_int, datatype: Handle,
        room: *mut u8, counts: *const c_int, starts: *const c_int, room_type: Handle, root: c_int, comm: Handle) -> c_int;
    pub fn MPI_Scatterv(data: *const u8, counts: *const c_int, starts: *const c_int, datatype: Handle,
        room: *mut u8, count: c_int, room_type: Handle, root: c_int, comm: Handle) -> c_int;
    pub fn MPI_Allgatherv(data: *const u8, count: c_int, datatype: Handle,
        room: *mut u8, counts: *const c_int, starts: *const c_int, room_type: Handle, comm: Handle) -> c_int;
    pub fn MPI_Alltoallv(data: *const u8, counts: *const c_int, starts: *const c_int, datatype: Handle,
        room: *mut u8, room_counts: *const c_int, room_starts: *const c_int, room_type: Handle, comm: Handle) -> c_int;

    pub fn MPI_Reduce_scatter(data: *const u8, room: *mut u8, counts: *const c_int, datatype: Handle, op: Handle,
        comm: Handle) -> c_int;
    pub fn MPI_Ibarrier(comm: Handle, request: *mut Handle) -> c_int;
    pub fn MPI_Start(request: *mut Handle) -> c_int;
    pub fn MPI_Request_free(request: *mut Handle) -> c_int;

    pub fn MPI_Dims_create(size: c_int, count: c_int, lengths: *mut c_int) -> c_int;
    pub fn MPI_Cart_create(comm: Handle, count: c_int, lengths: *const c_int, periods: *const c_int, reorders: c_int,
        new: *mut Handle) -> c_int;
    pub fn MPI_Cart_shift(comm: Handle, axis: c_int, steps: c_int, from: *mut c_int, to: *mut c_int) -> c_int;
    pub fn MPI_Cart_sub(comm: Handle, kept: *const c_int, new: *mut Handle) -> c_int;
    pub fn MPI_Dist_graph_create_adjacent(comm: Handle, in_degree: c_int, sources: *const c_int, weights: *const c_int,
        out_degree: c_int, destinations: *const c_int, out_weights: *const c_int, info: Handle, reorders: c_int,
        new: *mut Handle) -> c_int;

    pub fn MPI_Win_allocate(bytes: isize, unit: c_int, info: Handle, comm: Handle, base: *mut *mut u8, new: *mut Handle) -> c_int;
    pub fn MPI_Win_set_errhandler(window: Handle, handler: Handle) -> c_int;
    pub fn MPI_Win_free(window: *mut Handle) -> c_int;
    pub fn MPI_Win_fence(assertion: c_int, window: Handle) -> c_int;
    pub fn MPI_Win_lock(mode: c_int, target: c_int, assertion: c_int, window: Handle) -> c_int;
    pub fn MPI_Win_unlock(target: c_int, window: Handle) -> c_int;
    pub fn MPI_Win_lock_all(assertion: c_int, window: Handle) -> c_int;
    pub fn MPI_Win_unlock_all(window: Handle) -> c_int;
    pub fn MPI_Win_flush(target: c_int, window: Handle) -> c_int;
    pub fn MPI_Win_flush_all(window: Handle) -> c_int;
    pub fn MPI_Rget_accumulate(data: *const u8, count: c_int, datatype: Handle, room: *mut u8, capacity: c_int, room_type: Handle,
        target: c_int, index: isize, its_count: c_int, its_type: Handle, op: Handle, window: Handle, request: *mut Handle) -> c_int;
    pub fn MPI_Compare_and_swap(new: *const u8, expected: *const u8, old: *mut u8, datatype: Handle, target: c_int,
        index: isize, window: Handle) -> c_int;

    pub fn MPI_File_open(comm: Handle, path: *const core::ffi::c_char, mode: c_int, info: Handle, new: *mut Handle) -> c_int;
    pub fn MPI_File_close(file: *mut Handle) -> c_int;
    pub fn MPI_File_set_view(file: Handle, start: i64, unit: Handle, filetype: Handle, representation: *const core::ffi::c_char,
        info: Handle) -> c_int;
    pub fn MPI_File_get_size(file: Handle, bytes: *mut i64) -> c_int;
    pub fn MPI_File_set_size(file: Handle, bytes: i64) -> c_int;
    pub fn MPI_File_sync(file: Handle) -> c_int;
    pub fn MPI_Type_create_subarray(count: c_int, whole: *const c_int, part: *const c_int, corner: *const c_int, order: c_int,
        old: Handle, new: *mut Handle) -> c_int;

    pub fn MPI_Op_create(function: UserFunction, commutes: c_int, op: *mut Handle) -> c_int;
    pub fn MPI_Op_free(op: *mut Handle) -> c_int;
    pub fn MPI_Type_create_struct(count: c_int, lengths: *const c_int, offsets: *const isize, types: *const Handle,
        new: *mut Handle) -> c_int;
    pub fn MPI_Type_create_resized(old: Handle, lower: isize, extent: isize, new: *mut Handle) -> c_int;
    pub fn MPI_Type_get_true_extent(datatype: Handle, start: *mut isize, len: *mut isize) -> c_int;
    pub fn MPI_Type_commit(datatype: *mut Handle) -> c_int;
    pub fn MPI_Type_free(datatype: *mut Handle) -> c_int;
}

/// Some numbers as C's `int`s.
pub fn ints(what: &str, numbers: &[usize]) -> Result<Vec<c_int>> {
    let too_large = |_| Error::new(ErrorKind::Length, format_args!("{what} is above i32::MAX"));
    numbers
        .iter()
        .map(|&it| c_int::try_from(it).map_err(too_large))
        .collect()
}

/// Makes a call, and turns its code into a `Result`.
///
/// A call with both forms first names the `usize` variables that are its counts, as in
/// `call!([len] MPI_Send(data, len, ...))`. It takes the large form only if they need it.
macro_rules! call {
    ($name:ident $arguments:tt) => {
        $crate::error::check(stringify!($name), $crate::ffi::$name $arguments)
    };
    ([$($count:ident),+] $name:ident $arguments:tt) => {
        $crate::error::check(stringify!($name), if cfg!(spu) || ($($count)|+) <= i32::MAX as usize {
            $(let $count = $count as i32;)+
            $crate::ffi::narrow::$name $arguments
        } else {
            core::hint::cold_path();
            $(let $count = $count as i64;)+
            $crate::ffi::wide::$name $arguments
        })
    };
}

pub(crate) use call;
