//! Walking a buffer's elements: to pack, unpack, count and combine them.

use core::mem::MaybeUninit;
use core::ops::ControlFlow;
use core::slice;

use super::{Buffer, Datatype, Fit, Format, Operator};
use crate::fabric::Quad;
use crate::types::{Element, Rows};

/// Rows of one element.
#[derive(Clone, Copy)]
pub(super) struct Pieces {
    pub rows: Rows,
    element: Element,
}

/// Copies `from`'s rows to as many that lie `stride` apart.
///
/// # Safety
/// The rows of `from` are readable, those at `to` are writable, and they do not overlap.
unsafe fn copy_rows(from: Rows, to: *mut u8, stride: isize) {
    let to = Rows {
        address: to,
        stride,
        ..from
    };
    // An SPU loads and stores only what is aligned, and a call of its `memcpy` takes as long as
    // eight of each.
    let places = from.address.addr() | to.address.addr() | (from.stride | stride) as usize;
    let goes_by = |unit: usize| match cfg!(spu) {
        true => (places | from.bytes).is_multiple_of(unit) && from.bytes <= 8 * unit,
        false => from.bytes == unit,
    };
    // SAFETY: as the caller promises.
    unsafe {
        if goes_by(16) {
            copy_columns::<MaybeUninit<Quad>>(from, to);
        } else if goes_by(8) {
            copy_columns::<MaybeUninit<u64>>(from, to);
        } else if goes_by(4) {
            copy_columns::<MaybeUninit<u32>>(from, to);
        } else {
            for row in 0..from.count {
                to.row(row)
                    .copy_from_nonoverlapping(from.row(row), from.bytes);
            }
        }
    }
}

/// # Safety
/// As for [`copy_rows`]. A row is whole `T`s, which on an SPU are aligned.
#[inline(always)]
unsafe fn copy_columns<T>(from: Rows, to: Rows) {
    for column in 0..from.bytes / size_of::<T>() {
        let [mut source, mut place] =
            [from, to].map(|it| it.address.cast::<T>().wrapping_add(column));
        for _ in 0..from.count {
            // SAFETY: as the caller promises.
            unsafe {
                match cfg!(spu) {
                    true => place.write(source.read()),
                    false => place.write_unaligned(source.read_unaligned()),
                }
            }
            source = source.wrapping_byte_offset(from.stride);
            place = place.wrapping_byte_offset(to.stride);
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
    pub(super) fn walk(&self, by_element: bool, mut is_last: impl FnMut(Pieces) -> bool) {
        let visit = &mut |pieces| match is_last(pieces) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        if self.bytes() > 0 {
            _ = Walk { by_element, visit }.rows(&self.datatype, self.address, self.count, 1, 0);
        }
    }

    /// The rows of a buffer that needs neither a walk nor conversion, but more than one copy.
    fn as_gapped_rows(&self, format: Format) -> Option<Rows> {
        let rows = (format == Format::Native).then(|| self.as_rows())??;
        (rows.stride != rows.bytes as isize).then_some(rows)
    }

    /// The bytes that the buffer takes when it is packed.
    pub fn packed_bytes(&self, format: Format) -> usize {
        self.count
            .saturating_mul(self.datatype.packed_bytes(format))
    }

    /// Copies the elements to `to`, one after the other.
    ///
    /// # Safety
    /// `to` has room for [`packed_bytes`](Self::packed_bytes), apart from the buffer.
    pub unsafe fn pack(&self, format: Format, mut to: *mut u8) -> Fit {
        if let Some(rows) = self.as_gapped_rows(format) {
            // SAFETY: the rows are the buffer's, and when packed they fill the room at `to`.
            unsafe { copy_rows(rows, to, rows.bytes as isize) };
            return Fit::Exact;
        }
        let mut fit = Fit::Exact;
        // SAFETY: the pieces are the buffer's, and when packed they add up to the room at `to`.
        self.walk(
            format != Format::Native,
            |Pieces { rows, element }| unsafe {
                if format == Format::Native {
                    copy_rows(rows, to, rows.bytes as isize);
                    to = to.add(rows.total());
                    return false;
                }
                let encoded = rows.bytes / element.size() * format.size(element);
                for row in 0..rows.count {
                    to.write_bytes(0, encoded);
                    let piece = slice::from_raw_parts(rows.row(row), rows.bytes);
                    let room = slice::from_raw_parts_mut(to, encoded);
                    fit = fit.max(format.encode(element, piece, room));
                    to = to.add(encoded);
                }
                false
            },
        );
        fit
    }

    /// Fills the buffer from the start of `packed`, as far as both go, and returns how much of its
    /// message that was.
    pub fn unpack(&self, format: Format, mut packed: &[u8]) -> (usize, Fit) {
        let all = self.as_gapped_rows(format);
        if let Some(rows) = all.filter(|rows| rows.total() <= packed.len()) {
            // SAFETY: the rows are the buffer's, and `packed` has as many.
            unsafe { copy_rows(rows.packed_at(packed), rows.address, rows.stride) };
            return (rows.total(), Fit::Exact);
        }
        let (mut filled, mut fit) = (0, Fit::Exact);
        // SAFETY: the pieces are the buffer's, and no more is read than `packed` has.
        self.walk(
            format != Format::Native,
            |Pieces { rows, element }| unsafe {
                let (bytes, mut rest) = (rows.bytes, 0..rows.count);
                if format == Format::Native {
                    let whole = Rows {
                        count: match rows.total() <= packed.len() {
                            true => rows.count,
                            false => packed.len() / bytes,
                        },
                        ..rows.packed_at(packed)
                    };
                    copy_rows(whole, rows.address, rows.stride);
                    (packed, filled) = (&packed[whole.total()..], filled + whole.total());
                    rest = whole.count..rows.count.min(whole.count + 1);
                }
                for row in rest {
                    let element = element.basic();
                    let size = format.size(element);
                    let (taken, rest) =
                        packed.split_at(packed.len().min(bytes / element.size() * size));
                    let piece = slice::from_raw_parts_mut(rows.row(row), bytes);
                    if format == Format::Native {
                        piece[..taken.len()].copy_from_slice(taken);
                        filled += taken.len();
                    } else {
                        fit = fit.max(format.decode(element, taken, piece));
                        filled += taken.len() / size * element.size();
                    }
                    packed = rest;
                }
                packed.is_empty()
            },
        );
        (filled, fit)
    }

    /// Combines each element of a buffer of the same shape at `left` into this one's. On an SPE,
    /// returns whether a result has [overflowed](Operator::overflows).
    pub(crate) fn combine(&self, operator: Operator, left: *const u8) -> bool {
        let mut overflows = false;
        self.walk(true, |Pieces { rows, element }| {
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
