//! The lock of one member's window. It is granted in the order in which it was asked for, so a rank that
//! keeps locking starves no other.
//!
//! It lies in memory that the origins share, or that the target's server alone sees. Either way a rank
//! that must wait is sent a message when its turn comes, and so sleeps as it would in a receive.

use core::slice;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u16)]
pub enum Mode {
    Shared = 1,
    Exclusive,
}

/// Members are counted from one here, so that zeros are a free lock.
#[repr(C)]
struct Header {
    holders: u16,
    is_exclusive: u16,
    first_waiter: u16,
    last_waiter: u16,
}

#[repr(C)]
struct Member {
    holds: u16,
    /// The mode that it waits for, and who waits after it.
    wants: u16,
    next_waiter: u16,
}

pub struct Lock<'a> {
    header: &'a mut Header,
    members: &'a mut [Member],
}

impl Lock<'_> {
    pub const fn bytes(members: usize) -> usize {
        (size_of::<Header>() + members * size_of::<Member>()).next_multiple_of(16)
    }

    /// # Safety
    /// The place is aligned, has [`bytes`](Self::bytes) for so many, and is the caller's alone meanwhile.
    pub unsafe fn at(place: *mut u8, members: usize) -> Self {
        // SAFETY: as the caller promises, and any bits are valid.
        unsafe {
            Self {
                header: &mut *place.cast(),
                members: slice::from_raw_parts_mut(place.add(size_of::<Header>()).cast(), members),
            }
        }
    }

    fn try_grant(&mut self, member: usize, mode: u16) -> bool {
        let is_exclusive = u16::from(mode == Mode::Exclusive as u16);
        let is_granted = self.header.holders == 0 || self.header.is_exclusive | is_exclusive == 0;
        if is_granted {
            (self.header.holders, self.header.is_exclusive) =
                (self.header.holders + 1, is_exclusive);
            self.members[member].holds = 1;
        }
        is_granted
    }

    /// Returns false if the member must wait until a [`release`](Self::release) names it.
    pub fn acquire(&mut self, member: u32, mode: Mode) -> bool {
        if self.header.first_waiter == 0 && self.try_grant(member as usize, mode as u16) {
            return true;
        }
        let (waiter, number) = (&mut self.members[member as usize], member as u16 + 1);
        (waiter.wants, waiter.next_waiter) = (mode as u16, 0);
        match self.header.first_waiter {
            0 => self.header.first_waiter = number,
            _ => self.members[usize::from(self.header.last_waiter) - 1].next_waiter = number,
        }
        self.header.last_waiter = number;
        false
    }

    /// Shows each member that now gets the lock.
    pub fn release(&mut self, member: u32, mut granted: impl FnMut(u32)) {
        self.members[member as usize].holds = 0;
        self.header.holders -= 1;
        while let Some(first) = usize::from(self.header.first_waiter).checked_sub(1)
            && self.try_grant(first, self.members[first].wants)
        {
            self.header.first_waiter = self.members[first].next_waiter;
            granted(first as u32);
        }
    }

    /// The first member that holds it.
    pub fn holder(&self) -> Option<u32> {
        self.members
            .iter()
            .position(|it| it.holds != 0)
            .map(|it| it as u32)
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn a_reader_does_not_overtake_a_waiting_writer_and_readers_go_in_together() {
        let mut memory = [0_u16; Lock::bytes(5) / 2];
        // SAFETY: it has the size for five.
        let mut lock = unsafe { Lock::at(memory.as_mut_ptr().cast(), 5) };
        let modes = [
            Mode::Shared,
            Mode::Shared,
            Mode::Exclusive,
            Mode::Shared,
            Mode::Shared,
        ];
        let granted: Vec<_> = (0..)
            .zip(modes)
            .map(|(member, mode)| lock.acquire(member, mode))
            .collect();
        assert_eq!(granted, [true, true, false, false, false]);
        let mut release = |member| {
            let mut next = Vec::new();
            lock.release(member, |it| next.push(it));
            (next, lock.holder())
        };
        assert_eq!(release(0), ([].into(), Some(1)));
        assert_eq!(release(1), ([2].into(), Some(2)));
        assert_eq!(release(2), ([3, 4].into(), Some(3)));
    }
}
