//! Checks a recorded program `y = f(x)` against a sequential one over dual numbers, which knows every
//! rank's inputs and gives the values and the exact tangents `ẏ = J ẋ`.
//!
//! With `x̄ = Jᵀ ȳ` from the reverse sweep, `x̄ · ẋ` must equal `ȳ · ẏ` to 1e-12, and must agree with
//! the central difference of `ȳ · f(x + h ẋ)`.

#[path = "../../../examples/tape/mod.rs"]
mod tape;

use alloc::format;
use alloc::vec::Vec;

use moc::adjoint::Tool;
use moc::{Comm, Error, Result, Sum};
pub use tape::{Tape, Var};

/// A value and its tangent.
#[derive(Clone, Copy)]
pub struct Dual(pub f64, pub f64);

pub type Recorder<'job, 't> = moc::adjoint::Recorder<'job, &'t Tape>;

/// The function under test, from a rank's inputs to its outputs.
pub type Program<'p> = &'p dyn for<'t> Fn(&Recorder<'_, 't>, &[Var<'t>]) -> Result<Vec<Var<'t>>>;

/// A number between 0.5 and 1.5, the same on every rank.
fn scattered(stream: u32, rank: usize, index: usize) -> f64 {
    let mut bits = stream << 16 | (rank as u32) << 8 | index as u32;
    for _ in 0..3 {
        bits = (bits ^ bits >> 15).wrapping_mul(0x2c1b_3c6d);
    }
    0.5 + f64::from(bits) / f64::from(u32::MAX)
}

/// A rank's usual input.
pub fn input(rank: usize, index: usize) -> Dual {
    Dual(scattered(1, rank, index), scattered(2, rank, index))
}

/// Runs `program` on `inputs`. If they are at a kink, a difference means nothing: pass `!is_smooth`.
pub fn verify(
    world: &Comm,
    name: &str,
    inputs: &[Dual],
    expected: &[Dual],
    is_smooth: bool,
    program: Program,
) -> Result {
    const STEP: f64 = 1e-6;
    let (me, size) = (world.rank(), world.size());
    let weigh = |numbers: &mut dyn Iterator<Item = f64>| -> f64 {
        numbers
            .enumerate()
            .map(|(index, it)| it * scattered(3, me, index))
            .sum()
    };
    let refuse = |what: &str| Err(Error::other(format!("{name} on {size} ranks: {what}")));
    let is_near = |a: f64, b: f64, tolerance: f64| (a - b).abs() <= tolerance * b.abs();

    // ȳ · ẏ, x̄ · ẋ, and ȳ · y ahead and behind.
    let mut sums = [weigh(&mut expected.iter().map(|it| it.1)), 0.0, 0.0, 0.0];
    for (sum, step) in sums[1..].iter_mut().zip([0.0, STEP, -STEP]) {
        let tape = &Tape::default();
        let recorder = &Recorder::new(world, tape)?;
        let x: Vec<_> = inputs
            .iter()
            .map(|it| tape.variable(it.0 + step * it.1))
            .collect();
        let y = program(recorder, &x)?;
        if step != 0.0 {
            *sum = weigh(&mut y.iter().map(|it| it.value));
            continue;
        }
        if y.len() != expected.len()
            || !y
                .iter()
                .zip(expected)
                .all(|(y, it)| is_near(y.value, it.0, 1e-13))
        {
            return refuse("the values are wrong");
        }
        for (index, y) in y.iter().enumerate() {
            tape.add_adjoint(y, scattered(3, me, index));
        }
        recorder.reverse()?;
        *sum = x
            .iter()
            .zip(inputs)
            .map(|(x, it)| tape.adjoint(x) * it.1)
            .sum();
    }

    world.all_reduce(&mut sums, Sum)?;
    let [forward, reverse, ahead, behind] = sums;
    if !is_near(reverse, forward, 1e-12) {
        refuse("the dot-product identity fails")
    } else if is_smooth && !is_near((ahead - behind) / (2.0 * STEP), reverse, 1e-7) {
        refuse("finite differences disagree")
    } else {
        Ok(())
    }
}
