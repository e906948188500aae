//! The mutex in a control block. It is held only while its holder works, so a rank spins for it.
//!
//! An origin may also *offer* it to its owner, with work to do under it. The owner, if it is polling,
//! takes the mutex, does the work and unlocks it. If not, the origin withdraws the offer, and then holds
//! the mutex itself.

use crate::fabric::capability::{Reach, RemoteMemory};

const FREE: u32 = 0;
const HELD: u32 = 1;
/// Above these two bits is the number of the member that has made the offer.
const OFFERED: u32 = 2;
const TAKEN: u32 = 3;

#[derive(Clone, Copy)]
pub struct Mutex(Reach);

/// What has become of an offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Pending,
    /// The owner has done the work.
    Done,
    /// The origin holds the mutex.
    Withdrawn,
}

impl Mutex {
    /// # Safety
    /// It is a control block, which outlasts every use of the mutex.
    pub unsafe fn new(control: Reach) -> Self {
        Self(control)
    }

    pub fn control(self) -> Reach {
        self.0
    }

    #[inline]
    fn load(self, memory: &mut dyn RemoteMemory) -> u32 {
        // SAFETY: as `new` was promised.
        unsafe { memory.load_word(self.0) }
    }

    #[inline]
    fn change(self, memory: &mut dyn RemoteMemory, old: u32, new: u32) -> bool {
        // SAFETY: as `new` was promised.
        unsafe { memory.compare_and_swap(self.0, old, new) }
    }

    #[inline]
    fn acquire(self, memory: &mut dyn RemoteMemory, state: u32) {
        let mut looks = 0;
        while !self.change(memory, FREE, state) {
            while self.load(memory) != FREE {
                looks += 1;
                memory.back_off(looks);
            }
        }
    }

    #[inline]
    pub fn lock(self, memory: &mut dyn RemoteMemory) {
        self.acquire(memory, HELD);
    }

    /// # Safety
    /// This rank holds the mutex.
    #[inline]
    pub unsafe fn unlock(self, memory: &mut dyn RemoteMemory) {
        // SAFETY: as `new` was promised, and nobody changes the word of a mutex that is held.
        unsafe { memory.store_word(self.0, FREE) }
    }

    /// As the member `origin`, which is then to [`poll`](Self::poll) until it has an answer.
    pub fn offer(self, memory: &mut dyn RemoteMemory, origin: u32) {
        self.acquire(memory, origin << 2 | OFFERED);
    }

    pub fn poll(self, memory: &mut dyn RemoteMemory, origin: u32, withdraws: bool) -> Answer {
        let (word, offered) = (self.load(memory), origin << 2 | OFFERED);
        match () {
            _ if word == offered && withdraws && self.change(memory, offered, HELD) => {
                Answer::Withdrawn
            }
            _ if word == offered || word == origin << 2 | TAKEN => Answer::Pending,
            _ => Answer::Done,
        }
    }

    /// As its owner: takes the mutex if it is offered, and returns by whom.
    #[inline]
    pub fn take(self, memory: &mut dyn RemoteMemory) -> Option<u32> {
        let word = self.load(memory);
        (word & 3 == OFFERED && self.change(memory, word, word | TAKEN)).then_some(word >> 2)
    }
}
