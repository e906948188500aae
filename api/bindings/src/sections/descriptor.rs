//! gfortran's descriptor of an array, and the elements that it describes.

use crate::{Address, standard};

/// As gfortran has passed an argument of assumed rank since version 8.
#[repr(C)]
pub struct Descriptor {
    pub base: Address,
    offset: isize,
    pub element_bytes: usize,
    version: i32,
    rank: u8,
    type_and_attribute: [u8; 3],
    /// The bytes in one step of a stride.
    span: isize,
    /// There are `rank` of them.
    dimensions: [Bounds; 0],
}

#[repr(C)]
struct Bounds {
    stride: isize,
    lower: isize,
    upper: isize,
}

#[derive(Clone, Copy)]
struct Dimension {
    count: usize,
    stride_bytes: isize,
}

/// The elements of an array that is not contiguous.
pub struct Strided {
    base: Address,
    element_bytes: usize,
    /// The fastest first.
    dimensions: Vec<Dimension>,
}

impl Strided {
    /// `None` if the elements are contiguous, as those of an empty or assumed-size array are.
    #[inline]
    pub unsafe fn of(descriptor: *const Descriptor) -> Option<Self> {
        // SAFETY: see the crate. The bounds follow the fixed part.
        let (head, bounds) = unsafe {
            let first = (&raw const (*descriptor).dimensions).cast::<Bounds>();
            let head = &*descriptor;
            (head, std::slice::from_raw_parts(first, head.rank.into()))
        };
        let dimensions = bounds.iter().map(|it| Dimension {
            count: (it.upper - it.lower + 1).max(0) as usize,
            stride_bytes: it.stride * head.span,
        });
        let (mut bytes, mut is_contiguous) = (head.element_bytes, true);
        for dimension in dimensions.clone() {
            is_contiguous &= dimension.count == 1 || dimension.stride_bytes == bytes as isize;
            bytes *= dimension.count;
        }
        (!is_contiguous && bytes > 0).then(|| Self {
            base: head.base,
            element_bytes: head.element_bytes,
            dimensions: dimensions.collect(),
        })
    }

    pub fn bytes(&self) -> usize {
        self.element_bytes * self.dimensions.iter().map(|it| it.count).product::<usize>()
    }

    /// Visits each contiguous run of bytes, in the order of the elements.
    pub fn for_each_run(&self, mut visit: impl FnMut(Address, usize)) {
        fn walk(
            first: Address,
            rest: &[Dimension],
            bytes: usize,
            visit: &mut impl FnMut(Address, usize),
        ) {
            match rest {
                [] => visit(first, bytes),
                [only] if only.stride_bytes == bytes as isize => visit(first, bytes * only.count),
                [inner @ .., outer] => (0..outer.count as isize).for_each(|index| {
                    walk(
                        first.wrapping_offset(index * outer.stride_bytes),
                        inner,
                        bytes,
                        visit,
                    );
                }),
            }
        }
        walk(self.base, &self.dimensions, self.element_bytes, &mut visit);
    }

    /// A committed datatype for the first `count` items of the array, unless an item would cross
    /// from one element into the next.
    pub fn datatype(&self, count: usize, item: usize) -> Option<usize> {
        let at = |it: &mut usize| std::ptr::from_mut(it).cast::<u8>();
        let [mut lower, mut extent, mut start, mut bytes] = [0; 4];
        // SAFETY: the calls check their handles, and each pointer is to a word or to an array of
        // the stated length.
        unsafe {
            if standard::Type_get_extent(item, at(&mut lower), at(&mut extent)) != 0 {
                return None;
            }
            standard::Type_get_true_extent(item, at(&mut start), at(&mut bytes));
            let fits = start.checked_add(bytes).is_some_and(|end| end <= extent);
            if !fits || !self.element_bytes.is_multiple_of(extent) {
                return None;
            }
            let mut made = Vec::new();
            let mut repeat = |count: usize, stride: isize, of: usize| {
                let mut new = 0;
                standard::Type_create_hvector_c(count as i64, 1, stride as i64, of, at(&mut new));
                made.push(new);
                new
            };
            let within = Dimension {
                count: self.element_bytes / extent,
                stride_bytes: extent as isize,
            };
            // For each dimension: the type of one step along it, and the items in that step.
            let (mut steps, mut step) = (Vec::new(), (item, 1));
            for dimension in [within].iter().chain(&self.dimensions) {
                steps.push((step, dimension.stride_bytes));
                let whole = repeat(dimension.count, dimension.stride_bytes, step.0);
                step = (whole, step.1 * dimension.count);
            }
            // The count is so many whole steps of the slowest dimension, then of the next, and so on.
            let (mut rest, mut place) = (count, 0);
            let mut blocks: (Vec<i32>, Vec<isize>, Vec<usize>) = Default::default();
            for ((datatype, items), stride) in steps.into_iter().rev() {
                if rest >= items {
                    blocks.extend([(1, place, repeat(rest / items, stride, datatype))]);
                }
                (rest, place) = (rest % items, place + (rest / items) as isize * stride);
            }
            let mut whole = 0;
            standard::Type_create_struct(
                blocks.0.len() as i32,
                blocks.0.as_mut_ptr().cast(),
                blocks.1.as_mut_ptr().cast(),
                blocks.2.as_mut_ptr().cast(),
                at(&mut whole),
            );
            standard::Type_commit(at(&mut whole));
            (made.iter_mut()).for_each(|it| _ = standard::Type_free(at(it)));
            Some(whole)
        }
    }
}
