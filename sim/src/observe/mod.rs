//! Watching a program run. None of this changes what it does or when, and it is free when off.

mod hazards;
mod profile;
mod trace;

pub use self::hazards::Hazards;
use self::profile::Profile;
pub use self::trace::{BusMeter, Call, Deed, Diary, EndedCommand, Observation, Watchpoint};

use crate::spu::quad::Quad;
use crate::spu::registers::Registers;
use crate::spu::store::LocalStore;
use crate::spu::{Access, Charge, Observer, Spu};
use crate::stats::FunctionStats;
use crate::{Cycles, Options, Program, SpeId};

/// A mistake that the hardware would let pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The SPE that made it.
    pub spe: SpeId,
    /// What it was, and in which function.
    pub text: String,
}

/// Everything that watches one SPE.
pub struct Watcher {
    profile: Option<Profile>,
    pub hazards: Option<Hazards>,
    pub diary: Option<Diary>,
}

impl Watcher {
    pub fn new(options: Options) -> Option<Watcher> {
        (options.profile || options.check || options.trace).then(|| Watcher {
            profile: options.profile.then(Profile::new),
            hazards: options.check.then(Hazards::default),
            diary: options.trace.then(Diary::default),
        })
    }

    pub fn started(&mut self, spu: &Spu) {
        if let Some(profile) = &mut self.profile {
            profile.skip_to(spu.pipeline.frontier());
        }
    }

    /// Makes what it has seen so far final. The check, which cannot be rolled back, must be off.
    pub fn checkpoint(&mut self) {
        self.profile.iter_mut().for_each(Profile::checkpoint);
        self.diary.iter_mut().for_each(Diary::checkpoint);
    }

    /// Says that it will not be rolled back to the last checkpoint.
    pub fn commit(&mut self) {
        self.profile.iter_mut().for_each(Profile::commit);
    }

    /// Forgets what it has seen since the checkpoint.
    pub fn roll_back(&mut self) {
        self.profile.iter_mut().for_each(Profile::roll_back);
        self.diary.iter_mut().for_each(Diary::roll_back);
    }

    pub fn functions(&self, program: &Program) -> Vec<FunctionStats> {
        self.profile
            .as_ref()
            .map_or_else(Vec::new, |profile| profile.functions(program))
    }
}

impl Observer for Watcher {
    #[inline(always)]
    fn branched(&mut self, way: (u32, u32), at: Cycles, registers: &Registers, store: &LocalStore) {
        if let Some(diary) = &mut self.diary {
            diary.branched(way, at, registers, store);
        }
    }

    #[inline(never)]
    fn wrote_special(&mut self, number: u8, value: &Quad, at: Cycles) {
        if let Some(diary) = &mut self.diary {
            let words = std::array::from_fn(|index| (value.bits() >> (96 - 32 * index)) as u32);
            diary.deeds.push((at, Deed::Wrote(number, words)));
        }
    }

    #[inline(always)]
    fn access(&mut self, pc: u32, address: u32, access: Access) {
        if let Some(hazards) = &mut self.hazards {
            hazards.access(pc, address, access);
        }
    }

    #[inline(always)]
    fn issued(&mut self, pc: u32, frontier: Cycles) {
        if let Some(profile) = &mut self.profile {
            profile.issued(pc, frontier);
        }
    }

    fn watches(&self, target: u32) -> bool {
        self.diary
            .as_ref()
            .is_some_and(|diary| diary.watches(target))
    }

    fn sees_every_branch(&self) -> bool {
        self.diary.as_ref().is_some_and(Diary::is_in_call)
    }

    fn repeated(&mut self, charges: &[Charge], times: u64, frontier: Cycles) {
        if let Some(profile) = &mut self.profile {
            profile.repeated(charges, times, frontier);
        }
    }
}
