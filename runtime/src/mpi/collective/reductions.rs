//! Reductions, and the program's own operators.

use alloc::rc::Rc;
use core::cell::Cell;

use moc_calls::{Problem, abi};

use super::buffers::{Even, Layout, require_apart};
use super::form::Form;
use crate::coll::{self, Root, UserOperator};
use crate::datatype::{self, Buffer, Datatype};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::predefined;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::operator::{self, Operator, UserDefined, UserFunction};
use crate::mpi::state::Mpi;

/// An operator with the datatype that it is to work on. Like the buffers, it is checked only on
/// the ranks that use it.
#[derive(Clone, Copy)]
pub struct Op {
    pub operator: At<Handle>,
    pub datatype: At<Handle>,
}

impl Op {
    /// One that applies to [`Even::EMPTY`].
    const ANY: Self = Self {
        operator: At(Handle(abi::MPI_BOR), 0),
        datatype: At(Handle(abi::MPI_BYTE), 0),
    };

    /// One of the reduction's buffers. Under a predefined operator, pairs are whole C structs.
    #[inline(always)]
    fn operand(self, buffer: Buffer) -> Buffer {
        match (self.operator.0.0, predefined::find(self.datatype.0)) {
            // SAFETY: the program's array is one of such structs, with their padding.
            (abi::MPI_MINLOC | abi::MPI_MAXLOC, Some((element, _))) => unsafe {
                Buffer::new(buffer.address(), buffer.count(), Datatype::Basic(element))
            },
            _ => buffer,
        }
    }

    /// The operator, if it is predefined and applies to a predefined datatype.
    #[inline(always)]
    fn plain(self) -> Option<datatype::Operator> {
        let (operator, (_, family)) = (self.operator.0, predefined::find(self.datatype.0)?);
        operator::predefined(operator).filter(|_| family.takes(operator.0))
    }

    #[inline(always)]
    fn handle(self) -> Option<Handle> {
        Some(self.operator.0)
    }
}

impl<M: Machine> Mpi<M> {
    #[inline(never)]
    fn operator(&self, op: Op) -> Outcome<Operator> {
        match (op.plain(), operator::predefined(op.operator.0)) {
            (Some(plain), _) => Ok(Operator::Predefined(plain)),
            (None, Some(found)) => self
                .require_one_element(op.operator.0, op.datatype)
                .map(|()| Operator::Predefined(found)),
            (None, None) => self.apply(op.operator, op.datatype.0).map(Operator::User),
        }
    }

    /// Beyond the standard, a predefined operator also takes a derived datatype of one element.
    #[cold]
    fn require_one_element(&self, operator: Handle, datatype: At<Handle>) -> Outcome {
        let family = self.types.borrow().get(datatype.0).and_then(|it| {
            let element = it.layout.derived_measures().and_then(|it| it.element);
            predefined::all()
                .find(|it| Some(it.1) == element)
                .map(|it| it.2)
                .or(it.contents.fortran_family())
        });
        match family.is_some_and(|it| it.takes(operator.0)) {
            true => Ok(()),
            false => Err(Error::with(
                Problem::OperatorOnDatatype,
                operator.0 as isize,
                datatype.0.0 as isize,
            )),
        }
    }

    #[cold]
    fn apply(&self, operator: At<Handle>, datatype: Handle) -> Outcome<Rc<dyn UserOperator>> {
        let (operators, types) = (self.operators.borrow(), self.types.borrow());
        let found = operators
            .get(operator.0)
            .ok_or_else(|| operator.reject(Problem::BadOperator))?;
        Ok(found.function.clone().on(datatype, types.get(datatype)))
    }

    /// Checks the operand, the result and the operator of a reduction, and gives them to `perform`.
    /// A rank that gets no result, or has it in place, has one buffer for both.
    ///
    /// Arrays under a predefined operator stay in registers, and need no dropping.
    #[inline(always)]
    fn with_operands<R>(
        &self,
        operand: Even,
        result: Even,
        op: Op,
        gets_result: bool,
        perform: impl FnOnce(&Buffer, &Buffer, coll::Op) -> Outcome<R>,
    ) -> Outcome<R> {
        let is_one = !gets_result || operand.is_in_place();
        let result = if gets_result { result } else { operand };
        let operand = if is_one { result } else { operand };
        if let (Some(operand), Some(result), Some(operator)) =
            (operand.plain(), result.plain(), op.plain())
            && (is_one || operand.address() != result.address())
        {
            return perform(&operand, &result, coll::Op::Predefined(operator));
        }
        let (operand, result, operator) = &self.operands(&{ operand }, &{ result }, op, is_one)?;
        perform(operand, result, operator.as_op())
    }

    #[cold]
    #[inline(never)]
    fn operands(
        &self,
        operand: &Even,
        result: &Even,
        op: Op,
        is_one: bool,
    ) -> Outcome<(Buffer, Buffer, Operator)> {
        let (operand, result) = (
            op.operand(operand.one(self)?),
            op.operand(result.one(self)?),
        );
        if !is_one {
            require_apart(&operand, &result)?;
        }
        Ok((operand, result, self.operator(op)?))
    }

    #[inline(always)]
    pub fn reduce<F: Form>(
        &self,
        form: F,
        operand: Even,
        result: Even,
        op: Op,
        root: Root,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let handle = op.handle();
        let (operand, result, op, gets_result) = match root {
            // It combines nothing, and may have passed anything.
            Root::Neighbour => (Even::EMPTY, Even::EMPTY, Op::ANY, false),
            // It has no operand, and so only one buffer.
            Root::Me => (result, result, op, false),
            Root::Member(root) => (
                operand,
                result,
                op,
                !comm.is_inter() && root as usize == comm.rank(),
            ),
        };
        self.with_operands(
            operand,
            result,
            op,
            gets_result,
            #[inline(always)]
            |operand, result, op| {
                form.perform_with(
                    self,
                    comm,
                    Some(root),
                    handle,
                    coll::Reduce {
                        operand,
                        result,
                        op,
                        root,
                    },
                )
            },
        )
    }

    #[inline(always)]
    pub fn allreduce<F: Form>(
        &self,
        form: F,
        operand: Even,
        result: Even,
        op: Op,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        // Between two groups, `MPI_IN_PLACE` is checked as a buffer, and so refused.
        let (handle, gets_result) = (op.handle(), !(operand.is_in_place() && comm.is_inter()));
        self.with_operands(
            operand,
            result,
            op,
            gets_result,
            #[inline(always)]
            |operand, result, op| {
                form.perform_with(
                    self,
                    comm,
                    None,
                    handle,
                    coll::Allreduce {
                        operand,
                        result,
                        op,
                    },
                )
            },
        )
    }

    /// # Safety
    /// `result` is as the standard asks.
    pub unsafe fn reduce_scatter<F: Form, L: Layout>(
        &self,
        form: F,
        blocks: L,
        result: At<*mut u8>,
        op: Op,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        // SAFETY: as the caller promises.
        let result = unsafe { blocks.moved(result) };
        let source = if blocks.is_in_place() && !comm.is_inter() {
            result
        } else {
            blocks
        };
        let mut blocks = source.check(self, comm.size())?;
        blocks
            .as_mut()
            .iter_mut()
            .for_each(|it| *it = op.operand(it.clone()));
        let (result, operator) = &(
            op.operand(result.like(self, comm.rank())?),
            self.operator(op)?,
        );
        let blocks = L::blocks(&blocks);
        form.perform_with(
            self,
            comm,
            None,
            op.handle(),
            coll::ReduceScatter {
                blocks,
                result,
                op: operator.as_op(),
            },
        )
    }

    fn any_scan<F: Form>(
        &self,
        form: F,
        operand: Even,
        result: Even,
        op: Op,
        is_exclusive: bool,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        let (handle, gets_result) = (
            op.handle(),
            !is_exclusive || comm.rank() > 0 || operand.is_in_place(),
        );
        self.with_operands(operand, result, op, gets_result, |operand, result, op| {
            form.perform_with(
                self,
                comm,
                None,
                handle,
                coll::Scan {
                    operand,
                    result,
                    op,
                    is_exclusive,
                },
            )
        })
    }

    pub fn scan<F: Form>(
        &self,
        form: F,
        operand: Even,
        result: Even,
        op: Op,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        self.any_scan(form, operand, result, op, false, comm)
    }

    pub fn exscan<F: Form>(
        &self,
        form: F,
        operand: Even,
        result: Even,
        op: Op,
        comm: &Comm,
    ) -> Outcome<F::Output> {
        self.any_scan(form, operand, result, op, true, comm)
    }

    pub fn reduce_local(&self, left: Buffer, right: Buffer, op: Op) -> Outcome {
        require_apart(&left, &right)?;
        Ok(coll::reduce_local(
            &self.engine,
            self.operator(op)?.as_op(),
            &op.operand(left),
            &op.operand(right),
        )?)
    }

    pub fn op_create(&self, function: impl UserFunction, commutes: bool) -> Outcome<Handle> {
        let function = Rc::new(function);
        Ok(self
            .operators
            .borrow_mut()
            .insert(UserDefined { function, commutes }))
    }

    pub fn op_free(&self, op: At<&Cell<Handle>>) -> Outcome {
        let removed = self.operators.borrow_mut().remove(op.0.get());
        removed.ok_or_else(|| op.get().reject(Problem::PredefinedOperator))?;
        op.0.set(Handle(abi::MPI_OP_NULL));
        Ok(())
    }

    pub fn op_commutative(&self, op: At<Handle>) -> Outcome<bool> {
        match op.0.0 {
            abi::MPI_REPLACE | abi::MPI_NO_OP => Ok(false),
            _ if operator::predefined(op.0).is_some() => Ok(true),
            _ => self
                .operators
                .borrow()
                .get(op.0)
                .map(|it| it.commutes)
                .ok_or_else(|| op.reject(Problem::BadOperator)),
        }
    }
}
