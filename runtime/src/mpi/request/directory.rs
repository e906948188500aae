//! How partitioned sends and receives find each other.
//!
//! They match if they have the same tag and the same place among the requests that were made with that
//! tag and peer, whichever is started first. That is too much for a tag of the private side. So each send
//! takes private tags of its own, one for each of its messages, and announces them at its first start.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use crate::datatype::Buffer;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::object::comm::{Comm, Purpose};
use crate::p2p::{self, Mode, Progress, Task};
use crate::types::Element;

/// The number of the private tag that announcements have. Sends take those after it.
const ANNOUNCEMENT: i32 = 0;

/// A peer, a program's tag, and a request's place among those with both.
pub type Key = [i32; 3];

/// How a send divides its buffer.
#[derive(Clone, Copy)]
pub struct Division {
    /// The number of the first message's private tag. The others' follow it.
    pub first_tag: i32,
    pub messages: usize,
    /// The packed size of each but the last.
    pub bytes: usize,
}

/// A receive, which is told of its send.
pub trait Listener<M: Machine> {
    fn hear(&self, engine: &Engine<M>, division: Division) -> Outcome;
}

/// In place of a key's last word: the entry counts the sends, or the receives, that were made.
const SENDS: i32 = -1;
const RECEIVES: i32 = -2;

enum Entry<M: Machine> {
    Count(i32),
    /// What was announced for a receive that has not been started.
    Announced(Division),
    /// A receive that was started, and waits for its announcement.
    Waiting(Rc<dyn Listener<M>>),
}

type Chain<M> = Vec<(Key, Entry<M>)>;

/// What the partitioned requests of a communicator share, as its extension.
pub struct Directory<M: Machine> {
    /// A hash table with chains. A `BTreeMap` would take several KiB of a local store.
    buckets: RefCell<Vec<Chain<M>>>,
    entries: Cell<usize>,
    last_tag: Cell<i32>,
    /// How many receives are waiting. While any are, the directory listens for announcements.
    waiting: Cell<usize>,
    listening: RefCell<Option<(p2p::Request, Rc<Comm>)>>,
    /// The room of that receive: a tag, a place and a division.
    announcement: Cell<[i64; 5]>,
}

fn bucket(key: Key, buckets: usize) -> usize {
    let hash = key.iter().fold(0, |hash: u32, &word| {
        (hash ^ word as u32).wrapping_mul(0x9e37_79b9)
    });
    (hash ^ hash >> 16) as usize & (buckets - 1)
}

impl<M: Machine> Directory<M> {
    pub fn of(comm: &Comm) -> Rc<Self> {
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
        let count = if let Some(Entry::Count(count)) = self.take(key) {
            count
        } else {
            0
        };
        self.put(key, Entry::Count(count.wrapping_add(1) & i32::MAX));
        count
    }

    /// The key of a new request. Its peer is negative for `MPI_PROC_NULL`.
    pub fn new_key(&self, peer: i32, tag: i32, is_send: bool) -> Key {
        [
            peer,
            tag,
            self.count([peer, tag, if is_send { SENDS } else { RECEIVES }]),
        ]
    }

    /// Gives a send its tags, and tells its receiver.
    pub fn announce(
        &self,
        engine: &Engine<M>,
        comm: &Comm,
        [peer, tag, place]: Key,
        messages: usize,
        bytes: usize,
    ) -> Outcome<Division> {
        let has_room = self.last_tag.get() + (messages as i32) < 1 << Purpose::TAG_BITS;
        let first_tag = if has_room {
            self.last_tag.get()
        } else {
            ANNOUNCEMENT
        } + 1;
        self.last_tag.set(first_tag + messages as i32 - 1);
        let to = comm
            .communicator
            .private()
            .to(peer as u32, Purpose::Partitioned.tag(ANNOUNCEMENT));
        let numbers = [
            tag.into(),
            place.into(),
            first_tag.into(),
            messages as i64,
            bytes as i64,
        ];
        // SAFETY: a buffered send has copied them when it returns.
        let numbers = unsafe { Buffer::of_slice::<i64>(&numbers, Element::I64) };
        engine.send(&numbers, to, Mode::Buffered)?;
        Ok(Division {
            first_tag,
            messages,
            bytes,
        })
    }

    /// Tells a receive of its send, now or when that is announced.
    pub fn subscribe(
        self: Rc<Self>,
        engine: &Engine<M>,
        comm: &Comm,
        key: Key,
        receive: Rc<dyn Listener<M>>,
    ) -> Outcome {
        if let Some(Entry::Announced(division)) = self.take(key) {
            return receive.hear(engine, division);
        }
        let is_first = self.waiting.get() == 0;
        if is_first {
            self.listen(engine, comm.keep())?;
        }
        self.waiting.update(|waiting| waiting + 1);
        self.put(key, Entry::Waiting(receive));
        if is_first {
            engine.spawn(self);
        }
        Ok(())
    }

    fn listen(&self, engine: &Engine<M>, comm: Rc<Comm>) -> Outcome {
        let from = comm
            .communicator
            .private()
            .from(None, Some(Purpose::Partitioned.tag(ANNOUNCEMENT)));
        // SAFETY: the communicator, which is kept beside the receive, owns the directory.
        let receive = engine.start_receive(
            &unsafe { Buffer::of_slice::<i64>(self.announcement.as_ptr(), Element::I64) },
            from,
        )?;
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
            let (peer, [tag, place, first_tag, messages, bytes]) =
                (engine.finish(receive).source, self.announcement.get());
            let key = [peer as i32, tag as i32, place as i32];
            let division = Division {
                first_tag: first_tag as i32,
                messages: messages as usize,
                bytes: bytes as usize,
            };
            let mut outcome = Ok(());
            if let Some(Entry::Waiting(request)) = self.take(key) {
                self.waiting.update(|waiting| waiting - 1);
                outcome = request.hear(engine, division);
            } else {
                self.put(key, Entry::Announced(division));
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
