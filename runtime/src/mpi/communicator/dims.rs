//! `MPI_Dims_create`: the grid of so many ranks that is closest to a cube.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use moc_calls::Problem;

use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::machine::Machine;
use crate::mpi::state::Mpi;

impl<M: Machine> Mpi<M> {
    pub fn dims_create(&self, nodes: i32, sizes: &[Cell<i32>]) -> Outcome {
        let impossible = || Error::with(Problem::BadDims, nodes as isize, 0);
        let (free, fixed): (Vec<_>, Vec<_>) = sizes.iter().partition(|size| size.get() == 0);
        let divide = |rest: i32, size: &Cell<i32>| {
            (size.get() > 0 && rest % size.get() == 0).then(|| rest / size.get())
        };
        let rest = fixed
            .into_iter()
            .try_fold(nodes, divide)
            .filter(|&rest| rest > 0)
            .ok_or_else(impossible)?;
        let mut search = Factors {
            divisors: divisors(rest),
            trial: Vec::new(),
            best: None,
        };
        search.extend(rest, free.len(), rest);
        free.iter()
            .zip(search.best.ok_or_else(impossible)?)
            .for_each(|(size, factor)| size.set(factor));
        Ok(())
    }
}

/// In rising order.
fn divisors(number: i32) -> Vec<i32> {
    let small: Vec<_> = (1..=number.isqrt()).filter(|it| number % it == 0).collect();
    let large = small
        .iter()
        .rev()
        .map(|it| number / it)
        .filter(|&it| it > number.isqrt());
    small.iter().copied().chain(large).collect()
}

/// Searches for the falling list of factors whose first and last are closest, and among those
/// for the one whose smallest factors are greatest.
struct Factors {
    divisors: Vec<i32>,
    trial: Vec<i32>,
    best: Option<Vec<i32>>,
}

impl Factors {
    fn spread(factors: &[i32]) -> i32 {
        factors
            .first()
            .zip(factors.last())
            .map_or(0, |(first, last)| first - last)
    }

    fn can_win(&self, factors: &[i32]) -> bool {
        self.best
            .as_ref()
            .is_none_or(|best| Self::spread(factors) <= Self::spread(best))
    }

    /// Tries each way to make `rest` of `count` more factors, none above `limit`.
    fn extend(&mut self, rest: i32, count: usize, limit: i32) {
        if rest == 1 {
            let whole = [self.trial.clone(), vec![1; count]].concat();
            let wins = |best: &Vec<i32>| {
                let by_spread = Self::spread(best).cmp(&Self::spread(&whole));
                by_spread
                    .then(whole.iter().rev().cmp(best.iter().rev()))
                    .is_gt()
            };
            if self.best.as_ref().is_none_or(wins) {
                self.best = Some(whole);
            }
            return;
        }
        for index in 1..self.divisors.len() {
            let factor = self.divisors[index];
            if factor <= limit && rest % factor == 0 && factor.saturating_pow(count as u32) >= rest
            {
                self.trial.push(factor);
                if self.can_win(&self.trial) {
                    self.extend(rest / factor, count - 1, factor);
                }
                self.trial.pop();
            }
        }
    }
}
