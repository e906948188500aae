//! The files that one SPE has open. Streams and descriptors share one table: descriptor *n* is
//! stream *n* + 1, as the standard three are in newlib's protocol.

use std::collections::HashSet;
use std::io;

use super::c_file::CFile;
use super::console_stream::ConsoleStream;
use super::store::{CallError, CallResult};
use super::{Host, signal_status, stdio};
use crate::error::CellError;
use crate::job::console::{Channel, Console};

/// An entry of the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Descriptor(pub u32);

impl Descriptor {
    pub const INPUT: Self = Self(0);
    pub const OUTPUT: Self = Self(1);
    pub const ERROR: Self = Self(2);

    /// The number that stands for a `FILE *`.
    pub fn stream(self) -> u32 {
        self.0 + 1
    }
}

enum Entry {
    Console(Channel),
    File(CFile),
}

/// What an entry refers to.
pub enum Stream<'a> {
    Console(&'a mut ConsoleStream),
    File(&'a mut CFile),
}

/// Why a job fails whose output could not be written.
pub struct LostOutput {
    pub cause: String,
    pub status: u8,
}

impl LostOutput {
    pub(super) fn broken_pipe() -> Self {
        Self {
            cause: "the reader of its output has gone".into(),
            status: signal_status(libc::SIGPIPE),
        }
    }

    fn new(destination: &str, error: io::Error) -> Self {
        match error.raw_os_error().unwrap_or(libc::EIO) {
            libc::EPIPE => Self::broken_pipe(),
            errno => Self {
                cause: format!(
                    "cannot write {destination}: {}",
                    String::from_utf8_lossy(&stdio::describe(errno))
                ),
                status: CellError::FAILURE,
            },
        }
    }
}

/// One SPE's table of open files.
pub struct Files {
    entries: Vec<Option<Entry>>,
    /// In the order of [`Channel`]. They outlive their entries, so that `freopen` hides no error.
    console: [ConsoleStream; 2],
    /// The host's descriptors of those that MPI has opened.
    pub(super) of_mpi: HashSet<i32>,
}

impl Files {
    /// The three standard streams. Standard input is empty for all ranks but 0.
    pub fn new(rank: u32) -> Self {
        let input = match rank {
            0 => CFile::standard_input(),
            _ => CFile::open(c"/dev/null", c"r"),
        };
        Self {
            entries: vec![
                input.ok().map(Entry::File),
                Some(Entry::Console(Channel::Output)),
                Some(Entry::Console(Channel::Error)),
            ],
            of_mpi: HashSet::new(),
            console: [Channel::Output, Channel::Error]
                .map(|channel| ConsoleStream::new(rank, channel)),
        }
    }

    /// Puts `file` in the first free entry.
    pub fn add(&mut self, file: CFile) -> Descriptor {
        let free = self
            .entries
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.entries.push(None);
                self.entries.len() - 1
            });
        self.entries[free] = Some(Entry::File(file));
        Descriptor(free as u32)
    }

    /// Puts `file` in the place of an open entry's.
    pub fn replace(&mut self, descriptor: Descriptor, file: CFile) {
        self.entries[descriptor.0 as usize] = Some(Entry::File(file));
    }

    pub fn get(&mut self, descriptor: Descriptor) -> CallResult<Stream<'_>> {
        match self.entries.get_mut(descriptor.0 as usize) {
            Some(Some(Entry::Console(channel))) => {
                Ok(Stream::Console(&mut self.console[*channel as usize]))
            }
            Some(Some(Entry::File(file))) => Ok(Stream::File(file)),
            _ => Err(CallError::errno(libc::EBADF)),
        }
    }

    /// The file behind an entry. The console is none: like a pipe, it cannot be read or sought.
    pub fn file(&mut self, descriptor: Descriptor) -> CallResult<&mut CFile> {
        match self.get(descriptor)? {
            Stream::File(file) => Ok(file),
            Stream::Console(_) => Err(CallError::errno(libc::ESPIPE)),
        }
    }

    /// The entry that a `FILE *` stands for, which must be open.
    pub fn of_stream(&mut self, stream: u32) -> CallResult<Descriptor> {
        let descriptor = Descriptor(stream.wrapping_sub(1));
        match self.get(descriptor) {
            Ok(_) => Ok(descriptor),
            Err(_) if stream == 0 => Err(CallError::Misuse("was given a null stream".into())),
            Err(_) => Err(CallError::Misuse(
                "was given a stream that is not open".into(),
            )),
        }
    }

    /// Closes the files of a program that has ended. Fails if output was lost unknown to it.
    pub fn finish(&mut self, console: &mut Console) -> Result<(), LostOutput> {
        let mut result = Ok(());
        for entry in self.entries.drain(..) {
            if let Some(Entry::File(mut file)) = entry {
                let name = file
                    .path()
                    .map_or("a file".into(), |path| path.display().to_string());
                result = result.and(file.close().map_err(|error| LostOutput::new(&name, error)));
            }
        }
        for (stream, name) in self
            .console
            .iter_mut()
            .zip(["its standard output", "its standard error"])
        {
            result = result.and(
                stream
                    .finish(console)
                    .map_err(|error| LostOutput::new(name, error)),
            );
        }
        result
    }
}

impl Host<'_> {
    /// The file to read for `descriptor`. Reading standard input first shows any prompt.
    pub(super) fn input(&mut self, descriptor: Descriptor) -> CallResult<&mut CFile> {
        if descriptor == Descriptor::INPUT && self.rank() == 0 {
            for stream in &mut self.files.console {
                stream.show_prompt(self.console);
            }
        }
        self.files.file(descriptor)
    }

    /// Writes all of `bytes`, and returns their number.
    pub(super) fn write(&mut self, descriptor: Descriptor, bytes: &[u8]) -> CallResult<u32> {
        match self.files.get(descriptor)? {
            Stream::Console(stream) => stream.write(self.console, bytes)?,
            Stream::File(file) => file.write(bytes).map_err(|(_, error)| error)?,
        }
        Ok(bytes.len() as u32)
    }

    pub(super) fn flush(&mut self, descriptor: Descriptor) -> CallResult<()> {
        match self.files.get(descriptor)? {
            Stream::Console(stream) => Ok(stream.flush(self.console)?),
            Stream::File(file) => Ok(file.flush()?),
        }
    }

    /// Flushes every stream that has output, even after one has failed.
    pub(super) fn flush_all(&mut self) -> CallResult<()> {
        let mut result = Ok(());
        for descriptor in (0..self.files.entries.len() as u32).map(Descriptor) {
            let has_output = self.files.get(descriptor).is_ok_and(|stream| match stream {
                Stream::Console(_) => true,
                Stream::File(file) => file.has_unwritten_output(),
            });
            if has_output {
                result = result.and(self.flush(descriptor));
            }
        }
        result
    }

    pub(super) fn close(&mut self, descriptor: Descriptor) -> CallResult<()> {
        let entry = self.files.entries.get_mut(descriptor.0 as usize);
        match entry.and_then(Option::take) {
            Some(Entry::Console(channel)) => {
                Ok(self.files.console[channel as usize].close(self.console)?)
            }
            Some(Entry::File(file)) => Ok(file.close()?),
            None => Err(CallError::errno(libc::EBADF)),
        }
    }
}
