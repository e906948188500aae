//! Differentiable communication, for reverse-mode automatic differentiation (AD).
//!
//! An AD tool records a rank's arithmetic. A [`Recorder`] has calls like [`Comm`]'s, over the tool's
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
mod transfer;

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt;
use core::marker::PhantomData;

use links::Links;
pub use operator::{Adjoint, Custom, Operator};
pub use point_to_point::Request;

use crate::machine::Site;
use crate::{Comm, Error, Result};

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
/// the [`Comm`] itself. A deadlock report or a trace places the adjoint of a call at that call's line.
pub struct Recorder<'job, T: Tool> {
    recording: Rc<Recording<T>>,
    links: Rc<Links>,
    job: PhantomData<Comm<'job>>,
}

/// What the recorders of one tape share.
struct Recording<T: Tool> {
    tool: T,
    steps: RefCell<Vec<Step<T::Var>>>,
}

/// Turns the adjoints of what a call has written into those of what it has read.
type Transpose = Box<dyn Fn(&Links, Vec<f64>) -> Result<Vec<f64>>>;

/// One rank's part in one call.
struct Step<V> {
    inputs: Vec<V>,
    outputs: Vec<V>,
    transpose: Transpose,
    links: Rc<Links>,
    site: Site,
}

impl<'job, T: Tool> Recorder<'job, T> {
    /// Starts a recording among the ranks of `comm`, on a tape that has no marks. It is a collective.
    #[track_caller]
    pub fn new(comm: &Comm<'job>, tool: T) -> Result<Self> {
        let _pinned = Site::current().pin();
        let steps = RefCell::default();
        Ok(Self {
            recording: Rc::new(Recording { tool, steps }),
            // SAFETY: only recorders keep them, and none outlives `'job`.
            links: unsafe { Links::new(comm, Rc::default())? },
            job: PhantomData,
        })
    }

    /// Makes a recorder for another communicator, which adds to the same recording. It is a
    /// collective of `comm`. Either recorder's [`reverse`](Self::reverse) sweeps the calls of both.
    ///
    /// ```
    /// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/tape/mod.rs"));
    /// # use moc::adjoint::{Recorder, Tool};
    /// # fn main() { moc::test(4, |world| {
    /// # let tape = &Tape::default();
    /// let all = Recorder::new(world, tape)?;
    /// let row = all.on(&world.split(world.rank() / 2, 0)?)?;
    ///
    /// let x = tape.variable(world.rank() as f64);
    /// let mut y = [x];
    /// row.all_reduce(&mut y, moc::Product)?;
    /// all.reduce(&mut y, moc::Max, 0)?;
    /// if world.rank() == 0 {
    ///     tape.add_adjoint(&y[0], 1.0);
    /// }
    /// all.reverse()?;
    /// assert_eq!(tape.adjoint(&x), [0.0, 0.0, 3.0, 2.0][world.rank()]);
    /// # Ok(()) }) }
    /// ```
    #[track_caller]
    pub fn on(&self, comm: &Comm<'_>) -> Result<Self> {
        let _pinned = Site::current().pin();
        Ok(Self {
            recording: self.recording.clone(),
            // SAFETY: as in `new`.
            links: unsafe { Links::new(comm, self.links.outbox.clone())? },
            job: PhantomData,
        })
    }

    /// Runs the reverse sweep, from the adjoints that the ranks have seeded. Every rank of the
    /// recording calls it, and every recorded send must have been received.
    ///
    /// The recording stays, so it can be swept again once the tool's adjoints are cleared.
    #[track_caller]
    pub fn reverse(&self) -> Result {
        let unequal =
            || Error::other("the tool's sweep must reach each of the recording's marks once");
        let Recording { tool, steps } = &*self.recording;
        let steps = steps.borrow();
        let mut remaining = steps.iter();
        tool.sweep(&mut || {
            let step = remaining.next_back().ok_or_else(unequal)?;
            let _pinned = step.site.pin();
            let adjoints = step.outputs.iter().map(|var| tool.adjoint(var));
            let adjoints = (step.transpose)(&step.links, adjoints.collect())?;
            for (var, adjoint) in step.inputs.iter().zip(adjoints) {
                tool.add_adjoint(var, adjoint);
            }
            Ok(())
        })?;
        if remaining.len() > 0 {
            return Err(unequal());
        }
        let _pinned = Site::current().pin();
        self.links.outbox.flush()
    }

    fn values(&self, vars: &[T::Var]) -> Vec<f64> {
        let tool = &self.recording.tool;
        vars.iter().map(|var| tool.value(var)).collect()
    }

    /// Records a call that has read `inputs` and made `values`, and gives a variable for each of those.
    fn record(
        &self,
        inputs: &[T::Var],
        values: &[f64],
        transpose: impl Fn(&Links, Vec<f64>) -> Result<Vec<f64>> + 'static,
    ) -> Vec<T::Var> {
        let Recording { tool, steps } = &*self.recording;
        let outputs: Vec<_> = values.iter().map(|&value| tool.variable(value)).collect();
        tool.mark();
        steps.borrow_mut().push(Step {
            inputs: inputs.to_vec(),
            outputs: outputs.clone(),
            transpose: Box::new(transpose),
            links: self.links.clone(),
            site: Site::current(),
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
    for (place, var) in room.iter_mut().zip(vars) {
        *place = var;
    }
}

fn only_if<A>(is_wanted: bool, items: &[A]) -> &[A] {
    if is_wanted { items } else { &[] }
}
