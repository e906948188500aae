//! Waiting for real SPEs, and noticing that they are stuck.
//!
//! A stop rings an eventfd, but DMA into main storage tells nobody. So a PPU that expects some
//! polls: without rest at first, and then between naps that grow with the time that it has waited.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use moc_isa::Channel;

use super::RealCell;
use super::spe::{Rest, Spe};
use crate::machine::{Cycles, Event, LOCAL_STORE_SIZE, LsAddr, Machine, SpeId};

/// How long the PPU polls without rest.
const SPIN: Duration = Duration::from_micros(200);
/// After that, a nap is the time since anything happened, over this.
const NAP_DIVISOR: u32 = 8;
const LONGEST_NAP: Duration = Duration::from_millis(1);
/// How long it sleeps when it expects no DMA, however near its deadline is.
const SLEEP: Duration = Duration::from_millis(20);
/// The time between looks for a deadlock, each of which pauses an SPE or more.
const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

/// What has been learnt since the PPU last did anything to an SPE, or heard from one.
#[derive(Default)]
pub struct Quiet {
    /// When it began to wait.
    since: Option<Cycles>,
    last_look: Option<Cycles>,
    /// A digest of all the SPEs, if the last look found them blocked.
    picture: Option<u64>,
    is_stuck: bool,
}

impl RealCell {
    /// To be called whenever something happens that could unblock an SPE.
    pub(super) fn stir(&mut self) {
        self.quiet = Quiet::default();
        self.spes.iter_mut().for_each(Spe::unpause);
    }

    pub(super) fn wait(&mut self, deadline: Option<Cycles>) -> Event {
        if self.quiet.is_stuck {
            return Event::Stuck;
        }
        let mut expects_dma = false;
        loop {
            let now = self.now();
            if let Some(event) = self.gather(now) {
                self.stir();
                return event;
            } else if expects_dma {
                return Event::Transfer;
            } else if deadline.is_some_and(|deadline| deadline <= now) {
                return Event::Deadline;
            }
            // A caller with no deadline has had its verdict, and is collecting testimony.
            let between_looks = deadline.map_or(SLEEP, |_| BETWEEN_LOOKS);
            let since = *self.quiet.since.get_or_insert(now);
            if self.duration(now - self.quiet.last_look.unwrap_or(since)) >= between_looks {
                if self.look() {
                    return Event::Stuck;
                }
                continue;
            }
            let quiet = self.duration(now - since);
            expects_dma = deadline.is_some()
                && (self.is_watching || self.spes.iter().any(|spe| spe.busy_tags != 0));
            match expects_dma {
                true if quiet < SPIN => {}
                true => self.nap(now, LONGEST_NAP.min(quiet / NAP_DIVISOR)),
                false => self.nap(now, SLEEP),
            }
        }
    }

    /// Restarts the SPEs that are due, and takes an event if there is one.
    fn gather(&mut self, now: Cycles) -> Option<Event> {
        for spe in &mut self.spes {
            match spe.rest {
                Some(Rest::Asleep(due)) if due <= now => spe.run(),
                Some(_) => spe.unpause(),
                None => spe.check(),
            }
        }
        // Each has its turn, so that an SPE that stops all the time starves no other.
        (0..self.spes.len()).find_map(|_| {
            self.turn = (self.turn + 1) % self.spes.len();
            self.spes[self.turn].event.take()
        })
    }

    /// Sleeps until an SPE stops, writes its interrupt mailbox or is due, or for `longest`.
    fn nap(&mut self, now: Cycles, longest: Duration) {
        let dues = self.spes.iter().filter_map(|spe| match spe.rest {
            Some(Rest::Asleep(due)) => Some(self.duration(due - now)),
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
            .chain([&*self.bell])
            .map(|file| file.readable())
            .collect();
        // A signal only ends the nap early.
        let _ = self.kernel.poll(&mut files, timeout);
        if files.pop().is_some_and(|bell| bell.revents != 0) {
            let _ = self.bell.read(&mut [0; 8]);
        }
        for (number, file) in listened.into_iter().zip(files) {
            let spe = &mut self.spes[number];
            if file.revents != 0 && spe.event.is_none() {
                (spe.has_mail, spe.event) = (true, Some(Event::Mailbox(SpeId(number))));
            }
        }
    }

    /// Whether the SPEs are stuck, in which case they are left paused. They are, if two looks find
    /// each one blocked, and not a bit of any has changed in between. That is no proof, since a DMA
    /// could have been under way all the while, but one would have had to take half a second.
    fn look(&mut self) -> bool {
        let picture = self.picture();
        self.quiet.is_stuck = picture.is_some() && picture == self.quiet.picture;
        (self.quiet.picture, self.quiet.last_look) = (picture, Some(self.now()));
        self.quiet.is_stuck
    }

    fn picture(&mut self) -> Option<u64> {
        let is_still = |spe: &mut Spe| {
            // The decrementer can end a wait for an event.
            let is_blocked = spe
                .blocked_on()
                .is_some_and(|on| on != Channel::ReadEventStatus);
            let has_stopped = spe.rest == Some(Rest::Stopped);
            (is_blocked || has_stopped) && spe.event.is_none() && spe.busy_tags == 0
        };
        if !self.spes.iter_mut().all(is_still) {
            return None;
        }
        let (mut digest, mut store) = (DefaultHasher::new(), vec![0; LOCAL_STORE_SIZE as usize]);
        for spe in self
            .spes
            .iter()
            .filter(|spe| spe.rest != Some(Rest::Stopped))
        {
            spe.read(LsAddr(0), &mut store);
            (spe.pc(), spe.registers(), &store).hash(&mut digest);
        }
        Some(digest.finish())
    }
}
