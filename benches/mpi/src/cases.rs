//! What is measured. A command is a program in `programs/` and its arguments.

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;

/// A row of a table.
#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub ranks: u32,
    pub command: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Processes, on every MPI.
    Native,
    /// The same, with `process_vm_readv` turned off.
    WithoutSingleCopy,
    /// The same, but a peer may take a minute, so it runs once.
    Slow,
    /// The figure is the milliseconds from launch to exit.
    Launch,
    /// The machine's own figure, which no MPI can beat.
    Limit,
    /// Simulated SPEs.
    Spes,
    /// The same, with microseconds turned into GB/s by the first argument.
    SpeBandwidth,
    /// Rank 0 is the PPU, in simulated time.
    Ppu,
}

impl Kind {
    pub fn is_simulated(self) -> bool {
        matches!(self, Self::Spes | Self::SpeBandwidth | Self::Ppu)
    }
}

pub fn all() -> Vec<Case> {
    use Kind::*;
    let mut cases = Vec::new();
    let mut add = |kind, ranks, name: String, command: String| {
        cases.push(Case {
            name,
            ranks,
            command,
            kind,
        })
    };
    let mut sized = |kind, ranks, name: &str, command: &str, sizes: &[u32]| {
        for &bytes in sizes {
            add(
                kind,
                ranks,
                name.replace('#', &in_words(bytes)),
                command.replace('#', &bytes.to_string()),
            );
        }
    };
    let (once, large) = ([0], [64 * KIB, 4 * MIB]);
    let sweep = [
        1,
        64,
        256,
        4 * KIB,
        16 * KIB,
        256 * KIB,
        MIB,
        4 * MIB,
        16 * MIB,
    ];

    sized(
        Native,
        2,
        "Latency, #, µs",
        "pingpong #",
        &[8, KIB, 64 * KIB],
    );
    sized(
        Limit,
        1,
        "Limit: a cache line between cores, µs",
        "cache_line",
        &once,
    );
    sized(Limit, 1, "Limit: memcpy, #, µs", "memcpy #", &large);
    sized(
        Native,
        2,
        "Stream, #, µs a message",
        "stream #",
        &[8, 4 * MIB],
    );
    sized(Native, 2, "Barrier, µs", "barrier", &once);
    sized(Native, 2, "Allreduce, #, µs", "allreduce #", &[8, MIB]);
    sized(Slow, 8, "Allreduce, #, 8 ranks, µs", "allreduce #", &[8]);
    for ranks in [2, 8] {
        sized(
            Launch,
            ranks,
            &format!("Launch to exit, {ranks} ranks, ms"),
            "launch",
            &once,
        );
    }
    for ranks in [2, 16, 160] {
        sized(
            Slow,
            ranks,
            &format!("Resident memory a rank, {ranks} ranks, MiB"),
            "resident",
            &once,
        );
    }
    sized(
        Slow,
        2,
        "10,000 receives matched in reverse, ms",
        "reverse 10000",
        &once,
    );
    sized(
        Slow,
        2,
        "100,000 receives matched in reverse, ms",
        "reverse 100000",
        &once,
    );
    sized(
        Slow,
        2,
        "A million unexpected 8 B messages, MiB",
        "unexpected 1000000",
        &once,
    );
    sized(
        WithoutSingleCopy,
        2,
        "Ping-pong without single copy, #, µs",
        "pingpong #",
        &large,
    );
    sized(
        Native,
        2,
        "Ping-pong, written and read, #, µs",
        "pingpong # touched",
        &large,
    );
    sized(Native, 2, "Ping-pong, #, µs", "pingpong #", &sweep);
    sized(Native, 2, "Bcast, #, µs", "bcast #", &sweep);

    sized(Spes, 2, "SPE to SPE, #, MPI_Send, µs", "pingpong #", &[8]);
    sized(
        Spes,
        2,
        "SPE to SPE, #, MPI_Ssend, µs",
        "pingpong # ssend",
        &[8],
    );
    sized(
        SpeBandwidth,
        2,
        "SPE to SPE, #, aligned, GB/s",
        "pingpong #",
        &[64 * KIB],
    );
    sized(
        SpeBandwidth,
        2,
        "SPE to SPE, #, misaligned, GB/s",
        "pingpong # misaligned",
        &[64 * KIB],
    );
    sized(Spes, 8, "Barrier, 8 SPEs, µs", "barrier", &once);
    sized(Spes, 8, "Allreduce, #, 8 SPEs, µs", "allreduce #", &[8]);
    sized(
        Spes,
        8,
        "Largest malloc beside a ping-pong, 8 SPEs, KiB",
        "heap",
        &once,
    );
    sized(
        Ppu,
        2,
        "PPU get, #, and an empty reply, µs",
        "pingpong # back",
        &[156, 157],
    );
    sized(
        Ppu,
        2,
        "PPU put, #, and an empty reply, µs",
        "pingpong # out",
        &[2210, 2211],
    );
    cases
}

fn in_words(bytes: u32) -> String {
    match bytes {
        _ if bytes.is_multiple_of(MIB) => format!("{} MiB", bytes / MIB),
        _ if bytes.is_multiple_of(KIB) => format!("{} KiB", bytes / KIB),
        _ => format!("{bytes} B"),
    }
}
