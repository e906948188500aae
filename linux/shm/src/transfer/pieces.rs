//! Many copies to or from one process, in few system calls.

use moc_runtime::fabric::Address;
use moc_runtime::types::Rows;

use crate::shim::{self, Piece};

/// Linux takes so many pieces in a call, and just under 2 GiB.
const MOST_PIECES: usize = 1024;
const MOST_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Direction {
    #[default]
    Read,
    Write,
}

/// The copies that have been asked for, and not yet made.
#[derive(Default)]
pub struct Copies {
    route: (u32, Direction),
    here: Vec<Piece>,
    there: Vec<Piece>,
    bytes: usize,
    has_failed: bool,
}

fn append(pieces: &mut Vec<Piece>, piece: Piece) {
    match pieces.last_mut() {
        Some(last) if last.start.wrapping_add(last.bytes) == piece.start => {
            last.bytes += piece.bytes
        }
        _ => pieces.push(piece),
    }
}

impl Copies {
    /// # Safety
    /// Until [`finish`](Self::finish), `packed` has the rows' bytes, and the process lends the rows.
    pub unsafe fn add(
        &mut self,
        process: u32,
        direction: Direction,
        base: Address,
        rows: Rows,
        packed: *mut u8,
    ) {
        for index in 0..rows.count {
            for done in (0..rows.bytes).step_by(MOST_BYTES) {
                let bytes = MOST_BYTES.min(rows.bytes - done);
                let is_full = self.here.len().max(self.there.len()) == MOST_PIECES
                    || self.bytes + bytes > MOST_BYTES;
                if is_full || self.route != (process, direction) {
                    self.make();
                    self.route = (process, direction);
                }
                let (here, there) = (
                    packed.expose_provenance() + index * rows.bytes,
                    (base.0 as usize).wrapping_add(rows.row(index).addr()),
                );
                append(
                    &mut self.here,
                    Piece {
                        start: here + done,
                        bytes,
                    },
                );
                append(
                    &mut self.there,
                    Piece {
                        start: there.wrapping_add(done),
                        bytes,
                    },
                );
                self.bytes += bytes;
            }
        }
    }

    #[inline]
    fn make(&mut self) {
        if self.bytes > 0 {
            let (process, direction) = self.route;
            // SAFETY: as the callers of `add` have promised.
            let copied = unsafe {
                shim::copy_pieces(
                    process,
                    direction == Direction::Write,
                    &self.here,
                    &self.there,
                )
            };
            self.has_failed |= copied != std::mem::take(&mut self.bytes);
            self.here.clear();
            self.there.clear();
        }
    }

    /// Makes them, and returns whether all since the last call have succeeded.
    #[inline]
    pub fn finish(&mut self) -> bool {
        self.make();
        !std::mem::take(&mut self.has_failed)
    }
}
