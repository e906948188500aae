//! Pulls between hosts: the way of every payload that is too large for a queue.
//!
//! The sender's bridge gets it from the sender's process, and the receiver's bridge writes it into
//! the receiver's, in chunks that stay in the cache and two of which are on their way at once.
//! A rank has one pull at a time, so its number serves as the chunks' tag. A chunk that could not
//! be read is sent empty; the pull then fails, and the ranks stream through their queue instead.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use libc::{c_ulong, iovec, pid_t};
use moc_runtime::{Address, Rank};
use moc_shm::hosts::{Action, Host, Link, Links, Progress, Record, TRAY_BYTES};

use crate::network::{Buffer, Network, Pool, Tag};
use crate::relay::Turn;

/// Chunks shrink to this size towards the end, since the sender is idle while the last one travels.
const LAST_CHUNK_BYTES: u64 = 256 * 1024;
/// How many chunks of one pull are on their way. Over TCP, both one and four are slower.
const DEPTH: usize = 2;

/// From this size on, a pull is worth a few switches to its sender, which copies faster.
const HELPED_FROM: u64 = 256 * 1024;
/// How long a sender gets to begin an errand. One that does not is asked no more during that pull.
const PATIENCE: Duration = Duration::from_micros(200);

type SystemCall =
    unsafe extern "C" fn(pid_t, *const iovec, c_ulong, *const iovec, c_ulong, c_ulong) -> isize;

/// One end of a pull.
struct End<N: Network> {
    rank: Rank,
    link: &'static Link,
    /// The other end.
    host: Host,
    tag: Tag,
    /// Where the next chunk to be read or written is, in the rank's process.
    address: Address,
    /// The bytes for which no chunk has been begun.
    rest: u64,
    /// The transfers under way, oldest first, each with its size.
    chunks: VecDeque<(N::Transfer, usize)>,
    has_failed: bool,
    is_helped: bool,
    /// The chunk that the sender has been asked to fill, and when.
    errand: Option<(Buffer, Instant)>,
}

impl<N: Network> End<N> {
    /// The end of `pull` that concerns `rank`, if it is a pull.
    fn of(pull: Record, rank: Rank, link: &'static Link, host: Host) -> Option<Self> {
        let Action::Pull {
            source,
            target,
            bytes,
        } = pull.action
        else {
            return None;
        };
        Some(Self {
            rank,
            link,
            host,
            tag: Tag(1 + pull.from.0 as u16),
            address: if rank == pull.from { target } else { source },
            rest: bytes,
            chunks: VecDeque::new(),
            has_failed: false,
            is_helped: bytes >= HELPED_FROM,
            errand: None,
        })
    }

    /// The size of the next chunk, if it may start now. Both ends cut a payload alike.
    fn next_chunk(&mut self) -> Option<usize> {
        (self.rest > 0 && self.chunks.len() < DEPTH).then(|| {
            let half = (self.rest / 2).next_multiple_of(LAST_CHUNK_BYTES);
            let bytes = half
                .clamp(LAST_CHUNK_BYTES, TRAY_BYTES as u64)
                .min(self.rest);
            self.rest -= bytes;
            bytes as usize
        })
    }

    fn is_over(&self) -> bool {
        self.rest == 0 && self.chunks.is_empty() && self.errand.is_none()
    }

    /// Copies between `chunk` and the next part of the rank's buffer, in the direction of `call`.
    fn copy(&mut self, call: SystemCall, chunk: &mut [u8]) {
        let [here, there] = [chunk.as_mut_ptr().cast(), self.address.0 as *mut _].map(|iov_base| {
            let iov_len = chunk.len();
            iovec { iov_base, iov_len }
        });
        // SAFETY: the chunk is this process's to read and write, and the rank has lent its buffer
        // until the pull ends. The kernel checks the rank's addresses.
        let copy = |process| unsafe { call(process, &here, 1, &there, 1, 0) };
        self.has_failed =
            self.has_failed || self.link.process().map(copy) != Some(chunk.len() as isize);
        self.address = self.address.plus(chunk.len());
    }

    /// As the sender's end: fills the next chunk, or has the sender do so, and gives it when full.
    fn fill(&mut self, pool: &mut Pool, wake: &mut impl FnMut(Rank)) -> Option<Buffer> {
        let mut chunk = match self.errand.take() {
            Some((chunk, asked)) => {
                let has_waited_enough = asked.elapsed() > PATIENCE || self.link.is_pulling();
                match self.link.errand.progress(has_waited_enough) {
                    Progress::Pending => {
                        self.errand = Some((chunk, asked));
                        return None;
                    }
                    Progress::Done => {
                        self.address = self.address.plus(chunk.length);
                        return Some(chunk);
                    }
                    Progress::Withdrawn => self.is_helped = false,
                }
                chunk
            }
            None => {
                let (length, mut chunk) = (self.next_chunk()?, pool.take());
                chunk.length = length;
                let may_ask = self.is_helped && !self.has_failed && chunk.is_tray;
                let target = &mut chunk.room[..length];
                // SAFETY: the pull lies within an offer, and the errand keeps the tray.
                if may_ask && unsafe { self.link.errand.ask(self.address, target) } {
                    self.errand = Some((chunk, Instant::now()));
                    wake(self.rank);
                    return None;
                }
                chunk
            }
        };
        self.copy(libc::process_vm_readv, &mut chunk.room[..chunk.length]);
        chunk.length = if self.has_failed { 0 } else { chunk.length };
        Some(chunk)
    }

    /// As the sender's end: sends one more chunk if it can, and says whether it did.
    fn send(&mut self, network: &mut N, pool: &mut Pool, wake: &mut impl FnMut(Rank)) -> bool {
        while let Some(buffer) = (self.chunks.front_mut()).and_then(|it| network.test(&mut it.0)) {
            self.chunks.pop_front();
            pool.give(buffer);
        }
        let Some(chunk) = self.fill(pool, wake) else {
            return false;
        };
        let bytes = chunk.length;
        (self.chunks).push_back((network.send(self.host, self.tag, chunk), bytes));
        true
    }

    /// As the receiver's end: posts all the receives that it may.
    fn post(&mut self, network: &mut N, pool: &mut Pool) {
        while let Some(bytes) = self.next_chunk() {
            let receive = network.receive(Some(self.host), self.tag, pool.take());
            self.chunks.push_back((receive, bytes));
        }
    }

    /// As the receiver's end: hands on the next chunk if it has come, and says whether it had.
    fn receive(&mut self, network: &mut N, pool: &mut Pool) -> bool {
        let Some((receive, bytes)) = self.chunks.front_mut() else {
            return false;
        };
        let (Some(buffer), bytes) = (network.test(receive), *bytes) else {
            return false;
        };
        self.chunks.pop_front();
        self.has_failed |= buffer.length != bytes;
        self.copy(libc::process_vm_writev, &mut buffer.room[..bytes]);
        pool.give(buffer);
        self.post(network, pool);
        true
    }
}

/// The pulls that are under way, from and to this host.
pub struct Bulk<N: Network> {
    outgoing: Vec<End<N>>,
    incoming: Vec<End<N>>,
    pool: Pool,
}

impl<N: Network> Bulk<N> {
    /// # Safety
    /// Nothing else takes these links' trays.
    pub unsafe fn new(links: &Links) -> Self {
        Self {
            outgoing: Vec::new(),
            incoming: Vec::new(),
            // SAFETY: as the caller promises.
            pool: Pool::new(TRAY_BYTES, unsafe { links.trays() }),
        }
    }

    /// If the rank with this link pulls from `host` by this record, prepares for the payload.
    #[inline]
    pub fn expect(&mut self, network: &mut N, record: Record, link: &'static Link, host: Host) {
        if let Some(mut end) = End::of(record, record.from, link, host) {
            end.post(network, &mut self.pool);
            self.incoming.push(end);
        }
    }

    /// Starts to send what a rank on `host` pulls from the rank with this link.
    pub fn serve(&mut self, record: Record, link: &'static Link, host: Host) {
        self.outgoing.extend(End::of(record, record.to, link, host));
    }

    /// Gives each pull one step.
    #[inline]
    pub fn advance(&mut self, network: &mut N, turn: &mut Turn, mut wake: impl FnMut(Rank)) {
        self.outgoing.retain_mut(|end| {
            turn.has_worked |= end.send(network, &mut self.pool, &mut wake);
            !end.is_over()
        });
        self.incoming.retain_mut(|end| {
            turn.has_worked |= end.receive(network, &mut self.pool);
            if end.is_over() {
                end.link.end_pull(!end.has_failed);
                turn.has_delivered = true;
            }
            !end.is_over()
        });
        turn.is_expecting = !(self.outgoing.is_empty() && self.incoming.is_empty());
    }
}
