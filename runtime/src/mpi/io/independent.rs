//! One rank's reads and writes.

use super::view::{Runs, View};
use crate::datatype::{Buffer, Scratch};
use crate::mpi::base::file_system::{Descriptor, Errno, FileSystem, Io};
use crate::types::{Data, Rows};

/// How much of a buffer that is no array is packed at a time, and how much of a file is sieved. It stays
/// in a core's cache, or leaves room in a local store.
const STAGED_BYTES: usize = if cfg!(spu) { 4096 } else { 256 * 1024 };
/// Runs that are closer than this are read with what lies between them, which is quicker than a system call.
const SIEVED_WITHIN: usize = if cfg!(spu) { 2048 } else { 8192 };

/// So many runs are stored through a mapping, if they are at most a page apart.
const MAPPED_FROM_RUNS: usize = 16;
const PAGE_BYTES: usize = 4096;
/// How many are mapped at a time, at the least.
const MAPPED_RUNS: usize = 16 * 1024;

pub fn scratch(bytes: usize) -> Io<Scratch> {
    Scratch::new(bytes).map_err(|_| Errno::OUT_OF_MEMORY)
}

/// A range of a view's stream, and the buffer whose packed bytes it is.
pub struct Transfer<'a> {
    pub file: Descriptor,
    pub view: &'a View,
    pub position: i64,
    pub buffer: &'a Buffer,
}

impl Transfer<'_> {
    /// Shows the buffer's first bytes as arrays, each with its place among them and whether it is a copy.
    /// The function returns whether to go on.
    fn in_parts(&self, bytes: usize, each: &mut dyn FnMut(usize, Data, bool) -> Io<bool>) -> Io {
        if let Some(array) = self.buffer.as_array() {
            return each(0, array.part(0, bytes), false).map(drop);
        }
        let mut room = scratch(bytes.min(STAGED_BYTES))?;
        for start in (0..bytes).step_by(STAGED_BYTES) {
            if !each(
                start,
                Data::raw(room.address(), STAGED_BYTES.min(bytes - start)),
                true,
            )? {
                break;
            }
        }
        Ok(())
    }

    /// Shows the runs of a part, each with its packed place, until one fails.
    fn for_each(&self, start: usize, part: Data, each: &mut dyn FnMut(Runs, *mut u8) -> Io) -> Io {
        let (first, mut place, mut outcome) = (self.position + start as i64, part.address, Ok(()));
        self.view
            .for_each(first..first + part.bytes as i64, &mut |runs| {
                outcome = outcome.and_then(|()| each(runs, place));
                place = place.wrapping_add(runs.count * runs.bytes);
            });
        outcome
    }

    pub fn write<F: FileSystem>(&self) -> Io {
        // SAFETY: whoever made the buffer has vouched for it, and each run has its place in the part.
        self.in_parts(self.buffer.bytes(), &mut |start, part, is_copy| unsafe {
            if is_copy {
                self.buffer.pack_part(start, part);
            }
            let step = self.view.grain().0.max(1).saturating_mul(MAPPED_RUNS);
            let step = if self.view.is_contiguous() {
                part.bytes.max(1)
            } else {
                step
            };
            for done in (0..part.bytes).step_by(step) {
                self.write_part::<F>(start + done, part.part(done, step.min(part.bytes - done)))?;
            }
            Ok(true)
        })
    }

    /// # Safety
    /// The part is readable.
    unsafe fn write_part<F: FileSystem>(&self, start: usize, part: Data) -> Io {
        // SAFETY: as the caller promises, and each run has its place in the part.
        unsafe {
            if cfg!(not(spu)) && self.store_part::<F>(start, part)? {
                return Ok(());
            }
            self.for_each(start, part, &mut |runs, place| {
                let run = |index: usize| Data::raw(place.add(index * runs.bytes), runs.bytes);
                (0..runs.count).try_for_each(|it| F::write(self.file, runs.offset_of(it), run(it)))
            })
        }
    }

    /// Stores many close runs straight into the file's pages, which touches no byte between them. Returns
    /// whether it has.
    ///
    /// # Safety
    /// The part is readable.
    unsafe fn store_part<F: FileSystem>(&self, start: usize, part: Data) -> Io<bool> {
        let (view, first) = (self.view, self.position + start as i64);
        let runs = part.bytes / view.grain().0.max(1);
        if view.is_contiguous() || !view.is_ordered || runs < MAPPED_FROM_RUNS {
            return Ok(false);
        }
        let [low, last] = [first, first + part.bytes as i64 - 1].map(|it| view.offset_of(it));
        if (last - low) / PAGE_BYTES as i64 >= runs as i64 {
            return Ok(false);
        }
        // SAFETY: as the caller promises, and the runs of an ordered view lie between its first and last byte.
        unsafe {
            // It makes the file long enough.
            F::write(self.file, last, part.part(part.bytes - 1, 1))?;
            Ok(F::map(self.file, low..last + 1, &mut |mapping| {
                _ = self.for_each(start, part, &mut |runs, place| {
                    runs.at(mapping.add((runs.offset - low) as usize))
                        .unpack(place);
                    Ok(())
                });
            }))
        }
    }

    /// Returns how many bytes the file had.
    pub fn read<F: FileSystem>(&self) -> Io<usize> {
        let (view, mut bytes, mut done) = (self.view, self.buffer.bytes(), 0);
        let mut sieve = None;
        if !view.is_contiguous() {
            bytes = (view.first_from(
                F::size(self.file)?,
                self.position..self.position + bytes as i64,
            ) - self.position) as usize;
            if bytes > view.grain().0 && view.grain().1 < SIEVED_WITHIN {
                let end = view.offset_of(self.position + bytes as i64 - 1) + 1;
                sieve = Some(Sieve {
                    copy: scratch(STAGED_BYTES)?,
                    start: 0,
                    bytes: 0,
                    end,
                });
            }
        }
        // SAFETY: as in `write`.
        self.in_parts(bytes, &mut |start, part, is_copy| unsafe {
            self.for_each(start, part, &mut |runs, place| {
                if let Some(sieve) = sieve
                    .as_mut()
                    .filter(|_| runs.bytes <= STAGED_BYTES / 2 && runs.stride >= 0)
                {
                    done += runs.count * runs.bytes;
                    return sieve.read::<F>(self.file, runs, place);
                }
                for index in 0..runs.count {
                    done += F::read(
                        self.file,
                        runs.offset_of(index),
                        Data::raw(place.add(index * runs.bytes), runs.bytes),
                    )?;
                }
                Ok(())
            })?;
            if is_copy {
                self.buffer.unpack_part(start, part.part(0, done - start));
            }
            Ok(done == start + part.bytes)
        })?;
        Ok(done)
    }
}

/// A copy of some of a file, from which short runs are taken.
struct Sieve {
    copy: Scratch,
    start: i64,
    bytes: usize,
    /// Where the last run is expected to end.
    end: i64,
}

impl Sieve {
    /// # Safety
    /// `to` is writable for the runs, each of which fits the copy.
    unsafe fn read<F: FileSystem>(&mut self, file: Descriptor, runs: Runs, to: *mut u8) -> Io {
        let mut done = 0;
        while done < runs.count {
            let offset = runs.offset_of(done);
            // SAFETY: as the caller promises, and only runs within the copy are taken.
            unsafe {
                if offset < self.start
                    || offset + runs.bytes as i64 > self.start + self.bytes as i64
                {
                    let wanted =
                        (self.end - offset).clamp(runs.bytes as i64, STAGED_BYTES as i64) as usize;
                    let found = F::read(file, offset, Data::raw(self.copy.address(), wanted))?;
                    self.copy
                        .address()
                        .add(found)
                        .write_bytes(0, wanted - found);
                    (self.start, self.bytes) = (offset, wanted);
                }
                let within = (offset - self.start) as usize;
                let more = (self.bytes - within - runs.bytes)
                    .checked_div(runs.stride as usize)
                    .unwrap_or(usize::MAX);
                let count = more.min(runs.count - done - 1) + 1;
                Rows {
                    count,
                    ..runs.at(self.copy.address().add(within))
                }
                .pack(to.add(done * runs.bytes));
                done += count;
            }
        }
        Ok(())
    }
}
