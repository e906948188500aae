//! A buffer that is only borrowed.

use alloc::rc::Rc;
use core::ptr::null_mut;

use super::{Buffer, Datatype, Derived};
use crate::types::{Data, Element, memory};

/// A [`Buffer`], or a part of one, or scratch memory in its shape. It is `Copy` and fills one of an
/// SPU's registers, and an array is told from anything else by one test.
#[derive(Clone, Copy)]
#[cfg_attr(spu, repr(align(16)))]
pub struct View<'a> {
    address: *mut u8,
    /// The bytes of an array, or the items of a derived datatype.
    length: usize,
    /// That of an array.
    element: Element,
    derived: Option<&'a Rc<Derived>>,
}

impl Buffer {
    /// The buffer as an array if it is one, whatever its datatype.
    #[cfg_attr(not(spu), inline(always))]
    pub fn view(&self) -> View<'_> {
        self.typed_view().flattened()
    }

    /// The buffer as items of its own datatype, as a program's operator expects them.
    #[inline(always)]
    pub fn typed_view(&self) -> View<'_> {
        let (length, element, derived) = match &self.datatype {
            &Datatype::Basic(element) => (self.count * element.size(), element, None),
            Datatype::Derived(derived) => (self.count, Element::Packed, Some(derived)),
        };
        View {
            address: self.address,
            length,
            element,
            derived,
        }
    }
}

impl<'a> View<'a> {
    // SAFETY: it has no bytes.
    pub const EMPTY: Self = unsafe { Self::of(Data::EMPTY) };

    /// # Safety
    /// As for [`Buffer::new`].
    #[inline(always)]
    pub const unsafe fn of(
        Data {
            address,
            bytes,
            element,
        }: Data,
    ) -> Self {
        Self {
            address,
            length: bytes,
            element,
            derived: None,
        }
    }

    #[inline(always)]
    pub fn address(self) -> *mut u8 {
        self.address
    }

    #[inline(always)]
    pub fn as_array(self) -> Option<Data> {
        let Self {
            address,
            length: bytes,
            element,
            derived,
        } = self;
        derived.is_none().then_some(Data {
            address,
            bytes,
            element,
        })
    }

    /// The same as an array, if it is one.
    #[inline(always)]
    #[must_use]
    pub fn flattened(self) -> Self {
        self.derived.map_or(self, |derived| self.flatten(derived))
    }

    #[cold]
    fn flatten(self, Derived { measures, .. }: &Derived) -> Self {
        match measures.element.filter(|_| measures.are_dense(self.length)) {
            Some(element) => Self {
                address: self.address.wrapping_offset(measures.start),
                length: self.bytes(),
                element,
                derived: None,
            },
            None => self,
        }
    }

    /// The length of the message that it holds.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.derived
            .map_or(self.length, |it| self.length * it.measures.bytes)
    }

    /// How many items it has.
    #[inline(always)]
    pub fn count(self) -> usize {
        match self.derived {
            Some(_) => self.length,
            None => self.length >> self.element.size().trailing_zeros(),
        }
    }

    /// Whether the two are the very same items in the very same place.
    #[inline(always)]
    pub fn is(self, other: View) -> bool {
        self.address == other.address && self.is_like(other)
    }

    /// Whether the two have the same number of the very same items.
    #[inline(always)]
    pub fn is_like(self, other: View) -> bool {
        let shape = |it: View| (it.length, it.element, it.derived.map(Rc::as_ptr));
        shape(self) == shape(other)
    }

    /// Up to `bytes` bytes of an array, from `start` on. Anything else is not divided.
    #[inline(always)]
    #[must_use]
    pub fn part(self, start: usize, bytes: usize) -> Self {
        // SAFETY: the part lies within the whole.
        self.as_array()
            .map_or(self, |data| unsafe { Self::of(data.part(start, bytes)) })
    }

    /// The same shape elsewhere.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    #[inline(always)]
    #[must_use]
    pub unsafe fn at(self, address: *mut u8) -> Self {
        Self { address, ..self }
    }

    /// `count` items of its kind, from the `first` on.
    ///
    /// # Safety
    /// As for [`Buffer::new`].
    #[must_use]
    pub unsafe fn items(self, first: usize, count: usize) -> Self {
        let size = self.element.size();
        let (extent, length) = (self.derived).map_or((size as isize, count * size), |it| {
            (it.measures.extent, count)
        });
        let address = self
            .address
            .wrapping_offset(extent.wrapping_mul(first as isize));
        Self {
            address,
            length,
            ..self
        }
    }

    /// The shape of so many like it in a row. It has no memory, and only describes scratch memory.
    #[inline(always)]
    pub(crate) fn shape_times(self, count: usize) -> Self {
        Self {
            address: null_mut(),
            length: self.length * count,
            ..self
        }
    }

    /// The same for so many bytes.
    pub(crate) fn shape_of_bytes(bytes: usize) -> Self {
        Self {
            address: null_mut(),
            length: bytes,
            ..Self::EMPTY
        }
    }

    /// What scratch memory in this shape needs: its size, and the distance from its start to the
    /// view's address. The items keep their alignment, which a program's operator may rely on.
    #[inline(always)]
    pub fn footprint(self) -> (usize, isize) {
        self.derived
            .map_or((self.length, 0), |it| it.footprint(self.length))
    }

    pub fn to_buffer(self) -> Buffer {
        let derived = self.derived.cloned().map(Datatype::Derived);
        Buffer {
            address: self.address,
            count: self.count(),
            datatype: derived.unwrap_or(Datatype::Basic(self.element)),
        }
    }
}

impl Derived {
    #[cold]
    fn footprint(&self, count: usize) -> (usize, isize) {
        let measures = &self.measures;
        let reach = measures
            .extent
            .wrapping_mul(count.saturating_sub(1) as isize);
        let lowest = measures.start.wrapping_add(reach.min(0)) & -(memory::ALIGNMENT as isize);
        let highest = measures.end.wrapping_add(reach.max(0));
        // A program's operator may copy the last struct with its padding.
        (
            highest.abs_diff(lowest).saturating_add(measures.alignment),
            lowest.wrapping_neg(),
        )
    }
}
