//! Partitioned communication. Each partition of a send is a message, which leaves when it is ready.
//!
//! The receiver may have other partitions. It learns the sender's from the [directory](super::directory),
//! and posts a receive for each.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ops::Range;
use core::slice;

use moc_calls::Problem;

use super::directory::{Directory, Division, Key, Listener};
use super::operation::{Operation, Phase, Request};
use crate::datatype::{Buffer, Datatype, Format, Scratch};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::object::comm::{Comm, Purpose};
use crate::p2p::Mode;
use crate::types::Element;

/// Beyond so many partitions, neighbours share a message. Each costs both ranks a request.
const MOST_MESSAGES: usize = 4096;
const MOST_MESSAGES_WITH_SPES: usize = 64;

enum Message<M: Machine> {
    /// A send's waits for so many partitions.
    Missing(usize),
    Started(Request<M>),
}

pub struct Partitioned<M: Machine> {
    comm: Rc<Comm>,
    buffer: Buffer,
    is_send: bool,
    key: Key,
    /// It is known once the send has been announced.
    division: Cell<Option<Division>>,
    is_active: Cell<bool>,
    /// Those of this round, and how many of the first are known to have ended.
    messages: RefCell<Vec<Message<M>>>,
    ended: Cell<usize>,
    is_ready: Vec<Cell<bool>>,
    /// Where a receive gathers messages that end within its items.
    packed: RefCell<Option<Scratch>>,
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
        let key = Directory::<M>::of(comm).new_key(peer.map_or(-1, |it| it as i32), tag, is_send);
        let (division, is_active, messages, ended, packed) = Default::default();
        Self {
            comm: comm.keep(),
            buffer,
            is_send,
            key,
            division,
            is_active,
            messages,
            ended,
            is_ready: vec![Cell::new(false); partitions],
            packed,
        }
    }

    fn peer(&self) -> Option<u32> {
        self.key[0].try_into().ok()
    }

    fn partition(&self, partition: At<i32>) -> Outcome<usize> {
        partition
            .below(self.is_ready.len(), Problem::OutOfRange)
            .map_err(|it| self.comm.claim(it))
    }

    fn misused(&self) -> Error {
        self.comm.claim(Error::of(Problem::WrongRequest))
    }

    /// How many of a send's partitions make a message.
    fn group(&self, engine: &Engine<M>) -> usize {
        let has_spes = cfg!(spu) || engine.format() != Format::Native;
        self.is_ready
            .len()
            .div_ceil(if has_spes {
                MOST_MESSAGES_WITH_SPES
            } else {
                MOST_MESSAGES
            })
            .max(1)
    }

    fn partition_items(&self) -> usize {
        self.buffer.count() / self.is_ready.len().max(1)
    }

    fn item_bytes(&self, engine: &Engine<M>) -> usize {
        self.buffer.datatype().packed_bytes(engine.format())
    }

    fn tag(division: Division, message: usize) -> i32 {
        Purpose::Partitioned.tag(division.first_tag + message as i32)
    }

    fn send(&self, engine: &Engine<M>, message: usize) -> Outcome {
        let (items, route) = (
            self.group(engine) * self.partition_items(),
            self.peer().zip(self.division.get()),
        );
        let to = route.map(|(peer, it)| {
            self.comm
                .communicator
                .private()
                .to(peer, Self::tag(it, message))
        });
        let send = Request::send(
            engine,
            &self.buffer.items(message * items, items),
            to,
            Mode::Standard,
            &self.comm,
        );
        self.messages.borrow_mut()[message] =
            Message::Started(send.map_err(|it| self.comm.claim(it))?);
        Ok(())
    }

    pub fn mark_ready(&self, engine: &Engine<M>, partition: At<i32>) -> Outcome {
        let partition = self.partition(partition)?;
        let message = partition / self.group(engine);
        match self.messages.borrow_mut().get_mut(message) {
            Some(Message::Missing(missing)) if !self.is_ready[partition].replace(true) => {
                *missing -= 1
            }
            _ => return Err(self.misused()),
        }
        let is_complete = matches!(self.messages.borrow()[message], Message::Missing(0));
        if is_complete {
            self.send(engine, message)
        } else {
            Ok(())
        }
    }

    /// The first of some messages that has not ended, or else their end.
    fn first_pending(&self, engine: &Engine<M>, mut range: Range<usize>) -> usize {
        let (messages, end) = (self.messages.borrow(), range.end);
        range.find(|&index| !matches!(&messages[index], Message::Started(it) if !it.is_pending(engine))).unwrap_or(end)
    }

    pub fn has_arrived(&self, engine: &Engine<M>, partition: At<i32>) -> Outcome<bool> {
        let (partition, bytes) = (
            self.partition(partition)?,
            self.partition_items() * self.item_bytes(engine),
        );
        if self.is_send {
            return Err(self.misused());
        }
        engine.progress();
        let count = self.messages.borrow().len();
        match self
            .division
            .get()
            .filter(|it| count > 0 && it.bytes > 0 && self.packed.borrow().is_none())
        {
            Some(Division { bytes: each, .. }) => {
                let end = ((partition + 1) * bytes).div_ceil(each).min(count);
                Ok(self.first_pending(engine, partition * bytes / each..end) == end)
            }
            None if self.phase(engine) == Phase::Pending => Ok(false),
            None => {
                self.unpack(engine);
                Ok(true)
            }
        }
    }

    /// Fills the buffer, if all has been gathered elsewhere.
    fn unpack(&self, engine: &Engine<M>) {
        if let Some(mut packed) = self.packed.take() {
            let bytes = self.describe(engine).status.bytes as usize;
            // SAFETY: the receives have ended, and have filled so much.
            self.buffer.unpack(engine.format(), unsafe {
                slice::from_raw_parts(packed.address(), bytes)
            });
        }
    }

    /// The sum of the messages' statuses, and their first error.
    fn describe(&self, engine: &Engine<M>) -> Completion {
        let mut all = Completion::from(match (self.is_send, self.peer()) {
            (true, _) => Status::EMPTY,
            (false, None) => Status::NO_SOURCE,
            (false, Some(peer)) => Status {
                source: peer as i32,
                tag: self.key[1],
                ..Status::EMPTY
            },
        });
        for message in &*self.messages.borrow() {
            if let Message::Started(request) = message {
                let Completion { status, outcome } = request.report(engine);
                all.status.bytes += status.bytes;
                all.outcome = all.outcome.and(outcome);
            }
        }
        all
    }
}

impl<M: Machine> Listener<M> for Partitioned<M> {
    /// Posts this round's receives.
    fn hear(&self, engine: &Engine<M>, division: Division) -> Outcome {
        self.division.set(Some(division));
        let (mut whole, mut unit) = (self.buffer.clone(), self.item_bytes(engine).max(1));
        if !division.bytes.is_multiple_of(unit) {
            let mut packed = Scratch::new(whole.count() * unit)?;
            // SAFETY: it has that size, and is kept until the receives have ended.
            (whole, unit) = (
                unsafe {
                    Buffer::new(
                        packed.address(),
                        whole.count() * unit,
                        Datatype::Basic(Element::Packed),
                    )
                },
                1,
            );
            self.packed.replace(Some(packed));
        }
        for message in 0..division.messages {
            let from = self
                .comm
                .communicator
                .private()
                .from(self.peer(), Some(Self::tag(division, message)));
            let room = whole.items(message * division.bytes / unit, division.bytes / unit);
            let receive = Request::receive(engine, &room, Some(from), &self.comm)?;
            self.messages.borrow_mut().push(Message::Started(receive));
        }
        Ok(())
    }
}

impl<M: Machine> Operation<M> for Partitioned<M> {
    fn comm(&self) -> Option<&Comm> {
        Some(&self.comm)
    }

    fn phase(&self, engine: &Engine<M>) -> Phase {
        let count = self.messages.borrow().len();
        self.ended
            .set(self.first_pending(engine, self.ended.get()..count));
        match self.is_active.get() {
            true => Phase::of(self.ended.get() == count && (count > 0 || self.peer().is_none())),
            false => Phase::Inactive,
        }
    }

    fn report(&self, engine: &Engine<M>) -> Completion {
        self.unpack(engine);
        self.describe(engine)
    }

    fn finish(&self, engine: &Engine<M>) -> Completion {
        let completion = self.report(engine);
        for message in self.messages.take() {
            if let Message::Started(request) = message {
                request.finish(engine);
            }
        }
        self.ended.set(0);
        self.is_active.set(false);
        completion
    }

    fn sends(&self) -> bool {
        self.is_send
            && self
                .messages
                .borrow()
                .iter()
                .all(|it| matches!(it, Message::Started(_)))
    }

    fn is_persistent(&self) -> bool {
        true
    }

    fn start(self: Rc<Self>, engine: &Engine<M>) -> Outcome {
        let (directory, claim) = (Directory::<M>::of(&self.comm), |error| {
            self.comm.claim(error)
        });
        let is_new = self.peer().is_some() && self.division.get().is_none();
        self.is_active.set(true);
        if !self.is_send {
            return match self.division.get() {
                Some(division) => self.hear(engine, division),
                None if is_new => directory.subscribe(engine, &self.comm, self.key, self.clone()),
                None => Ok(()),
            }
            .map_err(claim);
        }
        let (partitions, group) = (self.is_ready.len(), self.group(engine));
        let messages = partitions.div_ceil(group).max(1);
        if is_new {
            let bytes = group * self.partition_items() * self.item_bytes(engine);
            self.division.set(Some(
                directory
                    .announce(engine, &self.comm, self.key, messages, bytes)
                    .map_err(claim)?,
            ));
        }
        self.is_ready.iter().for_each(|it| it.set(false));
        self.messages.replace(
            (0..messages)
                .map(|it| Message::Missing(group.min(partitions - it * group)))
                .collect(),
        );
        if partitions == 0 {
            self.send(engine, 0)
        } else {
            Ok(())
        }
    }
}
