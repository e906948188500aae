//! Differentiable communication, for reverse-mode automatic differentiation (AD).
//!
//! An AD tool records a rank's arithmetic. A [`Recorder`] has the calls of [`Comm`], over the tool's
//! variables, and records what they move. [`Recorder::reverse`] then runs the tool's reverse sweep,
//! and at each call sends the adjoints back the way that the values came. Any tool plugs in by
//! implementing [`Tool`]; the `Tape` here is the small one in `examples/tape`.
//!
//! ```
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tape/mod.rs"));
//! use moc::adjoint::{Recorder, Tool};
//!
//! # fn main() {
//! moc::test(3, |world| {
//!     let tape = &Tape::default();
//!     let recorder = Recorder::new(world, tape)?;
//!
//!     let x = tape.variable([2.0, 0.0, 5.0][world.rank()]);
//!     let mut y = [x + 1.0];
//!     recorder.all_reduce(&mut y, moc::Product)?;
//!
//!     if world.rank() == 0 {
//!         tape.add_adjoint(&y[0], 1.0);
//!     }
//!     recorder.reverse()?;
//!     assert_eq!(tape.adjoint(&x), [6.0, 18.0, 3.0][world.rank()]);
//!     Ok(())
//! });
//! # }
//! ```
//!
//! What is differentiated is the sum of what all ranks seed. So seed a result that every rank holds
//! on one rank only.

mod collective;
mod links;
mod operator;
mod point_to_point;
mod reduce;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt;

use links::Links;
pub use operator::{Adjoint, Custom, Operator};
pub use point_to_point::Request;

use crate::{Comm, Result};

/// What a [`Recorder`] needs of a reverse-mode AD tool. It is usually implemented for a reference to
/// the tool's tape.
///
/// `examples/tape` has a tool written for it, and `examples/echidna.rs` adapts an existing one.
pub trait Tool {
    /// A value whose operations the tool records. A clone stands for the same variable.
    type Var: Clone;

    /// The variable's value.
    fn value(&self, var: &Self::Var) -> f64;

    /// Makes a variable that depends on nothing, as an input does.
    fn variable(&self, value: f64) -> Self::Var;

    /// Notes that communication has happened at this point of the recording.
    fn mark(&self);

    /// Propagates adjoints through the recording, from its end to its start, and calls `at_mark` on
    /// reaching each mark. That calls [`adjoint`](Self::adjoint) and
    /// [`add_adjoint`](Self::add_adjoint), so the adjoints must not be borrowed meanwhile.
    fn sweep(&self, at_mark: &mut dyn FnMut() -> Result) -> Result;

    /// The adjoint that a variable has so far.
    fn adjoint(&self, var: &Self::Var) -> f64;

    /// Adds to a variable's adjoint. For a constant it does nothing.
    fn add_adjoint(&self, var: &Self::Var, adjoint: f64);
}

/// A communicator for variables, which records each call for the reverse sweep.
///
/// Its messages match only those of the other ranks' recorders. To send what has no derivative, use
/// the [`Comm`] itself.
pub struct Recorder<'job, T: Tool> {
    tool: T,
    links: Links<'job>,
    steps: RefCell<Vec<Step<T::Var>>>,
}

/// Turns the adjoints of what a call has written into those of what it has read.
type Transpose = Box<dyn Fn(&Links, Vec<f64>) -> Result<Vec<f64>>>;

/// One rank's part in one call.
struct Step<V> {
    inputs: Vec<V>,
    outputs: Vec<V>,
    transpose: Transpose,
}

impl<'job, T: Tool> Recorder<'job, T> {
    /// Starts a recording among the ranks of `comm`. It is a collective.
    ///
    /// A tape has one recorder, and is new or cleared when that starts.
    pub fn new(comm: &Comm<'job>, tool: T) -> Result<Self> {
        Ok(Self {
            tool,
            links: Links::new(comm)?,
            steps: RefCell::default(),
        })
    }

    /// Runs the reverse sweep, from the adjoints that the ranks have seeded. It is a collective, and
    /// every recorded send must have been received.
    ///
    /// The recording stays, so it can be swept again once the tool's adjoints are cleared.
    pub fn reverse(&self) -> Result {
        let unequal = || {
            crate::Error::other("the tool's sweep must reach each of this recorder's marks once")
        };
        let steps = self.steps.borrow();
        let mut remaining = steps.iter();
        self.tool.sweep(&mut || {
            let step = remaining.next_back().ok_or_else(unequal)?;
            let adjoints = step.outputs.iter().map(|var| self.tool.adjoint(var));
            let adjoints = (step.transpose)(&self.links, adjoints.collect())?;
            for (var, adjoint) in step.inputs.iter().zip(adjoints) {
                self.tool.add_adjoint(var, adjoint);
            }
            Ok(())
        })?;
        if remaining.len() > 0 {
            return Err(unequal());
        }
        self.links.flush()
    }

    fn values(&self, vars: &[T::Var]) -> Vec<f64> {
        vars.iter().map(|var| self.tool.value(var)).collect()
    }

    /// Records a call that has read `inputs` and made `values`, and gives a variable for each of those.
    fn record(
        &self,
        inputs: &[T::Var],
        values: &[f64],
        transpose: impl Fn(&Links, Vec<f64>) -> Result<Vec<f64>> + 'static,
    ) -> Vec<T::Var> {
        let outputs: Vec<_> = values.iter().map(|&it| self.tool.variable(it)).collect();
        self.tool.mark();
        self.steps.borrow_mut().push(Step {
            inputs: inputs.to_vec(),
            outputs: outputs.clone(),
            transpose: Box::new(transpose),
        });
        outputs
    }
}

impl<T: Tool> fmt::Debug for Recorder<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}

/// Overwrites the start of `room`.
fn store<V>(room: &mut [V], vars: Vec<V>) {
    room.iter_mut()
        .zip(vars)
        .for_each(|(place, var)| *place = var);
}
