//! The order in which the machine's units run.
//!
//! Events are handled strictly in the order of time. Between them each SPU runs ahead of the rest,
//! as far as nothing can reach it: to its own next event, and no further than the *lookahead*, the
//! machine's least latency, beyond the next thing that any other unit does. So the result is that
//! of stepping every unit every cycle, and an SPU that is blocked costs nothing.
//!
//! An SPU that only computes speculates beyond that, and is rewound if an event reaches it after
//! all. SPUs that speculate touch nothing but themselves, so they can do it on several threads.
//!
//! Whatever looks at an SPU from outside with no latency first [settles](Simulator::settle) it, and
//! so sees the same however far each SPU had run.

use std::sync::Mutex;
use std::thread;

use super::{Simulator, Wake};
use crate::spe::{Spe, Surroundings};
use crate::{Cycles, SpeId, State};

/// The cycles of speculation that repay starting a thread for them.
const CYCLES_FOR_A_THREAD: u64 = 1 << 18;

impl Simulator {
    /// Runs until something concerns the PPU, or until `limit`. *Timed.*
    pub fn run_until(&mut self, limit: Option<Cycles>) -> Wake {
        if let Some(wake) = self.wakes.pop_front() {
            return wake;
        }
        self.limit = limit.unwrap_or(Cycles::NEVER);
        let due = loop {
            if let Some(due) = self.step() {
                break due;
            }
            if let Some(wake) = self.wakes.pop_front() {
                // The SPE that has caused it stands at that event.
                let others = (0..self.spes.len())
                    .map(SpeId)
                    .filter(|&id| Some(id) != wake.spe());
                others.for_each(|id| self.settle(id));
                return wake;
            }
        };
        if due == Cycles::NEVER {
            let reached = self.spes.iter().map(|spe| spe.reached().min(self.limit));
            self.now = reached.fold(self.now, Cycles::max);
            Wake::Idle
        } else {
            self.now = self.now.max(self.limit);
            Wake::Time
        }
    }

    /// Lets time pass while the PPU is busy. What it misses, `run_until` tells it later. *Timed.*
    pub fn spend(&mut self, cycles: Cycles) {
        self.limit = self.now + cycles;
        while self.step().is_none() {}
        self.now = self.limit;
    }

    /// Does the next thing that is due before the limit. If there is none, gives when there is one.
    fn step(&mut self) -> Option<Cycles> {
        let shared = self.bus.due().min(self.memory_agenda.due());
        let due = shared.min(self.dues.earliest());
        if due >= self.limit {
            return Some(due);
        }
        self.now = self.now.max(due);
        if due == shared {
            if self.bus.due() == due {
                self.depart();
            } else if let Some(event) = self.memory_agenda.pop() {
                self.handle_packet(event);
            }
            return None;
        }
        let (id, others) = self.dues.first();
        let spe = &mut self.spes[id.0];
        if spe.agenda.due() == due {
            spe.prepare_for_event(due, &self.spec);
            let event = spe.agenda.pop()?;
            self.handle(id, event);
        } else if spe.mfc.due() == due {
            spe.prepare_for_event(due, &self.spec);
            self.step_mfc(id);
        } else {
            let safe = self.limit.min(others.min(shared) + self.spec.lookahead());
            match spe.speculation_horizon(self.limit) {
                Some(horizon) if horizon > safe => self.speculate(id, horizon),
                _ => self.run_safely(id, safe),
            }
        }
        self.refresh(id);
        None
    }

    fn run_safely(&mut self, id: SpeId, horizon: Cycles) {
        let (spe, spec, memory) = (&mut self.spes[id.0], &self.spec, &self.memory);
        spe.commit();
        spe.run(horizon, Surroundings { spec, memory });
    }

    /// Brings a running SPU to the one point that does not depend on how it has been scheduled: as
    /// far ahead of the present as is safe.
    pub(super) fn settle(&mut self, id: SpeId) {
        let spe = &mut self.spes[id.0];
        if spe.state != State::Running {
            return;
        }
        let horizon = (self.now + self.spec.lookahead())
            .min(self.limit)
            .min(spe.next_event());
        spe.rewind(horizon, &self.spec);
        if spe.spu.due() < horizon {
            self.run_safely(id, horizon);
        }
        self.refresh(id);
    }

    /// Lets the SPE that is due first speculate, together with all others that are ready to.
    fn speculate(&mut self, first: SpeId, horizon: Cycles) {
        let share = CYCLES_FOR_A_THREAD / self.spes.len() as u64;
        if (horizon - self.now).0 < share {
            return self.spes[first.0].speculate(horizon);
        }
        let (now, limit, safe) = (self.now, self.limit, self.now + self.spec.lookahead());
        let is_certain = |spe: &Spe| spe.spu.due() < safe.min(spe.next_event());
        let runs: Vec<_> = (self.spes.iter_mut().filter(|spe| is_certain(spe)))
            .filter_map(|spe| Some((spe.speculation_horizon(limit)?, spe)))
            .collect();
        let cycles: u64 = runs.iter().map(|(horizon, _)| (*horizon - now).0).sum();
        let worthwhile = runs.len().min((cycles / CYCLES_FOR_A_THREAD) as usize);
        let threads = if worthwhile > 1 {
            worthwhile.min(self.engine.threads())
        } else {
            1
        };
        share_out(runs, threads, |(horizon, spe)| spe.speculate(horizon));
        for (number, spe) in self.spes.iter().enumerate() {
            self.dues.set(SpeId(number), spe.due());
        }
    }
}

/// Does `work` on every item, on this thread and as many more as can be started, up to `threads`.
fn share_out<T: Send>(items: Vec<T>, threads: usize, work: impl Fn(T) + Sync) {
    let items = Mutex::new(items.into_iter());
    let take = || items.lock().ok()?.next();
    let worker = || std::iter::from_fn(take).for_each(&work);
    thread::scope(|scope| {
        (1..threads).find(|_| thread::Builder::new().spawn_scoped(scope, worker).is_err());
        worker();
    });
}

impl Wake {
    pub(super) fn spe(&self) -> Option<SpeId> {
        match *self {
            Wake::Stopped { spe, .. } | Wake::Fault { spe, .. } => Some(spe),
            Wake::Mailbox(spe) | Wake::ProxyDone(spe) => Some(spe),
            Wake::Written | Wake::Idle | Wake::Time => None,
        }
    }
}
