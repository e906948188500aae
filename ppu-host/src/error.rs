//! The ways in which a job on a Cell ends badly, worded for the person who started it.

use std::io;
use std::path::PathBuf;

use moc_diagnosis::Deadlock;
use moc_spe_abi::assist::LAYOUT_VERSION;

/// Why a job could not start or did not succeed.
#[derive(Debug, thiserror::Error)]
pub enum CellError {
    #[error(transparent)]
    Machine(#[from] moc_sim::SpecError),
    #[error(transparent)]
    Engine(#[from] moc_sim::UnknownEngine),
    #[error(transparent)]
    Spufs(#[from] crate::SpufsError),
    #[error(
        "{ranks} ranks need an SPE each, but the machine `{machine}` has only {spes} SPEs; {}",
        larger_machine(*ranks, *is_simulated)
    )]
    TooManyRanks {
        ranks: usize,
        machine: String,
        spes: u32,
        is_simulated: bool,
    },
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{}: {source}", path.display())]
    Program {
        path: PathBuf,
        source: moc_sim::ElfError,
    },
    #[error(
        "{} was linked for layout version {found}, but this MOC uses version {LAYOUT_VERSION}; \
         relink it with `moc cc`",
        path.display()
    )]
    Layout { path: PathBuf, found: u32 },
    #[error(
        "{}, with its arguments and a minimal stack, is {excess} bytes too large for the local store",
        path.display()
    )]
    NoRoom { path: PathBuf, excess: usize },
    #[error("the machine's main storage has no room for the {0} bytes that the PPU needs")]
    NoMainStorage(u64),
    #[error("the PPU rank cannot reach a message: {0}")]
    Unmapped(#[from] moc_sim::Unmapped),
    #[error("the SPEs cannot join the other hosts' ranks: {0}")]
    Gateway(io::Error),
    #[error(
        "there is no memory left for the messages between this host's SPEs and the other ranks"
    )]
    GatewayMemory,
    /// A rank ended the job.
    #[error("rank {rank}: {cause}")]
    Rank {
        rank: u32,
        cause: String,
        status: u8,
    },
    #[error("{0}")]
    Deadlock(Deadlock),
    /// The text says where each rank is.
    #[error("the job is still running at its limit of {0} cycles{1}")]
    CycleLimit(u64, String),
    #[error("interrupted at cycle {cycle}{whereabouts}")]
    Interrupted {
        signal: i32,
        cycle: u64,
        whereabouts: String,
    },
    #[error("--check found {0} {races} with DMA", races = if *.0 == 1 { "race" } else { "races" })]
    Races(usize),
}

/// How to get so many SPEs.
fn larger_machine(spes: usize, is_simulated: bool) -> String {
    const MOST: u32 = moc_sim::MachineSpec::MOST_SPES;
    match is_simulated {
        _ if spes > MOST as usize => format!("`--spes` simulates up to {MOST}"),
        true => format!("`--spes {spes}` simulates a larger one"),
        false => format!("`--machine ps3 --spes {spes}` simulates a larger one"),
    }
}

impl CellError {
    /// The status of a job that fails for a reason with no status of its own.
    pub(crate) const FAILURE: u8 = 1;

    /// The job's exit status. It is zero only if a rank gave zero to `MPI_Abort`.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Rank { status, .. } => *status,
            Self::Interrupted { signal, .. } => 128 + *signal as u8,
            _ => Self::FAILURE,
        }
    }
}
