//! What the simulator counts. The field names are those of the statistics file.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use serde::{Serialize, Serializer};

use crate::Cycles;

macro_rules! buckets {
    ($($(#[$doc:meta])* $bucket:ident $name:literal,)*) => {
        /// One of the ways in which an SPE spends a cycle.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Bucket {
            $($(#[$doc])* $bucket,)*
        }

        impl Bucket {
            /// All of them.
            pub const ALL: &[Bucket] = &[$(Bucket::$bucket),*];

            /// Its name in the statistics file.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Bucket::$bucket => $name,)*
                }
            }
        }
    };
}

buckets! {
    /// One instruction issued, perhaps beside a no-op.
    SingleIssue "single_issue",
    /// Two did.
    DualIssue "dual_issue",
    /// Only no-ops did.
    Nop "nop",
    /// The pipeline refilled after a branch, a `sync` or an interrupt.
    BranchMiss "branch_miss",
    /// Loads and stores had starved instruction fetch.
    FetchMiss "fetch_miss",
    /// An operand was not ready.
    Dependency "dependency",
    /// The floating-point unit was taken.
    FloatConflict "float_conflict",
    /// A branch waited for its hint.
    HintWait "hint_wait",
    /// A double-precision instruction held up all others.
    DoublePrecision "double_precision",
    /// DMA had the local store's port.
    PortConflict "port_conflict",
    /// The SPU waited for a tag group or a list.
    ChannelDma "channel_dma",
    /// It waited for room in the queue of commands.
    ChannelQueueFull "channel_queue_full",
    /// It waited for an atomic command.
    ChannelAtomic "channel_atomic",
    /// It waited for a signal.
    ChannelSignal "channel_signal",
    /// It waited for a mailbox.
    ChannelMailbox "channel_mailbox",
    /// It waited for an event.
    ChannelEvent "channel_event",
    /// It was stopped, while the PPE served a call or before its start.
    Stopped "stopped",
}

/// Cycles by bucket.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buckets([u64; Bucket::ALL.len()]);

impl Buckets {
    /// The cycles in all of them.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl Index<Bucket> for Buckets {
    type Output = u64;

    fn index(&self, bucket: Bucket) -> &u64 {
        &self.0[bucket as usize]
    }
}

impl IndexMut<Bucket> for Buckets {
    fn index_mut(&mut self, bucket: Bucket) -> &mut u64 {
        &mut self.0[bucket as usize]
    }
}

impl Serialize for Buckets {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            Bucket::ALL
                .iter()
                .map(|&bucket| (bucket.name(), self[bucket])),
        )
    }
}

/// The counts of a whole machine.
#[derive(Clone, Debug, Serialize)]
pub struct Stats {
    /// Those of each SPE.
    pub spes: Vec<SpeStats>,
    /// Those of the bus.
    pub bus: BusStats,
}

/// The counts of one SPE.
#[derive(Clone, Debug, Serialize)]
pub struct SpeStats {
    /// From the machine's start until the SPE last stopped, or until now.
    pub cycles: Cycles,
    /// Instructions issued.
    pub instructions: u64,
    /// Where the cycles went. They add up to `cycles`.
    pub buckets: Buckets,
    /// The commands that its MFC has finished, the PPU's included.
    pub dma: DmaStats,
    /// How much of the local store it has used.
    pub local_store: StoreStats,
    /// With profiling, the functions that have run, the costliest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionStats>,
}

/// Finished commands, by kind.
#[derive(Clone, Debug, Default, Serialize)]
pub struct DmaStats {
    /// Gets. A list counts once.
    pub get: CommandStats,
    /// Puts.
    pub put: CommandStats,
    /// `sndsig`
    pub signal: CommandStats,
    /// `getllar`, `putllc` and `putlluc`
    pub atomic: CommandStats,
    /// The `putllc` among those that found their reservation lost.
    pub failed_conditionals: u64,
}

/// Finished commands of one kind.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CommandStats {
    /// How many there were.
    pub count: u64,
    /// The bytes that they moved.
    pub bytes: u64,
    /// How many there were of each size, rounded up to a power of two.
    pub sizes: BTreeMap<u32, u64>,
    /// The sum of their times from being queued to being finished.
    pub total_latency: Cycles,
    /// The least such time.
    pub min_latency: Cycles,
    /// The greatest.
    pub max_latency: Cycles,
}

impl CommandStats {
    pub(crate) fn record(&mut self, bytes: u32, latency: Cycles) {
        self.min_latency = if self.count == 0 {
            latency
        } else {
            self.min_latency.min(latency)
        };
        self.max_latency = self.max_latency.max(latency);
        self.total_latency += latency;
        self.count += 1;
        self.bytes += u64::from(bytes);
        *self.sizes.entry(bytes.next_power_of_two()).or_default() += 1;
    }
}

/// The most of a local store that has been in use, in bytes.
#[derive(Clone, Debug, Serialize)]
pub struct StoreStats {
    /// Code and static data.
    pub program: u32,
    /// From there up to the highest byte written below the stack.
    pub heap: u32,
    /// From the lowest frame to the top.
    pub stack: u32,
    /// Their sum.
    pub high_water: u32,
}

/// One function's share of an SPE's time, without the functions that it calls.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionStats {
    /// Its name.
    pub name: String,
    /// Its cycles, stalls included.
    pub cycles: Cycles,
    /// Its instructions issued.
    pub instructions: u64,
    /// In the large model: its look-ups in the software cache that needed no DMA,
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_hits: u64,
    /// the lines and tiles that were fetched for its others,
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_misses: u64,
    /// and how often it was loaded as an overlay.
    #[serde(skip_serializing_if = "is_zero")]
    pub overlay_loads: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// The counts of the bus. A load is a share of the greatest possible, from 0 to 1.
#[derive(Clone, Debug, Serialize)]
pub struct BusStats {
    /// Packets carried.
    pub packets: u64,
    /// The bytes in them.
    pub bytes: u64,
    /// The sum of their waits for ports and rings.
    pub wait_cycles: Cycles,
    /// The load on the command bus.
    pub command_load: f64,
    /// The load on the data rings.
    pub ring_load: f64,
    /// The load on main storage.
    pub memory_load: f64,
}
