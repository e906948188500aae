//! What a rank does to a rank on another host, as the bytes that stand in a link and cross the
//! network. All hosts of a job have one byte order.
//!
//! ```text
//! kind and size (4) | from (2) | to (2) | place (8) | payload, padded to a quadword
//! ```

use moc_runtime::fabric::{Address, Offset, Quad};
use moc_runtime::types::Rank;

const HEADER_BYTES: usize = 16;
const KIND_SHIFT: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub from: Rank,
    pub to: Rank,
    pub action: Action<'a>,
}

/// The first three are the [`Fabric`](moc_runtime::fabric::Fabric)'s methods of those names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action<'a> {
    Write(Offset, &'a [u8]),
    Publish(Offset, &'a [u8]),
    Get {
        source: Address,
        target: Address,
        bytes: u64,
    },
    /// From one bridge to another. It concerns no rank.
    Note(&'a [u8]),
}

impl<'a> Record<'a> {
    /// The most that a record carries.
    pub const PAYLOAD_LIMIT: usize = 60 * 1024;
    /// The most room that a record takes.
    pub const LIMIT: usize = HEADER_BYTES + Self::PAYLOAD_LIMIT;

    #[inline]
    const fn room_for(payload: usize) -> usize {
        HEADER_BYTES + payload.next_multiple_of(Quad::BYTES as usize)
    }

    /// The room that it takes.
    #[inline]
    pub fn bytes(&self) -> usize {
        Self::room_for(match self.action {
            Action::Write(_, payload) | Action::Publish(_, payload) | Action::Note(payload) => {
                payload.len()
            }
            Action::Get { .. } => size_of::<[u64; 2]>(),
        })
    }

    /// Fills the start of `room`, which has at least [`bytes`](Self::bytes).
    #[inline]
    pub fn write(&self, room: &mut [u8]) {
        let extent;
        let (kind, place, payload): (u32, u64, &[u8]) = match self.action {
            Action::Write(at, payload) => (0, at.0 as u64, payload),
            Action::Publish(at, quads) => (1, at.0 as u64, quads),
            Action::Get {
                source,
                target,
                bytes,
            } => {
                extent = [target.0, bytes].map(u64::to_ne_bytes);
                (2, source.0, extent.as_flattened())
            }
            Action::Note(text) => (3, 0, text),
        };
        assert!(payload.len() <= Self::PAYLOAD_LIMIT);
        room[..4].copy_from_slice(&(kind << KIND_SHIFT | payload.len() as u32).to_ne_bytes());
        room[4..6].copy_from_slice(&(self.from.0 as u16).to_ne_bytes());
        room[6..8].copy_from_slice(&(self.to.0 as u16).to_ne_bytes());
        room[8..HEADER_BYTES].copy_from_slice(&place.to_ne_bytes());
        room[HEADER_BYTES..][..payload.len()].copy_from_slice(payload);
    }

    /// The room that the record with this header takes.
    #[inline]
    pub(super) fn measure(header: &[u8; HEADER_BYTES]) -> usize {
        let [a, b, c, d, ..] = *header;
        Self::room_for((u32::from_ne_bytes([a, b, c, d]) % (1 << KIND_SHIFT)) as usize)
    }

    /// The record at the start of `bytes`, if a whole one stands there.
    #[inline]
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (first, rest) = bytes.split_first_chunk()?;
        let (from, rest) = rest.split_first_chunk()?;
        let (to, rest) = rest.split_first_chunk()?;
        let (place, rest) = rest.split_first_chunk()?;
        let (first, place) = (u32::from_ne_bytes(*first), u64::from_ne_bytes(*place));
        let payload = rest.get(..(first % (1 << KIND_SHIFT)) as usize)?;
        let action = match first >> KIND_SHIFT {
            0 => Action::Write(Offset(place as i32), payload),
            1 => Action::Publish(Offset(place as i32), payload),
            2 => Action::Get {
                source: Address(place),
                target: Address(u64::from_ne_bytes(*payload.first_chunk()?)),
                bytes: u64::from_ne_bytes(*payload.last_chunk()?),
            },
            3 => Action::Note(payload),
            _ => return None,
        };
        let [from, to] = [from, to].map(|rank| Rank(u16::from_ne_bytes(*rank).into()));
        Some(Self { from, to, action })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_action_reads_as_it_was_written() {
        let get = Action::Get {
            source: Address(u64::MAX - 1),
            target: Address(1 << 40),
            bytes: 5 << 30,
        };
        let (write, publish) = (Action::Write(Offset(64), b"odd"), &[7; 32]);
        let publish = Action::Publish(Offset(-16), publish);
        for action in [write, publish, get, Action::Note(b"")] {
            let (from, to) = (Rank(1023), Rank(2));
            let record = Record { from, to, action };
            let mut room = vec![0xff; record.bytes()];
            record.write(&mut room);
            assert_eq!(Record::read(&room), Some(record));
            assert_eq!(Record::measure(room.first_chunk().unwrap()), room.len());
            assert_eq!(Record::read(&room[..HEADER_BYTES - 1]), None);
        }
    }
}
