//! The large model's addresses, on which the compiler, the linker, the kernel and the host agree.
//!
//! A pointer below [`LOCAL_END`] is an address in the local store. Any other is *far*: its top bits
//! choose a *window*, whose entry in `__moc_windows` leads to main storage. The SPU reaches that
//! through a cache of *lines*, each of which lies in a *slot* of the local store.
//!
//! The compiler includes this file by its path, so it must stand alone.

/// The first pointer that is not in the local store.
pub const LOCAL_END: u32 = 1 << LOCAL_BITS;
pub const LOCAL_BITS: u32 = 18;

/// The bytes of a line, and the alignment of a slot.
pub const LINE: u32 = 1 << LINE_BITS;
pub const LINE_BITS: u32 = 11;
/// The cache has at most so many slots, and at least so many.
pub const MOST_SLOTS: u32 = 64;
pub const FEWEST_SLOTS: u32 = 4;

/// A variable or an allocation of this size starts a line.
pub const BULK: u32 = 8 * LINE;

/// The pointers of one window. An entry is a quadword: the 64-bit number that is added to a pointer
/// to give its effective address, the first pointer of its region, and the one after the last. A
/// region is one allocation of main storage, and may fill several windows.
pub const WINDOW: u32 = 1 << WINDOW_BITS;
pub const WINDOW_BITS: u32 = 25;
pub const WINDOWS: usize = 1 << (32 - WINDOW_BITS);

/// Where the linker puts what is not in the local store: overlays, then variables.
pub const FAR_START: u32 = WINDOW;
/// The type of their segments in an executable. It is in ELF's range for operating systems.
pub const FAR_SEGMENT: u32 = 0x6d6f_6301;

/// An overlay is one function after a header of one quadword: the address of its stub, its size,
/// and the address and size of its jump tables. It fills whole units of this many bytes.
pub const OVERLAY_UNIT: u32 = 64;
pub const OVERLAY_HEADER: u32 = 16;
/// A stub is a branch and a word. That has the overlay's size in these low bits, and its distance
/// from [`FAR_START`] above them, both in units.
pub const OVERLAY_SIZE_BITS: u32 = 11;

/// The section of an executable that lists the instructions which are look-ups, a word for each.
pub const LOOKUP_SECTION: &str = ".moc.lookups";

/// With less than this left of the stack, a recursion goes on in main storage. It is enough for a
/// call of the C library or of MPI.
pub const STACK_MARGIN: u32 = 10 * 1024;
