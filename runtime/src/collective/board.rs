//! Barriers and tiny reductions of a whole job whose ranks take turns on the cores.
//!
//! Each rank pins one memo to a shared board, and reads everyone's. So each needs one turn on a
//! core, and none needs more than the others, as the first rank does when all meet there.
//!
//! A rank has two places, and uses them in turn: it cannot come to the same one again until all
//! have pinned the memo between, and so have read this one. That holds only if all ranks pin their
//! memos in one order, which is why the board serves `MPI_COMM_WORLD` alone.

use core::mem::MaybeUninit;

use super::reduce::SHORT_BYTES;
use super::{Reduction, Round};
use crate::communicator::{Context, Label, Rank};
use crate::testimony::Awaited;
use crate::{Data, Error, Fabric, Memo, Runtime, TINY_BYTES};

/// With more ranks, reading all memos costs more than meeting at the first rank.
pub const BOARD_RANKS: u32 = 32;

/// From the top of a heading: the memo's number, the signature, which is not zero, and the size.
const NUMBER_SHIFT: u32 = 60;
const SIGNATURE_SHIFT: u32 = 40;

impl<F: Fabric> Round<'_, F> {
    #[inline(always)]
    pub(super) fn has_board(&self) -> bool {
        F::TRAY_BYTES > 0
            && self.is_crowded()
            // Only messages say what type they have.
            && !self.runtime.fabric.is_checked()
            && self.communicator.context() == Context::WORLD
            && self.communicator.size() <= BOARD_RANKS
    }

    /// Combines all operands if they are tiny, and returns whether the reduction is over. A longer
    /// one's memo has only its size, for any rank that disagrees about that.
    ///
    /// # Safety
    /// The operand is readable, and the result has room for it.
    #[inline(never)]
    pub(super) unsafe fn reduce_on_board(&mut self, whole: Reduction) -> bool {
        let (bytes, mut own) = (whole.operand.bytes, 0_u64);
        let mut operands = MaybeUninit::<[u64; BOARD_RANKS as usize]>::uninit();
        let operands = operands.as_mut_ptr().cast::<u64>();
        if bytes > SHORT_BYTES {
            self.meet(bytes, 0, |_, _| {});
            return self.outcome.is_err();
        } else if bytes > TINY_BYTES {
            self.pin(bytes, 0);
            return false;
        }
        // SAFETY: the caller vouches for the buffers, and there is a doubleword for each member.
        unsafe {
            (&raw mut own)
                .cast::<u8>()
                .copy_from_nonoverlapping(whole.operand.address, bytes);
            self.meet(bytes, own, |member, operand| {
                operands.add(member as usize).write(operand)
            });
            if self.outcome.is_ok() {
                self.fold_all(whole, operands.cast(), size_of::<u64>());
            }
        }
        true
    }

    /// Pins a payload of this size, and waits for every member's.
    pub(super) fn meet(&mut self, bytes: usize, payload: u64, mut take: impl FnMut(u32, u64)) {
        let ours = self.pin(bytes, payload);
        let is_second = ours >> NUMBER_SHIFT & 1 != 0;
        for member in 0..self.communicator.size() {
            let (peer, from) = (Rank(member), self.from(member));
            let read = |runtime: &mut Runtime<F>| {
                let memo = runtime.fabric.read_board(peer, is_second);
                (memo.heading != 0 && (memo.heading ^ ours) >> NUMBER_SHIFT == 0).then_some(memo)
            };
            if read(self.runtime).is_none() {
                // A member that sends a part of another collective instead is in that one.
                self.runtime.wait_for(Awaited::Message(&from), |runtime| {
                    read(runtime).is_some() || runtime.unexpected.find(from.label).is_some()
                });
            }
            match read(self.runtime) {
                Some(memo) if memo.heading == ours => take(member, memo.payload),
                Some(memo) => self.fail(disagreement(peer, memo.heading, ours)),
                // SAFETY: nothing is written.
                None => unsafe { self.receive(Data::EMPTY, member) },
            }
            if self.is_abandoned() {
                return;
            }
        }
    }

    /// Returns the heading.
    fn pin(&mut self, bytes: usize, payload: u64) -> u64 {
        self.runtime.memos_pinned = self.runtime.memos_pinned.wrapping_add(1);
        let number = self.runtime.memos_pinned;
        let heading = u64::from(number) << NUMBER_SHIFT
            | u64::from(Label::signature_of(self.tag)) << SIGNATURE_SHIFT
            | (bytes as u64).min((1 << SIGNATURE_SHIFT) - 1);
        (self.runtime.fabric).write_board(number % 2 == 1, Memo { heading, payload });
        heading
    }
}

#[cold]
fn disagreement(peer: Rank, theirs: u64, ours: u64) -> Error {
    let signature = |heading: u64| ((heading % (1 << NUMBER_SHIFT)) >> SIGNATURE_SHIFT) as u32;
    let [bytes, expected] =
        [theirs, ours].map(|heading| (heading % (1 << SIGNATURE_SHIFT)) as usize);
    match [theirs, ours].map(signature) {
        [theirs, ours] if theirs != ours => Error::Mismatch { peer, theirs, ours },
        _ => Error::SizeMismatch {
            peer,
            bytes,
            expected,
        },
    }
}
