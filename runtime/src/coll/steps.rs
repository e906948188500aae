//! The steps that algorithms are made of.

use core::ptr::NonNull;

use super::Op;
use super::operands::Reduction;
use crate::datatype::View;
use crate::p2p::{Engine, Transport};
use crate::types::{Error, Member, memory};

pub(super) type Outcome<T = ()> = Result<T, Error>;

/// Takes a collective's steps at once, or records them.
///
/// No step may depend on the data or on timing, since it may be taken later. A receive may wait for
/// its message, so a rank starts all the sends that it can before it receives. The memory of a send
/// or a receive is in use until the next [`wait`](Self::wait), and the collective ends with one.
pub trait Steps: Sized {
    type Transport: Transport;

    fn engine(&self) -> &Engine<Self::Transport>;

    fn send(&mut self, view: View, to: Member);
    fn receive(&mut self, view: View, from: Member);
    /// A receive that ends before the next step begins.
    fn receive_in_turn(&mut self, view: View, from: Member);
    /// The same for another rank's operand, which is combined with this rank's as it comes. That may
    /// be the left one, is an array, and has a predefined operator; and the engine can stream.
    fn receive_and_combine(&mut self, own: Reduction, is_left: bool, from: Member);
    /// Tells a rank the size of something that is about to be sent in parts.
    fn announce(&mut self, bytes: usize, to: Member);
    /// Receives that, and abandons the collective if it is another size.
    fn expect(&mut self, bytes: usize, from: Member);
    /// Waits for all sends and receives.
    fn wait(&mut self);
    fn copy(&mut self, from: View, to: View);
    /// `result = left ∘ right`, for three views of one shape. The result may be either operand; if it
    /// is the left one, the right one is spoilt.
    fn combine(&mut self, op: Op, left: View, right: View, result: View);
    /// Memory in the shape of a view, which lasts as long as the collective.
    fn scratch<'a>(&mut self, like: View<'a>) -> Outcome<View<'a>>;
    /// Whether an error has made the rest pointless, since the ranks may not agree on how much that is.
    fn should_stop(&mut self) -> bool;

    /// A send that may as well end before the next step begins, so that a long one does not share
    /// this rank's bandwidth with those after it.
    #[inline(always)]
    fn send_in_turn(&mut self, view: View, to: Member) {
        self.send(view, to);
    }

    /// A hint, which all ranks give alike, that from now on they mostly send to those that they
    /// receive from.
    #[inline(always)]
    fn expect_mutual_traffic(&mut self) {}

    /// Sends, receives and waits. The partner does the same.
    #[inline(always)]
    fn exchange(&mut self, outgoing: View, incoming: View, partner: Member) {
        self.send(outgoing, partner);
        self.receive_in_turn(incoming, partner);
        self.wait();
    }
}

#[inline(always)]
pub(super) fn in_order<T>(own: T, is_left: bool, other: T) -> (T, T) {
    if is_left { (own, other) } else { (other, own) }
}

/// The scratch memory of a collective: blocks that are freed together.
#[derive(Default)]
pub(super) struct Arena(Option<NonNull<Header>>);

#[repr(align(16))]
struct Header {
    previous: Option<NonNull<Header>>,
    bytes: usize,
}

impl Arena {
    #[inline(never)]
    pub fn allocate<'a>(&mut self, like: View<'a>) -> Outcome<View<'a>> {
        let (bytes, offset) = like.footprint();
        let bytes = bytes.saturating_add(size_of::<Header>());
        let block = memory::allocate(bytes).ok_or(Error::OutOfMemory)?.cast();
        let previous = self.0.replace(block);
        // SAFETY: the block has room for a header and then the view's footprint, and lasts as long as
        // the arena, which outlives the collective's steps.
        unsafe {
            block.write(Header { previous, bytes });
            Ok(like.at(block.add(1).as_ptr().cast::<u8>().wrapping_offset(offset)))
        }
    }
}

impl Drop for Arena {
    #[inline]
    fn drop(&mut self) {
        while let Some(block) = self.0 {
            // SAFETY: `allocate` has made the block and its header.
            unsafe {
                let Header { previous, bytes } = block.read();
                self.0 = previous;
                memory::free(block.cast(), bytes);
            }
        }
    }
}
