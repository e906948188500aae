//! Parts of arrays with several dimensions.

use alloc::vec;

use super::{Block, Datatype};

/// One dimension of an array, and the indices to take of it.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub size: usize,
    pub share: Share,
}

/// `length` indices from `start` on, again every `period` indices, as far as the axis goes.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    pub start: usize,
    pub length: usize,
    /// It is at least `length`, and not zero.
    pub period: usize,
}

impl Datatype {
    /// Part of an array of this type, with the bounds of the whole. The fastest axis comes first.
    pub fn array_part(&self, axes: impl IntoIterator<Item = Axis>) -> Option<Self> {
        axes.into_iter()
            .try_fold(self.clone(), |item, Axis { size, share }| {
                let Share {
                    start,
                    length,
                    period,
                } = share;
                let extent = item.measures().extent;
                let offset = |index: usize| extent.checked_mul(index.min(size).try_into().ok()?);
                let span = size.saturating_sub(start);
                let (rows, rest) = (span / period, span % period);
                let (first, stride) = (offset(start)?, offset(period)?);
                let blocks = vec![
                    Block {
                        offset: first,
                        rows,
                        stride,
                        length,
                        item: item.clone(),
                    },
                    Block::row(offset(size - rest)?, rest.min(length), item),
                ];
                Self::bounded(blocks, 0, offset(size)?)
            })
    }
}
