//! The freedom that the hardware has and rarely uses, drawn from a seed.
//!
//! Only a fence or a barrier orders two commands, nothing orders the packets of one, and only an
//! aligned quadword is sure to land whole. Without a seed, nothing here delays or reorders anything.

use fastrand::Rng;

use crate::Cycles;

/// A source of delays and choices.
pub struct Chaos(Option<Rng>);

impl Chaos {
    pub fn new(seed: Option<u64>) -> Chaos {
        Chaos(seed.map(Rng::with_seed))
    }

    /// A source for another unit, whose draws do not depend on when this one draws.
    pub fn fork(&mut self) -> Chaos {
        Chaos(self.0.as_mut().map(Rng::fork))
    }

    /// A delay that is mostly short, and now and then up to `longest`.
    pub fn delay(&mut self, longest: u32) -> Cycles {
        let Some(rng) = &mut self.0 else {
            return Cycles(0);
        };
        let bound = longest >> [0, 2, 4, 6][rng.usize(..4)];
        rng.u32(..=bound).into()
    }

    /// Whether to depart from the usual order.
    pub fn flip(&mut self) -> bool {
        self.0.as_mut().is_some_and(Rng::bool)
    }

    /// The quadwords of a packet that land after the rest, a bit for each.
    pub fn late_quadwords(&mut self) -> u8 {
        self.0.as_mut().map_or(0, |rng| rng.u8(..))
    }
}
