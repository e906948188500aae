//! Packing and unpacking a buffer, and walking its elements: to convert, count and combine them.

use core::ops::ControlFlow;
use core::slice;

use super::copy::Direction;
use super::{Buffer, Datatype, Fit, Format, Operator};
use crate::types::{Data, Element, Rows};

/// Rows of one element.
#[derive(Clone, Copy)]
struct Pieces {
    rows: Rows,
    element: Element,
}

struct Walk<'a> {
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
            rows: Rows {
                address: at.wrapping_offset(start),
                count: rows,
                stride,
                bytes,
            },
            element,
        };
        let derived = match item {
            &Datatype::Basic(element) => {
                return (self.visit)(pieces(0, length * element.size(), element));
            }
            Datatype::Derived(derived) => derived,
        };
        let measures = &derived.measures;
        let element = measures.element;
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

    /// How many basic elements a message of `bytes` holds, unless it ends within one.
    pub fn values_in(&self, bytes: u64, format: Format) -> Option<u64> {
        let item = self.packed_bytes(format) as u64;
        let Some(items) = bytes.checked_div(item) else {
            return Some(0);
        };
        let (mut rest, mut values) = ((bytes % item) as usize, 0);
        self.walk_one(|Pieces { rows, element }| {
            let (all, size) = (
                rows.total() / element.basic().size(),
                format.size(element.basic()),
            );
            let taken = all.min(rest / size);
            (values, rest) = (values + taken, rest - taken * size);
            taken < all
        });
        (rest == 0).then_some(items * self.measures().values as u64 + values as u64)
    }

    /// The length of a message that holds so many basic elements.
    pub fn bytes_of(&self, values: u64) -> u64 {
        let measures = self.measures();
        let Some(items) = values.checked_div(measures.values as u64) else {
            return 0;
        };
        let (mut rest, mut bytes) = ((values % measures.values as u64) as usize, 0);
        self.walk_one(|Pieces { rows, element }| {
            let size = element.basic().size();
            let taken = rest.min(rows.total() / size);
            (bytes, rest) = (bytes + taken * size, rest - taken);
            rest == 0
        });
        items
            .saturating_mul(measures.bytes as u64)
            .saturating_add(bytes as u64)
    }

    /// Shows where the elements of `count` items lie, in order, from the place of the first.
    pub fn for_each_element(&self, count: usize, mut visit: impl FnMut(Rows, Element)) {
        let (address, datatype) = (core::ptr::null_mut(), self.clone());
        Buffer {
            address,
            count,
            datatype,
        }
        .walk(|it| {
            visit(it.rows, it.element);
            false
        });
    }

    fn walk_one(&self, is_last: impl FnMut(Pieces) -> bool) {
        Buffer {
            count: 1,
            datatype: self.clone(),
            ..Buffer::EMPTY
        }
        .walk(is_last);
    }
}

impl Buffer {
    fn walk(&self, mut is_last: impl FnMut(Pieces) -> bool) {
        let visit = &mut |pieces| match is_last(pieces) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        if self.bytes() > 0 {
            _ = Walk { visit }.rows(&self.datatype, self.address, self.count, 1, 0);
        }
    }

    /// The bytes that the buffer takes when it is packed.
    pub fn packed_bytes(&self, format: Format) -> usize {
        self.count
            .saturating_mul(self.datatype.packed_bytes(format))
    }

    /// Copies the part of its message that starts at `start` to `to`, in this machine's format.
    ///
    /// # Safety
    /// The message has that part, and `to` is writable and apart from the buffer.
    pub unsafe fn pack_part(&self, start: usize, to: Data) {
        let range = start..start + to.bytes;
        // SAFETY: as the caller promises.
        unsafe { (self.dataloop()).copy(Direction::Pack, self.address, range, to.address) }
    }

    /// The other way.
    ///
    /// # Safety
    /// The message has that part, and `from` is readable and apart from the buffer.
    pub unsafe fn unpack_part(&self, start: usize, from: Data) {
        let range = start..start + from.bytes;
        // SAFETY: as the caller promises.
        unsafe { (self.dataloop()).copy(Direction::Unpack, self.address, range, from.address) }
    }

    /// Copies the elements to `to`, one after the other.
    ///
    /// # Safety
    /// `to` has room for [`packed_bytes`](Self::packed_bytes), apart from the buffer.
    pub unsafe fn pack(&self, format: Format, mut to: *mut u8) -> Fit {
        let mut fit = Fit::Exact;
        if format == Format::Native {
            // SAFETY: as the caller promises.
            unsafe { self.pack_part(0, Data::raw(to, self.bytes())) };
            return fit;
        }
        // SAFETY: the pieces are the buffer's, and when packed they add up to the room at `to`.
        self.walk(|Pieces { rows, element }| unsafe {
            let encoded = rows.bytes / element.size() * format.size(element);
            for row in 0..rows.count {
                to.write_bytes(0, encoded);
                let piece = slice::from_raw_parts(rows.row(row), rows.bytes);
                let room = slice::from_raw_parts_mut(to, encoded);
                fit = fit.max(format.encode(element, piece, room));
                to = to.add(encoded);
            }
            false
        });
        fit
    }

    /// Fills the buffer from the start of `packed`, as far as both go, and returns how much of its
    /// message that was.
    pub fn unpack(&self, format: Format, mut packed: &[u8]) -> (usize, Fit) {
        let (mut filled, mut fit) = (0, Fit::Exact);
        if format == Format::Native {
            let from = Data::raw(packed.as_ptr().cast_mut(), packed.len().min(self.bytes()));
            // SAFETY: both have that much.
            unsafe { self.unpack_part(0, from) };
            return (from.bytes, fit);
        }
        self.walk(|Pieces { rows, element }| {
            let element = element.basic();
            let size = format.size(element);
            for row in 0..rows.count {
                let (taken, rest) =
                    packed.split_at(packed.len().min(rows.bytes / element.size() * size));
                // SAFETY: the piece is the buffer's.
                let piece = unsafe { slice::from_raw_parts_mut(rows.row(row), rows.bytes) };
                fit = fit.max(format.decode(element, taken, piece));
                (filled, packed) = (filled + taken.len() / size * element.size(), rest);
            }
            packed.is_empty()
        });
        (filled, fit)
    }

    /// Combines each element of a buffer of the same shape at `left` into this one's. On an SPE,
    /// returns whether a result has [overflowed](Operator::overflows).
    pub(crate) fn combine(&self, operator: Operator, left: *const u8) -> bool {
        let mut overflows = false;
        self.walk(|Pieces { rows, element }| {
            for result in (0..rows.count).map(|row| rows.row(row)) {
                let left = left.wrapping_add(result.addr().wrapping_sub(self.address.addr()));
                let count = rows.bytes / element.size();
                // SAFETY: the piece is the buffer's, and the other buffer has one like it.
                unsafe {
                    overflows |= cfg!(spu) && operator.overflows(element, [left, result], count);
                    operator.combine(element, left, result, result, count);
                }
            }
            false
        });
        overflows
    }
}
