//! When each SPE is next due, in a tournament tree: finding the first takes logarithmic time.

use crate::{Cycles, SpeId};

/// Node 1 is the root, and the children of node `n` are `2n` and `2n + 1`. Each holds the earliest
/// time below it. The second half are the leaves.
pub struct Dues(Vec<Cycles>);

impl Dues {
    pub fn new(spes: usize) -> Dues {
        Dues(vec![Cycles::NEVER; 2 * spes.next_power_of_two()])
    }

    fn leaves(&self) -> usize {
        self.0.len() / 2
    }

    pub fn get(&self, SpeId(number): SpeId) -> Cycles {
        self.0[self.leaves() + number]
    }

    pub fn set(&mut self, SpeId(number): SpeId, mut time: Cycles) {
        let mut node = self.leaves() + number;
        while std::mem::replace(&mut self.0[node], time) != time && node > 1 {
            time = time.min(self.0[node ^ 1]);
            node /= 2;
        }
    }

    pub fn earliest(&self) -> Cycles {
        self.0[1]
    }

    /// The lowest-numbered SPE that is due earliest, and the earliest time of all the others.
    pub fn first(&self) -> (SpeId, Cycles) {
        let (mut node, mut others) = (1, Cycles::NEVER);
        while let Some(&[left, right]) = self.0.get(2 * node..2 * node + 2) {
            node = 2 * node + usize::from(right < left);
            others = others.min(left.max(right));
        }
        (SpeId(node - self.leaves()), others)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_search() {
        let mut rng = fastrand::Rng::with_seed(1);
        for spes in [1, 2, 6, 8, 65] {
            let (mut dues, mut times) = (Dues::new(spes), vec![Cycles::NEVER; spes]);
            for _ in 0..1000 {
                let (spe, time) = (rng.usize(..spes), Cycles(rng.u64(..20)));
                times[spe] = if rng.bool() { time } else { Cycles::NEVER };
                dues.set(SpeId(spe), times[spe]);
                let mut order: Vec<_> = times.iter().copied().zip(0..).collect();
                order.sort();
                let second = order.get(1).map_or(Cycles::NEVER, |it| it.0);
                assert_eq!(dues.earliest(), order[0].0);
                assert_eq!(dues.first(), (SpeId(order[0].1), second));
            }
        }
    }
}
