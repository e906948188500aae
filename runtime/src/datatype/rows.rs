//! Strided data as rows, which some machines can send from where they lie.

use core::ptr::null_mut;

use super::{Buffer, Datatype};
use crate::types::Rows;

impl Rows {
    /// As many rows, one after the other from the start of `packed`.
    #[inline(always)]
    pub(super) fn packed_at(self, packed: &[u8]) -> Self {
        Self {
            address: packed.as_ptr().cast_mut(),
            stride: self.bytes as isize,
            ..self
        }
    }

    /// These and then the next as one set of rows, if they are that.
    fn followed_by(self, next: Self) -> Option<Self> {
        let stride = match self.count {
            1 => next.address.addr().wrapping_sub(self.address.addr()) as isize,
            _ => self.stride,
        };
        let both = Self {
            count: self.count + next.count,
            stride,
            ..self
        };
        let is_regular = next.bytes == self.bytes
            && next.address == both.row(self.count)
            && (next.count == 1 || next.stride == stride);
        is_regular.then_some(both)
    }
}

impl Datatype {
    #[cold]
    fn find_rows(&self) -> Option<Rows> {
        let item = Buffer {
            address: null_mut(),
            count: 1,
            datatype: self.clone(),
        };
        let mut all: Option<Rows> = None;
        item.walk(false, |pieces| {
            all = all.map_or(Some(pieces.rows), |all| all.followed_by(pieces.rows));
            all.is_none()
        });
        all
    }
}

impl Buffer {
    /// A derived datatype's buffer as rows of one length at one stride, if it is that.
    pub fn as_rows(&self) -> Option<Rows> {
        let Datatype::Derived(derived) = &self.datatype else {
            return None;
        };
        let item = (*derived.rows.get_or_init(|| self.datatype.find_rows()))?;
        let extent = derived.measures.extent;
        let stride = if item.count == 1 { extent } else { item.stride };
        let is_regular = self.count <= 1 || stride.wrapping_mul(item.count as isize) == extent;
        is_regular.then(|| Rows {
            address: self.address.wrapping_add(item.address.addr()),
            count: item.count * self.count,
            stride,
            ..item
        })
    }
}
