//! Reduction operators.

use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::datatype::Buffer;

use super::datatype;
use crate::argument::At;
use crate::error::{Error, Outcome};
use crate::handle::{Handle, Kind, Table};
use crate::request::transfer;

pub type Function<Count> = unsafe extern "C" fn(*mut u8, *mut u8, *mut Count, *mut Handle);

#[derive(Clone, Copy)]
pub enum UserFunction {
    Narrow(Function<c_int>),
    Large(Function<i64>),
}

/// The program's own operators, and whether each commutes.
pub static OPERATORS: Table<(UserFunction, bool)> = Table::new(Kind::Operator);

/// An operator that applies to a call's datatype.
#[derive(Clone, Copy)]
pub enum Operator {
    Predefined(moc_runtime::Operator),
    User {
        function: UserFunction,
        datatype: Handle,
    },
}

pub fn predefined(handle: Handle) -> Option<moc_runtime::Operator> {
    use moc_runtime::Operator::*;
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

impl Operator {
    #[cfg_attr(spu, inline)]
    #[cfg_attr(not(spu), inline(always))]
    pub fn find(handle: At<Handle>, datatype: At<Handle>) -> Outcome<Self> {
        match (predefined(handle.0), datatype::predefined(datatype.0)) {
            (Some(operator), Some((_, family))) if family.takes(handle.0.0) => {
                Ok(Self::Predefined(operator))
            }
            _ => Self::find_unusual(handle, datatype),
        }
    }

    /// Beyond the standard, a predefined operator also takes a derived datatype of one element.
    #[cold]
    fn find_unusual(handle: At<Handle>, datatype: At<Handle>) -> Outcome<Self> {
        let Some(operator) = predefined(handle.0) else {
            let (function, _) = OPERATORS
                .get(handle.0)
                .ok_or_else(|| handle.reject(Problem::BadOperator))?;
            return Ok(Self::User {
                function,
                datatype: datatype.0,
            });
        };
        let is_defined = datatype::predefined(datatype.0).is_none() && {
            let element = datatype::derived(datatype, true)?
                .derived_measures()
                .and_then(|it| it.element);
            let family = datatype::all_predefined()
                .find(|it| Some(it.1) == element)
                .map(|it| it.2);
            family
                .or(datatype::fortran_family(datatype.0))
                .is_some_and(|it| it.takes(handle.0.0))
        };
        match is_defined {
            true => Ok(Self::Predefined(operator)),
            false => Err(Error::with(
                Problem::OperatorOnDatatype,
                handle.0.0 as isize,
                datatype.0.0 as isize,
            )),
        }
    }

    /// `right = left ∘ right`, for two buffers of the call's count and datatype.
    pub fn combine(self, left: &Buffer, right: &Buffer) -> Outcome {
        // SAFETY: both buffers are valid and alike, and the program has passed such a function.
        unsafe {
            match (self, left.as_array(), right.as_array()) {
                (Self::Predefined(operator), Some(left), Some(right)) => {
                    let count = right.bytes / right.element.size();
                    operator.combine(
                        right.element,
                        left.address,
                        right.address,
                        right.address,
                        count,
                    );
                }
                (Self::Predefined(operator), ..) => {
                    (transfer::staging()?.combine)(right, operator, left)
                }
                (
                    Self::User {
                        function,
                        mut datatype,
                    },
                    ..,
                ) => {
                    let most = c_int::MAX as usize;
                    for first in (0..right.count()).step_by(most) {
                        let (left, right) = (left.items(first, most), right.items(first, most));
                        let (from, to, count) = (left.address(), right.address(), right.count());
                        match function {
                            UserFunction::Narrow(it) => {
                                it(from, to, &mut (count as c_int), &mut datatype)
                            }
                            UserFunction::Large(it) => {
                                it(from, to, &mut (count as i64), &mut datatype)
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
