//! Starting a bridge on each host, with the `mpiexec` of the MPI that the bridge was built on.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::hosts::{self, Hosts};

const BRIDGE: &str = "moc-bridge";
/// Names the system's `mpiexec`, if it is not to be searched for.
const LAUNCHER_VARIABLE: &str = "MOC_MPIEXEC";
/// Tells each host's launcher the hosts, whose file it may not be able to read.
pub const HOSTS_VARIABLE: &str = "MOC_HOST_LIST";

#[derive(Clone, Copy, PartialEq)]
enum Mpi {
    Open,
    /// Or a relative that starts jobs with Hydra.
    Mpich,
}

impl Mpi {
    /// The MPI that a bridge or an `mpiexec` belongs to, by what it says to `--version`.
    fn of(program: &Path) -> Result<Self> {
        let mut command = Command::new(program);
        let output = command.arg("--version").stdin(Stdio::null()).output()?;
        let said = String::from_utf8_lossy(&output.stdout);
        let says = |names: &[&str]| names.iter().any(|name| said.contains(name));
        if says(&["Open MPI", "OpenRTE"]) {
            Ok(Self::Open)
        } else if says(&["MPICH", "HYDRA"]) {
            Ok(Self::Mpich)
        } else {
            let errors = String::from_utf8_lossy(&output.stderr);
            let said = errors.lines().chain(said.lines()).next().unwrap_or("");
            bail!("it is neither Open MPI's nor MPICH's, and says: {said}")
        }
    }

    /// Its name, and the suffix of its commands where both are installed.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Open => ("Open MPI", "openmpi"),
            Self::Mpich => ("MPICH", "mpich"),
        }
    }

    /// Its `mpiexec`. MOC's own, and the other MPI's, are passed over wherever they stand.
    fn launcher(self) -> Result<PathBuf> {
        if let Some(launcher) = env::var_os(LAUNCHER_VARIABLE) {
            return Ok(launcher.into());
        }
        let (name, suffix) = self.names();
        let path = env::var_os("PATH").unwrap_or_default();
        let files = [&format!("mpiexec.{suffix}"), "mpiexec", "mpirun"];
        env::split_paths(&path)
            .flat_map(|bin| files.map(|file| bin.join(file)))
            .find(|file| file.is_file() && Self::of(file).is_ok_and(|mpi| mpi == self))
            .with_context(|| {
                format!(
                    "the bridge was built on {name}, whose mpiexec is not on PATH; \
                     add it, or set {LAUNCHER_VARIABLE}"
                )
            })
    }

    /// Asks for one process on each host, in order, and leaves it all the host's cores.
    fn arrange(self, mpiexec: &mut Command, hosts: &[&str], passed: &[OsString]) {
        let (count, list) = (hosts.len().to_string(), hosts.join(","));
        if self == Self::Mpich {
            mpiexec.args(["-hosts", &list, "-ppn", "1", "-n", &count, "-genvall"]);
            return;
        }
        mpiexec.args(["--allow-run-as-root", "--bind-to", "none"]);
        mpiexec.args(["--host", &list, "--map-by", "seq", "-n", &count]);
        for name in passed {
            mpiexec.arg("-x").arg(name);
        }
    }
}

/// The bridge that `--bridge` names, or else the one beside this command.
fn find_bridge(choice: Option<&Path>) -> Result<PathBuf> {
    let beside = env::current_exe()?.with_file_name(BRIDGE);
    let bridge = match choice {
        Some(name) if name == "openmpi" || name == "mpich" => beside.with_extension(name),
        Some(file) => path::absolute(file)?,
        None => beside,
    };
    ensure!(
        bridge.is_file(),
        "a job of several hosts needs {}, which `make bridge` builds where Open MPI or MPICH is \
         installed",
        bridge.display()
    );
    Ok(bridge)
}

/// For `moc doctor`: each MPI that has an `mpiexec` here, with that command.
pub fn system_mpis() -> Vec<(&'static str, PathBuf)> {
    let found = |mpi: Mpi| {
        let launcher = mpi.launcher().ok()?;
        (Mpi::of(&launcher).ok()? == mpi).then_some((mpi.names().0, launcher))
    };
    [Mpi::Open, Mpi::Mpich]
        .into_iter()
        .filter_map(found)
        .collect()
}

/// For `moc doctor`: the MPI that `--hosts` would use, if its bridge and its `mpiexec` run.
pub fn default_mpi() -> Result<&'static str> {
    let bridge = find_bridge(None)?;
    let mpi = Mpi::of(&bridge).with_context(|| bridge.display().to_string())?;
    mpi.launcher().map(|_| mpi.names().0)
}

/// Runs the job with this command line on the hosts. `exported` are the variables that it names.
pub fn run(
    hosts: &Hosts,
    options: &hosts::Options,
    words: &[OsString],
    exported: impl Iterator<Item = OsString>,
) -> Result<ExitCode> {
    let bridge = find_bridge(options.bridge.as_deref())?;
    let mpi = Mpi::of(&bridge).with_context(|| bridge.display().to_string())?;
    let mut mpiexec = Command::new(mpi.launcher()?);
    mpiexec.env(HOSTS_VARIABLE, hosts.to_list());
    mpiexec.envs(options.for_hydra());

    let settings = env::vars_os().map(|(name, _)| name);
    let passed: Vec<_> = (settings.filter(|name| name.as_encoded_bytes().starts_with(b"MOC_")))
        .chain(exported.filter(|name| env::var_os(name).is_some()))
        .chain([HOSTS_VARIABLE.into()])
        .collect();
    mpi.arrange(&mut mpiexec, &hosts.names(), &passed);
    // The mark keeps `mpiexec` from reading a word, such as `:`, as its own.
    let marked = |word: &OsString| [OsStr::new("="), word].join(OsStr::new(""));
    (mpiexec.arg(bridge).arg("--from-moc-run")).args(words.iter().map(marked));
    Ok(moc_launch::run_bridges(mpiexec)?.into())
}
