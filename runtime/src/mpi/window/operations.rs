//! Puts, gets and the atomic operations.

use alloc::rc::Rc;

use moc_calls::abi::Family;
use moc_calls::{Problem, abi};

use crate::datatype::{Buffer, Datatype};
use crate::mpi::base::argument::{At, Value};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::predefined;
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::collective::buffers::Even;
use crate::mpi::datatype::lookup::is_struct;
use crate::mpi::datatype::structure::Typed;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::operator;
use crate::mpi::request::operation::{Operation, Phase, Request};
use crate::mpi::rma::access::{Access, Action, Update};
use crate::mpi::rma::{Epoch, Flavor, Window};
use crate::mpi::state::Mpi;
use crate::types::{self, Element};

/// Some items of another rank's window.
pub struct Items {
    pub displacement: At<isize>,
    pub count: usize,
    pub layout: Datatype,
    pub datatype: At<Handle>,
}

/// The request of an operation on a window that is reached by messages.
struct Requested {
    window: Rc<Window>,
    member: u32,
    mark: u64,
}

impl<M: Machine> Operation<M> for Requested {
    fn comm(&self) -> Option<&Comm> {
        Some(&self.window.comm)
    }

    fn phase(&self, engine: &Engine<M>) -> Phase {
        Phase::of(self.window.has_passed(engine, self.member, self.mark))
    }

    fn report(&self, _engine: &Engine<M>) -> Completion {
        Status::EMPTY.into()
    }
}

#[cold]
fn truncated(bytes: usize, capacity: usize) -> Error {
    types::Error::Truncated { bytes, capacity }.into()
}

/// The bytes of so many items. It keeps an SPE from linking what works out all measures.
#[inline(always)]
fn bytes_of(count: usize, datatype: &Datatype) -> usize {
    count
        * match datatype {
            Datatype::Basic(element) => element.size(),
            derived => derived.derived_measures().map_or(0, |it| it.bytes),
        }
}

impl<M: Machine> Mpi<M> {
    /// Checks the items that an operation names.
    #[inline(always)]
    pub fn items(
        &self,
        displacement: At<isize>,
        count: At<isize>,
        datatype: At<Handle>,
    ) -> Outcome<Items> {
        // Any address passes for the check, and the buffer is only a description.
        let address =
            displacement.part(core::ptr::without_provenance_mut(abi::FIRST_OBJECT_ADDRESS));
        // SAFETY: as above.
        let buffer = unsafe { self.buffer(address, count, datatype)? };
        Ok(Items {
            displacement,
            count: buffer.count(),
            layout: buffer.datatype().clone(),
            datatype,
        })
    }

    /// Checks an operation against its window, and starts it.
    #[inline(never)]
    pub(in crate::mpi) fn operate(
        &self,
        window: &Window,
        action: Action,
        operand: &Buffer,
        result: Option<&Buffer>,
        rank: At<i32>,
        items: &Items,
    ) -> Outcome {
        let member = window.comm.dest(rank)?;
        let Some(target) = member.map(|it| &window.targets[it as usize]) else {
            return Ok(());
        };
        if target.epoch.get() == Epoch::None {
            if !window.is_fenced.get() {
                return Err(rank.reject(Problem::NoEpoch));
            }
            window.has_accessed.set(true);
        }
        let room = bytes_of(items.count, &items.layout);
        let bytes = match action.update {
            Update::Keep | Update::ReplaceIfEqual => room,
            _ => bytes_of(operand.count(), operand.datatype()),
        };
        let capacity = result.map_or(room, |it| room.min(bytes_of(it.count(), it.datatype())));
        if bytes > capacity {
            return Err(truncated(bytes, capacity));
        }
        if bytes == 0 {
            return Ok(());
        }
        let offset = (items.displacement.0 as i64).saturating_mul(target.unit);
        let is_alike = window.is_direct() || self.engine.job().placement.is_uniform;
        if window.flavor != Flavor::Dynamic {
            let reach = items
                .layout
                .derived_measures()
                .map_or(0..room as i64, |it| it.reach(items.count));
            let (start, end) = (
                offset.saturating_add(reach.start),
                offset.saturating_add(reach.end),
            );
            // An unlike target's elements may be smaller, and it checks for itself.
            if offset < 0 || start < 0 || end > target.bytes && is_alike {
                return Err(outside(
                    items,
                    if start < 0 { start } else { end - 1 },
                    target.bytes,
                ));
            }
        }
        let is_own = member == Some(window.own_number());
        if window.flavor == Flavor::Dynamic && is_own && items.layout.derived_measures().is_none() {
            window.require_own(offset..offset.saturating_add(room as i64))?;
        }
        let access = Access {
            action,
            operand,
            result,
            offset,
            count: items.count,
            datatype: &items.layout,
            bytes,
            is_portable: !is_alike && self.is_portable(items.datatype),
        };
        // SAFETY: the items have been checked, where this rank can check them.
        unsafe { window.access(&self.engine, rank.0 as u32, &access) }
    }

    #[inline(never)]
    fn is_portable(&self, datatype: At<Handle>) -> bool {
        self.makeup(datatype).is_ok_and(|it| it.is_portable)
    }

    #[inline(always)]
    pub fn put(&self, origin: Buffer, rank: At<i32>, items: Items, window: Rc<Window>) -> Outcome {
        self.operate(&window, Action::PUT, &origin, None, rank, &items)
    }

    #[inline(always)]
    pub fn get(&self, origin: Buffer, rank: At<i32>, items: Items, window: Rc<Window>) -> Outcome {
        self.operate(
            &window,
            Action::GET,
            &Buffer::EMPTY,
            Some(&origin),
            rank,
            &items,
        )
    }

    /// The one predefined datatype that an atomic operation's datatype is made of, and a layout in which
    /// pairs are whole C structs, as operators take them.
    #[inline]
    fn in_units(
        &self,
        datatype: At<Handle>,
        layout: &Datatype,
    ) -> Outcome<(Element, Family, Datatype)> {
        match predefined::find(datatype.0) {
            Some((element, family)) => Ok((element, family, Datatype::Basic(element))),
            None => self.derived_in_units(datatype, layout),
        }
    }

    #[inline(never)]
    fn derived_in_units(
        &self,
        datatype: At<Handle>,
        layout: &Datatype,
    ) -> Outcome<(Element, Family, Datatype)> {
        let unit = self.makeup(datatype)?.unit.and_then(|it| {
            predefined::find(it.handle).or_else(|| {
                it.layout
                    .measures()
                    .element
                    .zip(it.contents.fortran_family())
            })
        });
        let unit @ (element, family) =
            unit.ok_or_else(|| datatype.reject(Problem::MixedDatatype))?;
        let layout = match is_struct(unit) {
            true => {
                self.layout_with(&self.oldtype(datatype)?, &|_| Ok(Datatype::Basic(element)))?
            }
            false => layout.clone(),
        };
        Ok((element, family, layout))
    }

    /// An origin's buffer in those units, which must be the target's.
    #[inline]
    fn buffer_in_units(
        &self,
        Typed { buffer, datatype }: Typed,
        element: Element,
    ) -> Outcome<Buffer> {
        if buffer.count() == 0 {
            return Ok(Buffer::EMPTY);
        }
        match self.in_units(datatype, buffer.datatype())? {
            (own, _, layout) if own.basic() == element.basic() => {
                // SAFETY: the program's pairs are such structs, with their padding.
                Ok(unsafe { Buffer::new(buffer.address(), buffer.count(), layout) })
            }
            _ => Err(datatype.reject(Problem::OtherUnit)),
        }
    }

    /// There is no operand under `MPI_NO_OP`.
    #[inline(never)]
    fn update(
        &self,
        window: &Window,
        operand: Option<Typed>,
        result: Option<Typed>,
        rank: At<i32>,
        mut items: Items,
        op: At<Handle>,
    ) -> Outcome {
        let (element, family);
        (element, family, items.layout) =
            match items.count * items.layout.derived_measures().map_or(1, |it| it.bytes) {
                0 => (Element::U8, Family::Opaque, items.layout),
                _ => self.in_units(items.datatype, &items.layout)?,
            };
        let is_empty = bytes_of(items.count, &items.layout) == 0;
        let update = match (op.0.0, operator::predefined(op.0)) {
            (abi::MPI_REPLACE, _) => Update::Replace,
            (abi::MPI_NO_OP, _) if result.is_some() => Update::Keep,
            (_, Some(operator)) if is_empty || family.takes(op.0.0) => Update::Combine(operator),
            (_, Some(_)) => {
                return Err(Error::with(
                    Problem::OperatorOnDatatype,
                    op.0.nearest(),
                    items.datatype.0.nearest(),
                ));
            }
            (_, None) => return Err(op.reject(Problem::NotForWindows)),
        };
        let in_units = |it: Option<Typed>| {
            it.map(|it| {
                if is_empty {
                    Ok(it.buffer)
                } else {
                    self.buffer_in_units(it, element)
                }
            })
            .transpose()
        };
        let (operand, result) = (
            in_units(operand)?.unwrap_or(Buffer::EMPTY),
            in_units(result)?,
        );
        self.operate(
            window,
            Action {
                update,
                element,
                is_atomic: true,
            },
            &operand,
            result.as_ref(),
            rank,
            &items,
        )
    }

    pub fn accumulate(
        &self,
        origin: Typed,
        rank: At<i32>,
        items: Items,
        op: At<Handle>,
        window: Rc<Window>,
    ) -> Outcome {
        self.update(&window, Some(origin), None, rank, items, op)
    }

    pub fn get_accumulate(
        &self,
        origin: Even,
        result: Typed,
        rank: At<i32>,
        items: Items,
        op: At<Handle>,
        window: Rc<Window>,
    ) -> Outcome {
        let operand = (op.0.0 != abi::MPI_NO_OP)
            .then(|| origin.typed(self))
            .transpose()?;
        self.update(&window, operand, Some(result), rank, items, op)
    }

    /// # Safety
    /// The address is null, or holds an item.
    unsafe fn one(&self, address: At<*mut u8>, datatype: At<Handle>) -> Outcome<Typed> {
        predefined::find(datatype.0).ok_or_else(|| datatype.reject(Problem::NotPredefined))?;
        // SAFETY: as the caller promises.
        let buffer = unsafe { self.buffer(address, address.part(1), datatype)? };
        Ok(Typed { buffer, datatype })
    }

    /// # Safety
    /// The addresses are as the standard asks.
    #[expect(clippy::too_many_arguments, reason = "they are the standard's")]
    pub unsafe fn fetch_and_op(
        &self,
        origin: At<*mut u8>,
        result: At<*mut u8>,
        datatype: At<Handle>,
        rank: At<i32>,
        displacement: At<isize>,
        op: At<Handle>,
        window: Rc<Window>,
    ) -> Outcome {
        // SAFETY: as the caller promises.
        let (operand, result) = unsafe {
            (
                (op.0.0 != abi::MPI_NO_OP)
                    .then(|| self.one(origin, datatype))
                    .transpose()?,
                self.one(result, datatype)?,
            )
        };
        let items = Items {
            displacement,
            count: 1,
            layout: result.buffer.datatype().clone(),
            datatype,
        };
        self.update(&window, operand, Some(result), rank, items, op)
    }

    /// # Safety
    /// The addresses are as the standard asks.
    #[expect(clippy::too_many_arguments, reason = "they are the standard's")]
    pub unsafe fn compare_and_swap(
        &self,
        origin: At<*mut u8>,
        expected: At<*mut u8>,
        result: At<*mut u8>,
        datatype: At<Handle>,
        rank: At<i32>,
        displacement: At<isize>,
        window: Rc<Window>,
    ) -> Outcome {
        let is_comparable = |it: &(Element, Family)| {
            matches!(it.1, Family::Integer | Family::Logical | Family::Byte)
        };
        let (element, _) = predefined::find(datatype.0)
            .filter(is_comparable)
            .ok_or_else(|| datatype.reject(Problem::NotComparable))?;
        let action = Action {
            update: Update::ReplaceIfEqual,
            element,
            is_atomic: true,
        };
        let items = Items {
            displacement,
            count: 1,
            layout: Datatype::Basic(element),
            datatype,
        };
        let mut both = [0_u64; 2];
        let (first, size) = (both.as_mut_ptr().cast::<u8>(), element.size());
        // SAFETY: as the caller promises, and two such elements fit. Every way copies this operand at once.
        unsafe {
            first.copy_from_nonoverlapping(origin.not_null()?, size);
            first
                .add(size)
                .copy_from_nonoverlapping(expected.not_null()?, size);
            let (operand, result) = (
                Buffer::new(first, 2, Datatype::Basic(element)),
                self.one(result, datatype)?.buffer,
            );
            self.operate(&window, action, &operand, Some(&result), rank, &items)
        }
    }

    /// Starts an operation with a request, which ends when the operation has ended here.
    fn request(
        &self,
        window: &Rc<Window>,
        rank: At<i32>,
        start: impl FnOnce(Rc<Window>) -> Outcome,
    ) -> Outcome<Handle> {
        self.publish(|| {
            start(window.clone())?;
            match window.comm.dest(rank)?.filter(|_| !window.is_direct()) {
                Some(member) => Ok(Request::of(Requested {
                    window: window.clone(),
                    member,
                    mark: window.mark(member),
                })),
                None => window
                    .flush(&self.engine, 0..0, true)
                    .map(|()| Request::Done),
            }
        })
    }

    pub fn rput(
        &self,
        origin: Buffer,
        rank: At<i32>,
        items: Items,
        window: Rc<Window>,
    ) -> Outcome<Handle> {
        self.request(&window, rank, |it| {
            self.operate(&it, Action::PUT, &origin, None, rank, &items)
        })
    }

    pub fn rget(
        &self,
        origin: Buffer,
        rank: At<i32>,
        items: Items,
        window: Rc<Window>,
    ) -> Outcome<Handle> {
        self.request(&window, rank, |it| {
            self.operate(
                &it,
                Action::GET,
                &Buffer::EMPTY,
                Some(&origin),
                rank,
                &items,
            )
        })
    }

    pub fn raccumulate(
        &self,
        origin: Typed,
        rank: At<i32>,
        items: Items,
        op: At<Handle>,
        window: Rc<Window>,
    ) -> Outcome<Handle> {
        self.request(&window, rank, |it| {
            self.accumulate(origin, rank, items, op, it)
        })
    }

    pub fn rget_accumulate(
        &self,
        origin: Even,
        result: Typed,
        rank: At<i32>,
        items: Items,
        op: At<Handle>,
        window: Rc<Window>,
    ) -> Outcome<Handle> {
        self.request(&window, rank, |it| {
            self.get_accumulate(origin, result, rank, items, op, it)
        })
    }
}

#[cold]
#[inline(never)]
fn outside(items: &Items, byte: i64, size: i64) -> Error {
    match items.displacement.0 {
        ..0 => items.displacement.reject(Problem::BadDisplacement),
        _ => Error::with(Problem::OutsideWindow, byte.nearest(), size.nearest()),
    }
}
