//! Partitioned communication. The whole buffer leaves once its last partition is ready.
//!
//! A send and a receive match if they have the same tag and the same place among the requests that
//! were made with that tag and peer, whichever is started first. That is too much for a tag of the
//! private side. So each send takes a private tag of its own, and announces it at its first start.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use moc_calls::Problem;

use super::operation::{Operation, Phase, Request};
use crate::datatype::{Buffer, Datatype};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::Completion;
use crate::mpi::object::comm::{Comm, Purpose};
use crate::p2p::{self, Mode, Progress, Task};
use crate::types::Element;

/// The number of the private tag that announcements have. Sends take those after it.
const ANNOUNCEMENT: i32 = 0;

/// A peer, a program's tag, and a request's place among those with both.
type Key = [i32; 3];

/// In place of a key's last word: the entry counts the sends, or the receives, that were made.
const SENDS: i32 = -1;
const RECEIVES: i32 = -2;

enum Entry<M: Machine> {
    /// A count, or the private tag that was announced for a receive that has not been started.
    Number(i32),
    /// A receive that was started, and waits for its announcement.
    Waiting(Rc<Partitioned<M>>),
}

type Chain<M> = Vec<(Key, Entry<M>)>;

/// What the partitioned requests of a communicator share, as its extension.
struct Directory<M: Machine> {
    /// A hash table with chains. A `BTreeMap` would take several KiB of a local store.
    buckets: RefCell<Vec<Chain<M>>>,
    entries: Cell<usize>,
    last_tag: Cell<i32>,
    /// How many receives are waiting. While any are, the directory listens for announcements.
    waiting: Cell<usize>,
    listening: RefCell<Option<(p2p::Request, Rc<Comm>)>>,
    /// The room of that receive: a tag, a place and a private tag.
    announcement: Cell<[i32; 3]>,
}

fn bucket(key: Key, buckets: usize) -> usize {
    let hash = key.iter().fold(0, |hash: u32, &word| {
        (hash ^ word as u32).wrapping_mul(0x9e37_79b9)
    });
    (hash ^ hash >> 16) as usize & (buckets - 1)
}

/// # Safety
/// The words outlive the buffer's use.
unsafe fn buffer_of(words: &Cell<[i32; 3]>) -> Buffer {
    // SAFETY: as the caller promises.
    unsafe { Buffer::new(words.as_ptr().cast(), 3, Datatype::Basic(Element::I32)) }
}

impl<M: Machine> Directory<M> {
    fn of(comm: &Comm) -> Rc<Self> {
        comm.extension_or(|| {
            let (entries, last_tag, waiting, listening, announcement) = Default::default();
            Self {
                buckets: RefCell::new(vec![Vec::new()]),
                entries,
                last_tag,
                waiting,
                listening,
                announcement,
            }
        })
    }

    fn take(&self, key: Key) -> Option<Entry<M>> {
        let buckets = &mut *self.buckets.borrow_mut();
        let index = bucket(key, buckets.len());
        let place = buckets[index].iter().position(|it| it.0 == key)?;
        self.entries.update(|entries| entries - 1);
        Some(buckets[index].swap_remove(place).1)
    }

    fn put(&self, key: Key, entry: Entry<M>) {
        let (buckets, mut moving) = (&mut *self.buckets.borrow_mut(), vec![(key, entry)]);
        self.entries.update(|entries| entries + 1);
        if self.entries.get() > 2 * buckets.len() {
            buckets.iter_mut().for_each(|it| moving.append(it));
            buckets.resize_with(2 * buckets.len(), Vec::new);
        }
        while let Some(it) = moving.pop() {
            let index = bucket(it.0, buckets.len());
            buckets[index].push(it);
        }
    }

    /// Counts one more under a key, and returns how many there were.
    fn count(&self, key: Key) -> i32 {
        let count = if let Some(Entry::Number(count)) = self.take(key) {
            count
        } else {
            0
        };
        self.put(key, Entry::Number(count.wrapping_add(1) & i32::MAX));
        count
    }

    fn listen(&self, engine: &Engine<M>, comm: Rc<Comm>) -> Outcome {
        let from = comm
            .communicator
            .private()
            .from(None, Some(Purpose::Partitioned.tag(ANNOUNCEMENT)));
        // SAFETY: the communicator, which is kept beside the receive, owns the directory.
        let receive = engine.start_receive(&unsafe { buffer_of(&self.announcement) }, from)?;
        self.listening.replace(Some((receive, comm)));
        Ok(())
    }
}

impl<M: Machine> Task<M::Transport> for Directory<M> {
    fn advance(&self, engine: &Engine<M>) -> Progress {
        let mut progress = Progress::Idle;
        let arrival = || {
            self.listening
                .borrow_mut()
                .take_if(|it| engine.is_done(&it.0))
        };
        while let Some((receive, comm)) = arrival() {
            let (peer, [tag, place, private]) =
                (engine.finish(receive).source, self.announcement.get());
            let key = [peer as i32, tag, place];
            let mut outcome = Ok(());
            if let Some(Entry::Waiting(request)) = self.take(key) {
                self.waiting.update(|waiting| waiting - 1);
                request.private_tag.set(Some(private));
                outcome = request.launch(engine);
            } else {
                self.put(key, Entry::Number(private));
            }
            // Only memory can be lacking, and no call is there to return that.
            let is_over = self.waiting.get() == 0;
            if let Err(error) = outcome.and_then(|()| {
                if is_over {
                    Ok(())
                } else {
                    self.listen(engine, comm)
                }
            }) {
                M::fail(Some(engine), &error.details().report);
            }
            progress = if is_over {
                Progress::Done
            } else {
                Progress::Moved
            };
        }
        progress
    }
}

pub struct Partitioned<M: Machine> {
    comm: Rc<Comm>,
    buffer: Buffer,
    pub is_send: bool,
    /// Its peer is negative for `MPI_PROC_NULL`.
    key: Key,
    /// The tag under which its messages travel, once that has been announced.
    private_tag: Cell<Option<i32>>,
    is_active: Cell<bool>,
    /// The message of this round, once it has been started.
    transfer: RefCell<Option<Request<M>>>,
    is_ready: Vec<Cell<bool>>,
    /// How many partitions a send that was started still waits for.
    missing: Cell<usize>,
}

impl<M: Machine> Partitioned<M> {
    pub fn new(
        buffer: Buffer,
        partitions: usize,
        is_send: bool,
        peer: Option<u32>,
        tag: i32,
        comm: &Comm,
    ) -> Self {
        let peer = peer.map_or(-1, |peer| peer as i32);
        let place =
            Directory::<M>::of(comm).count([peer, tag, if is_send { SENDS } else { RECEIVES }]);
        let (private_tag, is_active, transfer, missing) = Default::default();
        let (comm, key, is_ready) = (
            comm.keep(),
            [peer, tag, place],
            vec![Cell::new(false); partitions],
        );
        Self {
            comm,
            buffer,
            is_send,
            key,
            private_tag,
            is_active,
            transfer,
            is_ready,
            missing,
        }
    }

    fn peer(&self) -> Option<u32> {
        self.key[0].try_into().ok()
    }

    pub fn partition(&self, partition: At<i32>) -> Outcome<&Cell<bool>> {
        let index = partition.below(self.is_ready.len(), Problem::OutOfRange);
        Ok(&self.is_ready[index.map_err(|it| self.comm.claim(it))?])
    }

    pub fn misused(&self) -> Error {
        self.comm.claim(Error::of(Problem::WrongRequest))
    }

    pub fn mark_ready(&self, engine: &Engine<M>, partition: At<i32>) -> Outcome {
        if self.partition(partition)?.replace(true) || self.missing.get() == 0 {
            return Err(self.misused());
        }
        self.missing.update(|missing| missing - 1);
        self.launch(engine)
    }

    /// Starts this round's message, unless partitions are missing.
    fn launch(&self, engine: &Engine<M>) -> Outcome {
        let (private, route) = (
            self.comm.communicator.private(),
            self.peer().zip(self.private_tag.get()),
        );
        let started = match self.is_send {
            _ if self.missing.get() > 0 => return Ok(()),
            true => Request::send(
                engine,
                &self.buffer,
                route.map(|it| private.to(it.0, it.1)),
                Mode::Standard,
                &self.comm,
            ),
            false => Request::receive(
                engine,
                &self.buffer,
                route.map(|it| private.from(Some(it.0), Some(it.1))),
                &self.comm,
            ),
        };
        self.transfer
            .replace(Some(started.map_err(|it| self.comm.claim(it))?));
        Ok(())
    }

    /// Announces a send, or looks for a receive's announcement. The private tag is then known,
    /// unless the directory will launch the receive later.
    fn introduce(self: &Rc<Self>, engine: &Engine<M>, peer: u32) -> Outcome {
        let directory = Directory::<M>::of(&self.comm);
        if self.is_send {
            directory
                .last_tag
                .update(|last| last % ((1 << Purpose::TAG_BITS) - 1) + 1);
            let private = Purpose::Partitioned.tag(directory.last_tag.get());
            let to = self
                .comm
                .communicator
                .private()
                .to(peer, Purpose::Partitioned.tag(ANNOUNCEMENT));
            let words = Cell::new([self.key[1], self.key[2], private]);
            // SAFETY: a buffered send has copied the words when it returns.
            engine.send(&unsafe { buffer_of(&words) }, to, Mode::Buffered)?;
            self.private_tag.set(Some(private));
        } else if let Some(Entry::Number(private)) = directory.take(self.key) {
            self.private_tag.set(Some(private));
        } else {
            let is_first = directory.waiting.get() == 0;
            if is_first {
                directory.listen(engine, self.comm.clone())?;
            }
            directory.waiting.update(|waiting| waiting + 1);
            directory.put(self.key, Entry::Waiting(self.clone()));
            if is_first {
                engine.spawn(directory);
            }
        }
        Ok(())
    }

    /// The message has travelled under another tag than the program's.
    fn with_own_tag(&self, mut completion: Completion) -> Completion {
        if completion.status.tag >= 0 {
            completion.status.tag = self.key[1];
        }
        completion
    }
}

impl<M: Machine> Operation<M> for Partitioned<M> {
    fn comm(&self) -> Option<&Comm> {
        Some(&self.comm)
    }

    fn phase(&self, engine: &Engine<M>) -> Phase {
        match &*self.transfer.borrow() {
            Some(transfer) => transfer.phase(engine),
            None if self.is_active.get() => Phase::Pending,
            None => Phase::Inactive,
        }
    }

    fn report(&self, engine: &Engine<M>) -> Completion {
        self.with_own_tag(
            self.transfer
                .borrow()
                .as_ref()
                .unwrap_or(&Request::Done)
                .report(engine),
        )
    }

    fn finish(&self, engine: &Engine<M>) -> Completion {
        self.is_active.set(false);
        self.with_own_tag(self.transfer.take().unwrap_or(Request::Done).finish(engine))
    }

    fn sends(&self) -> bool {
        self.is_send && self.missing.get() == 0
    }

    fn is_persistent(&self) -> bool {
        true
    }

    fn start(self: Rc<Self>, engine: &Engine<M>) -> Outcome {
        self.is_ready.iter().for_each(|it| it.set(false));
        self.missing
            .set(if self.is_send { self.is_ready.len() } else { 0 });
        match (self.peer(), self.private_tag.get()) {
            (Some(peer), None) => {
                self.introduce(engine, peer)
                    .map_err(|it| self.comm.claim(it))?;
                if self.private_tag.get().is_some() && self.transfer.borrow().is_none() {
                    self.launch(engine)?;
                }
            }
            _ => self.launch(engine)?,
        }
        self.is_active.set(true);
        Ok(())
    }
}
