//! One operation on a window, and doing it to memory that this rank can load and store.

use core::ptr::null_mut;
use core::slice;

use crate::datatype::{Buffer, Datatype, Operator, Scratch};
use crate::mpi::base::error::Outcome;
use crate::types::{Data, Element, Rows};

/// How much of an operation is done at a time. It is a multiple of every element's size.
pub const PART_BYTES: usize = if cfg!(spu) { 2048 } else { 16 * 1024 };

/// Up to this size the C library's copy is quick for any pair of addresses.
const QUICK_COPY: usize = 1024;

/// What becomes of the target's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(usize)]
pub enum Update {
    Keep,
    Replace,
    /// The operand is two elements: the new value, and the one that the target must have.
    ReplaceIfEqual,
    Combine(Operator),
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Action {
    pub update: Update,
    /// That of an atomic one.
    pub element: Element,
    pub is_atomic: bool,
}

impl Action {
    pub const PUT: Self = Self {
        update: Update::Replace,
        element: Element::U8,
        is_atomic: false,
    };
    pub const GET: Self = Self {
        update: Update::Keep,
        ..Self::PUT
    };

    /// The size of the operand for so many bytes of the target.
    pub fn operand_bytes(self, bytes: usize) -> usize {
        match self.update {
            Update::Keep => 0,
            Update::ReplaceIfEqual => 2 * bytes,
            Update::Replace | Update::Combine(_) => bytes,
        }
    }
}

/// An action on some rows, with its operand and its result packed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Step {
    pub action: Action,
    /// Their addresses count from the start of the window.
    pub rows: Rows,
    pub operand: *const u8,
    /// Where the old elements go, or null.
    pub result: *mut u8,
}

impl Step {
    /// # Safety
    /// The window starts at `base` and has the rows, and both pointers are valid for them.
    #[inline]
    pub unsafe fn apply(self, base: *mut u8) {
        let Self {
            action,
            operand,
            result,
            ..
        } = self;
        let rows = Rows {
            address: base.wrapping_add(self.rows.address.addr()),
            ..self.rows
        };
        // SAFETY: as the caller promises.
        unsafe {
            if cfg!(not(spu)) && !result.is_null() && rows.count == 1 {
                for start in (0..rows.bytes).step_by(QUICK_COPY) {
                    result
                        .add(start)
                        .copy_from(rows.address.add(start), QUICK_COPY.min(rows.bytes - start));
                }
            } else if !result.is_null() {
                rows.pack(result);
            }
            match action.update {
                Update::Keep => {}
                Update::Replace => rows.unpack(operand),
                Update::ReplaceIfEqual => {
                    let bytes = |at: *const u8| slice::from_raw_parts(at, rows.bytes);
                    if bytes(rows.address) == bytes(operand.add(rows.bytes)) {
                        rows.unpack(operand);
                    }
                }
                Update::Combine(operator) => {
                    let count = rows.bytes >> action.element.size().trailing_zeros();
                    for index in 0..rows.count {
                        let (left, row) = (operand.add(index * rows.bytes), rows.row(index));
                        operator.combine(action.element, left, row, row, count);
                    }
                }
            }
        }
    }
}

/// An action on some items of a window.
pub struct Access<'a> {
    pub action: Action,
    pub operand: &'a Buffer,
    pub result: Option<&'a Buffer>,
    /// Where the first item is, in bytes from the start of the window.
    pub offset: i64,
    pub count: usize,
    pub datatype: &'a Datatype,
    /// How many of the items' packed bytes it concerns, which is not zero.
    pub bytes: usize,
    /// Whether the datatype is known to count its distances in elements.
    pub is_portable: bool,
}

/// What takes the steps of an access.
pub trait Performer {
    /// # Safety
    /// The window has the rows, and the pointers are valid for them until the next `settle`.
    unsafe fn perform(&mut self, step: Step) -> Outcome;
    /// Finishes with the pointers of all earlier steps.
    fn settle(&mut self) -> Outcome;
}

/// Takes steps at once, in the window that starts here.
pub struct Local(pub *mut u8);

impl Performer for Local {
    #[inline]
    unsafe fn perform(&mut self, step: Step) -> Outcome {
        // SAFETY: as the caller promises.
        unsafe { step.apply(self.0) };
        Ok(())
    }

    fn settle(&mut self) -> Outcome {
        Ok(())
    }
}

impl Access<'_> {
    /// The access as one step, if all its buffers are arrays.
    #[inline(always)]
    pub fn as_step(&self) -> Option<Step> {
        let start = match self.datatype.derived_measures() {
            Some(measures) => measures.are_dense(self.count).then_some(measures.start)?,
            None => 0,
        };
        Some(Step {
            action: self.action,
            rows: Rows::one(self.first_item().wrapping_offset(start), self.bytes),
            operand: self.operand.as_array()?.address,
            result: self
                .result
                .map_or(Some(null_mut()), |it| Some(it.as_array()?.address))?,
        })
    }

    #[inline(always)]
    fn first_item(&self) -> *mut u8 {
        core::ptr::with_exposed_provenance_mut(self.offset as usize)
    }

    /// Divides it into steps of at most [`PART_BYTES`]. A buffer that is no array is packed or unpacked
    /// a part at a time.
    ///
    /// # Safety
    /// The window has the items.
    #[inline(never)]
    pub unsafe fn in_steps(&self, performer: &mut dyn Performer) -> Outcome {
        let operand = self.operand.as_array();
        let result = self.result.map(|it| (it, it.as_array()));
        let is_staged = operand.is_none() || matches!(result, Some((_, None)));
        let room = self.bytes.min(PART_BYTES).next_multiple_of(32) * usize::from(is_staged);
        let mut scratch = Scratch::new(2 * room)?;
        for start in (0..self.bytes).step_by(PART_BYTES) {
            let bytes = PART_BYTES.min(self.bytes - start);
            let [staged_operand, staged_result] =
                [0, room].map(|it| Data::raw(scratch.address().wrapping_add(it), bytes));
            let mut from =
                operand.map_or(staged_operand.address, |it| it.address.wrapping_add(start));
            let mut to = result.map(|(_, it)| {
                it.map_or(staged_result.address, |it| it.address.wrapping_add(start))
            });
            let mut outcome = Ok(());
            // SAFETY: as the caller promises. The buffers have these bytes, and so has the scratch memory,
            // which is settled before it is used again.
            unsafe {
                if operand.is_none() {
                    self.operand.pack_part(start, staged_operand);
                }
                self.datatype.for_each_rows(
                    self.first_item(),
                    self.count,
                    start..start + bytes,
                    &mut |rows| {
                        let step = Step {
                            action: self.action,
                            rows,
                            operand: from,
                            result: to.unwrap_or(null_mut()),
                        };
                        if outcome.is_ok() {
                            outcome = performer.perform(step);
                        }
                        (from, to) = (
                            from.wrapping_add(rows.total()),
                            to.map(|it| it.wrapping_add(rows.total())),
                        );
                    },
                );
                if is_staged {
                    outcome = outcome.and(performer.settle());
                }
                outcome?;
                if let Some((buffer, None)) = result {
                    buffer.unpack_part(start, staged_result);
                }
            }
        }
        Ok(())
    }
}
