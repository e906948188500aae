//! Pulls between hosts: the way of every payload that is too large for a queue.
//!
//! The sender's bridge reads it from the sender's process, and the receiver's bridge writes it into
//! the receiver's, in chunks that stay in the cache and several of which are on their way at once.
//! A rank has one pull at a time, so its number serves as the chunks' tag. A chunk that could not
//! be read is sent empty; the pull then fails, and the ranks stream through their queue instead.

use std::collections::VecDeque;

use libc::{c_ulong, iovec, pid_t};
use moc_ppu_host::hosts::{Action, Host, Link, Record};
use moc_runtime::Address;

use crate::network::{Network, Pool, Tag};
use crate::relay::Turn;

const CHUNK_BYTES: usize = 256 * 1024;
/// How many chunks of one pull are on their way.
const DEPTH: usize = 4;

/// One end of a pull.
struct End<N: Network> {
    link: &'static Link,
    /// The other end.
    host: Host,
    tag: Tag,
    /// Where the next chunk to be read or written is, in the rank's process.
    address: Address,
    /// The bytes for which no transfer has been started.
    rest: u64,
    /// The transfers under way, oldest first, each with its size.
    chunks: VecDeque<(N::Transfer, usize)>,
    has_failed: bool,
}

type SystemCall =
    unsafe extern "C" fn(pid_t, *const iovec, c_ulong, *const iovec, c_ulong, c_ulong) -> isize;

impl<N: Network> End<N> {
    fn new(link: &'static Link, host: Host, pull: Record, address: Address, bytes: u64) -> Self {
        Self {
            link,
            host,
            tag: Tag(1 + pull.from.0 as u16),
            address,
            rest: bytes,
            chunks: VecDeque::new(),
            has_failed: false,
        }
    }

    /// The size of the next chunk, if it may start now.
    fn next_chunk(&mut self) -> Option<usize> {
        (self.rest > 0 && self.chunks.len() < DEPTH).then(|| {
            let bytes = self.rest.min(CHUNK_BYTES as u64);
            self.rest -= bytes;
            bytes as usize
        })
    }

    fn is_over(&self) -> bool {
        self.rest == 0 && self.chunks.is_empty()
    }

    /// Copies between `chunk` and the next part of the rank's buffer, in the direction of `call`.
    fn copy(&mut self, call: SystemCall, chunk: &mut [u8]) {
        let span = |iov_base| iovec {
            iov_base,
            iov_len: chunk.len(),
        };
        let there = span(self.address.0 as *mut _);
        let here = iovec {
            iov_base: chunk.as_mut_ptr().cast(),
            ..there
        };
        // SAFETY: the chunk is this process's to read and write, and the rank has lent its buffer
        // until the pull ends. The kernel checks the rank's addresses.
        let copy = |process| unsafe { call(process, &here, 1, &there, 1, 0) };
        self.has_failed =
            self.has_failed || self.link.process().map(copy) != Some(chunk.len() as isize);
        self.address = self.address.plus(chunk.len());
    }

    /// As the sender's end: sends one more chunk if it may, and says whether it did.
    fn send(&mut self, network: &mut N, pool: &mut Pool<CHUNK_BYTES>) -> bool {
        while let Some(buffer) = (self.chunks.front_mut()).and_then(|it| network.test(&mut it.0)) {
            self.chunks.pop_front();
            pool.give(buffer);
        }
        let Some(bytes) = self.next_chunk() else {
            return false;
        };
        let mut buffer = pool.take();
        self.copy(libc::process_vm_readv, &mut buffer.room[..bytes]);
        buffer.length = if self.has_failed { 0 } else { bytes };
        let send = network.send(self.host, self.tag, buffer);
        self.chunks.push_back((send, bytes));
        true
    }

    /// As the receiver's end: posts all the receives that it may.
    fn post(&mut self, network: &mut N, pool: &mut Pool<CHUNK_BYTES>) {
        while let Some(bytes) = self.next_chunk() {
            let receive = network.receive(Some(self.host), self.tag, pool.take());
            self.chunks.push_back((receive, bytes));
        }
    }

    /// As the receiver's end: hands on the next chunk if it has come, and says whether it had.
    fn receive(&mut self, network: &mut N, pool: &mut Pool<CHUNK_BYTES>) -> bool {
        let Some((receive, bytes)) = self.chunks.front_mut() else {
            return false;
        };
        let (Some(mut buffer), bytes) = (network.test(receive), *bytes) else {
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
    pool: Pool<CHUNK_BYTES>,
}

impl<N: Network> Default for Bulk<N> {
    fn default() -> Self {
        Self {
            outgoing: Vec::new(),
            incoming: Vec::new(),
            pool: Pool::default(),
        }
    }
}

impl<N: Network> Bulk<N> {
    /// If the rank with this link pulls from `host` by this record, prepares for the payload.
    #[inline]
    pub fn expect(&mut self, network: &mut N, record: Record, link: &'static Link, host: Host) {
        if let Action::Pull { target, bytes, .. } = record.action {
            let mut end = End::new(link, host, record, target, bytes);
            end.post(network, &mut self.pool);
            self.incoming.push(end);
        }
    }

    /// Starts to send what a rank on `host` pulls from the rank with this link.
    pub fn serve(&mut self, network: &mut N, record: Record, link: &'static Link, host: Host) {
        if let Action::Pull { source, bytes, .. } = record.action {
            let mut end = End::new(link, host, record, source, bytes);
            end.send(network, &mut self.pool);
            self.outgoing.push(end);
        }
    }

    /// Gives each pull one step.
    #[inline]
    pub fn advance(&mut self, network: &mut N, turn: &mut Turn) {
        self.outgoing.retain_mut(|end| {
            turn.has_worked |= end.send(network, &mut self.pool);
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
