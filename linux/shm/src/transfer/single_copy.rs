//! Copying a payload straight from one process to another, on both their cores.
//!
//! In a *cooperative copy* the receiver reads the first half with `process_vm_readv`, and leaves a
//! [`CopyRequest`] for the second. A sender that is waiting in the library writes that half
//! meanwhile. One that is not costs nothing: the receiver withdraws the request, and reads on.

use moc_runtime::fabric::Address;
use moc_runtime::types::Data;

use super::{CopyRequest, Outcome, Span};
use crate::shim::{self, Backoff, valgrind};

/// The halves meet at a multiple of this, so that they share no cache line.
const LINE_BYTES: u64 = 128;

/// Fills `into` from the memory of the process `sender`. Returns false if the kernel refuses.
///
/// # Safety
/// `into` is writable.
pub unsafe fn get(sender: u32, from: Address, into: Data) -> bool {
    let to = into.address.expose_provenance() as u64;
    // SAFETY: as the caller promises.
    unsafe { shim::read_process(sender, from.0, to, into.bytes as u64) }
}

/// The same with the sender's cooperation, if it is to be had. `posted` is called once it has been
/// asked for.
///
/// # Safety
/// `into` is writable, and `receiver` is this process. The sender has announced the payload in an
/// RTS, and `request` is its place for requests.
pub unsafe fn get_cooperatively(
    [sender, receiver]: [u32; 2],
    request: &CopyRequest,
    from: Address,
    into: Data,
    posted: impl FnOnce(),
) -> bool {
    let to = into.address.expose_provenance() as u64;
    let half = ((to + into.bytes as u64 / 2).next_multiple_of(LINE_BYTES) - to) as usize;
    let first = into.part(0, half);
    let (rest, second) = (from.plus(first.bytes), into.part(first.bytes, usize::MAX));
    let span = Span {
        process: receiver,
        from: rest.0,
        to: to + first.bytes as u64,
        bytes: second.bytes as u64,
    };
    // SAFETY: as the caller promises. The second half is left alone until the request has ended.
    unsafe {
        if !request.post(span) {
            return get(sender, from, into);
        }
        posted();
        let (has_first, backoff) = (get(sender, from, first), Backoff::new());
        loop {
            match request.outcome(true) {
                Outcome::Pending => backoff.snooze(),
                Outcome::NotCopied => return has_first && get(sender, rest, second),
                Outcome::Copied => {
                    valgrind::mark_defined(second.address, second.bytes);
                    return has_first;
                }
            }
        }
    }
}

/// As a sender: writes the half that a receiver has asked for, and returns whether one had.
#[inline]
pub fn serve(request: &CopyRequest) -> bool {
    // SAFETY: whoever posts a request lends its destination.
    let write =
        |span: Span| unsafe { shim::write_process(span.process, span.from, span.to, span.bytes) };
    // Valgrind would blame the program for any padding that the system call reads.
    request.serve(|span| !valgrind::is_running() && write(span))
}
