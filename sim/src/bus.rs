//! The Element Interconnect Bus, and the memory controller on it.
//!
//! A packet first takes a turn on the one command bus. Its data then waits at its source until
//! the arbiter finds three things free at once: the source's port, the destination's port, and the
//! stretch between them of a ring that goes the short way round. Contention is nothing but that.

use std::collections::VecDeque;

use crate::memory::LINE;
use crate::mfc::command::Direction;
use crate::stats::BusStats;
use crate::{Cycles, MachineSpec, SpeId};

/// Rates do not divide the clock, so a [`Server`] keeps its time in fractions of a cycle.
const FRACTIONS: u64 = 256;

/// Something that handles one packet at a time.
#[derive(Clone, Copy)]
struct Server {
    /// In fractions.
    free: u64,
}

impl Server {
    const IDLE: Server = Server { free: 0 };

    /// The fractions that a packet takes at `rate`.
    fn duration(rate: u32, spec: &MachineSpec) -> u64 {
        spec.time_at(rate, u64::from(LINE) * FRACTIONS).0
    }

    fn free(self) -> Cycles {
        Cycles(self.free / FRACTIONS)
    }

    /// Serves a packet from `now` or as soon after as it can, and gives when it starts.
    fn serve(&mut self, now: Cycles, duration: u64) -> Cycles {
        let start = now.max(self.free());
        self.free = self.free.max(now.0 * FRACTIONS) + duration;
        start
    }
}

/// A place on the rings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop(usize);

/// The stops that a packet takes up: the first, and so many more clockwise.
#[derive(Clone, Copy)]
struct Stretch {
    first: u32,
    hops: u32,
}

impl Stretch {
    fn between(Stop(first): Stop, Stop(last): Stop, stops: usize) -> Stretch {
        let (first, last) = (first as u32, last as u32);
        let hops = clockwise(first, last, stops);
        Stretch { first, hops }
    }

    fn overlaps(self, other: Stretch, stops: usize) -> bool {
        clockwise(self.first, other.first, stops) <= self.hops
            || clockwise(other.first, self.first, stops) <= other.hops
    }
}

/// The hops from one stop to another on a ring of so many.
fn clockwise(from: u32, to: u32, stops: usize) -> u32 {
    to + if to < from { stops as u32 } else { 0 } - from
}

/// A packet that waits for a ring.
struct Request<T> {
    since: Cycles,
    to: Stop,
    /// What it would take up clockwise and anticlockwise, unless that is the long way round.
    paths: [Option<Stretch>; 2],
    cargo: T,
}

#[derive(Default)]
struct Ring {
    next_start: Cycles,
    /// The stretch and the end of its latest transfers, oldest first.
    transfers: VecDeque<(Stretch, Cycles)>,
}

struct Port<T> {
    sender: Server,
    receiver: Server,
    /// What the two directions share.
    duplex: Server,
    waiting: VecDeque<Request<T>>,
}

/// The arbiter's next decision.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Grant {
    at: Cycles,
    /// Of two packets that could go at once, the older does.
    since: Cycles,
    from: usize,
    direction: usize,
    ring: usize,
}

/// The bus, carrying packets of type `T`.
pub struct Bus<T> {
    spes: usize,
    ports: Vec<Port<T>>,
    rings: [Vec<Ring>; 2],
    next: Option<Grant>,
    next_command: Cycles,
    memory: Server,
    /// In fractions.
    port_time: u64,
    /// In fractions.
    duplex_time: u64,
    /// In fractions.
    memory_busy: u64,
    commands: u64,
    packets: u64,
    bytes: u64,
    waited: Cycles,
}

impl<T> Bus<T> {
    pub fn new(spec: &MachineSpec) -> Bus<T> {
        let port = || Port {
            sender: Server::IDLE,
            receiver: Server::IDLE,
            duplex: Server::IDLE,
            waiting: VecDeque::new(),
        };
        let rings = || (0..spec.rings_each_way).map(|_| Ring::default()).collect();
        // Beside at least eight SPEs there are the PPE, the memory controller and two for I/O.
        let stops = spec.spes.max(8).next_multiple_of(2) + 4;
        Bus {
            spes: spec.spes as usize,
            ports: (0..stops).map(|_| port()).collect(),
            rings: [rings(), rings()],
            next: None,
            next_command: Cycles(0),
            memory: Server::IDLE,
            port_time: Server::duration(spec.port_rate, spec),
            duplex_time: Server::duration(spec.duplex_rate, spec),
            memory_busy: 0,
            commands: 0,
            packets: 0,
            bytes: 0,
            waited: Cycles(0),
        }
    }

    /// The stop of an SPE, or of the memory controller. The order is: PPE, odd SPEs, I/O, even SPEs
    /// in reverse, memory.
    pub fn stop(&self, unit: Option<SpeId>) -> Stop {
        let last = self.ports.len() - 1;
        // A context beyond the machine's SPEs stands where one of them does.
        let place = |SpeId(spe)| {
            if spe < self.spes {
                spe
            } else {
                spe % self.spes
            }
        };
        Stop(match unit.map(place) {
            None => last,
            Some(spe) if spe % 2 == 1 => 1 + spe / 2,
            Some(spe) => last - 1 - spe / 2,
        })
    }

    /// Sends a command at `now` or after, and gives the time when every unit has answered it.
    pub fn command(&mut self, now: Cycles, spec: &MachineSpec) -> Cycles {
        let start = now.max(self.next_command);
        self.next_command = start + spec.command_interval;
        self.commands += 1;
        start + spec.command_latency
    }

    /// Books main storage for one line, and gives the time when the data can set out.
    pub fn access_memory(
        &mut self,
        now: Cycles,
        direction: Direction,
        spec: &MachineSpec,
    ) -> Cycles {
        let (rate, latency) = match direction {
            Direction::Get => (spec.memory_read_rate, spec.memory_latency),
            Direction::Put => (spec.memory_write_rate, 0),
        };
        let duration = Server::duration(rate, spec);
        self.memory_busy += duration;
        self.memory.serve(now, duration) + latency
    }

    /// The data phase on an idle bus.
    pub fn flight_time(&self, from: Stop, to: Stop, spec: &MachineSpec) -> u32 {
        let apart = from.0.abs_diff(to.0);
        spec.data_latency + spec.hop_latency * apart.min(self.ports.len() - apart) as u32
    }

    /// Asks the arbiter to carry `cargo`.
    pub fn request(
        &mut self,
        now: Cycles,
        from: Stop,
        to: Stop,
        bytes: u32,
        cargo: T,
        spec: &MachineSpec,
    ) {
        let stops = self.ports.len();
        let paths = [(from, to), (to, from)].map(|(first, last)| {
            Some(Stretch::between(first, last, stops)).filter(|it| 2 * it.hops as usize <= stops)
        });
        self.ports[from.0].waiting.push_back(Request {
            since: now,
            to,
            paths,
            cargo,
        });
        self.bytes += u64::from(bytes);
        self.next = self
            .next
            .into_iter()
            .chain(self.best_grant(from.0, spec))
            .min();
    }

    /// When the next packet sets out.
    pub fn due(&self) -> Cycles {
        self.next.map_or(Cycles::NEVER, |grant| grant.at)
    }

    /// Lets that packet set out, and gives it with the time of its arrival.
    pub fn grant(&mut self, spec: &MachineSpec) -> Option<(Cycles, T)> {
        let Grant {
            at,
            since,
            from,
            direction,
            ring,
        } = self.next?;
        let request = self.ports[from].waiting.pop_front()?;
        let end = at + spec.packet_time;
        self.ports[from].sender.serve(at, self.port_time);
        self.ports[request.to.0].receiver.serve(at, self.port_time);
        for stop in [from, request.to.0] {
            self.ports[stop].duplex.serve(at, self.duplex_time);
        }
        let ring = &mut self.rings[direction][ring];
        ring.next_start = at + spec.ring_interval;
        if ring.transfers.len() == spec.transfers_per_ring as usize {
            ring.transfers.pop_front();
        }
        ring.transfers.push_back((request.paths[direction]?, end));
        self.packets += 1;
        self.waited += at - since;
        self.next = (0..self.ports.len())
            .filter_map(|from| self.best_grant(from, spec))
            .min();
        Some((
            at + self.flight_time(Stop(from), request.to, spec),
            request.cargo,
        ))
    }

    /// The soonest that the first packet waiting at a stop could set out.
    fn best_grant(&self, from: usize, spec: &MachineSpec) -> Option<Grant> {
        let port = &self.ports[from];
        let &Request {
            since, to, paths, ..
        } = port.waiting.front()?;
        let far = &self.ports[to.0];
        let servers = [port.sender, port.duplex, far.receiver, far.duplex];
        let ports_free = servers
            .map(Server::free)
            .into_iter()
            .fold(since, Cycles::max);
        let directions = paths
            .into_iter()
            .enumerate()
            .filter_map(|(direction, stretch)| Some((direction, stretch?)));
        let grants = directions.flat_map(|(direction, stretch)| {
            self.rings[direction]
                .iter()
                .enumerate()
                .map(move |(ring, state)| {
                    let at = ports_free.max(state.free_for(stretch, self.ports.len(), spec));
                    Grant {
                        at,
                        since,
                        from,
                        direction,
                        ring,
                    }
                })
        });
        grants.min()
    }

    pub fn stats(&self, elapsed: Cycles, spec: &MachineSpec) -> BusStats {
        let share = |busy: u64, lanes: u64| busy as f64 / (lanes * elapsed.0.max(1)) as f64;
        let ring_interval = spec
            .ring_interval
            .max(spec.packet_time.div_ceil(spec.transfers_per_ring));
        BusStats {
            packets: self.packets,
            bytes: self.bytes,
            wait_cycles: self.waited,
            command_load: share(self.commands * u64::from(spec.command_interval), 1),
            ring_load: share(
                self.packets * u64::from(ring_interval),
                2 * u64::from(spec.rings_each_way),
            ),
            memory_load: share(self.memory_busy / FRACTIONS, 1),
        }
    }
}

impl Ring {
    /// When it can start a transfer over `stretch`.
    fn free_for(&self, stretch: Stretch, stops: usize, spec: &MachineSpec) -> Cycles {
        let is_full = self.transfers.len() == spec.transfers_per_ring as usize;
        let transfers = self.transfers.iter().enumerate();
        let in_the_way = transfers
            .filter(|&(age, &(taken, _))| taken.overlaps(stretch, stops) || age == 0 && is_full);
        in_the_way
            .map(|(_, &(_, end))| end)
            .fold(self.next_start, Cycles::max)
    }
}
