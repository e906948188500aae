//! When each instruction issues, and where the cycles in between go.
//!
//! The SPU issues in order, so no stage needs simulating: an instruction issues at the first cycle
//! when the one before it allows and its operands are ready. Each other cause of delay is counted
//! as it occurs, and the cycles left over are waits for operands.

mod state;

use moc_isa::Class;

pub use self::state::{State, Tally};
use super::registers::{RegIndex, Scoreboard};
use super::slot::Slot;
use crate::stats::{Bucket, Buckets};
use crate::{Cycles, MachineSpec};

const NEVER: u64 = u64::MAX;

/// The one live branch hint.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Hint {
    branch: u32,
    target: u32,
    /// When the target's instructions have arrived.
    ready: u64,
    /// How many instructions must have issued before a branch can use it.
    usable_from: u64,
}

impl Hint {
    const NONE: Hint = Hint {
        branch: u32::MAX,
        target: 0,
        ready: 0,
        usable_from: 0,
    };
}

/// What an instruction does to the flow of control.
#[derive(Clone, Copy)]
pub enum Flow {
    Onward,
    /// It has a target if it is taken.
    Branch(Option<u32>),
    Hint(u32),
}

/// What a pipeline counts.
#[derive(Clone, Default)]
struct Counts {
    instructions: u64,
    nops: u64,
    /// Dual issues without a no-op, and with one.
    pairs: [u64; 2],
    stalls: Buckets,
}

/// The issue logic of one SPU. Times are bare cycle numbers here.
#[derive(Clone)]
pub struct Pipeline {
    ready: Scoreboard,
    /// The earliest cycle for the next instruction.
    next: u64,
    /// The cycle of the last instruction.
    last: u64,
    hint: Hint,
    /// The cycle after the last multiply, in which no single-precision instruction can issue.
    float_busy: u64,
    /// The cycle after the last load or store.
    port_free: u64,
    /// Where the present run of a load or store in every cycle began.
    port_run_start: u32,

    counts: Counts,

    branch_miss: u64,
    hint_latency: u64,
    hint_distance: u64,
    fetch_buffer_bytes: u32,
    fetch_latency: u64,
}

impl Pipeline {
    pub fn new(spec: &MachineSpec) -> Pipeline {
        Pipeline {
            ready: Scoreboard::default(),
            next: 0,
            last: NEVER,
            hint: Hint::NONE,
            float_busy: NEVER,
            port_free: NEVER,
            port_run_start: 0,
            counts: Counts::default(),
            branch_miss: spec.branch_miss.into(),
            hint_latency: spec.hint_latency.into(),
            hint_distance: spec.hint_distance.into(),
            fetch_buffer_bytes: spec.fetch_buffer * 4,
            fetch_latency: spec.fetch_latency.into(),
        }
    }

    /// The first cycle at which order alone lets an instruction issue.
    #[inline(always)]
    pub fn next(&self) -> u64 {
        self.next
    }

    pub fn forget_hint(&mut self) {
        self.hint = Hint::NONE;
    }

    pub fn instructions(&self) -> u64 {
        self.counts.instructions
    }

    /// Where the cycles before the frontier went.
    pub fn buckets(&self) -> Buckets {
        let Counts {
            pairs: [working_pairs, other_pairs],
            nops,
            ..
        } = self.counts;
        let mut buckets = self.counts.stalls.clone();
        buckets[Bucket::DualIssue] = working_pairs;
        buckets[Bucket::SingleIssue] = self.counts.instructions - nops - 2 * working_pairs;
        buckets[Bucket::Nop] = nops - other_pairs;
        buckets[Bucket::Dependency] = self.frontier().0 - buckets.total();
        buckets
    }

    /// When a register can be read.
    #[inline(always)]
    pub fn ready(&self, register: RegIndex) -> u64 {
        self.ready[register]
    }

    /// The first cycle at which order and operands let `slot` issue.
    #[inline(always)]
    pub fn earliest(&self, slot: &Slot) -> u64 {
        self.ready(slot.a)
            .max(self.ready(slot.b))
            .max(self.ready(slot.c))
            .max(self.next)
    }

    /// Times the instruction at `pc`, which is due in cycle `at`.
    #[inline(always)]
    pub fn advance(&mut self, class: Class, slot: &Slot, pc: u32, at: u64, flow: Flow) {
        let issued = self.claim_unit(class, slot, pc, at);
        if let Flow::Hint(target) = flow {
            self.hint(at, slot.hinted_branch(pc), target);
        }
        self.issue(slot, issued);
        if let Flow::Branch(target) = flow {
            self.branch(pc, target);
        }
    }

    /// Issues `slot` in cycle `at`.
    #[inline(always)]
    pub fn issue(&mut self, slot: &Slot, at: u64) {
        self.ready[slot.target] = at + u64::from(slot.latency);
        if at == self.last {
            self.counts.pairs[usize::from(slot.paired_with_no_op)] += 1;
        }
        (self.next, self.last) = (at + u64::from(slot.gap), at);
        self.counts.instructions += 1;
    }

    /// Books the unit of a class, and gives the cycle, `at` or later, when it can issue.
    #[inline(always)]
    pub fn claim_unit(&mut self, class: Class, slot: &Slot, pc: u32, at: u64) -> u64 {
        match class {
            Class::Nop | Class::Lnop => self.counts.nops += 1,
            Class::FloatInt => self.float_busy = at + 1,
            Class::Single if at == self.float_busy => {
                return self.delay(at, 1, Bucket::FloatConflict);
            }
            Class::Double => {
                self.counts.stalls[Bucket::DoublePrecision] += u64::from(slot.gap.saturating_sub(1))
            }
            // Fetch has the port only when nothing else wants it.
            Class::LoadStore if at != self.port_free => {
                (self.port_run_start, self.port_free) = (pc, at + 1)
            }
            Class::LoadStore if pc.wrapping_sub(self.port_run_start) < self.fetch_buffer_bytes => {
                self.port_free = at + 1
            }
            Class::LoadStore => {
                let latency = self.fetch_latency;
                (self.port_run_start, self.port_free) = (pc, at + latency + 1);
                return self.delay(at, latency, Bucket::FetchMiss);
            }
            _ => {}
        }
        at
    }

    /// Delays an instruction that was due in cycle `at`, and gives its new cycle.
    #[cold]
    #[inline(never)]
    fn delay(&mut self, at: u64, cycles: u64, cause: Bucket) -> u64 {
        self.stall(Cycles(at), Cycles(at + cycles), cause);
        at + cycles
    }

    /// Lets nothing issue before `until`, and charges `cause` with the idle cycles since `from`.
    pub fn stall(&mut self, from: Cycles, until: Cycles, cause: Bucket) {
        let idle = until - from.max(self.frontier());
        self.counts.stalls[cause] += idle.0;
        self.next = self.next.max(until.0);
    }

    /// Takes note of a hint that is about to issue in cycle `at`.
    #[inline(always)]
    pub fn hint(&mut self, at: u64, branch: u32, target: u32) {
        let (ready, usable_from) = (
            at + self.hint_latency,
            self.counts.instructions + 1 + self.hint_distance,
        );
        self.hint = Hint {
            branch,
            target,
            ready,
            usable_from,
        };
    }

    /// Charges for the branch at `pc`, which has just issued and goes to `target` if taken.
    #[inline(always)]
    pub fn branch(&mut self, pc: u32, target: Option<u32>) {
        let hint = &self.hint;
        let mut expected = None;
        if hint.branch == pc && self.counts.instructions >= hint.usable_from {
            expected = Some(hint.target);
            if hint.ready > self.last {
                self.counts.stalls[Bucket::HintWait] += hint.ready - self.last;
                self.next = hint.ready + 1;
            }
        }
        if target != expected {
            self.miss();
        }
    }

    /// Throws away the instructions that have been fetched.
    pub fn refetch(&mut self) {
        self.next = self.frontier().0;
        self.miss();
    }

    #[inline(always)]
    fn miss(&mut self) {
        self.counts.stalls[Bucket::BranchMiss] += self.branch_miss;
        self.next += self.branch_miss;
    }

    /// The first cycle that is not yet accounted for.
    #[inline(always)]
    pub fn frontier(&self) -> Cycles {
        Cycles(self.next.max(self.last.wrapping_add(1)))
    }
}
