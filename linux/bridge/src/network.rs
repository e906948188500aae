//! What a bridge needs of the system's MPI.

use moc_shm::hosts::Host;

/// Keeps one series of messages apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub u16);

/// Room for a message, which stays where it is however the buffer is moved.
pub struct Buffer {
    pub room: &'static mut [u8],
    /// How much of the room the message takes.
    pub length: usize,
}

impl Buffer {
    pub fn message(&self) -> &[u8] {
        &self.room[..self.length]
    }
}

/// Buffers of one size that are not in use. The last one used, which is likeliest to be in the
/// cache, is the next. They are never freed.
pub(crate) struct Pool {
    bytes: usize,
    spare: Vec<Buffer>,
}

impl Pool {
    /// It uses these buffers before any memory of its own.
    pub fn new(bytes: usize, first: impl IntoIterator<Item = &'static mut [u8]>) -> Self {
        let buffer = |room| Buffer { room, length: 0 };
        let spare = first.into_iter().map(buffer).collect();
        Self { bytes, spare }
    }

    /// An empty message.
    pub fn take(&mut self) -> Buffer {
        self.spare.pop().unwrap_or_else(|| Buffer {
            room: vec![0; self.bytes].leak(),
            length: 0,
        })
    }

    pub fn give(&mut self, buffer: Buffer) {
        self.spare.push(Buffer {
            length: 0,
            ..buffer
        });
    }
}

/// Messages between bridges. Those of one sender with one tag meet the receives in order. An error
/// ends the process.
pub trait Network {
    /// A send or a receive that is under way. It owns its buffer.
    type Transfer;

    fn host(&self) -> Host;
    fn hosts(&self) -> u32;
    /// Waits for every bridge's bytes, which all have one length, and returns them in order.
    fn gather(&mut self, own: &[u8]) -> Vec<u8>;

    fn send(&mut self, to: Host, tag: Tag, buffer: Buffer) -> Self::Transfer;
    /// Starts to receive from one host, or from any.
    fn receive(&mut self, from: Option<Host>, tag: Tag, buffer: Buffer) -> Self::Transfer;
    /// Makes progress, and returns the buffer if the transfer has ended. It is not asked again.
    fn test(&mut self, transfer: &mut Self::Transfer) -> Option<Buffer>;
    /// Ends a receive that nothing will match.
    fn cancel(&mut self, receive: Self::Transfer);
}
