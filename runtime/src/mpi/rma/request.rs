//! What an origin asks of a server: a header, and for an access perhaps a layout and an operand.
//!
//! All are typed messages, so that they are converted between unlike ranks like any others.

use alloc::vec::Vec;

use moc_calls::Problem;

use super::access::{Access, Action, Update};
use super::lock::Mode;
use crate::datatype::{Block, Datatype, Format, Operator};
use crate::mpi::base::error::{Error, Outcome};
use crate::types::Element;

pub type Header = [i64; 8];
/// Rows of one element: their offset, count, stride, length in elements, and element.
pub type Piece = [i64; 5];

#[derive(Clone, Copy)]
pub enum Request {
    /// It is answered with the number of a holder to wait for, or with -1.
    Lock(Mode),
    /// These two are answered with an empty message.
    Unlock,
    Flush,
    /// It is answered with the old elements, if it fetches them.
    Access(Plan),
}

/// An access without its buffers.
#[derive(Clone, Copy)]
pub struct Plan {
    pub action: Action,
    pub fetches: bool,
    pub offset: i64,
    /// Whether the pieces' distances are in elements, and not in bytes.
    is_portable: bool,
    /// How many pieces follow. With none, it is an array of so many of the action's element.
    pub pieces: usize,
    length: usize,
}

impl Request {
    pub fn to_header(self) -> Header {
        let plan = match self {
            Self::Lock(mode) => return [0, mode as i64, 0, 0, 0, 0, 0, 0],
            Self::Unlock => return [1; _],
            Self::Flush => return [2; _],
            Self::Access(plan) => plan,
        };
        let Action {
            update,
            element,
            is_atomic,
        } = plan.action;
        let (update, operator) = match update {
            Update::Keep => (3, 0),
            Update::Replace => (4, 0),
            Update::ReplaceIfEqual => (5, 0),
            Update::Combine(operator) => (6, operator as i64),
        };
        let flags =
            i64::from(is_atomic) | i64::from(plan.fetches) << 1 | i64::from(plan.is_portable) << 2;
        [
            update,
            operator,
            element as i64,
            flags,
            plan.offset,
            plan.pieces as i64,
            plan.length as i64,
            0,
        ]
    }

    pub fn from_header(
        [kind, detail, element, flags, offset, pieces, length, _]: Header,
    ) -> Option<Self> {
        let update = match kind {
            0 if detail == Mode::Shared as i64 => return Some(Self::Lock(Mode::Shared)),
            0 => return Some(Self::Lock(Mode::Exclusive)),
            1 => return Some(Self::Unlock),
            2 => return Some(Self::Flush),
            3 => Update::Keep,
            4 => Update::Replace,
            5 => Update::ReplaceIfEqual,
            _ => Update::Combine(Operator::from_number(detail as usize)?),
        };
        Some(Self::Access(Plan {
            action: Action {
                update,
                element: Element::from_number(element as u8)?,
                is_atomic: flags & 1 != 0,
            },
            fetches: flags & 2 != 0,
            offset,
            is_portable: flags & 4 != 0,
            pieces: pieces.try_into().ok()?,
            length: length.try_into().ok()?,
        }))
    }
}

impl Plan {
    /// `is_alike` if the target's elements are sure to have the sizes that they have here.
    pub fn of(access: &Access, is_alike: bool) -> Outcome<(Self, Vec<Piece>)> {
        let measures = access.datatype.measures();
        let is_portable = access.is_portable && measures.element.is_some();
        let (mut pieces, mut may_differ) = (Vec::new(), false);
        access
            .datatype
            .for_each_element(access.count, |rows, element| {
                let (size, unit) = (
                    element.size(),
                    if is_portable {
                        element.size() as isize
                    } else {
                        1
                    },
                );
                let [offset, stride] =
                    [rows.address.addr() as isize, rows.stride].map(|it| (it / unit) as i64);
                pieces.push([
                    offset,
                    rows.count as i64,
                    stride,
                    (rows.bytes / size) as i64,
                    element as i64,
                ]);
                may_differ |= element.widest_size() != Format::Spe.size(element);
            });
        if may_differ && !is_alike && !is_portable {
            return Err(Error::of(Problem::NotPortable));
        }
        let (mut action, mut length) = (access.action, 0);
        if let (&[[0, 1, _, elements, _]], Some(element)) = (&pieces[..], measures.element) {
            (action.element, length) = (element, elements as usize);
            pieces.clear();
        }
        let (fetches, offset) = (access.result.is_some(), access.offset);
        Ok((
            Self {
                action,
                fetches,
                offset,
                is_portable,
                pieces: pieces.len(),
                length,
            },
            pieces,
        ))
    }

    /// The count and the datatype of the items, as this rank lays them out.
    pub fn layout(&self, pieces: &[Piece]) -> Option<(usize, Datatype)> {
        if pieces.is_empty() {
            return Some((self.length, Datatype::Basic(self.action.element)));
        }
        let mut blocks = Vec::new();
        for &[offset, rows, stride, length, element] in pieces {
            let element = Element::from_number(element as u8)?;
            let unit = if self.is_portable {
                element.size() as isize
            } else {
                1
            };
            let in_bytes = |distance: i64| isize::try_from(distance).ok()?.checked_mul(unit);
            blocks.push(Block {
                offset: in_bytes(offset)?,
                rows: rows.try_into().ok()?,
                stride: in_bytes(stride)?,
                length: length.try_into().ok()?,
                item: Datatype::Basic(element),
            });
        }
        Some((1, Datatype::of(blocks)?))
    }
}
