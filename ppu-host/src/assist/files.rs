//! The files that one SPE has open. Streams and descriptors share one table: descriptor *n* is
//! stream *n* + 1, as the standard three are in newlib's protocol.

use super::Host;
use super::c_file::CFile;
use super::store::{CallError, CallResult};
use crate::job::console::Channel;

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

/// What an entry refers to.
pub enum Stream {
    Console(Channel),
    File(CFile),
}

/// One SPE's table of open files.
pub struct Files(Vec<Option<Stream>>);

impl Files {
    /// The three standard streams. Unless `has_input`, standard input is empty.
    pub fn new(has_input: bool) -> Self {
        let input = if has_input {
            CFile::standard_input()
        } else {
            CFile::open(c"/dev/null", c"r")
        };
        Self(vec![
            input.ok().map(Stream::File),
            Some(Stream::Console(Channel::Output)),
            Some(Stream::Console(Channel::Error)),
        ])
    }

    /// Puts `file` in the first free entry.
    pub fn add(&mut self, file: CFile) -> Descriptor {
        let free = self.0.iter().position(Option::is_none).unwrap_or_else(|| {
            self.0.push(None);
            self.0.len() - 1
        });
        self.0[free] = Some(Stream::File(file));
        Descriptor(free as u32)
    }

    pub fn get(&mut self, descriptor: Descriptor) -> CallResult<&mut Stream> {
        let entry = self
            .0
            .get_mut(descriptor.0 as usize)
            .and_then(Option::as_mut);
        entry.ok_or(CallError::errno(libc::EBADF))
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

    pub fn descriptors(&self) -> Vec<Descriptor> {
        let open = (0..).zip(&self.0).filter(|(_, entry)| entry.is_some());
        open.map(|(number, _)| Descriptor(number)).collect()
    }

    pub fn close_all(&mut self) {
        self.0.clear();
    }
}

impl Host<'_> {
    /// The file to read for `descriptor`. Reading standard input first shows any prompt.
    pub(super) fn input(&mut self, descriptor: Descriptor) -> CallResult<&mut CFile> {
        if descriptor == Descriptor::INPUT && self.rank() == 0 {
            self.console.release(0)?;
        }
        self.files.file(descriptor)
    }

    /// Writes all of `bytes`, and returns their number.
    pub(super) fn write(&mut self, descriptor: Descriptor, bytes: &[u8]) -> CallResult<u32> {
        let rank = self.rank();
        match self.files.get(descriptor)? {
            Stream::Console(channel) => self.console.write(rank, *channel, bytes)?,
            Stream::File(file) => file.write(bytes)?,
        }
        Ok(bytes.len() as u32)
    }

    pub(super) fn flush(&mut self, descriptor: Descriptor) -> CallResult<()> {
        let rank = self.rank();
        match self.files.get(descriptor)? {
            Stream::Console(_) => Ok(self.console.flush(rank)?),
            Stream::File(file) => Ok(file.flush()?),
        }
    }

    pub(super) fn close(&mut self, descriptor: Descriptor) -> CallResult<()> {
        let flushed = self.flush(descriptor);
        self.files
            .0
            .get_mut(descriptor.0 as usize)
            .and_then(Option::take);
        flushed
    }
}
