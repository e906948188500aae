//! Refusing a program of another MPI whose library MOC's could not replace, such as a static one.
//! It would run as many jobs of one rank each.
//!
//! A script or a `dlopen` can hide such a program until it calls `MPI_Init`. So each family of MPIs
//! is given something that its `MPI_Init` waits for, and the supervisor sees it waiting:
//!
//! - MPICH and its relatives greet their launcher on the socket that `PMI_FD` names.
//! - Open MPI reads its files of parameters. Here that is a pipe, which then has a reader.

use std::fs;
use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags};
use nix::unistd::{dup2, getpid};

use super::Error;
use super::signals::wait_for;
use super::tree::{self, Process};

/// Whether this is the file name of the library of an MPI other than MOC.
pub fn is_foreign_library(name: &str) -> bool {
    let Some((stem, _)) = name.split_once(".so") else {
        return false;
    };
    let is_mpi = ["libmpi", "libmpifort", "libmpicxx"].contains(&stem)
        || stem.starts_with("libmpich")
        || stem.starts_with("libmpi_");
    is_mpi && stem != "libmpi_abi"
}

pub struct ForeignMpiDetector {
    /// The supervisor's end of the socket, and the ranks'.
    pmi: (UnixStream, UnixStream),
    parameters: OwnedFd,
}

fn unread_pipe() -> io::Result<PipeWriter> {
    Ok(io::pipe()?.1)
}

/// Whether a file is readable or, if it is the writing end of a pipe, has no reader.
fn has_event(file: BorrowedFd) -> bool {
    let mut files = [PollFd::new(file, PollFlags::POLLIN)];
    wait_for(&mut files, Some(Duration::ZERO)).is_ok() && files[0].any() == Some(true)
}

/// The program's name and its library's, if the process has loaded another MPI.
fn identify(process: &Process) -> Option<(String, String)> {
    let maps = fs::read(format!("/proc/{}/maps", process.pid)).ok()?;
    let maps = String::from_utf8_lossy(&maps);
    // A process that has MOC's runtime may have a peer's names for it too.
    (!maps.contains("/libmpi_abi.so")).then_some(())?;
    let mut files = maps.lines().filter_map(|line| line.rsplit('/').next());
    let library = files.find(|name| is_foreign_library(name))?;
    Some((process.name.clone(), library.into()))
}

/// The same, if the program holds another MPI itself. Each is known by a name in its messages.
fn identify_static(process: &Process) -> Option<(String, String)> {
    let program = Path::new("/proc").join(process.pid.to_string()).join("exe");
    (fs::read_link(&program).ok()? != std::env::current_exe().ok()?).then_some(())?;
    let bytes = fs::read(program).ok()?;
    let has = |name: &str| bytes.windows(name.len()).any(|it| it == name.as_bytes());
    let marks = [("ompi_mpi_init", "Open MPI"), ("MPIR_Init_", "MPICH")];
    let (_, name) = marks.into_iter().find(|it| has(it.0))?;
    Some((process.name.clone(), format!("{name}, linked statically")))
}

impl ForeignMpiDetector {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            pmi: UnixStream::pair()?,
            parameters: unread_pipe()?.into(),
        })
    }

    /// Prepares a rank's command, which must be started while the detector lives.
    pub fn arm(&self, command: &mut Command) {
        let socket = self.pmi.1.as_raw_fd();
        let parameters = format!("/proc/{}/fd/{}", getpid(), self.parameters.as_raw_fd());
        command.env("PMI_FD", socket.to_string());
        command.env("OMPI_MCA_mca_base_param_files", parameters);
        // SAFETY: the hook only makes a system call, which takes no pointer.
        unsafe {
            command.pre_exec(move || {
                Ok(Errno::result(libc::fcntl(socket, libc::F_SETFD, 0)).map(drop)?)
            })
        };
    }

    /// Gives the refusal, if a process waits in another MPI's `MPI_Init`.
    pub fn check(&mut self) -> io::Result<Option<Error>> {
        let is_mpich = has_event(self.pmi.0.as_fd());
        if !is_mpich && has_event(self.parameters.as_fd()) {
            return Ok(None);
        }
        let unknown = is_mpich.then(|| ("a rank's program".into(), "one that uses PMI".into()));
        let processes = tree::descendants();
        let found = (processes.iter().find_map(identify))
            .or_else(|| processes.iter().find_map(identify_static))
            .or(unknown);
        if found.is_none() {
            // The reader is one of Open MPI's tools, such as its compiler. It gets an empty file.
            dup2(unread_pipe()?, &mut self.parameters)?;
        }
        Ok(found.map(|(program, library)| Error::ForeignMpi { program, library }))
    }
}
