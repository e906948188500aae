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
            let mut command = command(group);
            command.envs(rank_variables(job, rank));
            // One process shares our stdin, so only what it reads is consumed.
            if job.reader.map_or(!children.is_empty(), |it| it != rank) {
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

fn command(group: &Group) -> Command {
    let mut command = Command::new(&group.path);
    if let Some((name, arguments)) = group.argv.split_first() {
        command.arg0(name).args(arguments);
    }
    if let Some(directory) = &group.directory {
        command.current_dir(directory).env("PWD", directory);
    }
    command
}

/// What tells a wrapper script where it stands in the job: in MOC's variables, Open MPI's and MPICH's.
fn rank_variables(job: &Job, rank: u32) -> impl Iterator<Item = (&'static str, String)> {
    let natives = job.groups.last().map_or(0, |group| group.ranks.end);
    let (size, local) = match (&job.share, &job.cell) {
        (Some(it), _) => (it.placement.size(), it.placement.ranks_of(it.node.host)),
        (None, Some(cell)) => (cell.world_size, 0..cell.world_size),
        (None, None) => (natives, 0..natives),
    };
    let local_rank =
        "MOC_LOCAL_RANK OMPI_COMM_WORLD_LOCAL_RANK OMPI_COMM_WORLD_NODE_RANK MPI_LOCALRANKID";
    let local_size = "MOC_LOCAL_SIZE OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS";
    let values = [
        ("MOC_RANK OMPI_COMM_WORLD_RANK PMI_RANK", rank),
        ("MOC_SIZE OMPI_COMM_WORLD_SIZE PMI_SIZE", size),
        (local_rank, rank - local.start),
        (local_size, local.end - local.start),
    ];
    (values.into_iter())
        .flat_map(|(names, value)| names.split(' ').map(move |name| (name, value.to_string())))
}

fn cpu_set(cpus: &[usize]) -> nix::Result<CpuSet> {
    let mut set = CpuSet::new();
    cpus.iter().try_for_each(|&cpu| set.set(cpu))?;
    Ok(set)
}
