//! Plugs in an existing AD crate, echidna, and differentiates a function that is spread over the ranks.
//!
//!     cargo build --example echidna && moc run -n 4 target/debug/examples/echidna
//!
//! Echidna sweeps only whole tapes. So this adapter keeps the seeds, and sweeps afresh from them when
//! an adjoint is wanted after they have changed: once for each recorded call. A tool that can stop at
//! a mark, like the one in `tape`, sweeps once in all.

use std::cell::{Cell, RefCell};

use echidna::Reverse;
use echidna::tape::{CONSTANT, Tape, TapeGuard, with_active_tape};
use moc::adjoint::{Recorder, Tool};
use moc::{Comm, Product, Result};

/// The thread's active tape.
#[derive(Default)]
struct Echidna {
    marks: Cell<usize>,
    seeds: RefCell<Vec<(u32, f64)>>,
    /// Those that follow from the seeds, unless it is empty.
    adjoints: RefCell<Vec<f64>>,
}

impl Tool for &Echidna {
    type Var = Reverse<f64>;

    fn value(&self, var: &Self::Var) -> f64 {
        echidna::Scalar::value(var)
    }

    fn variable(&self, value: f64) -> Self::Var {
        Reverse::from_tape(value, with_active_tape(|tape| tape.new_variable(value).0))
    }

    fn mark(&self) {
        self.marks.update(|marks| marks + 1);
    }

    fn sweep(&self, at_mark: &mut dyn FnMut() -> Result) -> Result {
        (0..self.marks.get()).try_for_each(|_| at_mark())
    }

    /// Echidna keeps the adjoints only of inputs, which are all that a recorder asks for.
    fn adjoint(&self, var: &Self::Var) -> f64 {
        let mut adjoints = self.adjoints.borrow_mut();
        if adjoints.is_empty() {
            *adjoints = with_active_tape(|tape| tape.reverse_seeded(&self.seeds.borrow()));
        }
        adjoints[var.index() as usize]
    }

    fn add_adjoint(&self, var: &Self::Var, adjoint: f64) {
        if var.index() != CONSTANT {
            self.seeds.borrow_mut().push((var.index(), adjoint));
            self.adjoints.borrow_mut().clear();
        }
    }
}

/// Each rank has an `x`. This is the derivative, by this rank's, of the product of `x + left²` over
/// a ring of ranks, where `left` is the neighbour's `x`.
fn derivative(world: &Comm, x: f64) -> Result<f64> {
    let mut tape = Tape::<f64>::new();
    let _active = TapeGuard::new(&mut tape);
    let tool = &Echidna::default();
    let recorder = Recorder::new(world, tool)?;

    let x = tool.variable(x);
    let mut left = [Reverse::default()];
    recorder.send_recv(
        &[x],
        (world.rank() + 1) % world.size(),
        0,
        &mut left,
        moc::Any,
        0,
    )?;
    let mut product = [x + left[0] * left[0]];
    recorder.reduce(&mut product, Product, 0)?;

    if world.rank() == 0 {
        tool.add_adjoint(&product[0], 1.0);
    }
    recorder.reverse()?;
    Ok(tool.adjoint(&x))
}

fn main() {
    moc::run(|world| {
        let rank = world.rank();
        println!("rank {rank}: {}", derivative(world, rank as f64 + 1.0)?);
        Ok(())
    });
}

#[test]
fn the_gradient_is_right() {
    // (a + c²)(b + a²)(c + b²) is 10 × 3 × 7 at (1, 2, 3).
    let gradient = [21.0 + 70.0 * 2.0, 70.0 + 30.0 * 4.0, 30.0 + 21.0 * 6.0];
    moc::test(3, |world| {
        assert_eq!(
            derivative(world, world.rank() as f64 + 1.0)?,
            gradient[world.rank()]
        );
        Ok(())
    });
}
