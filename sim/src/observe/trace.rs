//! What an SPE and the bus do, moment by moment.

use moc_isa::{LOCAL_STORE_SIZE, Reg};

use crate::mfc::entry::{Entry, Queue};
use crate::spu::registers::{RegIndex, Registers};
use crate::spu::store::LocalStore;
use crate::{Command, Cycles, LsAddr, SpeId};

/// How many of a call's arguments are kept, and how many bytes of what one points at.
const ARGUMENTS: usize = 13;
const POINTED_BYTES: usize = 128;

const WORDS: usize = LOCAL_STORE_SIZE as usize / 4;

/// The bus's traffic is averaged over so many cycles.
const BUS_INTERVAL: u64 = 1024;

/// A function whose calls are to be observed.
#[derive(Clone, Copy, Debug)]
pub struct Watchpoint {
    /// Its first instruction.
    pub address: LsAddr,
    /// The position of an argument whose target is wanted too.
    pub pointer: Option<usize>,
}

/// A call of a watched function.
#[derive(Clone, Debug)]
pub struct Call {
    /// Which watchpoint it has reached.
    pub watchpoint: usize,
    /// The branch that made it.
    pub from: LsAddr,
    /// The left halves of the registers from `$3` on.
    pub arguments: [u64; ARGUMENTS],
    /// What [`Watchpoint::pointer`] points at.
    pub pointed: Vec<u8>,
}

/// Something that an SPE does.
#[derive(Clone, Debug)]
pub enum Deed {
    /// It calls a watched function.
    Called(Box<Call>),
    /// The latest such call returns.
    Returned,
    /// It writes the special-purpose register with this number.
    Wrote(u8, [u32; 4]),
    /// Its MFC has taken a command, and now holds so many.
    Enqueued(u32),
    /// Its MFC has finished a command.
    Ended(Box<EndedCommand>),
}

/// A command that has left its queue.
#[derive(Clone, Debug)]
pub struct EndedCommand {
    /// As it was enqueued.
    pub command: Command,
    /// When that was.
    pub enqueued: Cycles,
    /// Its place in the MFC.
    pub slot: u8,
    /// The bytes of all its elements.
    pub bytes: u32,
    /// Whether the PPU enqueued it.
    pub is_proxy: bool,
    /// The SPE at the other end, of a list's last element.
    pub far: Option<SpeId>,
    /// How many commands the MFC still holds.
    pub left: u32,
}

/// What [`Options::trace`](crate::Options::trace) records.
#[derive(Clone, Debug)]
pub enum Observation {
    /// An SPE has done this.
    Spe(SpeId, Deed),
    /// From now on the bus carries so many bytes in a cycle.
    Bus(f64),
}

/// A watched call in progress.
#[derive(Clone, Copy)]
struct Frame {
    function: u32,
    return_address: u32,
    stack: u32,
}

/// The deeds of one SPE.
pub struct Diary {
    pub deeds: Vec<(Cycles, Deed)>,
    watchpoints: Vec<Watchpoint>,
    /// For each word of the local store: one more than the number of its watchpoint, or zero.
    watched: Box<[u16; WORDS]>,
    frames: Vec<Frame>,
    /// Where a call returns if its caller is an overlay that has left meanwhile.
    pub overlay_return: Option<u32>,
    /// The number of deeds, and the frames, at the last checkpoint.
    checkpoint: (usize, Vec<Frame>),
}

impl Diary {
    pub fn new() -> Diary {
        Diary {
            deeds: Vec::new(),
            watchpoints: Vec::new(),
            watched: bytemuck::zeroed_box(),
            frames: Vec::new(),
            overlay_return: None,
            checkpoint: Default::default(),
        }
    }

    pub fn watch(&mut self, watchpoints: Vec<Watchpoint>) {
        self.watched = bytemuck::zeroed_box();
        for (number, watchpoint) in (1..).zip(&watchpoints) {
            if let Some(word) = self.watched.get_mut(watchpoint.address.0 as usize / 4) {
                *word = number;
            }
        }
        self.watchpoints = watchpoints;
    }

    #[inline(always)]
    pub fn watches(&self, address: u32) -> bool {
        self.watched[address as usize / 4 % WORDS] != 0
    }

    #[inline(always)]
    pub fn is_in_call(&self) -> bool {
        !self.frames.is_empty()
    }

    /// The address of the function of the innermost call in progress.
    pub fn call(&self) -> Option<u32> {
        self.frames.last().map(|frame| frame.function)
    }

    pub fn checkpoint(&mut self) {
        self.checkpoint.0 = self.deeds.len();
        self.checkpoint.1.clone_from(&self.frames);
    }

    /// Forgets what the SPU has done since the checkpoint.
    pub fn roll_back(&mut self) {
        self.deeds.truncate(self.checkpoint.0);
        self.frames.clone_from(&self.checkpoint.1);
    }

    /// The branch at `from` has been taken. Says whether a call may have begun or ended.
    #[inline(always)]
    pub fn branched(
        &mut self,
        way: (u32, u32),
        now: Cycles,
        registers: &Registers,
        store: &LocalStore,
    ) -> bool {
        // A call can end only where the stack is no deeper than at its start.
        let stack = registers[RegIndex::STACK].preferred();
        let may_end = self.frames.last().is_some_and(|frame| frame.stack <= stack);
        let is_notable = may_end || self.watches(way.1);
        if is_notable {
            self.follow_calls(way, now, registers, store);
        }
        is_notable
    }

    #[inline(never)]
    fn follow_calls(
        &mut self,
        (from, to): (u32, u32),
        now: Cycles,
        registers: &Registers,
        store: &LocalStore,
    ) {
        let register = |number| &registers[RegIndex::of(Reg::new(number))];
        let stack = register(1).preferred();
        // A function that ends in a jump to another returns together with it. `longjmp` leaves
        // calls by raising the stack.
        let is_over = |frame: &mut Frame| {
            let returns = to == frame.return_address || Some(to) == self.overlay_return;
            returns && frame.stack == stack || frame.stack < stack
        };
        while store.slot(from).is_indirect() && self.frames.pop_if(is_over).is_some() {
            self.deeds.push((now, Deed::Returned));
        }
        let Some(&number @ 1..) = self.watched.get(to as usize / 4) else {
            return;
        };
        let watchpoint = usize::from(number) - 1;
        let arguments =
            std::array::from_fn(|index| (register(3 + index as u8).bits() >> 64) as u64);
        let mut pointed = Vec::new();
        if let Some(argument) =
            (self.watchpoints[watchpoint].pointer).and_then(|it| arguments.get(it))
        {
            pointed.resize(POINTED_BYTES, 0);
            store.read(LsAddr((*argument >> 32) as u32), &mut pointed);
        }
        self.frames.push(Frame {
            function: to,
            return_address: register(0).preferred(),
            stack,
        });
        let call = Call {
            watchpoint,
            from: LsAddr(from),
            arguments,
            pointed,
        };
        self.deeds.push((now, Deed::Called(Box::new(call))));
    }

    pub fn ended(&mut self, now: Cycles, slot: u8, entry: &Entry, far: Option<SpeId>, left: u32) {
        let command = EndedCommand {
            command: entry.checked.command,
            enqueued: entry.enqueued,
            slot,
            bytes: entry.bytes,
            is_proxy: entry.queue == Queue::Proxy,
            far,
            left,
        };
        self.deeds.push((now, Deed::Ended(Box::new(command))));
    }
}

/// The bytes that the bus carries in each interval.
#[derive(Default)]
pub struct BusMeter {
    pub readings: Vec<(Cycles, f64)>,
    interval: u64,
    bytes: u64,
    /// The bytes of the interval that was last reported.
    reported: u64,
}

impl BusMeter {
    pub fn carry(&mut self, now: Cycles, bytes: u32) {
        self.advance(now);
        self.bytes += u64::from(bytes);
    }

    /// Reports the intervals that are over, where they differ from the one before.
    pub fn advance(&mut self, now: Cycles) {
        let present = now.0 / BUS_INTERVAL;
        for interval in self.interval..present.min(self.interval + 2) {
            let bytes = std::mem::take(&mut self.bytes);
            if std::mem::replace(&mut self.reported, bytes) != bytes {
                let rate = bytes as f64 / BUS_INTERVAL as f64;
                self.readings.push((Cycles(interval * BUS_INTERVAL), rate));
            }
        }
        self.interval = self.interval.max(present);
    }

    /// Ends the present interval, and the idle one after it.
    pub fn finish(&mut self) {
        self.advance(Cycles((self.interval + 2) * BUS_INTERVAL));
    }
}
