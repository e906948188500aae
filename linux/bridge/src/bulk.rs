//! Gets between hosts: the way of every payload that is too large for a queue.
//!
//! The sender's bridge reads it from the sender's process, and the receiver's bridge writes it into
//! the receiver's, in chunks that stay in the cache. The gets of one receiver form a *stream*: both
//! bridges begin their chunks in order, so the receiver's number serves as the chunks' tag, and the
//! next get begins while the last chunk of the one before still travels. A chunk that could not be
//! read is sent empty; the get then fails, and the ranks pipeline it through their queue instead.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use libc::{c_ulong, iovec, pid_t};
use moc_runtime::fabric::Address;
use moc_runtime::types::Rank;
use moc_shm::hosts::{Action, CHUNK_BYTES, Host, Link, Links, Outcome, Record};

use crate::network::{Buffer, Network, Pool, Tag};
use crate::relay::Turn;

/// Chunks shrink to this size towards the end, since the sender is idle while the last one travels.
const LAST_CHUNK_BYTES: u64 = 256 * 1024;
/// How many chunks of one stream are on their way. Over TCP, both one and four are slower.
const DEPTH: usize = 2;

/// From this size on, a get is worth a few switches to its sender, which copies faster.
const COOPERATIVE_FROM: u64 = 256 * 1024;
/// How long a sender gets to accept a copy request. One that does not is asked no more in that get.
const TIME_TO_ACCEPT: Duration = Duration::from_micros(200);

type SystemCall =
    unsafe extern "C" fn(pid_t, *const iovec, c_ulong, *const iovec, c_ulong, c_ulong) -> isize;

/// One end of a get.
struct End {
    rank: Rank,
    link: &'static Link,
    /// The other end.
    host: Host,
    /// Where the next chunk to be read or written is, in the rank's process.
    address: Address,
    /// The bytes for which no chunk has been begun.
    rest: u64,
    has_failed: bool,
    is_cooperative: bool,
}

impl End {
    /// The end of `get` that concerns `rank`, if it is a get.
    fn of(get: Record, rank: Rank, link: &'static Link, host: Host) -> Option<Self> {
        let Action::Get {
            source,
            target,
            bytes,
        } = get.action
        else {
            return None;
        };
        Some(Self {
            rank,
            link,
            host,
            address: if rank == get.from { target } else { source },
            rest: bytes,
            has_failed: false,
            is_cooperative: bytes >= COOPERATIVE_FROM,
        })
    }

    /// Begins the next chunk, and returns its size. Both ends cut a payload alike.
    fn next_chunk(&mut self) -> usize {
        let half = (self.rest / 2).next_multiple_of(LAST_CHUNK_BYTES);
        let bytes = half
            .clamp(LAST_CHUNK_BYTES, CHUNK_BYTES as u64)
            .min(self.rest);
        self.rest -= bytes;
        bytes as usize
    }

    /// Copies between `chunk` and the next part of the rank's buffer, in the direction of `call`.
    fn copy(&mut self, call: SystemCall, chunk: &mut [u8]) {
        let [here, there] = [chunk.as_mut_ptr().cast(), self.address.0 as *mut _].map(|iov_base| {
            let iov_len = chunk.len();
            iovec { iov_base, iov_len }
        });
        // SAFETY: the chunk is this process's to read and write, and the rank has lent its buffer
        // until the get ends. The kernel checks the rank's addresses.
        let copy = |process| unsafe { call(process, &here, 1, &there, 1, 0) };
        self.has_failed =
            self.has_failed || self.link.process().map(copy) != Some(chunk.len() as isize);
        self.address = self.address.plus(chunk.len());
    }
}

fn tag_of(receiver: Rank) -> Tag {
    Tag(1 + receiver.0 as u16)
}

/// The gets of one receiver on another host.
struct Outgoing<N: Network> {
    /// Those with chunks that have not been sent, oldest first.
    gets: VecDeque<End>,
    /// The chunk that the first one's sender has been asked to fill, and when.
    requested: Option<(Buffer, Instant)>,
    sends: VecDeque<N::Transfer>,
}

impl<N: Network> Outgoing<N> {
    /// Fills the next chunk, or has its sender do so, and gives it when it is full.
    fn fill(&mut self, links: &Links, pool: &mut Pool, wake: impl Fn(Rank)) -> Option<Buffer> {
        let get = self.gets.front_mut()?;
        let mut chunk = if let Some((chunk, asked)) = self.requested.take() {
            // SAFETY: the request was made below, and is asked about until it has ended.
            match unsafe { get.link.copy_outcome(asked.elapsed() > TIME_TO_ACCEPT) } {
                Outcome::Pending => {
                    self.requested = Some((chunk, asked));
                    return None;
                }
                Outcome::Copied => {
                    get.address = get.address.plus(chunk.length);
                    return Some(chunk);
                }
                Outcome::NotCopied => get.is_cooperative = false,
            }
            chunk
        } else {
            let mut chunk = (self.sends.len() < DEPTH).then(|| pool.take())?;
            chunk.length = get.next_chunk();
            let (may_ask, room) = (
                get.is_cooperative && !get.has_failed,
                &mut chunk.room[..chunk.length],
            );
            // SAFETY: the get lies within an RTS's payload, and the chunk is kept until the request ends.
            if may_ask && unsafe { links.request_copy(get.link, get.address, room) } {
                self.requested = Some((chunk, Instant::now()));
                wake(get.rank);
                return None;
            }
            chunk
        };
        get.copy(libc::process_vm_readv, &mut chunk.room[..chunk.length]);
        chunk.length = if get.has_failed { 0 } else { chunk.length };
        Some(chunk)
    }

    /// Sends one more chunk if it can, and says whether it did.
    fn advance(
        &mut self,
        tag: Tag,
        network: &mut N,
        links: &Links,
        pool: &mut Pool,
        wake: impl Fn(Rank),
    ) -> bool {
        while let Some(buffer) = self.sends.front_mut().and_then(|send| network.test(send)) {
            self.sends.pop_front();
            pool.give(buffer);
        }
        let Some(chunk) = self.fill(links, pool, wake) else {
            return false;
        };
        self.sends
            .push_back(network.send(self.gets[0].host, tag, chunk));
        self.gets.pop_front_if(|get| get.rest == 0);
        true
    }
}

/// The gets of one receiver on this host.
struct Incoming<N: Network> {
    /// Oldest first.
    gets: VecDeque<End>,
    /// Each with the size of its chunk, and whether that is the last of its get.
    receives: VecDeque<(N::Transfer, usize, bool)>,
}

impl<N: Network> Incoming<N> {
    /// Posts all the receives that it may.
    fn post(&mut self, network: &mut N, pool: &mut Pool) {
        while self.receives.len() < DEPTH
            && let Some(get) = self.gets.iter_mut().find(|get| get.rest > 0)
        {
            let receive = network.receive(Some(get.host), tag_of(get.rank), pool.take());
            self.receives
                .push_back((receive, get.next_chunk(), get.rest == 0));
        }
    }

    /// Hands on the next chunk if it has come.
    fn advance(&mut self, network: &mut N, pool: &mut Pool, turn: &mut Turn, wake: impl Fn(Rank)) {
        let (Some(get), Some(&mut (ref mut receive, bytes, is_last))) =
            (self.gets.front_mut(), self.receives.front_mut())
        else {
            return;
        };
        let Some(buffer) = network.test(receive) else {
            return;
        };
        self.receives.pop_front();
        get.has_failed |= buffer.length != bytes;
        get.copy(libc::process_vm_writev, &mut buffer.room[..bytes]);
        pool.give(buffer);
        if is_last {
            get.link.end_get(!get.has_failed);
            wake(get.rank);
            self.gets.pop_front();
        }
        self.post(network, pool);
        turn.has_worked = true;
        turn.has_delivered |= is_last;
    }
}

/// The gets that are under way, from and to this host, by their receivers.
pub struct Bulk<N: Network> {
    outgoing: BTreeMap<Rank, Outgoing<N>>,
    incoming: BTreeMap<Rank, Incoming<N>>,
    links: Links,
    pool: Pool,
}

impl<N: Network> Bulk<N> {
    /// # Safety
    /// Nothing else takes these links' staging buffers.
    pub unsafe fn new(links: &Links) -> Self {
        Self {
            outgoing: BTreeMap::new(),
            incoming: BTreeMap::new(),
            links: links.clone(),
            // SAFETY: as the caller promises.
            pool: Pool::new(CHUNK_BYTES, unsafe { links.staging_buffers() }),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.outgoing.is_empty() && self.incoming.is_empty()
    }

    /// If the rank with this link gets from `host` by this record, prepares for the payload.
    #[inline]
    pub fn expect(&mut self, network: &mut N, record: Record, link: &'static Link, host: Host) {
        if let Some(get) = End::of(record, record.from, link, host) {
            let stream = self
                .incoming
                .entry(record.from)
                .or_insert_with(|| Incoming {
                    gets: VecDeque::new(),
                    receives: VecDeque::new(),
                });
            stream.gets.push_back(get);
            stream.post(network, &mut self.pool);
        }
    }

    /// Starts to send what a rank on `host` gets from the rank with this link.
    pub fn serve(&mut self, record: Record, link: &'static Link, host: Host) {
        let stream = self
            .outgoing
            .entry(record.from)
            .or_insert_with(|| Outgoing {
                gets: VecDeque::new(),
                requested: None,
                sends: VecDeque::new(),
            });
        stream.gets.extend(End::of(record, record.to, link, host));
    }

    /// Gives each stream one step.
    #[inline]
    pub fn advance(&mut self, network: &mut N, turn: &mut Turn, wake: impl Fn(Rank) + Copy) {
        if self.is_idle() {
            return;
        }
        self.outgoing.retain(|&receiver, stream| {
            turn.has_worked |=
                stream.advance(tag_of(receiver), network, &self.links, &mut self.pool, wake);
            !(stream.gets.is_empty() && stream.sends.is_empty())
        });
        self.incoming.retain(|_, stream| {
            stream.advance(network, &mut self.pool, turn, wake);
            !stream.gets.is_empty()
        });
        turn.is_expecting = !self.is_idle();
    }
}
