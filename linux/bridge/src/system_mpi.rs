//! The [`Network`] of the system's MPI. Its default handler ends the process at any error.

use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::thread;
use std::time::Duration;

use moc_bridge::{Buffer, Network, Tag};
use moc_shm::hosts::Host;
use mpi_sys::{self as mpi, RSMPI_COMM_WORLD as WORLD, RSMPI_UINT8_T as BYTE};

/// MPI, between its initialisation and its end. Only the thread that made it uses it.
pub struct SystemMpi {
    host: Host,
    hosts: u32,
}

/// A request, and its buffer until it has ended.
pub struct Transfer {
    request: mpi::MPI_Request,
    buffer: Option<Buffer>,
    is_receive: bool,
}

impl SystemMpi {
    /// The first line of what the library says about itself.
    pub fn version() -> String {
        // SAFETY: the room has the size that the call asks for, and it needs no initialisation.
        let text = unsafe {
            let mut text = vec![0_u8; mpi::RSMPI_MAX_LIBRARY_VERSION_STRING as usize + 1];
            mpi::MPI_Get_library_version(text.as_mut_ptr().cast(), &mut 0);
            text
        };
        let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
        let text = text.to_string_lossy();
        let words = text.split(['\n', ',']).next().unwrap_or_default();
        words.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Call it once.
    pub fn start() -> Self {
        let (mut host, mut hosts) = (0, 0);
        // SAFETY: the arguments are null or valid, as the standard allows.
        unsafe {
            mpi::MPI_Init_thread(null_mut(), null_mut(), mpi::RSMPI_THREAD_SINGLE, &mut 0);
            mpi::MPI_Comm_rank(WORLD, &mut host);
            mpi::MPI_Comm_size(WORLD, &mut hosts);
        }
        Self {
            host: Host(host as u32),
            hosts: hosts as u32,
        }
    }

    /// Finalises MPI. If that hangs, as it may after a failure, the process exits with `status`.
    pub fn finish(self, status: u8) {
        // MPICH 4.0 on UCX's TCP hangs if one process is still making progress when another has
        // begun to finalise. It does not mind a process that exits instead.
        let is_open_mpi = Self::version().contains("Open MPI");
        thread::spawn(move || {
            thread::sleep(Duration::from_secs(if is_open_mpi { 10 } else { 2 }));
            // SAFETY: it has no preconditions, and runs none of the library's handlers.
            unsafe { libc::_exit(status.into()) }
        });
        if !is_open_mpi {
            // SAFETY: MPI is initialised.
            unsafe { mpi::MPI_Barrier(WORLD) };
            thread::sleep(Duration::from_millis(20));
        }
        // SAFETY: MPI was initialised, and is not used again.
        unsafe { mpi::MPI_Finalize() };
    }
}

impl Transfer {
    fn new(buffer: Buffer, is_receive: bool) -> Self {
        Self {
            // SAFETY: it is a constant.
            request: unsafe { mpi::RSMPI_REQUEST_NULL },
            buffer: Some(buffer),
            is_receive,
        }
    }
}

impl Network for SystemMpi {
    type Transfer = Transfer;

    fn host(&self) -> Host {
        self.host
    }

    fn hosts(&self) -> u32 {
        self.hosts
    }

    fn gather(&mut self, own: &[u8]) -> Vec<u8> {
        let (mut all, count) = (
            vec![0_u8; own.len() * self.hosts as usize],
            own.len() as c_int,
        );
        let (from, to) = (own.as_ptr().cast(), all.as_mut_ptr().cast());
        // SAFETY: there is room for `count` bytes from each host.
        unsafe { mpi::MPI_Allgather(from, count, BYTE, to, count, BYTE, WORLD) };
        all
    }

    fn send(&mut self, Host(to): Host, Tag(tag): Tag, buffer: Buffer) -> Transfer {
        let (start, count) = (buffer.message().as_ptr().cast(), buffer.length as c_int);
        let mut transfer = Transfer::new(buffer, false);
        let request = &mut transfer.request;
        // SAFETY: the transfer keeps the buffer until the request has ended.
        unsafe { mpi::MPI_Isend(start, count, BYTE, to as c_int, tag.into(), WORLD, request) };
        transfer
    }

    fn receive(&mut self, from: Option<Host>, Tag(tag): Tag, buffer: Buffer) -> Transfer {
        let (start, count) = (buffer.room.as_mut_ptr().cast(), buffer.room.len() as c_int);
        let mut transfer = Transfer::new(buffer, true);
        let request = &mut transfer.request;
        // SAFETY: the transfer keeps the buffer until the request has ended.
        unsafe {
            let from = from.map_or(mpi::RSMPI_ANY_SOURCE, |host| host.0 as c_int);
            mpi::MPI_Irecv(start, count, BYTE, from, tag.into(), WORLD, request);
        }
        transfer
    }

    fn test(&mut self, transfer: &mut Transfer) -> Option<Buffer> {
        let (mut has_ended, mut status) = (0, MaybeUninit::uninit());
        // SAFETY: the request is under way or null.
        unsafe { mpi::MPI_Test(&mut transfer.request, &mut has_ended, status.as_mut_ptr()) };
        let mut buffer = transfer.buffer.take_if(|_| has_ended != 0)?;
        if transfer.is_receive {
            let mut count = 0;
            // SAFETY: the status is that of a receive that has ended.
            unsafe { mpi::MPI_Get_count(status.as_ptr(), BYTE, &mut count) };
            buffer.length = count as usize;
        }
        Some(buffer)
    }

    fn cancel(&mut self, mut receive: Transfer) {
        // SAFETY: the request is under way.
        unsafe {
            mpi::MPI_Cancel(&mut receive.request);
            mpi::MPI_Wait(&mut receive.request, mpi::RSMPI_STATUS_IGNORE);
        }
    }
}
