//! The control block: what the launcher tells the ranks, and how far each has got.
//!
//! It is an anonymous file that holds a [`Block`] and then the [`Setting`] as
//! JSON. Ranks inherit its descriptor and learn of it from
//! [`BOOTSTRAP_VARIABLE`].

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering};

use memmap2::MmapRaw;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::stat::fstat;
use nix::unistd::{Pid, getpid};

use super::{Attempt, Error, Job, MAX_RANKS};
use crate::CellSpec;
use crate::Placement;

/// Holds `RANK:SUPERVISOR`, and then `:DESCRIPTOR:INODE` of the control block and of the lifeline.
pub const BOOTSTRAP_VARIABLE: &str = "MOC_LAUNCH";

/// Changes whenever [`Block`] does.
const VERSION: u32 = 2;

#[repr(C)]
struct Block {
    header: Header,
    ranks: [Entry; MAX_RANKS as usize],
}

/// Written before any rank starts, and never again.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Header {
    version: u32,
    pub size: u32,
    pub cores: u32,
    pub queues: Inherited,
    pid_namespace: u64,
}

/// What only some jobs have.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Setting {
    /// See [`Job::parent`].
    pub parent: Option<String>,
    /// The SPEs that one of the processes is to run.
    pub cell: Option<CellSpec>,
    /// On one of several hosts: where the ranks are, and the file of the links.
    pub hosts: Option<(Placement, Inherited)>,
}

/// Written by one rank and read by the supervisor.
#[repr(C)]
struct Entry {
    state: AtomicU32,
    code: AtomicI32,
    /// The MPI process, which may be a wrapper's descendant; 0 if unknown.
    pid: AtomicI32,
}

/// How far a rank has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Started,
    Initialised,
    Finalised,
    /// It has finalised and may finish, but has explained an error that gives the job this status.
    FinalisedInError(i32),
    /// It called `MPI_Abort` with this code.
    Aborted(i32),
    /// It has explained an error itself, and asks for this exit status.
    Failed(i32),
}

impl State {
    fn encode(self) -> (u32, i32) {
        match self {
            Self::Started => (0, 0),
            Self::Initialised => (1, 0),
            Self::Finalised => (2, 0),
            Self::Aborted(code) => (3, code),
            Self::Failed(status) => (4, status),
            Self::FinalisedInError(status) => (5, status),
        }
    }

    fn decode(state: u32, code: i32) -> Self {
        match state {
            0 => Self::Started,
            1 => Self::Initialised,
            2 => Self::Finalised,
            3 => Self::Aborted(code),
            4 => Self::Failed(code),
            _ => Self::FinalisedInError(code),
        }
    }
}

/// One of the supervisor's files, as a rank finds it.
#[repr(C)]
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Inherited {
    descriptor: RawFd,
    inode: u64,
}

impl Inherited {
    fn of(file: &impl AsFd) -> io::Result<Self> {
        Ok(Self {
            descriptor: file.as_fd().as_raw_fd(),
            inode: fstat(file)?.st_ino,
        })
    }

    /// Takes the inherited descriptor or, if a wrapper has closed or reused it,
    /// opens the supervisor's. The rank's own children inherit neither.
    pub fn open(self, supervisor: Pid) -> io::Result<File> {
        let mut stat = std::mem::MaybeUninit::<libc::stat>::uninit();
        // SAFETY: `fstat` accepts any descriptor, and fills `stat` when it returns 0.
        let intact = unsafe {
            libc::fstat(self.descriptor, stat.as_mut_ptr()) == 0
                && stat.assume_init().st_ino == self.inode
        };
        if intact {
            // SAFETY: the inode shows that this is the descriptor that the supervisor
            // left for this purpose, so nothing else in the process owns it.
            let file = unsafe { File::from_raw_fd(self.descriptor) };
            fcntl(&file, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
            return Ok(file);
        }
        self.reopen(supervisor, true)
    }

    /// Opens the supervisor's file anew.
    pub fn reopen(self, supervisor: Pid, is_writable: bool) -> io::Result<File> {
        let file = File::options()
            .read(true)
            .write(is_writable)
            .open(format!("/proc/{supervisor}/fd/{}", self.descriptor))?;
        if file.metadata()?.ino() != self.inode {
            return Err(ErrorKind::NotFound.into());
        }
        Ok(file)
    }
}

/// What a rank needs in order to find its job.
pub struct Bootstrap {
    pub rank: u32,
    pub supervisor: Pid,
    control: Inherited,
    pub lifeline: Inherited,
}

impl Bootstrap {
    pub fn parse(text: &str) -> Option<Self> {
        let mut fields = text.split(':');
        let rank = fields
            .next()?
            .parse()
            .ok()
            .filter(|&rank| rank < MAX_RANKS)?;
        let supervisor = Pid::from_raw(fields.next()?.parse().ok()?);
        let mut file = || {
            Some(Inherited {
                descriptor: fields.next()?.parse().ok()?,
                inode: fields.next()?.parse().ok()?,
            })
        };
        Some(Self {
            rank,
            supervisor,
            control: file()?,
            lifeline: file()?,
        })
    }
}

/// The supervisor's open files, which the ranks inherit.
pub struct JobFiles {
    control: Inherited,
    _open: (File, Option<File>),
}

impl JobFiles {
    /// The value of [`BOOTSTRAP_VARIABLE`] for a rank.
    pub fn bootstrap(&self, rank: u32, lifeline: &PipeWriter) -> io::Result<String> {
        let files = [self.control, Inherited::of(lifeline)?];
        let files = files.map(|file| format!(":{}:{}", file.descriptor, file.inode));
        Ok(format!("{rank}:{}{}", getpid(), files.concat()))
    }
}

/// A mapping of the control block.
pub struct Control(MmapRaw);

impl Control {
    /// Makes the control block and the file for the queues, which stays empty
    /// until the ranks size it.
    pub fn create(size: u32, cores: u32, job: &Job) -> io::Result<(Self, JobFiles)> {
        let mut own_queues = None;
        let (queues, hosts) = match &job.share {
            Some(share) => {
                let links = Inherited::of(&share.node.links)?;
                (&share.node.queues, Some((share.placement.clone(), links)))
            }
            None => (&*own_queues.insert(anonymous_file("moc-queues")?), None),
        };
        let cell = job.cell.clone();
        let setting = serde_json::to_vec(&Setting {
            parent: job.parent.clone(),
            cell,
            hosts,
        })?;
        let file = anonymous_file("moc-control")?;
        file.write_all_at(&setting, size_of::<Block>() as u64)?;
        let map = MmapRaw::map_raw(&file)?;
        let header = Header {
            version: VERSION,
            size,
            cores,
            queues: Inherited::of(queues)?,
            pid_namespace: pid_namespace(),
        };
        // SAFETY: the mapping is page-aligned, longer than a `Block` and not yet shared.
        unsafe { map.as_mut_ptr().cast::<Header>().write(header) };
        let files = JobFiles {
            control: Inherited::of(&file)?,
            _open: (file, own_queues),
        };
        Ok((Self(map), files))
    }

    pub fn open(bootstrap: &Bootstrap) -> Result<Self, Error> {
        let map = (bootstrap.control.open(bootstrap.supervisor))
            .and_then(|file| MmapRaw::map_raw(&file))
            .attempt("reach the launcher")?;
        let control = (map.len() > size_of::<Block>()).then_some(Self(map));
        control
            .filter(|control| control.header().version == VERSION)
            .ok_or(Error::Version)
    }

    fn block(&self) -> &Block {
        // SAFETY: both constructors ensure that the mapping holds a `Block`. Any
        // bits are a valid one, and only its atomics change.
        unsafe { &*self.0.as_ptr().cast() }
    }

    pub fn header(&self) -> Header {
        self.block().header
    }

    pub fn setting(&self) -> Result<Setting, Error> {
        let start = size_of::<Block>();
        // SAFETY: the bytes after the block are mapped, and are never written again.
        let json =
            unsafe { std::slice::from_raw_parts(self.0.as_ptr().add(start), self.0.len() - start) };
        serde_json::from_slice(json).map_err(|_| Error::Version)
    }

    fn entry(&self, rank: u32) -> &Entry {
        &self.block().ranks[rank as usize]
    }

    /// Makes this process the rank, or gives the state of the one that already is.
    pub fn claim(&self, rank: u32) -> Result<(), State> {
        let entry = self.entry(rank);
        let (from, to) = (State::Started.encode().0, State::Initialised.encode().0);
        // Relaxed: the exchange only picks one claimant, and publishes nothing.
        (entry
            .state
            .compare_exchange(from, to, Ordering::Relaxed, Ordering::Relaxed))
        .map_err(|_| self.state(rank))?;
        if pid_namespace() == self.header().pid_namespace {
            // Relaxed: the supervisor may learn of the process at any later time.
            entry.pid.store(getpid().as_raw(), Ordering::Relaxed);
        }
        Ok(())
    }

    pub fn record(&self, rank: u32, state: State) {
        let (entry, (state, code)) = (self.entry(rank), state.encode());
        entry.code.store(code, Ordering::Relaxed);
        // ORDER(rank-state): releases the code to the load in `Control::state`.
        entry.state.store(state, Ordering::Release);
    }

    pub fn state(&self, rank: u32) -> State {
        let entry = self.entry(rank);
        // ORDER(rank-state): acquires the code from the store in `Control::record`.
        let state = entry.state.load(Ordering::Acquire);
        State::decode(state, entry.code.load(Ordering::Relaxed))
    }

    /// The process that claimed the rank.
    pub fn pid(&self, rank: u32) -> Option<Pid> {
        let pid = self.entry(rank).pid.load(Ordering::Relaxed);
        (pid > 0).then(|| Pid::from_raw(pid))
    }
}

/// A file with no name, which other users cannot open and children inherit.
pub fn anonymous_file(label: &str) -> io::Result<File> {
    let file = File::from(memfd_create(label, MFdFlags::empty())?);
    file.set_permissions(Permissions::from_mode(0o600))?;
    Ok(file)
}

/// A process ID means the same to two processes only if this is the same.
fn pid_namespace() -> u64 {
    fs::metadata("/proc/self/ns/pid").map_or(0, |namespace| namespace.ino())
}
