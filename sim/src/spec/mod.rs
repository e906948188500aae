//! Machines as data: every figure that the model depends on.

mod file;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

pub use self::file::SpecError;
use crate::Cycles;

/// What a parameter's value rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// It was published or measured.
    Source(String),
    /// It was not.
    Estimate(String),
}

/// A row of the table of parameters.
struct Parameter {
    key: &'static str,
    range: RangeInclusive<u32>,
    field: fn(&mut MachineSpec) -> &mut u32,
}

macro_rules! parameters {
    ($($(#[$doc:meta])* $key:ident: $range:expr;)*) => {
        /// A machine. Times are cycles of the core clock, and rates are MB/s.
        #[derive(Clone, Debug)]
        pub struct MachineSpec {
            /// The name or path by which it was opened.
            pub name: String,
            /// What each parameter rests on, by key, where the machine's file says.
            pub provenance: BTreeMap<&'static str, Provenance>,
            $($(#[$doc])* pub $key: u32,)*
        }

        impl MachineSpec {
            fn blank() -> MachineSpec {
                MachineSpec { name: String::new(), provenance: BTreeMap::new(), $($key: 0,)* }
            }

            /// Each parameter's key and value.
            pub fn parameters(&self) -> impl Iterator<Item = (&'static str, u32)> {
                [$((stringify!($key), self.$key)),*].into_iter()
            }
        }

        const PARAMETERS: &[Parameter] = &[
            $(Parameter { key: stringify!($key), range: $range, field: |spec| &mut spec.$key }),*
        ];
    };
}

const LATENCY: RangeInclusive<u32> = 0..=100_000;
const TIME: RangeInclusive<u32> = 1..=100_000;
const RATE: RangeInclusive<u32> = 1..=10_000_000;

parameters! {
    /// How many SPEs there are.
    spes: 1..=MachineSpec::MOST_SPES;
    /// The core clock.
    clock_khz: 1_000..=100_000_000;
    /// Cycles in one tick of the decrementer.
    timebase_divider: TIME;
    /// How much main storage can be allocated.
    main_storage_mib: 1..=3072;

    /// Cycles lost to a branch that goes where it was not expected to.
    branch_miss: LATENCY;
    /// Cycles from a hint until its branch can go on without waiting.
    hint_latency: LATENCY;
    /// A hint that is fewer instructions than this before its branch is ignored.
    hint_distance: 0..=255;
    /// Instructions that can issue while loads and stores keep fetch from the local store.
    fetch_buffer: 2..=65_536;
    /// Cycles lost when those have run out.
    fetch_latency: LATENCY;
    /// Cycles until a double-precision result can be used.
    double_latency: 1..=255;
    /// Cycles after a double-precision instruction in which nothing issues.
    double_stall: 0..=254;
    /// 1 if the double-precision compares exist.
    double_compares: 0..=1;

    /// Entries in the SPU's queue of DMA commands.
    queue_depth: 1..=32;
    /// Entries in the PPU's queue at each SPE.
    proxy_queue_depth: 1..=32;
    /// Packets that one MFC can have on the bus.
    packets_in_flight: 1..=1024;
    /// From the write of a command until the MFC can select it.
    issue_latency: LATENCY;
    /// From there until a packet of it asks for the bus.
    unroll_latency: LATENCY;
    /// The fetch of one element of a DMA list.
    list_element_latency: LATENCY;
    /// An atomic command that needs no bus, as the MFC holds the line.
    atomic_hit_latency: TIME;

    /// Cycles between commands on the bus.
    command_interval: TIME;
    /// The command phase, in which every unit is snooped.
    command_latency: TIME;
    /// The data phase, apart from waiting and distance.
    data_latency: TIME;
    /// What each stop along a ring adds.
    hop_latency: LATENCY;
    /// How fast a unit can send, and how fast it can receive.
    port_rate: RATE;
    /// How fast it can do both together.
    duplex_rate: RATE;
    /// How long a packet occupies its stretch of a ring.
    packet_time: TIME;
    /// Rings in each direction.
    rings_each_way: 1..=16;
    /// Packets that one ring can carry at once.
    transfers_per_ring: 1..=16;
    /// Cycles between the starts of packets on one ring.
    ring_interval: LATENCY;
    /// What reading main storage adds to a packet.
    memory_latency: LATENCY;
    /// How fast main storage can be read.
    memory_read_rate: RATE;
    /// How fast main storage can be written.
    memory_write_rate: RATE;

    /// One way between the PPU and a local store or register that it has mapped.
    mapped_latency: TIME;
    /// How long the PPU takes to post a store there.
    mapped_store_time: TIME;
    /// How fast the PPU copies from a local store.
    mapped_read_rate: RATE;
    /// How fast the PPU copies to a local store.
    mapped_write_rate: RATE;
    /// The most bytes that the PPU gets from an SPE by memcpy and not by DMA.
    memcpy_get_limit: 0..=262_144;
    /// The most bytes that it puts so.
    memcpy_put_limit: 0..=262_144;
}

impl MachineSpec {
    /// The most SPEs that a machine can have. The queues of so many ranks take half a local store.
    pub const MOST_SPES: u32 = 128;

    /// How long `cycles` take.
    pub fn seconds(&self, cycles: Cycles) -> f64 {
        cycles.0 as f64 / (f64::from(self.clock_khz) * 1e3)
    }

    /// The cycles that `bytes` take at `rate`.
    pub(crate) fn time_at(&self, rate: u32, bytes: u64) -> Cycles {
        Cycles(bytes * u64::from(self.clock_khz) / (u64::from(rate) * 1000))
    }

    /// The least time in which any unit can affect another.
    pub(crate) fn lookahead(&self) -> u32 {
        self.command_latency
            .min(self.data_latency)
            .min(self.mapped_latency)
    }
}
