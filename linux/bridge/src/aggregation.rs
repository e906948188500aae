//! Aggregation: all the records that one turn of the bridge's loop has for a host travel as one
//! message, a batch.

use std::collections::VecDeque;

use moc_runtime::types::Rank;
use moc_shm::hosts::{Action, Host, Record};

use crate::network::{Buffer, Network, Pool, Tag};

const BATCHES: Tag = Tag(0);

/// Just below the size up to which Open MPI sends over TCP without asking first.
const BATCH_BYTES: usize = 63 * 1024;
const _: () = assert!(Record::LIMIT <= BATCH_BYTES);

/// How many receives are posted, so that a burst of batches is not copied twice.
const POSTED: usize = 4;

/// What a note is about.
#[derive(Clone, Copy)]
pub enum EntryKind {
    Control,
    /// A host's stdout (0), stderr (1) or events (2).
    Output(usize),
}

impl EntryKind {
    /// A note's author and kind, which stand where another record has its ranks.
    pub fn of(note: Record) -> (Host, Self) {
        let stream = note.to.0.checked_sub(1).map(|it| it as usize);
        (
            Host(note.from.0),
            stream.map_or(Self::Control, Self::Output),
        )
    }
}

pub struct Aggregator<'a, N: Network> {
    pub network: &'a mut N,
    /// The batches that are being filled. There are few, so a list does.
    open_batches: Vec<(Host, Buffer)>,
    sends: VecDeque<N::Transfer>,
    /// Oldest first, which is the order in which batches match them.
    receives: VecDeque<N::Transfer>,
    pool: Pool,
}

impl<'a, N: Network> Aggregator<'a, N> {
    pub fn new(network: &'a mut N) -> Self {
        Self {
            network,
            open_batches: Vec::new(),
            sends: VecDeque::new(),
            receives: VecDeque::new(),
            pool: Pool::new(BATCH_BYTES, []),
        }
    }

    /// Room for a record of this size, at the end of the next batch for a host.
    pub fn room(&mut self, to: Host, bytes: usize) -> &mut [u8] {
        let index = self.open_batches.iter().position(|&(host, _)| host == to);
        let index = index.unwrap_or_else(|| {
            self.open_batches.push((to, self.pool.take()));
            self.open_batches.len() - 1
        });
        let batch = &mut self.open_batches[index].1;
        if batch.length + bytes > BATCH_BYTES {
            let full = std::mem::replace(batch, self.pool.take());
            self.sends.push_back(self.network.send(to, BATCHES, full));
        }
        batch.length += bytes;
        &mut batch.room[batch.length - bytes..batch.length]
    }

    /// Adds a note to the next batch for a host.
    pub fn note(&mut self, to: Host, kind: EntryKind, text: &[u8]) {
        let record = Record {
            from: Rank(self.network.host().0),
            to: Rank(match kind {
                EntryKind::Control => 0,
                EntryKind::Output(stream) => 1 + stream as u32,
            }),
            action: Action::Note(text),
        };
        record.write(self.room(to, record.bytes()));
    }

    /// Sends the batches that have been begun.
    pub fn flush(&mut self) {
        for (to, batch) in self.open_batches.drain(..) {
            self.sends.push_back(self.network.send(to, BATCHES, batch));
        }
        while let Some(mut send) = self.sends.pop_front() {
            let Some(buffer) = self.network.test(&mut send) else {
                // To the back, so that one slow host does not keep the others' buffers.
                return self.sends.push_back(send);
            };
            self.pool.give(buffer);
        }
    }

    /// Hands over the records of the next batch, if it has come.
    pub fn receive(&mut self, mut take: impl FnMut(Record)) {
        while self.receives.len() < POSTED {
            let receive = self.network.receive(None, BATCHES, self.pool.take());
            self.receives.push_back(receive);
        }
        let Some(batch) = self.network.test(&mut self.receives[0]) else {
            return;
        };
        self.receives.pop_front();
        let mut rest = batch.message();
        while let Some(record) = Record::read(rest) {
            rest = &rest[record.bytes()..];
            take(record);
        }
        assert!(rest.is_empty(), "a batch is corrupt");
        self.pool.give(batch);
    }

    /// Ends all transfers, once every other bridge has sent its last batch and that has come.
    pub fn close(mut self) {
        while !(self.open_batches.is_empty() && self.sends.is_empty()) {
            self.flush();
            std::thread::yield_now();
        }
        for receive in self.receives {
            self.network.cancel(receive);
        }
    }
}
