//! What to run on a Cell. The launcher builds a [`CellSpec`], and either runs it or hands it, in
//! serialised form, to the native rank that is to be the PPU.

use std::ffi::OsString;
use std::path::PathBuf;

use moc_spe_abi::cell::SEVERAL_HOSTS;
use serde::{Deserialize, Serialize};

use crate::{Host, Placement};

/// A job of SPE ranks, and how to observe it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CellSpec {
    /// A machine's name or the path of its description. `None` is the default machine.
    pub machine: Option<String>,
    /// How many SPEs a simulated machine has, in place of its own number.
    pub machine_spes: Option<u32>,
    /// Delays and reorders DMA as the hardware may, repeatably.
    pub seed: Option<u64>,
    /// The ranks on SPEs. Entry *i* runs on SPE *i*.
    pub spes: Vec<SpeSpec>,
    /// The number of ranks in the whole job, those elsewhere included.
    pub world_size: u32,
    /// The rank of the process that owns the SPEs, if it is one.
    pub ppu_rank: Option<u32>,
    /// Whether that is rank 0 and has spawned the SPEs, so that it is not in their `MPI_COMM_WORLD`.
    pub is_spawned: bool,
    /// Where all ranks are, if the job has several hosts. `ppu_rank` is then [`SEVERAL_HOSTS`].
    pub placement: Option<Placement>,
    /// Where the SPEs' standard output and error go.
    pub output: crate::Output,
    /// Where to write statistics, as JSON.
    pub stats: Option<PathBuf>,
    /// Where the gateway writes the Cell's own trace, in a job of several hosts.
    pub trace: Option<PathBuf>,
    /// Whether to print a summary on stderr at the end.
    pub profile: bool,
    /// Whether to look for mistakes that need not make the job fail.
    pub check: bool,
    /// Whether a long run shows its progress on the terminal.
    pub progress: bool,
    /// Fails the job if it is still running after this many cycles.
    pub max_cycles: Option<u64>,
    pub inputs: Inputs,
}

/// What SPU programs get in the place of a PPU program's arguments and mail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub argp: Option<Parameter>,
    pub envp: Option<Parameter>,
    /// The words for each SPE's inbound mailbox.
    pub mailbox: Vec<u32>,
    /// Where to write, at the end, the memory that `argp` points to.
    pub saved_argp: Option<PathBuf>,
}

impl Inputs {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The value of `argp` or `envp`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Parameter {
    Number(u64),
    /// The effective address of a copy of this file.
    File(PathBuf),
}

impl CellSpec {
    /// Makes these SPEs part of a job of several hosts, in which each Cell has its own files.
    pub fn join_hosts(&mut self, Host(host): Host, placement: &Placement) {
        for file in [&mut self.stats, &mut self.trace].into_iter().flatten() {
            let extension = file.extension().unwrap_or_default().to_owned();
            file.set_extension(format!("cell{host}"));
            file.add_extension(extension);
        }
        self.world_size = placement.size();
        self.ppu_rank = Some(SEVERAL_HOSTS);
        self.placement = Some(placement.clone());
        self.progress = false;
    }
}

/// One rank on an SPE.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpeSpec {
    /// Its rank in `MPI_COMM_WORLD`.
    pub rank: u32,
    /// The SPU executable.
    pub program: PathBuf,
    /// The whole of `argv`, beginning with the name that the user gave the program.
    pub arguments: Vec<OsString>,
    pub application: crate::Application,
}
