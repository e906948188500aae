//! Walking a buffer's elements: to pack, unpack, count and combine them.

use core::ops::ControlFlow;
use core::slice;

use super::{Buffer, Datatype, Format};
use crate::{Element, Error, Operator};

/// `rows` pieces of memory, `stride` bytes apart, of `bytes` each.
#[derive(Clone, Copy)]
struct Pieces {
    address: *mut u8,
    rows: usize,
    stride: isize,
    bytes: usize,
    element: Element,
}

impl Pieces {
    fn row(&self, index: usize) -> *mut u8 {
        self.address
            .wrapping_offset(self.stride.wrapping_mul(index as isize))
    }

    /// Calls `copy` with each of the first `rows` pieces, its offset when packed, and its length.
    /// That is a constant for the commonest lengths, so that a copy becomes a load and a store.
    #[inline(always)]
    fn for_rows(&self, rows: usize, copy: impl Fn(*mut u8, usize, usize)) {
        let run = |bytes: usize| (0..rows).for_each(|row| copy(self.row(row), row * bytes, bytes));
        match self.bytes {
            4 if cfg!(not(spu)) => run(4),
            8 if cfg!(not(spu)) => run(8),
            16 if cfg!(not(spu)) => run(16),
            bytes => run(bytes),
        }
    }
}

struct Walk<'a> {
    /// Whether a piece must consist of one element. If not, neighbours are merged as bytes.
    by_element: bool,
    visit: &'a mut dyn FnMut(Pieces) -> ControlFlow<()>,
}

impl Walk<'_> {
    /// Visits `rows` rows of `length` items.
    fn rows(
        &mut self,
        item: &Datatype,
        at: *mut u8,
        length: usize,
        rows: usize,
        stride: isize,
    ) -> ControlFlow<()> {
        let pieces = |start, bytes, element| Pieces {
            address: at.wrapping_offset(start),
            rows,
            stride,
            bytes,
            element,
        };
        let derived = match item {
            &Datatype::Basic(element) => {
                return (self.visit)(pieces(0, length * element.size(), element));
            }
            Datatype::Derived(derived) => derived,
        };
        let measures = &derived.measures;
        let element = measures
            .element
            .or((!self.by_element).then_some(Element::U8));
        if let Some(element) = element.filter(|_| measures.are_dense(length)) {
            return (self.visit)(pieces(measures.start, length * measures.bytes, element));
        }
        for row in 0..rows as isize {
            let at = at.wrapping_offset(row * stride);
            if element.is_some() && measures.is_dense {
                self.rows(item, at, 1, length, measures.extent)?;
                continue;
            }
            for index in 0..length as isize {
                for block in &derived.blocks {
                    let at = at
                        .wrapping_offset(index * measures.extent)
                        .wrapping_offset(block.offset);
                    self.rows(&block.item, at, block.length, block.rows, block.stride)?;
                }
            }
        }
        ControlFlow::Continue(())
    }
}

impl Datatype {
    /// The bytes that one item takes when it is packed.
    pub fn packed_bytes(&self, format: Format) -> usize {
        let measures = self.measures();
        match (self, measures.element) {
            _ if format == Format::Native => measures.bytes,
            (Self::Derived(derived), None) => {
                let blocks = derived.blocks.iter();
                blocks
                    .map(|it| it.rows * it.length * it.item.packed_bytes(format))
                    .sum()
            }
            (_, element) => element.map_or(0, |it| measures.bytes / it.size() * format.size(it)),
        }
    }

    /// How many numbers a message of `bytes` holds, unless it ends within one.
    pub fn values_in(&self, bytes: u64) -> Option<u64> {
        let measures = self.measures();
        let Some(items) = bytes.checked_div(measures.bytes as u64) else {
            return Some(0);
        };
        let (mut rest, mut values) = ((bytes % measures.bytes as u64) as usize, 0);
        self.walk_one(|pieces| {
            let (size, taken) = (pieces.element.size(), rest.min(pieces.rows * pieces.bytes));
            let value = pieces.element.located_value();
            let has_half = value.is_some_and(|value| value.size() == taken % size);
            values += taken / size * (1 + usize::from(value.is_some())) + usize::from(has_half);
            rest -= if has_half {
                taken
            } else {
                taken - taken % size
            };
            rest == 0 || taken % size != 0
        });
        (rest == 0).then_some(items * measures.values as u64 + values as u64)
    }

    /// The length of a message that holds so many numbers.
    pub fn bytes_of(&self, values: u64) -> u64 {
        let measures = self.measures();
        let Some(items) = values.checked_div(measures.values as u64) else {
            return 0;
        };
        let (mut rest, mut bytes) = ((values % measures.values as u64) as usize, 0);
        self.walk_one(|pieces| {
            let (size, value) = (pieces.element.size(), pieces.element.located_value());
            let each = 1 + usize::from(value.is_some());
            let taken = rest.min(pieces.rows * pieces.bytes / size * each);
            bytes += taken / each * size + taken % each * value.map_or(0, Element::size);
            rest -= taken;
            rest == 0
        });
        items
            .saturating_mul(measures.bytes as u64)
            .saturating_add(bytes as u64)
    }

    fn walk_one(&self, is_last: impl FnMut(Pieces) -> bool) {
        Buffer {
            count: 1,
            datatype: self.clone(),
            ..Buffer::EMPTY
        }
        .walk(true, is_last);
    }
}

impl Buffer {
    fn walk(&self, by_element: bool, mut is_last: impl FnMut(Pieces) -> bool) {
        let visit = &mut |pieces| match is_last(pieces) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        if self.bytes() > 0 {
            _ = Walk { by_element, visit }.rows(&self.datatype, self.address, self.count, 1, 0);
        }
    }

    /// The bytes that the buffer takes when it is packed.
    pub fn packed_bytes(&self, format: Format) -> usize {
        self.count
            .saturating_mul(self.datatype.packed_bytes(format))
    }

    /// Copies the elements to `to`, one after the other. Fails, in the end, if one did not fit.
    ///
    /// # Safety
    /// `to` has room for [`packed_bytes`](Self::packed_bytes), apart from the buffer.
    pub unsafe fn pack(&self, format: Format, mut to: *mut u8) -> Result<(), Error> {
        let mut overflowed = false;
        // SAFETY: the pieces are the buffer's, and when packed they add up to the room at `to`.
        self.walk(format != Format::Native, |pieces| unsafe {
            let Pieces {
                rows,
                bytes,
                element,
                ..
            } = pieces;
            if format == Format::Native {
                pieces.for_rows(rows, |piece, at, bytes| {
                    to.add(at).copy_from_nonoverlapping(piece, bytes)
                });
                to = to.add(rows * bytes);
                return false;
            }
            let encoded = bytes / element.size() * format.size(element);
            for row in 0..rows {
                to.write_bytes(0, encoded);
                let piece = slice::from_raw_parts(pieces.row(row), bytes);
                overflowed |= format.encode(element, piece, slice::from_raw_parts_mut(to, encoded));
                to = to.add(encoded);
            }
            false
        });
        if overflowed {
            Err(Error::Overflow)
        } else {
            Ok(())
        }
    }

    /// Fills the buffer from the start of `packed`, as far as both go, and returns how much of its
    /// message that was.
    pub fn unpack(&self, format: Format, mut packed: &[u8]) -> usize {
        let mut filled = 0;
        // SAFETY: the pieces are the buffer's, and no more is read than `packed` has.
        self.walk(format != Format::Native, |pieces| unsafe {
            let Pieces {
                mut rows,
                bytes,
                element,
                ..
            } = pieces;
            let mut first = 0;
            if format == Format::Native {
                first = if rows * bytes <= packed.len() {
                    rows
                } else {
                    packed.len() / bytes
                };
                let from = packed.as_ptr();
                pieces.for_rows(first, |piece, at, bytes| {
                    piece.copy_from_nonoverlapping(from.add(at), bytes)
                });
                (packed, filled) = (&packed[first * bytes..], filled + first * bytes);
                rows = rows.min(first + 1);
            }
            for row in first..rows {
                let size = format.size(element);
                let (taken, rest) =
                    packed.split_at(packed.len().min(bytes / element.size() * size));
                let piece = slice::from_raw_parts_mut(pieces.row(row), bytes);
                if format == Format::Native {
                    piece[..taken.len()].copy_from_slice(taken);
                    filled += taken.len();
                } else {
                    format.decode(element, taken, piece);
                    filled += taken.len() / size * element.size();
                }
                packed = rest;
            }
            packed.is_empty()
        });
        filled
    }

    /// Combines each element of a buffer of the same shape, on the left, into this one's.
    pub fn combine(&self, operator: Operator, left: &Buffer) {
        self.walk(true, |pieces| {
            for result in (0..pieces.rows).map(|row| pieces.row(row)) {
                let left = left
                    .address
                    .wrapping_add(result.addr().wrapping_sub(self.address.addr()));
                let count = pieces.bytes / pieces.element.size();
                // SAFETY: the piece is the buffer's, and the other buffer has one like it.
                unsafe { operator.combine(pieces.element, left, result, result, count) };
            }
            false
        });
    }
}
