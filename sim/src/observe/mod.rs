//! Watching a program run. None of this changes what it does or when, and it is free when off.

mod hazards;
mod profile;
mod trace;

pub use self::hazards::Hazards;
use self::profile::Profile;
pub use self::trace::{BusMeter, Call, Deed, Diary, EndedCommand, Observation, Watchpoint};

use std::ops::Range;

use crate::memory::Memory;
use crate::spu::pipeline::Pipeline;
use crate::spu::quad::Quad;
use crate::spu::registers::Registers;
use crate::spu::store::LocalStore;
use crate::spu::{Access, Charge, Observer, Spu, wrap_pc};
use crate::stats::FunctionStats;
use crate::{Command, Cycles, LsAddr, Options, Program, SpeId};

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
    /// The profile of the programs that the SPE has run before this one.
    earlier: Vec<FunctionStats>,
    /// The addresses to which the SPU can move without the profile being told.
    unreported: Range<u32>,
    pub hazards: Option<Hazards>,
    pub diary: Option<Diary>,
}

impl Watcher {
    pub fn new(options: Options, spu: &Spu) -> Option<Watcher> {
        let profile = || Profile::new(&Program::default(), &spu.pipeline);
        (options.profile || options.check || options.trace).then(|| Watcher {
            profile: options.profile.then(profile),
            earlier: Vec::new(),
            unreported: 0..0,
            hazards: options.check.then(Hazards::default),
            diary: options.trace.then(Diary::new),
        })
    }

    pub fn loaded(&mut self, former: &Program, program: &Program, spu: &Spu) {
        self.earlier = self.functions(former, spu);
        if let Some(profile) = &mut self.profile {
            *profile = Profile::new(program, &spu.pipeline);
        }
        if let Some(diary) = &mut self.diary {
            diary.overlay_return = program.symbol("__moc_overlay_return").map(|it| it.0);
        }
    }

    pub fn watch_calls(&mut self, watchpoints: Vec<Watchpoint>, library: &[Range<LsAddr>]) {
        if let Some(diary) = &mut self.diary {
            diary.watch(watchpoints);
        }
        if let Some(profile) = &mut self.profile {
            profile.set_library(library);
        }
    }

    /// The SPU has given its MFC a command.
    pub fn enqueued(&mut self, command: &Command, spu: &Spu, program: &Program, memory: &Memory) {
        if let Some(profile) = &mut self.profile {
            profile.enqueued(command, spu, program, memory);
        }
    }

    /// The SPU goes on, having been stopped for so many cycles.
    pub fn started(&mut self, spu: &Spu, stopped: Cycles) {
        self.profile.iter_mut().for_each(|it| it.skip(stopped));
        self.report_move(spu.pc, &spu.pipeline);
    }

    #[cold]
    #[inline(never)]
    fn report_move(&mut self, pc: u32, pipeline: &Pipeline) {
        let profile = self.profile.as_mut();
        self.unreported = profile.map_or(0..u32::MAX, |it| it.moved(wrap_pc(pc), pipeline));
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
        self.unreported.end = 0;
    }

    pub fn functions(&self, program: &Program, spu: &Spu) -> Vec<FunctionStats> {
        let profile = self.profile.as_ref();
        profile.map_or_else(Vec::new, |it| {
            it.functions(program, &spu.pipeline, &self.earlier)
        })
    }
}

impl Observer for Watcher {
    #[inline(always)]
    fn branched(&mut self, way: (u32, u32), at: Cycles, registers: &Registers, store: &LocalStore) {
        if way.1 < self.unreported.start {
            self.unreported.end = 0;
        }
        if let Some(diary) = &mut self.diary
            && diary.branched(way, at, registers, store)
            && let Some(profile) = &mut self.profile
        {
            profile.set_call(diary.call());
            self.unreported.end = 0;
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
    fn stepped(&mut self, next: u32, pipeline: &Pipeline) {
        if next >= self.unreported.end {
            self.report_move(next, pipeline);
        }
    }

    fn moved(&mut self, pc: u32, pipeline: &Pipeline) {
        if !self.unreported.contains(&pc) {
            self.report_move(pc, pipeline);
        }
    }

    fn counts_together(&self, pc: u32, other: u32) -> bool {
        (self.profile.as_ref()).is_none_or(|profile| profile.account(pc) == profile.account(other))
    }

    fn watches(&self, target: u32) -> bool {
        self.diary
            .as_ref()
            .is_some_and(|diary| diary.watches(target))
    }

    fn awaits_return(&self) -> bool {
        self.diary.as_ref().is_some_and(Diary::is_in_call)
    }

    fn repeated(&mut self, charges: &[Charge], times: u64) {
        if let Some(profile) = &mut self.profile {
            profile.repeated(charges, times);
        }
    }
}
