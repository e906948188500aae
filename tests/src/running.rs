//! Running a command with a time limit, and checking how it ends and what it leaves.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fmt, fs, thread};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigHandler, Signal, killpg, signal};
use nix::unistd::Pid;
use tempfile::TempDir;

/// Only a hang takes this long, however busy the machine is.
const TIME_LIMIT: Duration = Duration::from_secs(180);

pub trait Run {
    /// Starts the command, in a process group of its own, with pipes for its streams.
    fn start(&mut self) -> Running;

    /// Runs the command to its end, with no input.
    fn run(&mut self) -> Outcome {
        self.start().finish()
    }
}

impl Run for Command {
    fn start(&mut self) -> Running {
        let (all_gone, alive) = io::pipe().unwrap();
        let temporary = tempfile::tempdir().unwrap();
        let replay = format!("{self:?}").replace('"', "'");
        self.stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        self.env("TMPDIR", temporary.path()).process_group(0);
        let prepare = move || {
            fcntl(&alive, FcntlArg::F_SETFD(FdFlag::empty()))?;
            // A shell's `&` and `nohup` pass these on as ignored, and MOC would leave them so.
            for ending in [
                Signal::SIGINT,
                Signal::SIGQUIT,
                Signal::SIGHUP,
                Signal::SIGTERM,
            ] {
                // SAFETY: the default action runs no handler.
                unsafe { signal(ending, SigHandler::SigDfl) }?;
            }
            Ok(())
        };
        // SAFETY: `prepare` only makes system calls.
        let child = unsafe { self.pre_exec(prepare) }.spawn();
        // The command owns the closure, and so our end of the pipe.
        *self = Command::new("a command starts only once");
        let child = child.unwrap_or_else(|error| panic!("{replay}: {error}"));
        Running {
            child,
            replay,
            all_gone,
            temporary,
        }
    }
}

pub struct Running {
    pub child: Child,
    replay: String,
    /// Every process that descends from the command holds the other end.
    all_gone: PipeReader,
    temporary: TempDir,
}

impl Running {
    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    pub fn write(&mut self, input: &str) {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
    }

    /// Reads standard output up to and including `end`.
    pub fn read_until(&mut self, end: &str) -> String {
        let (mut text, mut byte) = (Vec::new(), [0]);
        let stdout = self.child.stdout.as_mut().unwrap();
        while !text.ends_with(end.as_bytes()) {
            if !(becomes_readable(stdout) && stdout.read_exact(&mut byte).is_ok()) {
                let _ = killpg(self.pid(), Signal::SIGKILL);
                let (text, stderr) = (
                    String::from_utf8_lossy(&text),
                    read_all(self.child.stderr.take()),
                );
                panic!("{}\nno {end:?} follows {text:?}\n{stderr}", self.replay);
            }
            text.extend(byte);
        }
        String::from_utf8(text).unwrap()
    }

    /// Closes standard input and waits. Fails if a process or a temporary file is left.
    pub fn finish(mut self) -> Outcome {
        drop(self.child.stdin.take());
        let (stdout, stderr) = (self.child.stdout.take(), self.child.stderr.take());
        let (stdout, stderr) = (
            thread::spawn(|| read_all(stdout)),
            thread::spawn(|| read_all(stderr)),
        );
        let ended = becomes_readable(&self.all_gone);
        if !ended {
            let _ = killpg(self.pid(), Signal::SIGKILL);
        }
        let exit = self.child.wait().unwrap();
        let outcome = Outcome {
            status: exit.code().unwrap_or_else(|| 128 + exit.signal().unwrap()),
            stdout: stdout.join().unwrap(),
            stderr: stderr.join().unwrap(),
            replay: self.replay,
        };
        assert!(
            ended,
            "a process was still running after {TIME_LIMIT:?}: {outcome}"
        );
        assert_eq!(
            fs::read_dir(&self.temporary).unwrap().count(),
            0,
            "files were left: {outcome}"
        );
        outcome
    }
}

fn becomes_readable(pipe: &impl AsFd) -> bool {
    let limit = PollTimeout::try_from(TIME_LIMIT).unwrap();
    poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], limit) == Ok(1)
}

fn read_all(pipe: Option<impl Read>) -> String {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).unwrap();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub struct Outcome {
    /// As a shell reports it: 128 more than the signal, if one ended the command.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    replay: String,
}

impl Outcome {
    /// Checks that the status is zero, and gives the output.
    #[track_caller]
    pub fn succeeds(&self) -> &str {
        assert_eq!(self.status, 0, "{self}");
        &self.stdout
    }

    /// The output of a success, in an order that does not depend on the ranks' speeds.
    #[track_caller]
    pub fn sorted_lines(&self) -> Vec<&str> {
        let mut lines: Vec<_> = self.succeeds().lines().collect();
        lines.sort_unstable();
        lines
    }

    /// Checks the status, and that stderr is one line that has all the `words`.
    #[track_caller]
    pub fn fails(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, status, "{self}");
        assert_eq!(self.stderr.lines().count(), 1, "{self}");
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {self}");
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            status,
            stdout,
            stderr,
            replay,
        } = self;
        write!(
            f,
            "\n{replay}\nstatus: {status}\nstdout: {stdout:.2000}\nstderr: {stderr:.2000}"
        )
    }
}
