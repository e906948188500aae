//! Reduction operators.

use alloc::rc::Rc;

use moc_calls::abi;

use super::datatype::Type;
use crate::coll::{self, UserOperator};
use crate::datatype;
use crate::mpi::base::handle::{Handle, Handled, Kind};
use crate::mpi::base::predefined;

/// A program's own operator. Only `coll` calls it, which releases the lock for that.
pub trait UserFunction: 'static {
    /// The most items that one call takes.
    fn limit(&self) -> usize;

    /// Sets `right[i] = left[i] ∘ right[i]`.
    ///
    /// # Safety
    /// Both hold `count` items of the datatype.
    unsafe fn apply(&self, left: *mut u8, right: *mut u8, count: usize, datatype: Handle);
}

pub struct UserDefined {
    pub function: Rc<dyn Applicable>,
    pub commutes: bool,
}

impl Handled for UserDefined {
    const KIND: Kind = Kind::Operator;
}

/// A [`UserFunction`] of any type. An SPE links its code only if the program makes an operator.
pub trait Applicable {
    /// The operator on a datatype, whose object is given unless it is predefined.
    fn on(self: Rc<Self>, datatype: Handle, object: Option<&Type>) -> Rc<dyn UserOperator>;
}

impl<F: UserFunction> Applicable for F {
    fn on(self: Rc<Self>, datatype: Handle, object: Option<&Type>) -> Rc<dyn UserOperator> {
        let extent = match object {
            Some(object) => object.layout.measures().extent,
            None => predefined::find(datatype).map_or(0, |it| it.0.size() as isize),
        };
        let _reduction = object.map(|it| it.reductions.clone());
        Rc::new(Applied {
            function: self,
            datatype,
            extent,
            _reduction,
        })
    }
}

/// A program's operator on one datatype. It keeps both, even if the program frees them.
struct Applied<F> {
    function: Rc<F>,
    datatype: Handle,
    extent: isize,
    _reduction: Option<Rc<()>>,
}

impl<F: UserFunction> UserOperator for Applied<F> {
    unsafe fn combine(&self, mut left: *mut u8, mut right: *mut u8, mut count: usize) {
        while count > 0 {
            let items = count.min(self.function.limit());
            // SAFETY: these are among the items that the caller vouches for.
            unsafe { self.function.apply(left, right, items, self.datatype) };
            let bytes = self.extent.wrapping_mul(items as isize);
            (left, right) = (left.wrapping_offset(bytes), right.wrapping_offset(bytes));
            count -= items;
        }
    }
}

/// An operator that applies to a call's datatype.
pub enum Operator {
    Predefined(datatype::Operator),
    User(Rc<dyn UserOperator>),
}

impl Operator {
    #[inline(always)]
    pub fn as_op(&self) -> coll::Op<'_> {
        match self {
            &Self::Predefined(operator) => coll::Op::Predefined(operator),
            Self::User(operator) => coll::Op::User(operator),
        }
    }
}

#[inline]
pub fn predefined(handle: Handle) -> Option<datatype::Operator> {
    use datatype::Operator::*;
    Some(match handle.0 {
        abi::MPI_SUM => Sum,
        abi::MPI_PROD => Product,
        abi::MPI_MIN => Min,
        abi::MPI_MAX => Max,
        abi::MPI_BAND => BitAnd,
        abi::MPI_BOR => BitOr,
        abi::MPI_BXOR => BitXor,
        abi::MPI_LAND => LogicalAnd,
        abi::MPI_LOR => LogicalOr,
        abi::MPI_LXOR => LogicalXor,
        abi::MPI_MINLOC => MinLocation,
        abi::MPI_MAXLOC => MaxLocation,
        _ => return None,
    })
}
