//! Making datatypes. A constructor returns `None` if a size or an offset overflows.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::OnceCell;

use super::{Datatype, Derived, Measures};

/// `rows` rows, `stride` bytes apart, of `length` items each. The first is at `offset`.
#[derive(Clone, Debug)]
pub struct Block {
    pub offset: isize,
    pub rows: usize,
    pub stride: isize,
    pub length: usize,
    pub item: Datatype,
}

impl Block {
    /// A block of one row.
    pub fn row(offset: isize, length: usize, item: Datatype) -> Self {
        Self {
            offset,
            rows: 1,
            stride: 0,
            length,
            item,
        }
    }

    fn measures(&self) -> Option<Measures> {
        let row = self.item.measures();
        row.repeated(self.length, row.extent)?
            .repeated(self.rows, self.stride)?
            .moved(self.offset)
    }
}

impl Datatype {
    /// The blocks, in order.
    pub fn of(mut blocks: Vec<Block>) -> Option<Self> {
        blocks.retain(|block| block.rows > 0 && block.length > 0);
        let mut measures = Measures {
            is_dense: true,
            alignment: 1,
            ..Measures::default()
        };
        for (index, block) in blocks.iter().enumerate() {
            measures = match index {
                0 => block.measures()?,
                _ => measures.followed_by(block.measures()?)?,
            };
        }
        blocks.retain(|block| block.item.measures().bytes > 0);
        measures.depth = 1 + blocks
            .iter()
            .map(|it| it.item.measures().depth)
            .max()
            .unwrap_or(0);
        Some(Self::Derived(Rc::new(Derived {
            measures,
            blocks,
            dataloop: OnceCell::new(),
        })))
    }

    /// The blocks, with the padding at the end that a C `struct` of them has.
    pub fn structure(blocks: Vec<Block>) -> Option<Self> {
        let mut datatype = Self::of(blocks)?;
        if let Some(measures) = datatype.new_measures().filter(|it| !it.is_resized) {
            let extent = measures
                .extent
                .unsigned_abs()
                .checked_next_multiple_of(measures.alignment)?;
            measures.extent = extent.try_into().ok()?;
        }
        Some(datatype)
    }

    /// The same shape with other items in place of some. `scale` changes each distance, and bounds that a
    /// program has set. Without it, those bounds are forgotten.
    pub fn rebuilt(
        &self,
        replace: &dyn Fn(&Self) -> Option<Self>,
        scale: Option<&dyn Fn(isize) -> Option<isize>>,
    ) -> Option<Self> {
        let (Self::Derived(derived), None) = (self, replace(self)) else {
            return replace(self).or(Some(self.clone()));
        };
        let scaled = |distance| scale.map_or(Some(distance), |it| it(distance));
        let mut blocks = Vec::new();
        for block in &derived.blocks {
            blocks.push(Block {
                offset: scaled(block.offset)?,
                stride: scaled(block.stride)?,
                item: block.item.rebuilt(replace, scale)?,
                ..*block
            });
        }
        let Measures {
            lower_bound,
            extent,
            is_resized,
            ..
        } = derived.measures;
        match is_resized && scale.is_some() {
            true => Self::bounded(blocks, scaled(lower_bound)?, scaled(extent)?),
            false => Self::of(blocks),
        }
    }

    /// The same elements between other bounds.
    pub fn resized(&self, lower_bound: isize, extent: isize) -> Option<Self> {
        Self::bounded(vec![Block::row(0, 1, self.clone())], lower_bound, extent)
    }

    pub(super) fn bounded(blocks: Vec<Block>, lower_bound: isize, extent: isize) -> Option<Self> {
        lower_bound.checked_add(extent)?;
        let mut datatype = Self::of(blocks)?;
        let measures = datatype.new_measures()?;
        *measures = Measures {
            lower_bound,
            extent,
            is_resized: true,
            ..*measures
        };
        Some(datatype)
    }

    /// The measures of a datatype that nothing shares yet.
    fn new_measures(&mut self) -> Option<&mut Measures> {
        let Self::Derived(derived) = self else {
            return None;
        };
        Some(&mut Rc::get_mut(derived)?.measures)
    }
}

impl Measures {
    /// Those of one or more copies, `stride` bytes apart.
    fn repeated(self, copies: usize, stride: isize) -> Option<Self> {
        if self.bytes == 0 && !self.is_resized {
            return Some(self);
        }
        let reach = stride.checked_mul((copies - 1).try_into().ok()?)?;
        Some(Self {
            bytes: fitting(self.bytes.checked_mul(copies)?)?,
            values: self.values * copies,
            lower_bound: self.lower_bound.checked_add(reach.min(0))?,
            extent: self.extent.checked_add(reach.checked_abs()?)?,
            start: self.start.checked_add(reach.min(0))?,
            end: self.end.checked_add(reach.max(0))?,
            is_dense: self.is_dense && (copies == 1 || stride == self.bytes as isize),
            ..self
        })
    }

    fn moved(self, offset: isize) -> Option<Self> {
        let moved = Self {
            lower_bound: self.lower_bound.checked_add(offset)?,
            start: self.start.checked_add(offset)?,
            end: self.end.checked_add(offset)?,
            ..self
        };
        moved.lower_bound.checked_add(moved.extent)?;
        Some(if self.bytes == 0 {
            Self {
                start: 0,
                end: 0,
                ..moved
            }
        } else {
            moved
        })
    }

    fn followed_by(self, next: Self) -> Option<Self> {
        let data = match (self.bytes, next.bytes) {
            (_, 0) => self,
            (0, _) => next,
            _ => Self {
                bytes: fitting(self.bytes + next.bytes)?,
                values: self.values + next.values,
                start: self.start.min(next.start),
                end: self.end.max(next.end),
                element: self.element.filter(|_| self.element == next.element),
                fingerprint: [self.values as u16, next.fingerprint, next.values as u16]
                    .iter()
                    .fold(self.fingerprint, |hash, it| {
                        (hash.rotate_left(5) ^ it).wrapping_mul(0x9e37)
                    }),
                alignment: self.alignment.max(next.alignment),
                is_dense: self.is_dense
                    && next.is_dense
                    && self.start.checked_add_unsigned(self.bytes) == Some(next.start),
                ..self
            },
        };
        // Bounds that a program has set prevail over those of data, and those over nothing.
        let weight = |it: &Self| (it.is_resized, it.is_resized || it.bytes > 0);
        let bounds = |it: &Self| (it.lower_bound, it.lower_bound + it.extent);
        let (lower_bound, upper_bound) = match (bounds(&self), bounds(&next)) {
            (own, _) if weight(&self) > weight(&next) => own,
            (_, its) if weight(&self) < weight(&next) => its,
            (own, its) => (own.0.min(its.0), own.1.max(its.1)),
        };
        let is_resized = self.is_resized || next.is_resized;
        Some(Self {
            lower_bound,
            extent: upper_bound.checked_sub(lower_bound)?,
            is_resized,
            ..data
        })
    }
}

fn fitting(bytes: usize) -> Option<usize> {
    isize::try_from(bytes).is_ok().then_some(bytes)
}
