//! Waiting for real SPEs, and noticing that they are stuck.
//!
//! A stop rings the doorbell, but DMA into main storage notifies nobody. So a PPU that expects DMA
//! polls for it: it spins at first, and then sleeps for longer the longer it has waited.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use moc_isa::Channel;

use super::RealCell;
use super::spe::{Spe, Suspension};
use crate::machine::{Cycles, Event, LOCAL_STORE_SIZE, LsAddr, Machine, SpeId};

/// How long the PPU spins.
const SPIN: Duration = Duration::from_micros(200);
/// After that, it sleeps for the time since anything happened, divided by this.
const BACKOFF_DIVISOR: u32 = 8;
const LONGEST_BACKOFF: Duration = Duration::from_millis(1);
/// How long it sleeps when it expects no DMA, however near its deadline is.
const SLEEP: Duration = Duration::from_millis(20);
/// The time between checks for a deadlock, each of which pauses at least one SPE.
const CHECK_PERIOD: Duration = Duration::from_millis(500);

/// What has been learnt since the PPU last did anything to an SPE, or heard from one.
#[derive(Default)]
pub struct Inactivity {
    /// When it began to wait.
    since: Option<Cycles>,
    last_check: Option<Cycles>,
    /// A digest of all the SPEs, if the last check found them blocked.
    digest: Option<u64>,
    is_stuck: bool,
}

impl RealCell {
    /// To be called whenever something happens that could unblock an SPE.
    pub(super) fn note_activity(&mut self) {
        self.inactivity = Inactivity::default();
        self.spes.iter_mut().for_each(Spe::unpause);
    }

    pub(super) fn wait(&mut self, deadline: Option<Cycles>) -> Event {
        if self.inactivity.is_stuck {
            return Event::Stuck;
        }
        let mut expects_dma = false;
        loop {
            let now = self.now();
            if let Some(event) = self.poll_spes(now) {
                self.note_activity();
                return event;
            } else if expects_dma {
                return Event::Transfer;
            } else if deadline.is_some_and(|deadline| deadline <= now) {
                return Event::Deadline;
            }
            // A caller with no deadline knows of a deadlock already, and is collecting the SPEs'
            // wait states, so its checks need not be far apart.
            let period = deadline.map_or(SLEEP, |_| CHECK_PERIOD);
            let since = *self.inactivity.since.get_or_insert(now);
            if self.duration(now - self.inactivity.last_check.unwrap_or(since)) >= period {
                if self.check_for_deadlock() {
                    return Event::Stuck;
                }
                continue;
            }
            let waited = self.duration(now - since);
            expects_dma = deadline.is_some()
                && (self.is_watching || self.spes.iter().any(|spe| spe.busy_tags != 0));
            match expects_dma {
                true if waited < SPIN => {}
                true => self.sleep(now, LONGEST_BACKOFF.min(waited / BACKOFF_DIVISOR)),
                false => self.sleep(now, SLEEP),
            }
        }
    }

    /// Restarts the SPEs that are due, and takes an event if there is one.
    fn poll_spes(&mut self, now: Cycles) -> Option<Event> {
        for spe in &mut self.spes {
            match spe.suspension {
                Some(Suspension::Asleep(due)) if due <= now => spe.run(),
                Some(_) => spe.unpause(),
                None => spe.check(),
            }
        }
        // The search is round-robin, so that an SPE that stops all the time starves no other.
        (0..self.spes.len()).find_map(|_| {
            self.last_served = (self.last_served + 1) % self.spes.len();
            self.spes[self.last_served].event.take()
        })
    }

    /// Sleeps until an SPE stops, writes its interrupt mailbox or is due, or for `longest`.
    fn sleep(&mut self, now: Cycles, longest: Duration) {
        let dues = self.spes.iter().filter_map(|spe| match spe.suspension {
            Some(Suspension::Asleep(due)) => Some(self.duration(due - now)),
            _ => None,
        });
        let timeout = dues.fold(longest, Duration::min);
        let listened: Vec<_> = (0..self.spes.len())
            .filter(|&number| !self.spes[number].has_mail)
            .collect();
        let mailboxes = listened
            .iter()
            .map(|&number| &self.spes[number].interrupt_box);
        let mut files: Vec<_> = mailboxes
            .chain([&*self.doorbell])
            .map(|file| file.readable())
            .collect();
        // A signal only ends the sleep early.
        let _ = self.kernel.poll(&mut files, timeout);
        if files.pop().is_some_and(|doorbell| doorbell.revents != 0) {
            let _ = self.doorbell.read(&mut [0; 8]);
        }
        for (number, file) in listened.into_iter().zip(files) {
            let spe = &mut self.spes[number];
            if file.revents != 0 && spe.event.is_none() {
                (spe.has_mail, spe.event) = (true, Some(Event::Mailbox(SpeId(number))));
            }
        }
    }

    /// Whether the SPEs are stuck, in which case they are left paused. They are, if two checks find
    /// each one blocked, and not a bit of any has changed in between. That is no proof, since a DMA
    /// could have been under way all the while, but one would have had to take half a second.
    fn check_for_deadlock(&mut self) -> bool {
        let digest = self.digest();
        self.inactivity.is_stuck = digest.is_some() && digest == self.inactivity.digest;
        (self.inactivity.digest, self.inactivity.last_check) = (digest, Some(self.now()));
        self.inactivity.is_stuck
    }

    /// A hash of every SPE's registers and local store, if all are blocked or stopped.
    fn digest(&mut self) -> Option<u64> {
        let is_still = |spe: &mut Spe| {
            // The decrementer can end a wait for an event.
            let is_blocked = spe
                .blocked_on()
                .is_some_and(|on| on != Channel::ReadEventStatus);
            let has_stopped = spe.suspension == Some(Suspension::Stopped);
            (is_blocked || has_stopped) && spe.event.is_none() && spe.busy_tags == 0
        };
        if !self.spes.iter_mut().all(is_still) {
            return None;
        }
        let (mut hasher, mut store) = (DefaultHasher::new(), vec![0; LOCAL_STORE_SIZE as usize]);
        for spe in self
            .spes
            .iter()
            .filter(|spe| spe.suspension != Some(Suspension::Stopped))
        {
            spe.read(LsAddr(0), &mut store);
            (spe.pc(), spe.registers(), &store).hash(&mut hasher);
        }
        Some(hasher.finish())
    }
}
