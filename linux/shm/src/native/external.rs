//! Ranks of other jobs of this host.
//!
//! A rank opens such a rank's job file through `/proc`, which the kernel allows to the same user alone, and
//! writes its segment as it does any other. It enters its number for that rank in its own header, where the
//! other finds which channel is its own.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::rc::Rc;

use moc_launch::MAX_RANKS;
use moc_runtime::fabric::Fabric;
use moc_runtime::fabric::capability::{ExternalRanks, ProcessName, Refusal};
use moc_runtime::types::Rank;

use super::NativeFabric;
use super::fabric::Peer;
use crate::segment::{JobFile, PeerSegment};
use crate::shim::{Ordering, SharedFile};
use crate::wait::Policy;

/// For how many a segment has room, where its job leaves that many numbers.
pub const EXTERNAL_RANKS: u32 = if usize::BITS < 64 { 64 } else { MAX_RANKS };

/// A [`ProcessName`], taken apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct External {
    /// That of its job's file.
    inode: u64,
    rank: Rank,
    job_size: u32,
    process: u32,
    /// The process's descriptor of that file.
    descriptor: u32,
}

impl From<ProcessName> for External {
    fn from(ProcessName([inode, place, file]): ProcessName) -> Self {
        Self {
            inode,
            rank: Rank((place >> 32) as u32),
            job_size: place as u32,
            process: (file >> 32) as u32,
            descriptor: file as u32,
        }
    }
}

impl From<External> for ProcessName {
    fn from(it: External) -> Self {
        let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        Self([
            it.inode,
            join(it.rank.0, it.job_size),
            join(it.process, it.descriptor),
        ])
    }
}

impl External {
    fn path(&self) -> String {
        format!("/proc/{}/fd/{}", self.process, self.descriptor)
    }

    pub fn is_running(&self) -> bool {
        fs::metadata(self.path()).is_ok_and(|it| it.ino() == self.inode)
    }

    /// What stands for it in a header. It is never zero.
    fn key(&self) -> u64 {
        self.inode << 16 | u64::from(self.rank.0 + 1)
    }
}

impl<const Q: u32, const R: u32, const T: bool> NativeFabric<Q, R, T> {
    /// Where an external rank is among them.
    fn external_index(&self, rank: Rank) -> Option<usize> {
        rank.0
            .checked_sub(self.job.layout.ranks)
            .map(|it| it as usize)
    }

    fn open_job(&self, of: &External) -> Result<Rc<JobFile>, Refusal> {
        if let Some(known) = self
            .peers
            .iter()
            .rfind(|it| it.job.file.location().1 == of.inode)
        {
            return Ok(known.job.clone());
        }
        let is_sound = of.rank.0 < of.job_size && of.job_size <= MAX_RANKS && of.is_running();
        let file = is_sound.then(|| File::options().read(true).write(true).open(of.path()));
        let job = file
            .ok_or(Refusal::Unreachable)?
            .and_then(|file| {
                JobFile::open(
                    SharedFile::new(&file)?,
                    Self::GEOMETRY,
                    of.job_size,
                    EXTERNAL_RANKS,
                )
            })
            .map_err(|_| Refusal::Unreachable)?;
        job.agree_on(self.tunables)
            .map_err(|_| Refusal::OtherTunables)?;
        Ok(Rc::new(job))
    }

    /// External ranks take cores too, so they count for how this rank waits.
    fn review_policy(&mut self) {
        self.is_oversubscribed =
            self.job.layout.ranks + self.external.iter().flatten().count() as u32 > self.cores;
        self.policy = Policy::of(&self.tunables, self.is_oversubscribed);
    }
}

impl<const Q: u32, const R: u32, const T: bool> ExternalRanks for NativeFabric<Q, R, T> {
    fn name(&self, rank: Rank) -> ProcessName {
        let header = self.peers[rank.0 as usize].header();
        // ORDER: relaxed, since each was stored before its rank's first envelope.
        let [process, descriptor] =
            [&header.process, &header.descriptor].map(|it| it.load(Ordering::Relaxed));
        let own = External {
            inode: self.job.file.location().1,
            rank,
            job_size: self.job.layout.ranks,
            process,
            descriptor,
        };
        self.external_index(rank)
            .and_then(|it| self.external[it])
            .unwrap_or(own)
            .into()
    }

    fn admit(&mut self, name: ProcessName) -> Result<Rank, Refusal> {
        let (new, first) = (External::from(name), self.job.layout.ranks);
        if new.inode == self.job.file.location().1 {
            return Ok(new.rank);
        }
        if let Some(index) = self.external.iter().position(|&it| it == Some(new)) {
            return Ok(Rank(first + index as u32));
        }
        let index = self
            .external
            .iter()
            .position(Option::is_none)
            .unwrap_or(self.external.len());
        let rank = Some(Rank(first + index as u32))
            .filter(|it| it.0 < self.job.layout.channels)
            .ok_or(Refusal::TooMany)?;
        let job = self.open_job(&new)?;
        if self.rank.0 >= job.layout.channels {
            return Err(Refusal::TooMany);
        }
        let peer = Peer {
            segment: PeerSegment::new(&job, new.rank, self.rank),
            job,
        };
        if index == self.external.len() {
            self.external.push(Some(new));
            self.peers.push(peer);
        } else {
            (self.external[index], self.peers[rank.0 as usize]) = (Some(new), peer);
        }
        self.own.expect(rank);
        // ORDER: relaxed, since the other reads it after a message that is sent later.
        self.header().external[index].store(new.key(), Ordering::Relaxed);
        self.review_policy();
        Ok(rank)
    }

    fn complete_admission(&mut self, rank: Rank) -> Option<Rank> {
        let Some(index) = self.external_index(rank) else {
            return Some(self.rank);
        };
        let (other, key) = (
            self.external[index]?,
            External::from(self.name(self.rank)).key(),
        );
        let peer = &mut self.peers[rank.0 as usize];
        // ORDER: see `admit`.
        let there = peer
            .header()
            .external
            .iter()
            .position(|it| it.load(Ordering::Relaxed) == key)?;
        let alias = Rank(other.job_size + there as u32);
        if peer.segment.sender() != alias {
            peer.segment = PeerSegment::new(&peer.job, other.rank, self.rank).known_as(alias);
        }
        Some(alias)
    }

    unsafe fn release_if_ended(&mut self, rank: Rank) -> bool {
        let Some(index) = self
            .external_index(rank)
            .filter(|&it| self.external[it].take_if(|it| !it.is_running()).is_some())
        else {
            return false;
        };
        // ORDER: relaxed, since nobody looks for the key of a rank that has ended.
        self.header().external[index].store(0, Ordering::Relaxed);
        self.own.forget(&self.job, rank);
        self.next_write = None;
        let unused = Peer {
            segment: self.own.as_peer(&self.job),
            job: self.job.clone(),
        };
        if let Some(job) =
            Rc::into_inner(std::mem::replace(&mut self.peers[rank.0 as usize], unused).job)
        {
            // SAFETY: as the caller promises of the job's last rank.
            unsafe { job.file.unmap() };
        }
        self.review_policy();
        true
    }
}
