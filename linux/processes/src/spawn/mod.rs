//! Spawning. A rank starts `moc run`, and writes a [`Request`] to its standard input, which is a socket.
//!
//! The launcher finds the programs. If they are for SPEs, it answers with their description, for the rank
//! to run. Otherwise it answers with none and runs a job, whose `MPI_Init` connects to the rank's port.

mod launcher;

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::{env, fs};

use moc_calls::Problem;
use moc_launch::CellSpec;
use moc_runtime::mpi::{Command, Progress, Started};
use serde::{Deserialize, Serialize};

use crate::{Link, ports};
pub use launcher::Launcher as Job;
use launcher::Launcher;

/// Tells a launcher that it has a request.
const VARIABLE: &str = "MOC_SPAWN";

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub programs: Vec<Program>,
    /// As for `--machine`.
    pub machine: Option<OsString>,
    pub port: String,
}

#[derive(Serialize, Deserialize)]
pub struct Program {
    pub words: Vec<OsString>,
    pub ranks: usize,
    pub directory: Option<OsString>,
}

/// SPEs that are yet to run.
pub struct Spes {
    pub spec: CellSpec,
    /// The launcher keeps the programs that it has compiled until this is closed.
    pub launcher: Link,
}

impl From<&Command<'_>> for Program {
    fn from(command: &Command) -> Self {
        let mut words: Vec<OsString> = command
            .words
            .iter()
            .map(|it| OsStr::from_bytes(it).into())
            .collect();
        let search_path = command
            .search_path
            .map(OsStr::from_bytes)
            .into_iter()
            .flat_map(env::split_paths);
        if let Some(found) = search_path
            .map(|it| it.join(&words[0]))
            .find(|it| Path::is_file(it))
        {
            words[0] = found.into();
        }
        Self {
            words,
            ranks: command.ranks,
            directory: command.directory.map(|it| OsStr::from_bytes(it).into()),
        }
    }
}

fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    line
}

/// As the rank. The launcher says on stderr why programs cannot be started.
pub fn start(
    commands: &[Command],
    progress: Progress,
) -> Result<Started<Link, Job, Spes>, Problem> {
    let request = Request {
        programs: commands
            .iter()
            .filter(|it| it.ranks > 0)
            .map(Program::from)
            .collect(),
        machine: commands
            .iter()
            .find_map(|it| it.machine)
            .map(|it| OsStr::from_bytes(it).into()),
        port: ports::open()?,
    };
    let started = Launcher::start().and_then(|(launcher, link)| {
        ask(launcher, link, &request, progress).map_err(|_| Problem::NotSpawned)
    });
    ports::close(request.port.as_bytes()).and(started)
}

fn ask(
    launcher: Launcher,
    link: Link,
    request: &Request,
    progress: Progress,
) -> Result<Started<Link, Job, Spes>, Problem> {
    link.write(&line(request))?;
    let mut answer = Vec::new();
    while answer.last() != Some(&b'\n') {
        let mut byte = [0];
        link.read(&mut byte, None, progress)?;
        answer.extend(byte);
    }
    if let Some(spec) = serde_json::from_slice(&answer).map_err(|_| Problem::PeerLost)? {
        return Ok(Started::Spes(Spes {
            spec,
            launcher: link,
        }));
    }
    let first_rank = ports::accept(request.port.as_bytes(), || launcher.is_running(), progress)?;
    launcher.connected();
    Ok(Started::Job(first_rank, launcher))
}

/// The launcher's end.
pub struct Parent {
    pub request: Request,
    socket: UnixStream,
}

impl Parent {
    /// Reads the request, if a rank has started this launcher. The job then has no input.
    ///
    /// # Safety
    /// The process has no other thread.
    pub unsafe fn take() -> io::Result<Option<Self>> {
        if env::var_os(VARIABLE).is_none() {
            return Ok(None);
        }
        // SAFETY: as the caller promises.
        unsafe { env::remove_var(VARIABLE) };
        let (socket, mut request) = (
            UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?),
            String::new(),
        );
        nix::unistd::dup2_stdin(fs::File::open("/dev/null")?)?;
        io::BufReader::new(&socket).read_line(&mut request)?;
        Ok(Some(Self {
            request: serde_json::from_str(&request)?,
            socket,
        }))
    }

    /// Says that a job will connect, and returns the port.
    pub fn announce_job(mut self) -> io::Result<String> {
        self.socket
            .write_all(&line(&None::<CellSpec>))
            .map(|()| self.request.port)
    }

    /// Hands over SPEs, and waits until their programs have been loaded.
    pub fn hand_over(mut self, spec: CellSpec) -> io::Result<()> {
        self.socket.write_all(&line(&Some(spec)))?;
        io::copy(&mut self.socket, &mut io::sink()).map(drop)
    }
}
