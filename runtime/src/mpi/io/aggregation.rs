//! Collective writes of short runs, in two phases (del Rosario, Bordawekar and Choudhary, 1993).
//!
//! In each round the first few members each gather one *domain* of the file from all, and write what is
//! covered of it with few system calls. A round starts at the first byte that is still to be written, so
//! holes cost nothing.
//!
//! ```text
//! message:  packed bytes | for each of their runs: offset in the domain, count, stride, length | how many
//! ```

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::independent::{Transfer, scratch};
use super::view::Runs;
use crate::datatype::{Buffer, Scratch};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::file_system::{Descriptor, FileSystem, Io};
use crate::mpi::rma::{Note, Window};
use crate::p2p::{Engine, Mode, Transport};
use crate::types::{Communicator, Data, Element, Error};

/// Runs are aggregated below this length, at which two more copies cost as much as a system call.
pub const SHORT_RUN: usize = 16 * 1024;
/// The defaults of the hints `cb_buffer_size` and `cb_nodes`. A file system takes one write to a file at a
/// time, so more aggregators would only add messages.
pub const DOMAIN_BYTES: usize = if cfg!(spu) { 4096 } else { 1 << 20 };
pub const AGGREGATORS: usize = if cfg!(spu) { 4 } else { 8 };

const TAG: i32 = Window::tag(Note::Aggregate);

/// What all members agree on.
#[derive(Clone, Copy)]
pub struct Plan {
    pub domain_bytes: usize,
    pub aggregators: usize,
}

/// A member's part of a domain.
struct Message(Vec<u8>);

impl Message {
    fn new(transfer: &Transfer, part: Range<i64>, domain: i64) -> Result<Self, Error> {
        let (bytes, mut words) = ((part.end - part.start) as usize, Vec::new());
        transfer.view.for_each(part.clone(), &mut |it| {
            words.extend(
                [
                    (it.offset - domain) as u32,
                    it.count as u32,
                    it.stride as u32,
                    it.bytes as u32,
                ]
                .map(u32::to_le_bytes),
            );
        });
        words.push((words.len() as u32).to_le_bytes());
        let mut message = Self::with_room(bytes + 4 * words.len())?;
        // SAFETY: the part is one of the buffer's, and fills so much of the room.
        unsafe {
            transfer.buffer.pack_part(
                (part.start - transfer.position) as usize,
                Data::raw(message.0.as_mut_ptr(), bytes),
            );
            message.0.set_len(bytes);
        }
        message.0.extend(words.as_flattened());
        Ok(message)
    }

    fn with_room(bytes: usize) -> Result<Self, Error> {
        let mut room = Vec::new();
        room.try_reserve_exact(bytes)
            .map_err(|_| Error::OutOfMemory)?;
        Ok(Self(room))
    }

    fn runs(&self) -> impl Iterator<Item = Runs> {
        let (rest, count) = self.0.split_last_chunk().unwrap_or((&[], &[0; 4]));
        let words = rest[rest.len() - 4 * u32::from_le_bytes(*count) as usize..]
            .as_chunks()
            .0;
        words.as_chunks().0.iter().map(|&run: &[[u8; 4]; 4]| {
            let [offset, count, stride, bytes] = run.map(|it| u32::from_le_bytes(it) as usize);
            Runs {
                offset: offset as i64,
                count,
                stride: stride as isize,
                bytes,
            }
        })
    }
}

/// An aggregator's copy of its domain.
struct Domain {
    copy: Scratch,
    runs: Vec<Runs>,
}

impl Domain {
    fn add(&mut self, message: &Message) {
        let mut from = message.0.as_ptr();
        for runs in message.runs() {
            // SAFETY: the runs lie within the domain, and the message starts with their bytes.
            unsafe {
                runs.at(self.copy.address().add(runs.offset as usize))
                    .unpack(from)
            };
            from = from.wrapping_add(runs.count * runs.bytes);
            self.runs.push(runs);
        }
    }

    /// Writes each stretch that the runs cover. They are marked in the largest unit that divides them all.
    fn write<F: FileSystem>(&mut self, file: Descriptor, start: i64, bytes: usize) -> Io {
        let places = self.runs.iter().fold(bytes, |all, it| {
            all | it.offset as usize | it.stride as usize | it.bytes
        });
        let shift = places.trailing_zeros();
        let mut is_covered = vec![false; bytes >> shift];
        for runs in self.runs.drain(..) {
            let firsts = (0..runs.count).map(|it| runs.offset_of(it) as usize >> shift);
            match runs.bytes >> shift {
                1 => firsts.for_each(|first| is_covered[first] = true),
                units => firsts.for_each(|first| is_covered[first..][..units].fill(true)),
            }
        }
        let mut offset = 0;
        for stretch in is_covered.chunk_by(bool::eq) {
            let length = stretch.len() << shift;
            if stretch[0] {
                // SAFETY: runs have filled that much of the copy.
                unsafe {
                    F::write(
                        file,
                        start + offset as i64,
                        Data::raw(self.copy.address().add(offset), length),
                    )?
                };
            }
            offset += length;
        }
        Ok(())
    }
}

/// Does this member's part. `least` returns the least of all members' numbers. The inner result is that
/// of this member's writes, after a failure of which it goes on, so that no other is left waiting.
pub fn write<F: FileSystem>(
    engine: &Engine<impl Transport>,
    members: &Communicator,
    plan: Plan,
    transfer: &Transfer,
    least: &dyn Fn(i64) -> Outcome<i64>,
) -> Outcome<Io> {
    let (view, me, members) = (transfer.view, members.rank() as usize, members.private());
    let (mut next, end) = (
        transfer.position,
        transfer.position + transfer.buffer.bytes() as i64,
    );
    let mut domain = Domain {
        copy: scratch(if me < plan.aggregators {
            plan.domain_bytes
        } else {
            0
        })?,
        runs: Vec::new(),
    };
    let (mut outcome, size) = (Ok(()), plan.domain_bytes as i64);
    loop {
        let first = match least(if next < end {
            view.offset_of(next)
        } else {
            i64::MAX
        })? {
            i64::MAX => return Ok(outcome),
            first => first - first % size,
        };
        let mut sends = Vec::new();
        for aggregator in 0..plan.aggregators {
            let start = first + aggregator as i64 * size;
            let part = next..view.first_from(start + size, next..end.min(next + size));
            next = part.end;
            let message = Message::new(transfer, part, start)?;
            if aggregator == me {
                domain.add(&message);
                continue;
            }
            // SAFETY: the message is kept until the send has ended.
            let buffer = unsafe { Buffer::of_slice::<u8>(&raw const message.0[..], Element::U8) };
            sends.push((
                engine.start_send(
                    &buffer,
                    members.to(aggregator as u32, TAG),
                    Mode::Collective,
                )?,
                message,
            ));
        }
        if me < plan.aggregators {
            for distance in 1..members.size() {
                let from = members.from(Some((me as u32 + distance) % members.size()), Some(TAG));
                let bytes = engine.probe(from).bytes;
                let mut message = Message::with_room(bytes)?;
                // SAFETY: it has room for so many, which the receive fills.
                unsafe {
                    engine.receive(
                        &Buffer::of_slice(
                            &raw mut message.0.spare_capacity_mut()[..bytes],
                            Element::U8,
                        ),
                        from,
                    );
                    message.0.set_len(bytes);
                }
                domain.add(&message);
            }
        }
        sends
            .into_iter()
            .for_each(|(send, _message)| _ = engine.finish(send));
        if !domain.runs.is_empty() {
            outcome = outcome.and(domain.write::<F>(
                transfer.file,
                first + me as i64 * size,
                plan.domain_bytes,
            ));
        }
    }
}
