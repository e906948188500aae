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

pub struct Mpi {
    pub name: &'static str,
    compiler: PathBuf,
    launcher: PathBuf,
    /// The launcher's best flags when each rank has a core, and when it has not.
    flags: [&'static str; 2],
    without_single_copy: &'static [(&'static str, &'static str)],
    /// Where its executables go.
    directory: PathBuf,
    built: BTreeSet<PathBuf>,
}

impl Mpi {
    /// MOC, from `bin`, and then each peer that is installed under Debian's names.
    pub fn installed(bin: &Path) -> Vec<Self> {
        let mpi = |name: &'static str, compiler, launcher, flags, without_single_copy| Self {
            name,
            compiler,
            launcher,
            flags,
            without_single_copy,
            directory: bin.join("bench").join(name.replace(' ', "")),
            built: BTreeSet::new(),
        };
        let moc = mpi(
            "MOC",
            bin.join("mpicc"),
            bin.join("mpiexec"),
            ["", ""],
            &[("MOC_SINGLE_COPY", "0")],
        );
        let peers = [
            mpi(
                "Open MPI",
                "mpicc.openmpi".into(),
                "mpiexec.openmpi".into(),
                [
                    "--allow-run-as-root --use-hwthread-cpus --bind-to hwthread",
                    "--allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1",
                ],
                &[
                    ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
                    ("OMPI_MCA_smsc", "^cma"),
                ],
            ),
            mpi(
                "MPICH",
                "mpicc.mpich".into(),
                "mpiexec.mpich".into(),
                ["-bind-to hwthread", ""],
                &[("UCX_TLS", "^cma"), ("MPIR_CVAR_CH4_CMA_ENABLE", "0")],
            ),
        ];
        let is_installed =
            |peer: &Self| output(Command::new(&peer.compiler).arg("--version")).is_ok();
        [moc]
            .into_iter()
            .chain(peers.into_iter().filter(is_installed))
            .collect()
    }

    /// Runs a case once.
    pub fn measure(&mut self, case: &Case) -> Result<Sample> {
        let mut words = case.command.split(' ');
        let program = words.next().unwrap_or_default();
        let arguments: Vec<_> = words.collect();

        let is_oversubscribed = case.ranks as usize > thread::available_parallelism()?.get();
        let mut job = Command::new(&self.launcher);
        job.args(self.flags[usize::from(is_oversubscribed)].split_whitespace());
        let mut ranks = case.ranks;
        if case.kind == Kind::Ppu {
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
            job.envs(self.without_single_copy.iter().copied());
        }

        if case.ranks == 2 && !is_oversubscribed && case.kind.depends_on_distance() {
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
            (Kind::SpeBandwidth, Ok(&[time])) => (gigabytes_a_second(case.bytes, time), None),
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

    fn build(&mut self, program: &str, extension: &str, flags: &[&str]) -> Result<PathBuf> {
        let executable = self.directory.join(program).with_extension(extension);
        if self.built.insert(executable.clone()) {
            fs::create_dir_all(&self.directory)?;
            let mut compiler = Command::new(&self.compiler);
            output(
                compiler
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
