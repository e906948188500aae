//! A rank's view of a file: a filetype, repeated from a displacement on.

use core::ops::Range;
use core::ptr::null_mut;

use crate::datatype::{Datatype, Measures};
use crate::types::{Element, Rows};

/// The copies of a filetype that are walked at once lie within so many bytes, which any `isize` holds.
const SPAN: usize = 1 << 30;

/// Some runs of a file's bytes.
#[derive(Clone, Copy)]
pub struct Runs {
    pub offset: i64,
    pub count: usize,
    pub stride: isize,
    pub bytes: usize,
}

impl Runs {
    pub fn offset_of(&self, index: usize) -> i64 {
        self.offset + self.stride as i64 * index as i64
    }

    /// The runs in a copy of the file that has the first at this address.
    pub fn at(&self, address: *mut u8) -> Rows {
        Rows {
            address,
            count: self.count,
            stride: self.stride,
            bytes: self.bytes,
        }
    }
}

pub struct View {
    pub displacement: i64,
    /// The size in the file of the unit of offsets.
    pub unit: i64,
    filetype: Datatype,
    measures: Measures,
    /// How many runs one filetype has.
    runs: usize,
    /// Whether each run lies after the one before.
    pub is_ordered: bool,
}

impl View {
    /// All the file's bytes.
    pub fn whole() -> Self {
        Self::new(0, 1, Datatype::Basic(Element::U8))
    }

    pub fn new(displacement: i64, unit: i64, filetype: Datatype) -> Self {
        let measures = filetype.measures();
        let (mut runs, mut end) = (0, measures.start);
        let mut is_ordered = measures.end - measures.start <= measures.extent;
        filetype.for_each_rows(null_mut(), 1, 0..measures.bytes, &mut |rows| {
            let start = rows.address.addr() as isize;
            is_ordered &= start >= end && (rows.count == 1 || rows.stride >= rows.bytes as isize);
            runs += rows.count - usize::from(start == end && runs > 0);
            end = (rows.row(rows.count - 1).addr() + rows.bytes) as isize;
        });
        Self {
            displacement,
            unit,
            filetype,
            measures,
            runs,
            is_ordered,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.measures.bytes == 0
    }

    pub fn is_contiguous(&self) -> bool {
        self.measures.are_dense(2)
    }

    /// The mean length of a run, and the mean distance from one to the next.
    pub fn grain(&self) -> (usize, usize) {
        let Measures {
            bytes,
            start,
            end,
            extent,
            ..
        } = self.measures;
        let span = if self.runs > 1 { end - start } else { extent };
        (
            bytes / self.runs.max(1),
            span.unsigned_abs() / self.runs.max(1),
        )
    }

    /// Shows where a range of the stream lies in the file, in order. The view is not empty.
    pub fn for_each(&self, Range { mut start, end }: Range<i64>, visit: &mut dyn FnMut(Runs)) {
        let (bytes, extent) = (self.measures.bytes, self.measures.extent);
        if self.is_contiguous() && start < end {
            let offset = self
                .displacement
                .saturating_add(self.measures.start as i64)
                .saturating_add(start);
            return visit(Runs {
                offset,
                count: 1,
                stride: 0,
                bytes: (end - start) as usize,
            });
        }
        let copies = (SPAN / bytes.max(extent.unsigned_abs()).max(1)).max(1);
        while start < end {
            let base = self
                .displacement
                .saturating_add((start / bytes as i64).saturating_mul(extent as i64));
            let skipped = (start % bytes as i64) as usize;
            let length = (end - start).min((copies * bytes - skipped) as i64) as usize;
            self.filetype.for_each_rows(
                null_mut(),
                copies,
                skipped..skipped + length,
                &mut |rows| {
                    let Rows {
                        address,
                        count,
                        stride,
                        bytes,
                    } = rows;
                    visit(Runs {
                        offset: base.saturating_add(address.addr() as isize as i64),
                        count,
                        stride,
                        bytes,
                    });
                },
            );
            start += length as i64;
        }
    }

    /// Where a byte of the stream is in the file.
    pub fn offset_of(&self, position: i64) -> i64 {
        let mut offset = self.displacement;
        if !self.is_empty() {
            self.for_each(position..position + 1, &mut |runs| offset = runs.offset);
        }
        offset
    }

    /// The first byte in a range of the stream that is not before an offset, or else the range's end.
    pub fn first_from(&self, offset: i64, Range { mut start, mut end }: Range<i64>) -> i64 {
        while start < end {
            let middle = start + (end - start) / 2;
            match self.offset_of(middle) < offset {
                true => start = middle + 1,
                false => end = middle,
            }
        }
        start
    }

    /// How many units begin in a file of this size.
    pub fn units_in(&self, size: i64) -> i64 {
        let copies = (size - self.displacement).max(0) / (self.measures.extent as i64).max(1) + 1;
        let bytes = self.first_from(size, 0..copies.saturating_mul(self.measures.bytes as i64));
        (bytes + self.unit - 1) / self.unit
    }
}
