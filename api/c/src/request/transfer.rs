//! Sending and receiving a [`Buffer`]. Whoever made the buffer has vouched for its memory, and
//! bodies run only while the library does, which is all that the engine asks.

use moc_calls::Problem;
use moc_runtime::datatype::Buffer;
use moc_runtime::{Claimed, Data, Destination, Mode, Pattern};

use super::Request;
use super::staging::Staging;
use crate::engine;
use crate::error::{Error, Outcome};
use crate::state::HOOKS;
use crate::status::StatusOut;
#[cfg(not(spu))]
use {crate::state::FORMAT, moc_runtime::datatype::Format};

/// Only a derived datatype makes a buffer that is not an array, and making one installs this.
pub fn staging() -> Outcome<&'static Staging> {
    HOOKS
        .staging
        .get()
        .ok_or_else(|| Error::of(Problem::Unknown))
}

/// The message that a receive is for.
pub enum Origin {
    Matching(Pattern),
    Claimed(Claimed),
}

impl Origin {
    /// # Safety
    /// `data` is writable until the request is done.
    pub unsafe fn start(self, data: Data) -> Outcome<moc_runtime::Handle> {
        // SAFETY: as the caller promises.
        Ok(unsafe {
            match self {
                Self::Matching(from) => engine::start_receive(data, from)?,
                Self::Claimed(claimed) => engine::start_claimed(data, claimed)?,
            }
        })
    }
}

/// Without `is_urgent`, it leaves out the runtime's fast path, and so takes less room.
#[inline(always)]
pub fn send(buffer: &Buffer, to: Destination, mode: Mode, is_urgent: bool) -> Outcome {
    match buffer.as_array() {
        Some(data) if !is_urgent => {
            // SAFETY: see the module.
            unsafe { engine::send_and_wait(data, to, mode) }.map_err(Into::into)
        }
        // SAFETY: see the module.
        Some(data) => unsafe { engine::send(data, to, mode) }.map_err(Into::into),
        None => (staging()?.send)(buffer, to, mode),
    }
}

#[cfg_attr(not(spu), inline(always))]
pub fn start_send(buffer: &Buffer, to: Destination, mode: Mode) -> Outcome<Request> {
    match buffer.as_array() {
        // SAFETY: see the module.
        Some(data) => Ok(Request::Plain(unsafe {
            engine::start_send(data, to, mode)?
        })),
        None => (staging()?.start_send)(buffer, to, mode),
    }
}

/// `is_urgent` is as for [`send`].
#[inline(always)]
pub fn receive(buffer: &Buffer, from: Pattern, status: StatusOut, is_urgent: bool) -> Outcome {
    match buffer.as_array() {
        Some(data) if !is_urgent => {
            // SAFETY: see the module.
            status.message(&unsafe { engine::receive_and_wait(data, from) })
        }
        // SAFETY: see the module.
        Some(data) => status.message(&unsafe { engine::receive(data, from) }),
        None => (staging()?.receive)(buffer, from, status),
    }
}

#[cfg_attr(not(spu), inline(always))]
pub fn start_receive(buffer: &Buffer, from: Pattern) -> Outcome<Request> {
    match buffer.as_array() {
        // SAFETY: see the module.
        Some(data) => Ok(Request::Plain(unsafe {
            engine::start_receive(data, from)?
        })),
        None => (staging()?.start_receive)(buffer, Origin::Matching(from)),
    }
}

pub fn start_claimed(buffer: &Buffer, claimed: Claimed) -> Outcome<Request> {
    match buffer.as_array() {
        // SAFETY: see the module.
        Some(data) => Ok(Request::Plain(unsafe {
            Origin::Claimed(claimed).start(data)?
        })),
        None => (staging()?.start_receive)(buffer, Origin::Claimed(claimed)),
    }
}

/// Copies as a message would, and so fails if `to` is too short.
pub fn copy(from: &Buffer, to: &Buffer) -> Result<(), moc_runtime::Error> {
    #[cfg(not(spu))]
    if FORMAT.get() != Format::Native && is_packed(from) != is_packed(to) {
        return copy_recoded(from, to);
    }
    match (from.as_array(), to.as_array(), HOOKS.staging.get()) {
        // SAFETY: see the module. No more is copied than both have.
        (Some(from), Some(to), _) => unsafe {
            to.address.copy_from(from.address, from.bytes.min(to.bytes))
        },
        (.., Some(staging)) => (staging.copy)(from, to)?,
        (.., None) => {}
    }
    require_room(from.bytes(), to.bytes())
}

#[cfg(not(spu))]
fn is_packed(buffer: &Buffer) -> bool {
    buffer.datatype().measures().element == Some(moc_runtime::Element::Packed)
}

/// Copies between typed elements and packed ones, which have another machine's form.
#[cfg(not(spu))]
fn copy_recoded(from: &Buffer, to: &Buffer) -> Result<(), moc_runtime::Error> {
    let format = FORMAT.get();
    let mut packed = alloc::vec![0; from.packed_bytes(format)];
    // SAFETY: the room was made for it.
    unsafe { from.pack(format, packed.as_mut_ptr()) }?;
    to.unpack(format, &packed);
    require_room(packed.len(), to.packed_bytes(format))
}

fn require_room(bytes: usize, capacity: usize) -> Result<(), moc_runtime::Error> {
    if bytes > capacity {
        Err(moc_runtime::Error::Truncated { bytes, capacity })
    } else {
        Ok(())
    }
}
