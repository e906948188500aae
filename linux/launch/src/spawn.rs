//! Starting the processes of the ranks.

use std::io::PipeWriter;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::errno::Errno;
use nix::sched::{CpuSet, sched_setaffinity};
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal};
use nix::unistd::{Pid, getpid, getppid};

use super::control::{BOOTSTRAP_VARIABLE, JobFiles};
use super::foreign::ForeignMpiDetector;
use super::relay::Relay;
use super::{Attempt, Error, Group, Job, lifeline};

/// The supervisor's child for one rank: the program or its wrapper.
pub struct Child {
    pub rank: u32,
    pub pid: Pid,
    pub running: bool,
    /// When the MPI process was first found missing under a running wrapper.
    pub missed_at: Option<Instant>,
    _lifeline: PipeWriter,
}

/// Starts a process for each rank, with this mask of signals and with its output led to `relay`.
pub fn start_ranks(
    job: &Job,
    files: &JobFiles,
    mask: SigSet,
    relay: &mut Relay,
    detector: Option<&ForeignMpiDetector>,
) -> Result<Vec<Child>, Error> {
    // Each rank takes three of our descriptors. Ranks get the usual limit back.
    let (soft, hard) =
        getrlimit(Resource::RLIMIT_NOFILE).attempt("read the limit on open files")?;
    let _ = setrlimit(Resource::RLIMIT_NOFILE, hard, hard);
    let supervisor = getpid();
    let mut children = Vec::new();
    for group in &job.groups {
        for (index, rank) in group.ranks.clone().enumerate() {
            let mut command = command(group, rank);
            // The first process shares our stdin, so only what it reads is consumed.
            if !children.is_empty() {
                command.stdin(Stdio::null());
            }
            let attempt = format!("start {} as rank {rank}", group.path.display());
            let lifeline = lifeline::create().attempt(&attempt)?;
            command.env(
                BOOTSTRAP_VARIABLE,
                files.bootstrap(rank, &lifeline).attempt(&attempt)?,
            );
            (relay.connect(rank, &mut command))
                .attempt(format_args!("open the output of rank {rank}"))?;
            if let Some(detector) = detector.filter(|_| !group.is_linked_to_moc) {
                detector.arm(&mut command);
            }
            // What the user has set comes last, and so outranks what the launcher has.
            command.envs(group.environment.iter().cloned());

            let cpus = group.cpus.get(index).map(|cpus| cpu_set(cpus));
            let cpus = cpus.transpose().attempt(&attempt)?;
            let in_child = move || {
                prctl::set_pdeathsig(Signal::SIGKILL)?;
                if getppid() != supervisor {
                    return Err(Errno::ESRCH.into());
                }
                setrlimit(Resource::RLIMIT_NOFILE, soft, hard)?;
                if let Some(cpus) = &cpus {
                    sched_setaffinity(Pid::from_raw(0), cpus)?;
                }
                Ok(mask.thread_set_mask()?)
            };
            // SAFETY: `in_child` only makes system calls.
            let child = unsafe { command.pre_exec(in_child) }.spawn();
            let pid = Pid::from_raw(child.attempt(&attempt)?.id() as i32);
            tracing::debug!(rank, %pid, program = ?group.path, "started a rank");
            children.push(Child {
                rank,
                pid,
                running: true,
                missed_at: None,
                _lifeline: lifeline,
            });
        }
    }
    Ok(children)
}

fn command(group: &Group, rank: u32) -> Command {
    let mut command = Command::new(&group.path);
    if let Some((name, arguments)) = group.argv.split_first() {
        command.arg0(name).args(arguments);
    }
    if let Some(directory) = &group.directory {
        command.current_dir(directory).env("PWD", directory);
    }
    command.env("MOC_RANK", rank.to_string());
    command
}

fn cpu_set(cpus: &[usize]) -> nix::Result<CpuSet> {
    let mut set = CpuSet::new();
    cpus.iter().try_for_each(|&cpu| set.set(cpu))?;
    Ok(set)
}
