//! Copying a payload straight from one process to another, on both their cores.
//!
//! The receiver reads the first half with `process_vm_readv`, and leaves a plea in the sender's
//! region. A sender that is waiting in the library writes the second half meanwhile. One that is not
//! costs nothing: the receiver withdraws the plea, and reads that half too.

use libc::{c_ulong, iovec, pid_t};
use moc_runtime::{Address, Data};

use super::header::{PLEA, PLEA_DETAILS, PROCESS};
use super::shim::{Ordering, Region};
use super::sleep;

/// Set it to `0` to stream every large payload through the shared memory instead.
const SWITCH: &str = "MOC_SINGLE_COPY";

/// From this size on, half of the copy takes longer than a second system call.
const SHARED_FROM: usize = 16 * 1024;
/// From this size on, it takes longer than waking the sender.
const WAKE_FROM: usize = 1024 * 1024;

/// The states of a plea.
const NONE: u32 = 0;
const DRAFTED: u32 = 1;
const MADE: u32 = 2;
const ACCEPTED: u32 = 3;
const GRANTED: u32 = 4;
const FAILED: u32 = 5;

/// Whether the user allows it.
pub fn is_allowed() -> bool {
    std::env::var_os(SWITCH).is_none_or(|value| value != "0")
}

/// Some bytes of the sender's, and their place at the receiver.
#[derive(Clone, Copy)]
struct Span {
    from: u64,
    to: u64,
    bytes: u64,
}

type SystemCall =
    unsafe extern "C" fn(pid_t, *const iovec, c_ulong, *const iovec, c_ulong, c_ulong) -> isize;

/// # Safety
/// The bytes that `call` writes, in either process, belong to a receive that is under way.
unsafe fn copy(call: SystemCall, process: u32, here: u64, there: u64, bytes: u64) -> bool {
    let mut done = 0;
    // One call moves just under 2 GiB at most.
    while done < bytes {
        let rest = |start: u64| iovec {
            iov_base: (start + done) as *mut _,
            iov_len: (bytes - done) as usize,
        };
        // SAFETY: as the caller promises; the kernel checks all addresses.
        match unsafe { call(process as pid_t, &rest(here), 1, &rest(there), 1, 0) } {
            ..=0 => return false,
            moved => done += moved as u64,
        }
    }
    true
}

/// Fills `into` from the memory of the rank whose region is `sender`, with its help if `may_share`.
/// Returns false if the kernel refuses, as it does under many containers' rules.
///
/// # Safety
/// `into` is writable.
pub unsafe fn pull(
    own: Region,
    sender: Region,
    from: Address,
    into: Data,
    may_share: bool,
) -> bool {
    // ORDER: relaxed, since each was stored before its rank's first envelope.
    let [me, process] = [own, sender].map(|region| region.word(PROCESS).load(Ordering::Relaxed));
    if process == 0 {
        return false;
    }
    // SAFETY: each span lies within `into`.
    let read = |span: Span| unsafe {
        copy(
            libc::process_vm_readv,
            process,
            span.to,
            span.from,
            span.bytes,
        )
    };
    let whole = Span {
        from: from.0,
        to: into.address.expose_provenance() as u64,
        bytes: into.bytes as u64,
    };
    if !may_share || into.bytes < SHARED_FROM {
        return read(whole);
    }
    // The halves share no cache line.
    let half = (whole.to + whole.bytes / 2).next_multiple_of(128) - whole.to;
    let second = Span {
        from: whole.from + half,
        to: whole.to + half,
        bytes: whole.bytes - half,
    };
    if !plead(sender, me, second) {
        return read(whole);
    }
    if into.bytes >= WAKE_FROM {
        sleep::wake(sender);
    }
    let has_first = read(Span {
        bytes: half,
        ..whole
    });
    let was_helped = conclude(sender);
    has_first && (was_helped || read(second))
}

/// Leaves a plea with the sender, unless another receiver has.
fn plead(sender: Region, me: u32, Span { from, to, bytes }: Span) -> bool {
    let state = sender.word(PLEA);
    // ORDER(plea-free): acquires the last plea's end, from `conclude`.
    if state
        .compare_exchange(NONE, DRAFTED, Ordering::Acquire, Ordering::Relaxed)
        .is_err()
    {
        return false;
    }
    for (index, detail) in (0..).zip([me.into(), from, to, bytes]) {
        // ORDER: relaxed, since the state publishes them.
        sender
            .doubleword(PLEA_DETAILS.plus(8 * index))
            .store(detail, Ordering::Relaxed);
    }
    // ORDER(plea-made): releases the details, and the buffer, to `help`.
    state.store(MADE, Ordering::Release);
    true
}

/// Withdraws the plea, or waits for the sender's copy. Returns whether that half is there.
fn conclude(sender: Region) -> bool {
    let (state, mut turns) = (sender.word(PLEA), 0);
    loop {
        // ORDER(plea-granted): acquires the copy from `help`.
        let seen = state.load(Ordering::Acquire);
        // ORDER(plea-free): either releases the details' place to the next `plead`.
        if seen >= GRANTED {
            state.store(NONE, Ordering::Release);
            return seen == GRANTED;
        }
        if seen == MADE
            && state
                .compare_exchange(MADE, NONE, Ordering::Release, Ordering::Relaxed)
                .is_ok()
        {
            return false;
        }
        sleep::await_copy(&mut turns);
    }
}

/// As a sender: writes the half that a receiver has asked for, if one has.
#[inline]
pub fn help(own: Region) -> bool {
    // ORDER: relaxed, since `grant` looks again.
    own.word(PLEA).load(Ordering::Relaxed) == MADE && grant(own)
}

#[cold]
fn grant(own: Region) -> bool {
    let state = own.word(PLEA);
    // ORDER(plea-made): acquires the details from `plead`.
    if state
        .compare_exchange(MADE, ACCEPTED, Ordering::Acquire, Ordering::Relaxed)
        .is_err()
    {
        return false;
    }
    // ORDER: relaxed, since the state has published them.
    let detail = |index: u32| {
        own.doubleword(PLEA_DETAILS.plus(8 * index))
            .load(Ordering::Relaxed)
    };
    let [process, from, to, bytes] = [0, 1, 2, 3].map(detail);
    // SAFETY: the receiver has lent that part of its buffer until the state changes.
    let is_done = unsafe { copy(libc::process_vm_writev, process as u32, from, to, bytes) };
    // ORDER(plea-granted): releases the copy to `conclude`.
    state.store(if is_done { GRANTED } else { FAILED }, Ordering::Release);
    true
}
