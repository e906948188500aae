//! Each MPI's commands, and running one case with them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};

use crate::cases::{Case, Kind, gigabytes_a_second};

/// A cache line crosses in about 40 ns between cores that share a cache, and else in over 100.
const FAR_NANOSECONDS: f64 = 80.0;

/// How far apart two ranks' cores are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Distance {
    Near,
    Far,
}

/// The result of one run.
#[derive(Clone, Copy)]
pub struct Sample {
    pub figure: f64,
    /// If it was measured, and was the same before and after.
    pub distance: Option<Distance>,
}

/// How to run one family of MPIs.
#[derive(Clone, Copy)]
struct Family {
    /// What the name of a member starts with.
    name: &'static str,
    /// The launcher's flags for any job, for one whose ranks have a core each, and for any other.
    flags: &'static str,
    pinned: &'static str,
    oversubscribed: &'static str,
    without_single_copy: &'static [(&'static str, &'static str)],
}

const MOC: Family = Family {
    name: "MOC",
    flags: "",
    pinned: "--bind-to hwthread",
    oversubscribed: "",
    without_single_copy: &[("MOC_SINGLE_COPY", "0")],
};

const PEERS: [Family; 2] = [
    Family {
        name: "Open MPI",
        flags: "--allow-run-as-root --mca btl ^tcp,ofi --mca osc ^ucx",
        pinned: "--use-hwthread-cpus --bind-to hwthread",
        oversubscribed: "--oversubscribe --bind-to none --mca mpi_yield_when_idle 1",
        without_single_copy: &[
            ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
            ("OMPI_MCA_smsc", "^cma"),
        ],
    },
    Family {
        name: "MPICH",
        flags: "",
        pinned: "-bind-to hwthread",
        oversubscribed: "",
        without_single_copy: &[("UCX_TLS", "^cma"), ("MPIR_CVAR_CH4_CMA_ENABLE", "0")],
    },
];

pub struct Mpi {
    pub name: String,
    /// Whether a waiting rank gives up its core. If not, a step of an oversubscribed job takes a
    /// time slice.
    pub yields: bool,
    family: Family,
    compiler: PathBuf,
    launcher: PathBuf,
    /// Where its executables go.
    directory: PathBuf,
    built: BTreeSet<PathBuf>,
}

pub fn is_oversubscribed(ranks: u32) -> bool {
    thread::available_parallelism().is_ok_and(|cores| ranks as usize > cores.get())
}

impl Mpi {
    /// MOC, from `bin`; each peer that is installed under Debian's names; and those named.
    pub fn installed(bin: &Path, more: &[(String, PathBuf)]) -> Vec<Self> {
        let mpi = |name: &str, directory: &Path, suffix: &str| Self {
            name: name.to_owned(),
            yields: !name.starts_with("MPICH"),
            family: (PEERS.into_iter().find(|it| name.starts_with(it.name))).unwrap_or(MOC),
            compiler: directory.join(format!("mpicc{suffix}")),
            launcher: directory.join(format!("mpiexec{suffix}")),
            directory: bin.join("bench").join(name.replace(' ', "")),
            built: BTreeSet::new(),
        };
        let debian = [("Open MPI", ".openmpi"), ("MPICH", ".mpich")]
            .map(|(name, suffix)| mpi(name, Path::new(""), suffix));
        let peers = (debian.into_iter())
            .chain(more.iter().map(|(name, bin)| mpi(name, bin, "")))
            .filter(|peer| output(peer.compiler().arg("--version")).is_ok());
        [mpi(MOC.name, bin, "")].into_iter().chain(peers).collect()
    }

    /// All use the same C compiler, whichever they were built with.
    fn compiler(&self) -> Command {
        let mut command = Command::new(&self.compiler);
        command.envs([("OMPI_CC", "cc"), ("MPICH_CC", "cc")]);
        if self.compiler.is_absolute() {
            command.env("LD_RUN_PATH", self.compiler.with_file_name("../lib"));
        }
        command
    }

    /// The launcher, with its best flags for so many ranks.
    pub fn launcher(&self, ranks: u32, is_pinned: bool) -> Command {
        let placement = match is_oversubscribed(ranks) {
            true => self.family.oversubscribed,
            false if is_pinned => self.family.pinned,
            false => "",
        };
        let mut command = Command::new(&self.launcher);
        command.args(
            [self.family.flags, placement]
                .iter()
                .flat_map(|it| it.split_whitespace()),
        );
        command
    }

    /// Runs a case once.
    pub fn measure(&mut self, case: &Case) -> Result<Sample> {
        let mut words = case.command.split(' ');
        let program = words.next().unwrap_or_default();
        let arguments: Vec<_> = words.collect();

        let mut job = self.launcher(case.ranks, self.family.name != MOC.name);
        let mut ranks = case.ranks;
        if matches!(case.kind, Kind::Ppu | Kind::PpuBandwidth) {
            job.arg(self.build(program, "ppu", &["-DSIMULATED"])?)
                .args(&arguments)
                .arg(":");
            ranks -= 1;
        }
        let executable = if case.kind.is_simulated() {
            source(program)
        } else {
            self.build(program, "", &[])?
        };
        job.args(["-n", &ranks.to_string()])
            .arg(executable)
            .args(&arguments);
        if case.kind == Kind::NoSingleCopy {
            job.envs(self.family.without_single_copy.iter().copied());
        }

        if case.ranks == 2 && !is_oversubscribed(2) && case.kind.depends_on_distance() {
            let line = self.directory.join("line");
            fs::write(&line, [0; size_of::<u64>()])?;
            job.env("BENCH_LINE", line);
        }

        let start = Instant::now();
        let text = output(&mut job)?;
        let milliseconds = 1e3 * start.elapsed().as_secs_f64();
        let numbers: Result<Vec<f64>, _> = text.split_whitespace().map(str::parse).collect();
        let (figure, distance) = match (case.kind, numbers.as_deref()) {
            (Kind::Launch, _) => (milliseconds, None),
            (Kind::SpeBandwidth | Kind::PpuBandwidth, Ok(&[time])) => {
                (gigabytes_a_second(case.bytes, time), None)
            }
            (_, Ok(&[figure])) => (figure, None),
            (_, Ok(&[figure, before, after])) => {
                let [before, after] = [before, after].map(|nanoseconds| match nanoseconds {
                    ..FAR_NANOSECONDS => Distance::Near,
                    _ => Distance::Far,
                });
                (figure, (before == after).then_some(before))
            }
            _ => bail!("{job:?} printed {text:?}"),
        };
        Ok(Sample { figure, distance })
    }

    pub fn build(&mut self, program: &str, extension: &str, flags: &[&str]) -> Result<PathBuf> {
        let executable = self.directory.join(program).with_extension(extension);
        if self.built.insert(executable.clone()) {
            fs::create_dir_all(&self.directory)?;
            output(
                self.compiler()
                    .args(["-O2", "-pthread"])
                    .args(flags)
                    .arg(source(program))
                    .arg("-o")
                    .arg(&executable),
            )?;
        }
        Ok(executable)
    }
}

pub fn source(program: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("programs/{program}.c"))
}

pub fn output(command: &mut Command) -> Result<String> {
    let result = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("{command:?}"))?;
    ensure!(
        result.status.success(),
        "{command:?}: {}\n{}",
        result.status,
        String::from_utf8_lossy(&result.stderr)
    );
    Ok(String::from_utf8(result.stdout)?)
}
