//! The experiments. They use only [`Machine`], so a console and its model run the same ones.

use std::fmt;

use anyhow::{Context, Result, bail};
use moc_ppu_host::Machine;
use moc_ppu_host::machine::{
    Command, Cycles, EffAddr, Entry, Event, LsAddr, Program, SpeId, opcode,
};

/// One SPE works, and the other lends its local store.
pub const SPES: usize = 2;
const WORKER: SpeId = SpeId(0);
const LENDER: SpeId = SpeId(1);

/// Where `dma.s` has its buffer.
const BUFFER: LsAddr = LsAddr(0x8000);
/// The most that one command moves.
pub const LARGEST: u32 = 16 * 1024;

/// A figure is the mean of `REPEATS` transfers, in the fastest of `ROUNDS` rounds. That drops the
/// page faults of the first, and the rounds that something else has disturbed.
const REPEATS: u32 = 32;
const ROUNDS: u32 = 5;
const TIMEOUT: Cycles = Cycles(1 << 20);

/// As the one that asks for the transfer sees it.
#[derive(Clone, Copy)]
pub enum Way {
    Get,
    Put,
}

/// Who moves bytes, and how.
#[derive(Clone, Copy)]
pub enum Route {
    /// An SPE, by DMA with another's local store.
    Store,
    /// An SPE, by DMA with main storage.
    Main,
    /// The PPU, through a mapped local store.
    Memcpy,
    /// The PPU, by an SPE's proxy queue.
    Proxy,
}

/// A transfer of so many bytes, which is waited for.
#[derive(Clone, Copy)]
pub struct Transfer(pub Route, pub Way, pub u32);

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(route, way, bytes) = *self;
        let (verb, side) = match way {
            Way::Get => ("gets", "from"),
            Way::Put => ("puts", "to"),
        };
        f.pad(&match route {
            Route::Store => format!("SPE {verb} {bytes} B {side} a local store"),
            Route::Main => format!("SPE {verb} {bytes} B {side} main storage"),
            Route::Memcpy => format!("PPU {verb} {bytes} B by memcpy"),
            Route::Proxy => format!("PPU {verb} {bytes} B by DMA"),
        })
    }
}

pub struct Rig {
    pub machine: Box<dyn Machine>,
    main: EffAddr,
}

impl Rig {
    pub fn new(mut machine: Box<dyn Machine>, program: &Program) -> Result<Self> {
        let entry = Entry {
            arguments: [0; 4],
            tracks_stack: false,
        };
        for spe in [WORKER, LENDER] {
            machine.load(spe, program);
            machine.start(spe, program.entry(), &entry);
        }
        let main = machine
            .allocate(LARGEST.into())
            .context("no main storage")?;
        let mut rig = Self { machine, main };
        // Until it has run, a context's local store is ordinary memory.
        rig.order(LENDER, opcode::GET, 16, main)?;
        rig.order(WORKER, opcode::GET, 16, main)?;
        Ok(rig)
    }

    /// How long a transfer takes.
    pub fn nanoseconds(&mut self, transfer: Transfer) -> Result<f64> {
        let mut fastest = Cycles(u64::MAX);
        for _ in 0..ROUNDS {
            fastest = fastest.min(self.round(transfer)?);
        }
        Ok(1e9 * self.machine.spec().seconds(fastest) / f64::from(REPEATS))
    }

    /// The most bytes that the PPU moves no more slowly by memcpy than by DMA.
    pub fn crossover(&mut self, way: Way) -> Result<u32> {
        let first_loss = super::least(1..LARGEST + 1, |bytes| {
            let memcpy = self.nanoseconds(Transfer(Route::Memcpy, way, bytes))?;
            Ok(memcpy > self.nanoseconds(Transfer(Route::Proxy, way, bytes))?)
        })?;
        Ok(first_loss - 1)
    }

    fn round(&mut self, Transfer(route, way, size): Transfer) -> Result<Cycles> {
        let own = match way {
            Way::Get => opcode::GET,
            Way::Put => opcode::PUT,
        };
        let lent = self.machine.store_address(LENDER) + u64::from(BUFFER.0);
        let mut bytes = vec![0; size as usize];
        let start = self.machine.now();
        for _ in 0..REPEATS {
            match (route, way) {
                (Route::Store, _) => return self.order(WORKER, own, size, lent),
                (Route::Main, _) => return self.order(WORKER, own, size, self.main),
                (Route::Memcpy, Way::Get) => self.machine.read_mapped(WORKER, BUFFER, &mut bytes),
                (Route::Memcpy, Way::Put) => self.machine.write_mapped(WORKER, BUFFER, &bytes),
                // As for a message, the bytes are staged, and commands are named from the SPE's side.
                (Route::Proxy, Way::Get) => {
                    self.proxy(opcode::PUT, size)?;
                    self.machine.read_main(self.main, &mut bytes)?;
                }
                (Route::Proxy, Way::Put) => {
                    self.machine.write_main(self.main, &bytes)?;
                    self.proxy(opcode::GET, size)?;
                }
            }
        }
        Ok(self.machine.now() - start)
    }

    /// Has an SPE time `REPEATS` commands of its own.
    fn order(&mut self, spe: SpeId, opcode: u8, size: u32, other: EffAddr) -> Result<Cycles> {
        for word in [
            REPEATS,
            opcode.into(),
            size,
            (other.0 >> 32) as u32,
            other.0 as u32,
        ] {
            while !self.machine.write_mailbox(spe, word) {
                self.wait()?;
            }
        }
        while !matches!(self.wait()?, Event::Mailbox(_) | Event::Stuck) {}
        let ticks = self
            .machine
            .read_interrupt_mailbox(spe)
            .context("the SPE gave no answer")?;
        Ok(Cycles(
            u64::from(ticks) * u64::from(self.machine.spec().timebase_divider),
        ))
    }

    fn proxy(&mut self, opcode: u8, size: u32) -> Result<()> {
        let command = Command {
            opcode,
            local: BUFFER,
            effective: self.main,
            size: size.next_multiple_of(16),
            tag: 0,
        };
        while self.machine.proxy_enqueue(WORKER, command).is_err() {
            self.wait()?;
        }
        loop {
            self.wait()?;
            if self.machine.proxy_idle_tags(WORKER) & 1 != 0 {
                return Ok(());
            }
        }
    }

    fn wait(&mut self) -> Result<Event> {
        match self.machine.next_event(Some(self.machine.now() + TIMEOUT)) {
            Event::Fault { cause, .. } => bail!("an SPE failed: {cause}"),
            Event::Stopped { code, .. } => bail!("an SPE stopped with the code {code:#x}"),
            event => Ok(event),
        }
    }
}
