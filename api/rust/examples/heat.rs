//! Fits the diffusivity of a rod to its measured temperatures, by gradient descent. The rod is
//! divided among the ranks, and the gradient flows back through their halo exchanges.
//!
//!     cargo build --example heat && moc run -n 4 target/debug/examples/heat
//!     moc run -n 8 api/rust/examples/heat.rs        # on simulated SPEs

#![no_std]

extern crate alloc;

mod tape;

use alloc::vec::Vec;
use core::ops::Range;

use moc::adjoint::{Recorder, Tool};
use moc::{Comm, Error, Result, Sum, println};
use tape::{Tape, Var};

const CELLS: usize = 24;
const TIME_STEPS: usize = 10;
/// In units of the cell and the time step, in which the scheme is stable up to 0.5.
const TRUE_DIFFUSIVITY: f64 = 0.3;
const FIRST_GUESS: f64 = 0.1;
const LEARNING_RATE: f64 = 0.1;

fn own_cells(world: &Comm) -> Range<usize> {
    let first = |rank| rank * CELLS / world.size();
    first(world.rank())..first(world.rank() + 1)
}

/// This rank's temperatures at the end. The rod starts hot in the middle, and its ends are kept at 0.
fn simulate<'t>(
    world: &Comm,
    recorder: &Recorder<&'t Tape>,
    tape: &'t Tape,
    diffusivity: Var<'t>,
) -> Result<Vec<Var<'t>>> {
    let left = world.rank().checked_sub(1);
    let right = Some(world.rank() + 1).filter(|&rank| rank < world.size());
    let is_hot = |cell| (CELLS / 3..2 * CELLS / 3).contains(&cell);
    let mut cells: Vec<_> = own_cells(world)
        .map(|cell| tape.variable(is_hot(cell).into()))
        .collect();
    let (mut before, mut after) = ([tape.variable(0.0)], [tape.variable(0.0)]);

    for _ in 0..TIME_STEPS {
        recorder.send_recv(&cells[..1], left, 0, &mut after, right, 0)?;
        recorder.send_recv(&cells[cells.len() - 1..], right, 0, &mut before, left, 0)?;
        let line = [&before[..], &cells, &after].concat();
        let step = |u: &[Var<'t>]| u[1] + diffusivity * (u[0] + u[2] - u[1] * 2.0);
        cells = line.windows(3).map(step).collect();
    }
    Ok(cells)
}

/// The squared error of rank 0's guess, and on rank 0 its derivative.
fn error_and_slope(world: &Comm, guess: f64, measured: &[f64]) -> Result<(f64, f64)> {
    let tape = &Tape::default();
    let recorder = Recorder::new(world, tape)?;
    let guess = tape.variable(guess);
    let mut diffusivity = [guess];
    recorder.broadcast(&mut diffusivity, 0)?;

    let mut error = [tape.variable(0.0)];
    for (&cell, &measured) in simulate(world, &recorder, tape, diffusivity[0])?
        .iter()
        .zip(measured)
    {
        let difference = cell - measured;
        error[0] = error[0] + difference * difference;
    }
    recorder.all_reduce(&mut error, Sum)?;

    if world.rank() == 0 {
        tape.add_adjoint(&error[0], 1.0);
    }
    recorder.reverse()?;
    Ok((error[0].value, tape.adjoint(&guess)))
}

fn measure(world: &Comm) -> Result<Vec<f64>> {
    let tape = &Tape::default();
    let cells = simulate(
        world,
        &Recorder::new(world, tape)?,
        tape,
        tape.variable(TRUE_DIFFUSIVITY),
    )?;
    Ok(cells.iter().map(|cell| cell.value).collect())
}

/// Rank 0 has the answer.
fn fit(world: &Comm) -> Result<f64> {
    if world.size() > CELLS {
        return Err(Error::other("there are more ranks than cells"));
    }
    let measured = measure(world)?;
    let mut guess = FIRST_GUESS;
    for step in 0..=25 {
        let (error, slope) = error_and_slope(world, guess, &measured)?;
        if world.rank() == 0 && step % 5 == 0 {
            println!("step {step:2}: diffusivity {guess:.6}, error {error:.1e}");
        }
        guess -= LEARNING_RATE * slope;
    }
    Ok(guess)
}

fn main() {
    moc::run(fit);
}

#[test]
fn the_diffusivity_is_found() {
    for ranks in [1, 5, 8] {
        moc::test(ranks, |world| {
            let found = fit(world)?;
            assert!(
                world.rank() > 0 || (found - TRUE_DIFFUSIVITY).abs() < 1e-6,
                "{found}"
            );
            Ok(())
        });
    }
}
