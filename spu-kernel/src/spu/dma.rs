//! Commands for the MFC, and waiting for their tag groups.

use super::channel;

/// The most bytes that one command moves.
pub const LARGEST_TRANSFER: u32 = 16 * 1024;

/// An MFC command. A *fenced* one waits for the earlier commands of its tag group; one with a
/// *barrier* also holds back the later ones.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Command {
    Put = 0x20,
    PutBarrier = 0x21,
    PutFenced = 0x22,
    Get = 0x40,
    GetBarrier = 0x41,
    GetFenced = 0x42,
    /// Gathers what a list names. The low word of the effective address is the list's own address,
    /// and the size is the list's.
    GetList = 0x44,
    /// Writes a signal register from word 3 of a quadword; the size is 4.
    Signal = 0xa0,
    SignalBarrier = 0xa1,
    SignalFenced = 0xa2,
    /// These three move one line of main storage at once, outside the queue: `putlluc`, `putllc` and
    /// `getllar`.
    PutLine = 0xb0,
    PutIfReserved = 0xb4,
    GetAndReserve = 0xd0,
    /// Orders all commands of the queue, whatever their tags.
    Barrier = 0xc0,
    Eieio = 0xc8,
    Sync = 0xcc,
}

/// Adds a command to the MFC's queue, waiting until that has room.
///
/// # Safety
///
/// Until the tag group is idle, the `size` bytes at `local` must stay allocated and unwritten,
/// and for a get also unread. The same goes for any local store that `effective` lies in.
#[inline(always)]
pub unsafe fn enqueue(command: Command, local: *const u8, effective: u64, size: u32, tag: u32) {
    channel::LOCAL_ADDRESS.write(local.expose_provenance() as u32);
    channel::EFFECTIVE_ADDRESS_HIGH.write((effective >> 32) as u32);
    channel::EFFECTIVE_ADDRESS_LOW.write(effective as u32);
    channel::SIZE.write(size);
    channel::TAG.write(tag);
    channel::COMMAND.write(command as u32);
}

/// How many commands the queue takes without waiting.
#[inline(always)]
pub fn free_entries() -> u32 {
    channel::COMMAND.count()
}

/// When [`idle_tags`] returns.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Until {
    Now = 0,
    AnyIdle = 1,
    AllIdle = 2,
}

/// The tag groups among `tags`, a bit for each, that have no command outstanding. The program's
/// own tag mask is left as it was.
#[inline(always)]
pub fn idle_tags(tags: u32, until: Until) -> u32 {
    let saved = channel::TAG_MASK.read();
    channel::SET_TAG_MASK.write(tags);
    let status = |until: Until| {
        channel::REQUEST_TAG_STATUS.write(until as u32);
        channel::TAG_STATUS.read()
    };
    // Only this request replaces one of the program's, and any status that it has left unread.
    let idle = match (status(Until::Now), until) {
        (idle, Until::Now) => idle,
        _ => status(until),
    };
    channel::SET_TAG_MASK.write(saved);
    idle
}
