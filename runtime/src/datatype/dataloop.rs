//! A datatype compiled for copying, at its first use: nested loops over runs of bytes.
//!
//! Neighbouring runs are merged whatever their elements, a loop that goes on at the stride of the one
//! within it becomes one with it, and many short runs become a list of equal pieces, which is copied
//! without a branch. Any range of the packed bytes can be copied by itself, at a cost that does not
//! depend on where it starts.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use super::copy::{Direction, copy_pieces};
use super::{Block, Buffer, Datatype};
use crate::types::Rows;

/// From so many on, irregular runs are worth a list.
const LISTED_FROM: usize = 8;
/// A run is divided into at most so many pieces on average. More cost as much as a branch that
/// is mispredicted.
const PIECES_PER_RUN: usize = 8;
/// Pieces with parts, of up to so many bytes, are copied a part at a time: first that part of
/// [`TILE`] pieces, and then the next.
const TILED_BYTES: usize = 256;
const TILE: usize = 64;

/// Some pieces of one shape.
#[derive(Clone, Debug)]
pub(super) struct Dataloop {
    offset: isize,
    count: usize,
    places: Places,
    /// The packed size of a piece.
    bytes: usize,
    /// What a piece consists of, unless it is one run.
    parts: Option<Rc<[Part]>>,
}

/// Where the pieces are, from the loop's offset.
#[derive(Clone, Debug)]
enum Places {
    Strided(isize),
    Listed(Rc<[i32]>),
}

#[derive(Debug)]
struct Part {
    /// Where it starts in the packed piece.
    position: usize,
    dataloop: Dataloop,
}

impl Dataloop {
    fn run(offset: isize, bytes: usize) -> Self {
        Self {
            offset,
            count: 1,
            places: Places::Strided(0),
            bytes,
            parts: None,
        }
    }

    /// Loops that follow each other, as one piece.
    fn sequence(loops: impl IntoIterator<Item = Self>) -> Self {
        let mut bytes = 0;
        let part = |dataloop: Self| {
            let position = bytes;
            bytes += dataloop.total();
            Part { position, dataloop }
        };
        let parts = Some(loops.into_iter().map(part).collect());
        Self {
            parts,
            ..Self::run(0, bytes)
        }
    }

    fn of(blocks: &[Block]) -> Self {
        let of_block = |block: &Block| {
            let (item, extent) = block.item.dataloop();
            let mut all = (item.repeated(block.length, extent)).repeated(block.rows, block.stride);
            all.offset = all.offset.wrapping_add(block.offset);
            all
        };
        if let [block] = blocks {
            return of_block(block);
        }
        let mut builder = Builder::default();
        blocks.iter().for_each(|it| builder.push(of_block(it)));
        builder.finish()
    }

    fn total(&self) -> usize {
        self.count * self.bytes
    }

    fn is_run(&self) -> bool {
        self.count == 1 && self.parts.is_none()
    }

    /// So many copies of it, `stride` bytes apart.
    fn repeated(self, copies: usize, stride: isize) -> Self {
        let (whole, count, stride) = match self.places {
            _ if copies == 1 => return self,
            _ if self.is_run() && stride == self.bytes as isize => {
                return Self::run(self.offset, copies * self.bytes);
            }
            _ if self.count == 1 => (self, copies, stride),
            Places::Strided(own) if own.wrapping_mul(self.count as isize) == stride => {
                let count = self.count * copies;
                (self, count, own)
            }
            _ => (Self::sequence([self]), copies, stride),
        };
        Self {
            count,
            places: Places::Strided(stride),
            ..whole
        }
    }

    /// Where a piece is, if the loop's item is at `base`.
    #[inline(always)]
    fn place(&self, base: *mut u8, index: usize) -> *mut u8 {
        let distance = match &self.places {
            Places::Strided(stride) => stride.wrapping_mul(index as isize),
            Places::Listed(offsets) => offsets[index] as isize,
        };
        base.wrapping_offset(self.offset.wrapping_add(distance))
    }

    /// Copies a range of the packed bytes, whose first is at `packed`.
    ///
    /// # Safety
    /// The loop's item is at `base`, and has that range. `packed` has as many bytes, apart from it.
    pub(super) unsafe fn copy(
        &self,
        direction: Direction,
        base: *mut u8,
        Range { mut start, end }: Range<usize>,
        mut packed: *mut u8,
    ) {
        while start < end {
            let (index, skipped) = match start {
                0 => (0, 0),
                _ => (start / self.bytes, start % self.bytes),
            };
            let rest = end - start;
            // SAFETY: as the caller promises, and both lie within the range.
            let bytes = unsafe {
                if skipped > 0 || rest < self.bytes {
                    let within = skipped..self.bytes.min(skipped + rest);
                    self.copy_piece(direction, self.place(base, index), within.clone(), packed);
                    within.len()
                } else {
                    let last = if end == self.total() {
                        self.count
                    } else {
                        end / self.bytes
                    };
                    self.copy_whole(direction, base, index..last, packed);
                    (last - index) * self.bytes
                }
            };
            (start, packed) = (start + bytes, packed.wrapping_add(bytes));
        }
    }

    /// The same for a range of the one piece that is at `place`.
    unsafe fn copy_piece(
        &self,
        direction: Direction,
        place: *mut u8,
        range: Range<usize>,
        packed: *mut u8,
    ) {
        let Some(parts) = &self.parts else {
            let (from, to) = direction.order(place.wrapping_add(range.start), packed);
            // SAFETY: as the caller promises.
            return unsafe { to.copy_from_nonoverlapping(from, range.len()) };
        };
        let first = parts.partition_point(|it| it.position <= range.start) - 1;
        for Part { position, dataloop } in parts[first..]
            .iter()
            .take_while(|it| it.position < range.end)
        {
            let start = range.start.max(*position);
            let within = start - position..dataloop.total().min(range.end - position);
            // SAFETY: as the caller promises, and that is the part's share of the range.
            unsafe { dataloop.copy(direction, place, within, packed.add(start - range.start)) };
        }
    }

    /// The same for some whole pieces.
    unsafe fn copy_whole(
        &self,
        direction: Direction,
        base: *mut u8,
        pieces: Range<usize>,
        packed: *mut u8,
    ) {
        let packed_at = |index: usize| packed.wrapping_add((index - pieces.start) * self.bytes);
        let rows = |first: usize, count: usize, stride: isize| {
            let own = Rows {
                address: self.place(base, first),
                count,
                stride,
                bytes: self.bytes,
            };
            (
                own,
                Rows {
                    address: packed_at(first),
                    stride: self.bytes as isize,
                    ..own
                },
            )
        };
        // SAFETY: as the caller promises.
        unsafe {
            match (&self.places, &self.parts) {
                (&Places::Strided(stride), None) => {
                    let (own, packed) = rows(pieces.start, pieces.len(), stride);
                    direction.copy_rows(own, packed);
                }
                (Places::Listed(offsets), None) if cfg!(not(spu)) => {
                    let (origin, offsets) =
                        (base.wrapping_offset(self.offset), &offsets[pieces.clone()]);
                    let pairs = (offsets.iter().enumerate()).map(|(index, &it)| {
                        (
                            origin.wrapping_offset(it as isize),
                            packed.wrapping_add(index * self.bytes),
                        )
                    });
                    match direction {
                        Direction::Pack => copy_pieces(self.bytes, pairs),
                        Direction::Unpack => {
                            copy_pieces(self.bytes, pairs.map(|(own, packed)| (packed, own)))
                        }
                    }
                }
                (&Places::Strided(stride), _) if self.bytes <= TILED_BYTES && pieces.len() > 2 => {
                    for first in pieces.clone().step_by(TILE) {
                        let (own, packed) = rows(first, TILE.min(pieces.end - first), stride);
                        self.copy_columns(direction, own, packed);
                    }
                }
                _ => pieces.clone().for_each(|index| {
                    self.copy_piece(
                        direction,
                        self.place(base, index),
                        0..self.bytes,
                        packed_at(index),
                    )
                }),
            }
        }
    }

    /// Shows where a range of the packed bytes lies, in order, if the loop's item is at `base`.
    fn visit(
        &self,
        base: *mut u8,
        Range { mut start, end }: Range<usize>,
        visit: &mut dyn FnMut(Rows),
    ) {
        while start < end {
            let (index, skipped) = (start / self.bytes, start % self.bytes);
            let (address, last) = (
                self.place(base, index),
                self.bytes.min(skipped + end - start),
            );
            let Some(parts) = &self.parts else {
                let (count, stride) = match self.places {
                    Places::Strided(stride) if last - skipped == self.bytes => {
                        ((end - start) / self.bytes, stride)
                    }
                    _ => (1, 0),
                };
                let (address, bytes) = (address.wrapping_add(skipped), last - skipped);
                visit(Rows {
                    address,
                    count,
                    stride,
                    bytes,
                });
                start += count * bytes;
                continue;
            };
            let first = parts.partition_point(|it| it.position <= skipped) - 1;
            for Part { position, dataloop } in
                parts[first..].iter().take_while(|it| it.position < last)
            {
                let within =
                    skipped.saturating_sub(*position)..dataloop.total().min(last - position);
                dataloop.visit(address, within, visit);
            }
            start += last - skipped;
        }
    }

    /// Copies rows that each hold one of this loop's pieces, a run at a time.
    unsafe fn copy_columns(&self, direction: Direction, own: Rows, packed: Rows) {
        let Some(parts) = &self.parts else {
            let bytes = self.bytes;
            // SAFETY: as the caller promises.
            return unsafe { direction.copy_rows(Rows { bytes, ..own }, packed) };
        };
        for Part { position, dataloop } in parts.iter() {
            for index in 0..dataloop.count {
                let own = Rows {
                    address: dataloop.place(own.address, index),
                    ..own
                };
                let address = packed
                    .address
                    .wrapping_add(position + index * dataloop.bytes);
                // SAFETY: as the caller promises.
                unsafe { dataloop.copy_columns(direction, own, Rows { address, ..packed }) };
            }
        }
    }
}

/// Makes one loop of several that follow each other.
#[derive(Default)]
struct Builder {
    loops: Vec<Dataloop>,
    /// The offsets and sizes of the runs that follow those.
    runs: Vec<(isize, usize)>,
}

impl Builder {
    fn push(&mut self, next: Dataloop) {
        if !next.is_run() {
            self.end_runs();
            return self.loops.push(next);
        }
        match self.runs.last_mut() {
            Some((offset, bytes)) if offset.wrapping_add_unsigned(*bytes) == next.offset => {
                *bytes += next.bytes
            }
            _ => self.runs.push((next.offset, next.bytes)),
        }
    }

    fn end_runs(&mut self) {
        let runs = core::mem::take(&mut self.runs);
        match Self::strided(&runs).or_else(|| Self::listed(&runs)) {
            Some(all) => self.loops.push(all),
            None => (self.loops).extend(
                runs.iter()
                    .map(|&(offset, bytes)| Dataloop::run(offset, bytes)),
            ),
        }
    }

    fn strided(runs: &[(isize, usize)]) -> Option<Dataloop> {
        let &[(offset, bytes), (second, _), ..] = runs else {
            return None;
        };
        let stride = second.wrapping_sub(offset);
        let is_regular =
            |pair: &[(isize, usize)]| pair[1] == (pair[0].0.wrapping_add(stride), bytes);
        (runs.windows(2).all(is_regular))
            .then(|| Dataloop::run(offset, bytes).repeated(runs.len(), stride))
    }

    /// An SPE has no room for a list.
    fn listed(runs: &[(isize, usize)]) -> Option<Dataloop> {
        let &(offset, first) = runs
            .first()
            .filter(|_| cfg!(not(spu)) && runs.len() >= LISTED_FROM)?;
        let bytes = match runs.iter().all(|it| it.1 == first) {
            true => first,
            false => 1 << runs.iter().map(|it| it.1.trailing_zeros()).min()?,
        };
        let count = runs.iter().map(|it| it.1).sum::<usize>() / bytes;
        (count <= PIECES_PER_RUN * runs.len()).then_some(())?;
        let pieces = runs.iter().flat_map(|&(start, length)| {
            (0..length)
                .step_by(bytes)
                .map(move |it| start.checked_sub(offset)?.checked_add_unsigned(it))
        });
        let offsets = pieces
            .map(|it| it?.try_into().ok())
            .collect::<Option<_>>()?;
        Some(Dataloop {
            count,
            places: Places::Listed(offsets),
            ..Dataloop::run(offset, bytes)
        })
    }

    fn finish(mut self) -> Dataloop {
        self.end_runs();
        match self.loops.len() {
            1 => self.loops.swap_remove(0),
            _ => Dataloop::sequence(self.loops),
        }
    }
}

impl Datatype {
    /// Shows where a range of the packed bytes of `count` items lies, in order, if the first item is at
    /// `base`. No memory need be there.
    pub fn for_each_rows(
        &self,
        base: *mut u8,
        count: usize,
        range: Range<usize>,
        visit: &mut dyn FnMut(Rows),
    ) {
        let (item, extent) = self.dataloop();
        item.repeated(count, extent).visit(base, range, visit);
    }

    /// That of one item, and the distance to the next.
    fn dataloop(&self) -> (Dataloop, isize) {
        match self {
            Self::Basic(element) => (Dataloop::run(0, element.size()), element.size() as isize),
            Self::Derived(derived) => {
                let compiled = derived
                    .dataloop
                    .get_or_init(|| Dataloop::of(&derived.blocks));
                (compiled.clone(), derived.measures.extent)
            }
        }
    }
}

impl Buffer {
    pub(super) fn dataloop(&self) -> Dataloop {
        let (item, extent) = self.datatype.dataloop();
        item.repeated(self.count, extent)
    }

    /// The buffer as rows of one length at one stride, if it is that.
    pub fn as_rows(&self) -> Option<Rows> {
        let all = self.dataloop();
        let (Places::Strided(stride), None) = (&all.places, &all.parts) else {
            return None;
        };
        Some(Rows {
            address: all.place(self.address, 0),
            count: all.count,
            stride: *stride,
            bytes: all.bytes,
        })
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;
    use crate::types::{Data, Element};

    /// A datatype, and the offset of each byte of its message. Its blocks do not overlap.
    fn random_type(random: &mut fastrand::Rng, depth: u32) -> (Datatype, Vec<isize>) {
        if depth == 0 {
            let element = random
                .choice([Element::U8, Element::I16, Element::F64])
                .unwrap();
            return (
                Datatype::Basic(element),
                (0..element.size() as isize).collect(),
            );
        }
        let (mut blocks, mut offsets, mut end) = (Vec::new(), Vec::new(), 0);
        let (mut item, most) = (
            random_type(random, depth - 1),
            random.choice([1, 3, 9]).unwrap(),
        );
        let is_list = depth == 1 && random.bool();
        for _ in 0..random.usize(1..if is_list { 30 } else { 4 }) {
            if !is_list && random.bool() {
                let depth = random.u32(..depth);
                item = random_type(random, depth);
            }
            let (measures, length) = (
                item.0.measures(),
                random.usize(1..=if depth == 1 { most } else { 3 }),
            );
            let rows = if is_list { 1 } else { random.usize(1..4) };
            let stride = length as isize * measures.extent + random.isize(0..2);
            let offset = end + random.isize(0..3) - measures.lower_bound;
            for (row, index) in
                (0..rows as isize).flat_map(|row| (0..length as isize).map(move |it| (row, it)))
            {
                offsets.extend(
                    item.1
                        .iter()
                        .map(|it| offset + row * stride + index * measures.extent + it),
                );
            }
            end = offset + measures.lower_bound + rows as isize * stride;
            blocks.push(Block {
                offset,
                rows,
                stride,
                length,
                item: item.0.clone(),
            });
        }
        (Datatype::of(blocks).unwrap(), offsets)
    }

    #[test]
    fn any_range_is_copied_as_the_type_map_says() {
        let random = &mut fastrand::Rng::with_seed(1);
        for round in 0..600 {
            let (datatype, item) = random_type(random, 1 + round % 3);
            let (count, measures) = (
                random.usize(1..=(4000 / item.len()).clamp(1, 150)),
                datatype.measures(),
            );
            let places = (0..count as isize)
                .flat_map(|index| item.iter().map(move |it| index * measures.extent + it));
            let places: Vec<_> = places.map(|it| it as usize).collect();
            let mut memory: Vec<_> = (0..=places[places.len() - 1])
                .map(|_| random.u8(1..))
                .collect();
            let start = if round % 2 == 0 {
                0
            } else {
                random.usize(..places.len())
            };
            let places = &places[start..if round % 4 == 0 {
                places.len()
            } else {
                random.usize(start..=places.len())
            }];
            let (mut packed, mut unpacked) = (vec![0; places.len()], vec![0; memory.len()]);
            let part = Data::raw(packed.as_mut_ptr(), packed.len());
            // SAFETY: both have all the places, and the part lies within the message.
            unsafe {
                Buffer::new(memory.as_mut_ptr(), count, datatype.clone()).pack_part(start, part);
                Buffer::new(unpacked.as_mut_ptr(), count, datatype).unpack_part(start, part);
            }
            assert!(
                places.iter().map(|&it| memory[it]).eq(packed),
                "round {round}"
            );
            assert!(
                places
                    .iter()
                    .all(|&it| core::mem::take(&mut unpacked[it]) == memory[it]),
                "round {round}"
            );
            assert!(unpacked.iter().all(|&it| it == 0), "round {round}");
        }
    }
}
