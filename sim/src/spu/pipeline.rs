//! When each instruction issues, and where the cycles in between go.
//!
//! The SPU issues in order, so no stage needs simulating: an instruction issues at the first cycle
//! when the one before it allows and its operands are ready. Each other cause of delay is counted
//! as it occurs, and the cycles left over are waits for operands.

use moc_isa::{Class, Op};

use super::slot::{RegIndex, Slot};
use crate::stats::{Bucket, Buckets};
use crate::{Cycles, MachineSpec};

/// The one live branch hint.
#[derive(Clone, Copy)]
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

/// The issue logic of one SPU. Times are bare cycle numbers here.
#[derive(Clone)]
pub struct Pipeline {
    /// When each register can be read.
    ready: [u64; 256],
    /// The earliest cycle for the next instruction.
    next: u64,
    /// The cycle of the last instruction.
    last: u64,
    hint: Hint,
    /// The cycle in which the float unit cannot take a single-precision instruction.
    float_unit_busy: u64,
    /// The cycle after the last load or store.
    port_free: u64,
    /// Where the present run of a load or store in every cycle began.
    port_run_start: u32,

    instructions: u64,
    nops: u64,
    /// Dual issues, by how many of the two were no-ops.
    pairs: [u64; 256],
    stalls: Buckets,

    branch_miss: u64,
    hint_latency: u64,
    hint_distance: u64,
    fetch_buffer_bytes: u32,
    fetch_latency: u64,
}

const NEVER: u64 = u64::MAX;

impl Pipeline {
    pub fn new(spec: &MachineSpec) -> Pipeline {
        Pipeline {
            ready: [0; 256],
            next: 0,
            last: NEVER,
            hint: Hint::NONE,
            float_unit_busy: NEVER,
            port_free: NEVER,
            port_run_start: 0,
            instructions: 0,
            nops: 0,
            pairs: [0; 256],
            stalls: Buckets::default(),
            branch_miss: spec.branch_miss.into(),
            hint_latency: spec.hint_latency.into(),
            hint_distance: spec.hint_distance.into(),
            fetch_buffer_bytes: spec.fetch_buffer * 4,
            fetch_latency: spec.fetch_latency.into(),
        }
    }

    /// The first cycle at which order and operands let `slot` issue.
    #[inline(always)]
    pub fn earliest(&self, slot: &Slot) -> u64 {
        let [a, b, c] = slot.sources.map(|source| self.ready[usize::from(source.0)]);
        self.next.max(a).max(b).max(c)
    }

    /// The first cycle at which order alone lets an instruction issue.
    pub fn next(&self) -> u64 {
        self.next
    }

    /// When a register can be read.
    pub fn ready(&self, register: RegIndex) -> u64 {
        self.ready[usize::from(register.0)]
    }

    /// Issues `slot` in cycle `at`.
    #[inline(always)]
    pub fn issue(&mut self, slot: &Slot, at: u64) {
        self.ready[usize::from(slot.target.0)] = at.wrapping_add(slot.latency.into());
        self.next = at.wrapping_add(slot.gap.into());
        if at == self.last {
            let pairs = &mut self.pairs[usize::from(slot.nops_in_pair)];
            *pairs = pairs.wrapping_add(1);
        }
        self.last = at;
        self.instructions = self.instructions.wrapping_add(1);
    }

    /// Books the unit that `op` runs in, and gives the cycle, `at` or later, when it can issue.
    #[inline(always)]
    pub fn claim_unit(&mut self, op: Op, slot: &Slot, pc: u32, mut at: u64) -> u64 {
        match op.class() {
            Class::Nop | Class::Lnop => self.nops += 1,
            Class::FloatInt => self.float_unit_busy = at + 1,
            Class::Single if at == self.float_unit_busy => {
                at = self.delay(at, 1, Bucket::FloatConflict)
            }
            Class::Double => {
                self.stalls[Bucket::DoublePrecision] += u64::from(slot.gap.saturating_sub(1))
            }
            Class::LoadStore => {
                // Fetch has the port only when nothing else wants it.
                if at != self.port_free {
                    self.port_run_start = pc;
                } else if pc.wrapping_sub(self.port_run_start) >= self.fetch_buffer_bytes {
                    at = self.delay(at, self.fetch_latency, Bucket::FetchMiss);
                    self.port_run_start = pc;
                }
                self.port_free = at.wrapping_add(1);
            }
            _ => {}
        }
        at
    }

    /// Delays an instruction that was due in cycle `at`, and gives its new cycle.
    #[cold]
    fn delay(&mut self, at: u64, cycles: u64, cause: Bucket) -> u64 {
        self.stall(Cycles(at), Cycles(at + cycles), cause);
        at + cycles
    }

    /// Lets nothing issue before `until`, and charges `cause` with the idle cycles since `from`.
    pub fn stall(&mut self, from: Cycles, until: Cycles, cause: Bucket) {
        self.stalls[cause] += until.0.saturating_sub(from.max(self.frontier()).0);
        self.next = self.next.max(until.0);
    }

    /// Takes note of a hint that has just issued.
    #[inline(always)]
    pub fn hint(&mut self, branch: u32, target: u32) {
        self.hint = Hint {
            branch,
            target,
            ready: self.last + self.hint_latency,
            usable_from: self.instructions + self.hint_distance,
        };
    }

    /// Charges for the branch at `pc`, which has just issued and goes to `target` if taken.
    #[inline(always)]
    pub fn branch(&mut self, pc: u32, target: Option<u32>) {
        let hinted = self.hint.branch == pc && self.instructions >= self.hint.usable_from;
        if hinted && self.hint.ready > self.last {
            self.stalls[Bucket::HintWait] += self.hint.ready - self.last;
            self.next = self.hint.ready + 1;
        }
        if target != hinted.then_some(self.hint.target) {
            self.refetch();
        }
    }

    /// Throws away the instructions that have been fetched.
    #[inline(always)]
    pub fn refetch(&mut self) {
        self.stalls[Bucket::BranchMiss] += self.branch_miss;
        self.next = self.frontier().0 + self.branch_miss;
    }

    pub fn forget_hint(&mut self) {
        self.hint = Hint::NONE;
    }

    /// The first cycle that is not yet accounted for.
    #[inline(always)]
    pub fn frontier(&self) -> Cycles {
        Cycles(self.next.max(self.last.wrapping_add(1)))
    }

    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    /// Where the cycles before the frontier went.
    pub fn buckets(&self) -> Buckets {
        let [working_pairs, half_pairs, idle_pairs, ..] = self.pairs;
        let mut buckets = self.stalls.clone();
        buckets[Bucket::DualIssue] = working_pairs;
        buckets[Bucket::SingleIssue] = self.instructions - self.nops - 2 * working_pairs;
        buckets[Bucket::Nop] = self.nops - half_pairs - idle_pairs;
        buckets[Bucket::Dependency] = self.frontier().0 - buckets.total();
        buckets
    }
}
