//! Pairing sends with receives.
//!
//! MPI's messages do not overtake: of those that one rank sends to another with the same match bits, the
//! *n*th to be sent is the *n*th to be matched. The two ranks' events may be read in either order.
//! Only messages of which one end is still unknown take memory.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::event::{MatchBits, Nanoseconds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Send,
    Receive,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Route {
    pub from: u32,
    pub to: u32,
    pub bits: MatchBits,
}

/// Where an arrow begins or ends.
#[derive(Clone, Copy)]
pub struct End {
    pub rank: u32,
    pub thread: u32,
    pub time: Nanoseconds,
    /// That of the call which started the send or the receive.
    pub site: usize,
    pub tag: i32,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Arrows {
    count: u64,
    /// The arrows that only one side has numbered, oldest first.
    unpaired: FxHashMap<Route, (Side, VecDeque<u64>)>,
    /// The one end that is known, or `None` if the message was never received.
    halves: FxHashMap<u64, Option<End>>,
}

impl Arrows {
    /// The number of the arrow of the next message that this side sends or matches.
    pub fn number(&mut self, route: Route, side: Side) -> u64 {
        match self.unpaired.entry(route) {
            Entry::Occupied(mut entry) if entry.get().0 != side => {
                let number = entry.get_mut().1.pop_front().unwrap_or_default();
                if entry.get().1.is_empty() {
                    entry.remove();
                }
                number
            }
            entry => {
                self.count += 1;
                let (_, numbers) = entry.or_insert((side, VecDeque::new()));
                numbers.push_back(self.count);
                self.count
            }
        }
    }

    /// Fixes one end of an arrow, and returns both once they are known.
    pub fn attach(&mut self, number: u64, side: Side, end: End) -> Option<[End; 2]> {
        match (self.halves.remove(&number), side) {
            (Some(receive), Side::Send) => Some([end, receive?]),
            (Some(send), Side::Receive) => Some([send?, end]),
            (None, _) => self.halves.insert(number, Some(end)).and(None),
        }
    }

    /// Takes note that an arrow will have no receiving end.
    pub fn abandon(&mut self, number: u64) {
        if self.halves.remove(&number).is_none() {
            self.halves.insert(number, None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Side::*;
    use super::*;

    #[test]
    fn messages_pair_in_order_whichever_side_is_read_first() {
        let route = |tag| Route {
            from: 0,
            to: 1,
            bits: MatchBits {
                context: 0,
                source: 0,
                tag,
                tracking_number: None,
            },
        };
        let mut arrows = Arrows::default();
        let events = [(5, Send), (6, Receive), (5, Send), (5, Receive), (6, Send)];
        let numbers = events.map(|(tag, side)| arrows.number(route(tag), side));
        assert_eq!(numbers, [1, 2, 3, 1, 2]);
        assert_eq!(arrows.number(route(5), Receive), 3);
        assert!(arrows.unpaired.is_empty());
    }
}
