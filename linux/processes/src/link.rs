//! A stream between the leaders of two groups.

use std::io::{ErrorKind, Read, Write};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use moc_calls::Problem;
use moc_runtime::mpi::Progress;

use crate::socket;

/// Each side begins with these bytes, since the two will share memory.
const GREETING: &[u8] = concat!("MOC ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

/// Any kind of connected socket.
pub struct Link(UnixStream);

impl Link {
    pub(crate) fn new(socket: impl Into<OwnedFd>) -> Self {
        Self(socket.into().into())
    }

    /// Makes a link of a socket that the program has connected to another rank.
    pub fn join(socket: i32, progress: Progress) -> Result<Self, Problem> {
        // SAFETY: the kernel checks the descriptor, which is only duplicated.
        let socket =
            (socket >= 0).then(|| unsafe { BorrowedFd::borrow_raw(socket) }.try_clone_to_owned());
        let link = Self::new(socket.and_then(Result::ok).ok_or(Problem::PeerLost)?);
        link.greet()?;
        link.await_greeting(None, progress).map(|()| link)
    }

    pub(crate) fn greet(&self) -> Result<(), Problem> {
        self.write(GREETING)
    }

    pub(crate) fn await_greeting(
        &self,
        deadline: Option<Instant>,
        progress: Progress,
    ) -> Result<(), Problem> {
        let mut theirs = [0; GREETING.len()];
        self.read(&mut theirs, deadline, progress)?;
        (theirs == GREETING).then_some(()).ok_or(Problem::PeerLost)
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<(), Problem> {
        (&self.0).write_all(bytes).map_err(|_| Problem::PeerLost)
    }

    pub(crate) fn read(
        &self,
        mut room: &mut [u8],
        deadline: Option<Instant>,
        progress: Progress,
    ) -> Result<(), Problem> {
        while !room.is_empty() {
            if socket::is_readable(&self.0) {
                match (&self.0).read(room) {
                    Ok(bytes @ 1..) => room = &mut room[bytes..],
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    _ => return Err(Problem::PeerLost),
                }
            } else if deadline.is_some_and(|it| Instant::now() > it) {
                return Err(Problem::NotAccepted);
            } else {
                progress();
            }
        }
        Ok(())
    }

    /// Both sides write first. The longest list of names fits a socket's buffer.
    pub fn exchange(
        &self,
        ours: &[u64],
        theirs: &mut [u64],
        progress: Progress,
    ) -> Result<(), Problem> {
        self.write(
            &ours
                .iter()
                .flat_map(|it| it.to_le_bytes())
                .collect::<Vec<_>>(),
        )?;
        let mut words = vec![[0; 8]; theirs.len()];
        self.read(words.as_flattened_mut(), None, progress)?;
        theirs
            .iter_mut()
            .zip(words)
            .for_each(|(word, bytes)| *word = u64::from_le_bytes(bytes));
        Ok(())
    }
}
