//! The operators of recorded reductions.

use alloc::boxed::Box;
use alloc::rc::Rc;
use core::fmt;

use super::{Recorder, Tool};
use crate::reduce::Reach;
use crate::{Max, Min, Product, Result, Sum};

/// How a recorded reduction combines the variables of the tool `T`.
///
/// | Operator | Its adjoint |
/// |---|---|
/// | [`Sum`] | is built in |
/// | [`Product`] | is built in, and divides by nothing, so zeros are safe |
/// | [`Min`], [`Max`] | is built in. In a tie, the lowest rank gets all of it |
/// | a closure `Fn(Var, Var) -> Var` | is the tool's: the operands are gathered, and combined in the order of the ranks |
/// | `&`[`Custom`] | is the same, unless it has an [`Adjoint`] |
///
/// Gathering takes memory for every rank's buffer: on the root, on rank 0 for `all_reduce`, and on
/// every rank for `scan`. The other ways take memory for a few buffers, whatever the number of ranks.
pub trait Operator<T: Tool>: sealed::Operator<T> {}

pub(super) mod sealed {
    use super::*;

    pub trait Operator<T: Tool> {
        fn reduce(self, recorder: &Recorder<T>, reach: Reach, buffer: &mut [T::Var]) -> Result;
    }
}

macro_rules! operators {
    ($([$($parameters:tt)*] $type:ty => |$op:pat_param, $recorder:ident, $reach:ident, $buffer:ident| $body:expr;)*) => {$(
        impl<T: Tool, $($parameters)*> Operator<T> for $type {}

        impl<T: Tool, $($parameters)*> sealed::Operator<T> for $type {
            fn reduce(self, $recorder: &Recorder<T>, $reach: Reach, $buffer: &mut [T::Var]) -> Result {
                let $op = self;
                $body
            }
        }
    )*};
}

operators! {
    [] Sum => |_, recorder, reach, buffer| recorder.sum(reach, buffer);
    [] Product => |_, recorder, reach, buffer| {
        recorder.chain(reach, buffer, |comm, reach, it| comm.combine(reach, it, Product), |a, b| (b, a))
    };
    [] Min => |_, recorder, reach, buffer| {
        recorder.chain(reach, buffer, |comm, reach, it| comm.combine(reach, it, Min), |a, b| choice(b < a))
    };
    [] Max => |_, recorder, reach, buffer| {
        recorder.chain(reach, buffer, |comm, reach, it| comm.combine(reach, it, Max), |a, b| choice(b > a))
    };
    [F: Fn(T::Var, T::Var) -> T::Var] F => |op, recorder, reach, buffer| {
        recorder.fold(reach, buffer, &|left, right| {
            for (left, right) in left.iter().zip(right) {
                *right = op(left.clone(), right.clone());
            }
        })
    };
    [] &Custom<'_, T::Var> => |op, recorder, reach, buffer| match &op.adjoint {
        Some(adjoint) if !(reach == Reach::Prefix && adjoint.requires_primal_send) => {
            recorder.with_adjoint(reach, buffer, op.commutes, adjoint.clone())
        }
        _ => recorder.fold(reach, buffer, &op.primal),
    };
}

/// The partial derivatives of taking one of two operands.
fn choice(takes_right: bool) -> (f64, f64) {
    if takes_right { (0.0, 1.0) } else { (1.0, 0.0) }
}

/// Sets `right = left ∘ right`.
pub(super) type Primal<'a, V> = dyn Fn(&[V], &mut [V]) + 'a;

/// An operator of the program's own, which may have its own [`Adjoint`]. It is MeDiPack's `AMPI_Op`.
///
/// Its functions are given whole buffers, so an item may be several variables, such as a complex
/// number or a matrix. This one is the Euclidean norm:
///
/// ```
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tape/mod.rs"));
/// use moc::adjoint::{Adjoint, Custom, Recorder, Tool};
///
/// # fn main() { moc::test(2, |world| {
/// # let tape = &Tape::default();
/// # let recorder = Recorder::new(world, tape)?;
/// let adjoint = Adjoint::new(|left, right| right[0] = left[0].hypot(right[0]))
///     .requires_primal()
///     .pre(|adjoints, result| adjoints[0] /= result[0])
///     .post(|adjoints, input, _| adjoints[0] *= input[0]);
/// let norm = Custom::new(|left: &[Var], right| {
///     right[0] = (left[0] * left[0] + right[0] * right[0]).sqrt();
/// });
/// let norm = norm.commutative().with_adjoint(adjoint);
///
/// let x = tape.variable([3.0, 4.0][world.rank()]);
/// let mut y = [x];
/// recorder.reduce(&mut y, &norm, 0)?;
/// if world.rank() == 0 {
///     tape.add_adjoint(&y[0], 5.0);
/// }
/// recorder.reverse()?;
/// assert_eq!(tape.adjoint(&x), [3.0, 4.0][world.rank()]);
/// # Ok(()) }) }
/// ```
pub struct Custom<'a, V> {
    primal: Box<Primal<'a, V>>,
    commutes: bool,
    adjoint: Option<Rc<Adjoint>>,
}

impl<'a, V> Custom<'a, V> {
    /// The primal function `primal(left, right)` sets `right = left ∘ right`, where `left` comes from
    /// lower ranks. It is associative, and the tool records it.
    pub fn new(primal: impl Fn(&[V], &mut [V]) + 'a) -> Self {
        Self {
            primal: Box::new(primal),
            commutes: false,
            adjoint: None,
        }
    }

    /// Allows the library to combine the operands in any order.
    #[must_use]
    pub fn commutative(mut self) -> Self {
        self.commutes = true;
        self
    }

    /// Reduces plain values, without gathering and without recording the primal function.
    #[must_use]
    pub fn with_adjoint(mut self, adjoint: Adjoint) -> Self {
        self.adjoint = Some(Rc::new(adjoint));
        self
    }
}

type Modified = dyn Fn(&[f64], &mut [f64]) + Sync;
type Pre = dyn Fn(&mut [f64], &[f64]);
type Post = dyn Fn(&mut [f64], &[f64], &[f64]);

/// The adjoint of a [`Custom`] operator.
///
/// In reverse, each rank that has a result passes its adjoints through [`pre`](Self::pre). They are
/// summed over those ranks. Each rank that contributed then passes the sum through
/// [`post`](Self::post), and has the adjoints of its input. Both must be linear in the adjoints.
pub struct Adjoint {
    pub(super) modified: Box<Modified>,
    pub(super) requires_primal: bool,
    pub(super) requires_primal_send: bool,
    pub(super) pre: Box<Pre>,
    pub(super) post: Box<Post>,
}

impl Adjoint {
    /// The modified primal function is the operator on plain values. If it panics, the job ends.
    /// Without `pre` and `post`, the adjoint is that of a sum.
    pub fn new(modified: impl Fn(&[f64], &mut [f64]) + Sync + 'static) -> Self {
        Self {
            modified: Box::new(modified),
            requires_primal: false,
            requires_primal_send: false,
            pre: Box::new(|_, _| {}),
            post: Box::new(|_, _, _| {}),
        }
    }

    /// Keeps the result for `pre`, and this rank's input for `post`.
    #[must_use]
    pub fn requires_primal(mut self) -> Self {
        self.requires_primal = true;
        self
    }

    /// As [`requires_primal`](Self::requires_primal), and gives `post` the result too. A `reduce`
    /// then sends it to every rank. A `scan`, whose inputs have many results, gathers and uses the
    /// primal function.
    #[must_use]
    pub fn requires_primal_send(mut self) -> Self {
        self.requires_primal_send = true;
        self.requires_primal()
    }

    /// Sets `pre(adjoints, result)`, which runs before the adjoints travel. `result` is empty unless
    /// it is required.
    #[must_use]
    pub fn pre(mut self, pre: impl Fn(&mut [f64], &[f64]) + 'static) -> Self {
        self.pre = Box::new(pre);
        self
    }

    /// Sets `post(adjoints, input, result)`, which runs after they have arrived. `input` and `result`
    /// are empty unless they are required.
    #[must_use]
    pub fn post(mut self, post: impl Fn(&mut [f64], &[f64], &[f64]) + 'static) -> Self {
        self.post = Box::new(post);
        self
    }
}

impl<V> fmt::Debug for Custom<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Custom").finish_non_exhaustive()
    }
}

impl fmt::Debug for Adjoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Adjoint").finish_non_exhaustive()
    }
}
