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
    /// One of the reduction's buffers. Pairs are combined, and travel, as whole C structs.
    #[inline(always)]
    fn operand(self, buffer: Buffer) -> Buffer {
        match predefined::find(self.datatype.0) {
            // SAFETY: the program's array is one of such structs, with their padding.
            Some((element, family)) if predefined::may_have_holes(family) => unsafe {
                Buffer::new(buffer.address(), buffer.count(), Datatype::Basic(element))
            },
            _ => buffer,
        }
    }

    #[inline(always)]
    fn handle(self) -> Option<Handle> {
        Some(self.operator.0)
    }
}

impl<M: Machine> Mpi<M> {
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn operator(&self, Op { operator, datatype }: Op) -> Outcome<Operator> {
        match (
            operator::predefined(operator.0),
            predefined::find(datatype.0),
        ) {
            (Some(found), Some((_, family))) if family.takes(operator.0.0) => {
                Ok(Operator::Predefined(found))
            }
            (Some(found), _) => self
                .require_one_element(operator.0, datatype)
                .map(|()| Operator::Predefined(found)),
            (None, _) => self.apply(operator, datatype.0).map(Operator::User),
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

    /// The two buffers of a reduction within one group. A rank that gets no result has only one.
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn operand_and_result(
        &self,
        operand: &Even,
        result: &Even,
        op: Op,
        gets_result: bool,
    ) -> Outcome<(Buffer, Buffer)> {
        if !gets_result || operand.is_in_place() {
            let only = op.operand(if gets_result {
                result.one(self)?
            } else {
                operand.one(self)?
            });
            return Ok((only.clone(), only));
        }
        let (operand, result) = (
            op.operand(operand.one(self)?),
            op.operand(result.one(self)?),
        );
        require_apart(&operand, &result)?;
        Ok((operand, result))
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
        let (operand, result) = &match root {
            Root::Neighbour => (Buffer::EMPTY, Buffer::EMPTY),
            Root::Me => (Buffer::EMPTY, op.operand(result.one(self)?)),
            Root::Member(root) => self.operand_and_result(
                &operand,
                &result,
                op,
                !comm.is_inter() && root as usize == comm.rank(),
            )?,
        };
        let operator = match root {
            // It combines nothing, so any operator will do.
            Root::Neighbour => Operator::Predefined(datatype::Operator::Sum),
            _ => self.operator(op)?,
        };
        form.perform_with(
            self,
            comm,
            Some(root),
            op.handle(),
            coll::Reduce {
                operand,
                result,
                op: operator.as_op(),
                root,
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
        if comm.is_inter() && operand.is_in_place() {
            operand.one(self)?;
        }
        let ((operand, result), operator) = &(
            self.operand_and_result(&operand, &result, op, true)?,
            self.operator(op)?,
        );
        form.perform_with(
            self,
            comm,
            None,
            op.handle(),
            coll::Allreduce {
                operand,
                result,
                op: operator.as_op(),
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
        let gets_result = !is_exclusive || comm.rank() > 0 || operand.is_in_place();
        let ((operand, result), operator) = &(
            self.operand_and_result(&operand, &result, op, gets_result)?,
            self.operator(op)?,
        );
        form.perform_with(
            self,
            comm,
            None,
            op.handle(),
            coll::Scan {
                operand,
                result,
                op: operator.as_op(),
                is_exclusive,
            },
        )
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
