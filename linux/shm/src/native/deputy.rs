//! A rank's part in finding a deadlock, taken by a process that stands for several ranks and so
//! cannot sleep as one of them. See [`super::deadlock`].

use moc_diagnosis::Witness;

use super::header::SLEEP;
use super::shim::{self, Ordering, Region};
use super::sleep::{ASLEEP, FIRST_MARK, SUMMONED};
use super::{HostFabric, deadlock};

pub struct Deputy {
    own: Region,
    marks: u32,
}

impl Deputy {
    pub fn of(fabric: &HostFabric) -> Self {
        Self {
            own: fabric.regions.of(fabric.rank),
            marks: 0,
        }
    }

    /// To be called when a look for work has found none for any of the process's ranks. Announces
    /// sleep, or marks the rank as stuck if it has. Returns true if the rank has been summoned.
    pub fn rest(&mut self) -> bool {
        // ORDER(marks): all ranks see the marks change in one order.
        const ORDER: Ordering = Ordering::SeqCst;
        let word = self.own.word(SLEEP);
        match word.load(ORDER) {
            SUMMONED => return true,
            ASLEEP => {
                self.marks += 1;
                _ = word.compare_exchange(ASLEEP, FIRST_MARK + self.marks, ORDER, ORDER);
            }
            FIRST_MARK.. => {}
            _ => {
                word.store(ASLEEP, ORDER);
                // ORDER(sleep): with the light fence in `wake`, orders the announcement before the
                // next look for work.
                shim::heavy_fence();
            }
        }
        false
    }

    pub fn testify(&self, Witness { facts, situation }: &Witness) {
        deadlock::depose(self.own, facts, None, situation);
    }
}
