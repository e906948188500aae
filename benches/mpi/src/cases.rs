//! What is measured.

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;

const ONCE: &[u32] = &[0];
const LARGE: &[u32] = &[64 * KIB, 4 * MIB];
#[rustfmt::skip]
const SWEEP: &[u32] =
    &[1, 8, 64, 256, KIB, 4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB, 16 * MIB];

/// A kind, the ranks, a name, a program in `programs/` with its arguments, and the sizes that
/// take the place of `#`.
#[rustfmt::skip]
const TABLE: &[(Kind, u32, &str, &str, &[u32])] = { use Kind::*; &[
    (Native,       2,   "Latency, #, µs",                          "pingpong #",         &[8, KIB, 64 * KIB]),
    (Alone,        1,   "Limit: a cache line between cores, µs",   "cache_line",         ONCE),
    (Alone,        1,   "Limit: memcpy, #, µs",                    "memcpy #",           LARGE),
    (Native,       2,   "Stream, #, µs a message",                 "stream #",           &[8, 4 * MIB]),
    (Native,       2,   "Barrier, µs",                             "barrier",            ONCE),
    (Native,       2,   "Allreduce, #, µs",                        "allreduce #",        &[8, MIB]),
    (Native,       8,   "Allreduce, #, 8 ranks, µs",               "allreduce #",        &[8]),
    (Native,       2,   "Lock, add and unlock, target asleep, µs", "sleeping_target",    ONCE),
    (Launch,       2,   "Launch to exit, 2 ranks, ms",             "launch",             ONCE),
    (Launch,       8,   "Launch to exit, 8 ranks, ms",             "launch",             ONCE),
    (Slow,         2,   "Resident memory a rank, 2 ranks, MiB",    "resident",           ONCE),
    (Slow,         16,  "Resident memory a rank, 16 ranks, MiB",   "resident",           ONCE),
    (Alone,        160, "Resident memory a rank, 160 ranks, MiB",  "resident",           ONCE),
    (Native,       2,   "10,000 receives matched in reverse, ms",  "reverse 10000",      ONCE),
    (Slow,         2,   "100,000 receives matched in reverse, ms", "reverse 100000",     ONCE),
    (Slow,         2,   "A million unexpected 8 B messages, MiB",  "unexpected 1000000", ONCE),
    (Alone,        2,   "Windows of 8 B, 1 thread, µs a message",  "threads 1 window",   ONCE),
    (Alone,        2,   "Windows of 8 B, 16 threads, µs a message", "threads 16 window", ONCE),
    (Native,       2,   "4 threads, own communicators, µs a message", "threads 4 pingpong apart", ONCE),
    (Native,       2,   "The same in windows, µs a message",       "threads 4 window apart", ONCE),
    (NoSingleCopy, 2,   "Ping-pong without single copy, #, µs",    "pingpong #",         LARGE),
    (NoSingleCopy, 2,   "Stream without single copy, #, µs",       "stream #",           &[4 * MIB]),
    (Native,       2,   "Ping-pong, written and read, #, µs",      "pingpong # touched", LARGE),
    (Plotted,      2,   "Sweep: ping-pong, #, µs",                 "pingpong #",         SWEEP),
    (Sweep,        2,   "Sweep: bcast, #, µs",                     "bcast #",            SWEEP),
    (Sweep,        2,   "Sweep: allgather, # a rank, µs",          "allgather #",        SWEEP),
    (Sweep,        2,   "Sweep: alltoall, # a pair, µs",           "alltoall #",         SWEEP),
    (Sweep,        2,   "Sweep: strided vector, #, µs",            "vector #",           SWEEP.split_at(1).1),

    (Spes,         2, "SPE to SPE, #, MPI_Send, µs",                    "pingpong #",            &[8]),
    (Spes,         2, "SPE to SPE, #, MPI_Ssend, µs",                   "pingpong # ssend",      &[8]),
    (SpeBandwidth, 2, "SPE to SPE, #, aligned, GB/s",                   "pingpong #",            &[64 * KIB]),
    (SpeBandwidth, 2, "SPE to SPE, #, misaligned, GB/s",                "pingpong # misaligned", &[64 * KIB]),
    (Spes,         2, "Exchange by requests, 2 SPEs, #, µs",            "exchange #",            &[KIB, 32 * KIB]),
    (Spes,         2, "Hidden by an SPE's work, #, send first, %",      "overlap # send",        &[16 * KIB, 64 * KIB]),
    (Spes,         2, "Hidden by an SPE's work, #, receive first, %",   "overlap # receive",     &[16 * KIB, 64 * KIB]),
    (Spes,         2, "SPE to SPE, #, MPI_Put and flush, µs",           "put #",                 &[8]),
    (SpeBandwidth, 2, "SPE to SPE, #, MPI_Put and flush, GB/s",         "put #",                 &[64 * KIB]),
    (Spes,         8, "Barrier, 8 SPEs, µs",                            "barrier",               ONCE),
    (Spes,         8, "Allreduce, #, 8 SPEs, µs",                       "allreduce #",           &[8]),
    (Spes,         8, "Largest malloc beside a ping-pong, 8 SPEs, KiB", "heap",                  ONCE),
    (PpuBandwidth, 9, "PPU to 8 SPEs at once, #, GB/s",                 "fan_out #",             &[64 * KIB]),
    (Ppu,          2, "PPU get, #, and an empty reply, µs",             "pingpong # back",       &[156, 157]),
    (Ppu,          2, "PPU put, #, and an empty reply, µs",             "pingpong # out",        &[2210, 2211]),
]};

/// A row of the results.
pub struct Case {
    pub kind: Kind,
    pub ranks: u32,
    pub name: String,
    pub command: String,
    pub bytes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Processes, on every MPI.
    Native,
    /// The same, with `process_vm_readv` turned off.
    NoSingleCopy,
    /// One of many sizes, so it runs fewer times.
    Sweep,
    /// The same, and a point of the plots.
    Plotted,
    /// A peer may take a minute, so it runs once.
    Slow,
    /// The figure is the milliseconds from launch to exit.
    Launch,
    /// Processes, without the peers.
    Alone,
    /// Simulated SPEs.
    Spes,
    /// The same, with microseconds turned into GB/s.
    SpeBandwidth,
    /// Rank 0 is the PPU, in simulated time.
    Ppu,
    /// The same in GB/s.
    PpuBandwidth,
}

impl Kind {
    pub fn is_simulated(self) -> bool {
        matches!(
            self,
            Self::Spes | Self::SpeBandwidth | Self::Ppu | Self::PpuBandwidth
        )
    }

    pub fn depends_on_distance(self) -> bool {
        matches!(
            self,
            Self::Native | Self::NoSingleCopy | Self::Sweep | Self::Plotted
        )
    }

    /// How often it runs, if `most` rounds were asked for.
    pub fn rounds(self, most: u32) -> u32 {
        match self {
            Self::Slow => 1,
            Self::Sweep | Self::Plotted => most.div_ceil(3),
            _ => most,
        }
    }
}

pub fn all() -> impl Iterator<Item = Case> {
    TABLE
        .iter()
        .flat_map(|&(kind, ranks, name, command, sizes)| {
            sizes.iter().map(move |&bytes| Case {
                kind,
                ranks,
                name: name.replace('#', &in_words(bytes)),
                command: command.replace('#', &bytes.to_string()),
                bytes,
            })
        })
}

pub fn in_words(bytes: u32) -> String {
    match bytes {
        _ if bytes.is_multiple_of(MIB) => format!("{} MiB", bytes / MIB),
        _ if bytes.is_multiple_of(KIB) => format!("{} KiB", bytes / KIB),
        _ => format!("{bytes} B"),
    }
}

pub fn gigabytes_a_second(bytes: u32, microseconds: f64) -> f64 {
    f64::from(bytes) / microseconds / 1e3
}
