//! Datatypes: where the elements of a message lie in a program's memory.
//!
//! Every constructor of MPI makes the same thing, a list of strided [`Block`]s of older datatypes.
//! Making one costs as much as reading its arguments, and nothing is left to do at commit. A buffer
//! whose elements lie in one piece is sent from where it is. Any other is packed by its `Dataloop`,
//! unless its receiver can gather its rows.

mod array;
mod build;
mod copy;
mod dataloop;
mod format;
mod operator;
mod pack;
mod view;

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::OnceCell;
use core::ops::Range;

pub use array::{Axis, Share};
pub use build::Block;
use dataloop::Dataloop;
pub use format::{Fit, Format};
pub use operator::{Arrays, Operator};
pub use view::View;

use crate::types::{Data, Element, Error};

/// The type of a buffer's items.
#[derive(Clone, Debug)]
pub enum Datatype {
    Basic(Element),
    Derived(Rc<Derived>),
}

/// The inside of a datatype that a program has made.
#[derive(Debug)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Derived {
    measures: Measures,
    blocks: Vec<Block>,
    dataloop: OnceCell<Dataloop>,
}

/// What is known of one item of a datatype without walking it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measures {
    /// Its length in a message.
    pub bytes: usize,
    /// How many basic elements it holds.
    pub values: usize,
    pub lower_bound: isize,
    /// The distance from one item to the next.
    pub extent: isize,
    /// Where its data starts and ends.
    pub start: isize,
    pub end: isize,
    /// Its element, unless it has several or none.
    pub element: Option<Element>,
    /// How many derived datatypes lie within each other in it.
    pub depth: usize,
    /// A hash of the types of its fields and their lengths. An array has that of its items.
    pub fingerprint: u16,
    alignment: usize,
    /// Whether its elements lie in order and without gaps.
    is_dense: bool,
    /// Whether a program has set its bounds. Such bounds prevail over all others.
    is_resized: bool,
}

impl Measures {
    /// Where the data of `count` items starts and ends.
    pub fn reach(&self, count: usize) -> Range<i64> {
        let last = (self.extent as i64).saturating_mul(count.saturating_sub(1) as i64);
        (self.start as i64).saturating_add(last.min(0))
            ..(self.end as i64).saturating_add(last.max(0))
    }

    /// Whether `count` items lie in order and without gaps.
    pub fn are_dense(&self, count: usize) -> bool {
        self.is_dense && (count <= 1 || self.extent == self.bytes as isize)
    }
}

impl Datatype {
    /// Whether the two are the very same.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Basic(own), Self::Basic(its)) => own == its,
            (Self::Derived(own), Self::Derived(its)) => Rc::ptr_eq(own, its),
            _ => false,
        }
    }

    /// Its measures, if it is derived. This links less than [`measures`](Self::measures).
    pub fn derived_measures(&self) -> Option<&Measures> {
        let Self::Derived(derived) = self else {
            return None;
        };
        Some(&derived.measures)
    }

    pub fn measures(&self) -> Measures {
        let element = match self {
            Self::Basic(element) => *element,
            Self::Derived(derived) => return derived.measures,
        };
        let bytes = element.size();
        Measures {
            bytes,
            values: 1 + usize::from(element.basic() != element),
            extent: bytes as isize,
            end: bytes as isize,
            element: Some(element),
            fingerprint: element as u16,
            alignment: element.alignment(),
            is_dense: true,
            ..Measures::default()
        }
    }
}

/// Some items in a program's memory.
#[derive(Clone, Debug)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Buffer {
    address: *mut u8,
    count: usize,
    datatype: Datatype,
}

impl Buffer {
    pub const EMPTY: Self = Self {
        address: Data::EMPTY.address,
        count: 0,
        datatype: Datatype::Basic(Element::U8),
    };

    /// # Safety
    /// For as long as the buffer or a clone is used, the items are readable, and writable if it is
    /// used as a destination. Their length in a message fits an `isize`.
    #[inline]
    pub unsafe fn new(address: *mut u8, count: usize, datatype: Datatype) -> Self {
        Self {
            address,
            count,
            datatype,
        }
    }

    /// # Safety
    /// As for [`new`](Self::new).
    pub unsafe fn of_slice<T>(items: *const [T], element: Element) -> Self {
        let count = items.len() * size_of::<T>() / element.size();
        // SAFETY: as the caller promises.
        unsafe { Self::new(items.cast_mut().cast(), count, Datatype::Basic(element)) }
    }

    #[inline]
    pub fn address(&self) -> *mut u8 {
        self.address
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn datatype(&self) -> &Datatype {
        &self.datatype
    }

    /// The length of the message that it holds.
    pub fn bytes(&self) -> usize {
        self.count * self.datatype.measures().bytes
    }

    /// The distance from it to a like buffer that follows it.
    #[inline(always)]
    pub fn span(&self) -> isize {
        let extent = match &self.datatype {
            Datatype::Basic(element) => element.size() as isize,
            Datatype::Derived(derived) => derived.measures.extent,
        };
        extent.wrapping_mul(self.count as isize)
    }

    /// Up to `count` items, from the `first` on.
    #[must_use]
    pub fn items(&self, first: usize, count: usize) -> Self {
        let offset = self.datatype.measures().extent.wrapping_mul(first as isize);
        let count = count.min(self.count.saturating_sub(first));
        Self {
            address: self.address.wrapping_offset(offset),
            count,
            ..self.clone()
        }
    }

    /// Whether the two have the same number of the very same items.
    pub fn is_like(&self, other: &Self) -> bool {
        self.count == other.count && self.datatype.is(&other.datatype)
    }

    /// The buffer as an array of one element, if it is that.
    #[inline(always)]
    pub fn as_array(&self) -> Option<Data> {
        match &self.datatype {
            &Datatype::Basic(element) => Some(Data {
                address: self.address,
                bytes: self.count * element.size(),
                element,
            }),
            Datatype::Derived(derived) => {
                let measures = &derived.measures;
                let element = measures
                    .element
                    .filter(|_| measures.are_dense(self.count))?;
                let address = self.address.wrapping_offset(measures.start);
                Some(Data {
                    address,
                    bytes: self.count * measures.bytes,
                    element,
                })
            }
        }
    }
}

/// Uninitialised memory, aligned for any element.
#[derive(Debug)]
pub struct Scratch(Vec<Aligned>);

#[derive(Debug)]
#[repr(align(16))]
struct Aligned {
    _bytes: [u8; 16],
}

impl Scratch {
    pub fn new(bytes: usize) -> Result<Self, Error> {
        let mut room = Vec::new();
        let reserved = room.try_reserve_exact(bytes.div_ceil(size_of::<Aligned>()));
        reserved
            .map(|()| Self(room))
            .map_err(|_| Error::OutOfMemory)
    }

    pub fn address(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}
