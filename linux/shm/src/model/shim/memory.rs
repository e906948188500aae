//! The shared memory of the execution that loom is exploring.
//!
//! Loom must know its atomics and cells before any thread starts. So each execution begins with
//! pools of them, and a place in memory gets one when it is first used. A model therefore need not
//! know the layout.

use std::cell::{LazyCell, RefCell};
use std::fs::File;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;
use std::{io, ptr, slice};

use loom::cell::UnsafeCell;
use loom::sync::{Condvar, Mutex, atomic};

use super::AtomicU32;

/// The size of the one file that an execution has, and of all its reservations. Few pages are used.
const FILE_BYTES: usize = 8 << 20;
const RESERVED_BYTES: usize = 120 << 20;
const PAGE_BYTES: usize = 64 * 1024;

/// How the machine of a model behaves.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub has_fences: bool,
    /// A sleep that expects this value times out at once. No other ever does.
    pub times_out_at: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Key {
    Address(usize),
    Number(u64),
}

pub(super) struct Pool<T> {
    unused: Vec<Rc<T>>,
    used: Vec<(Key, Rc<T>)>,
}

impl<T: Default> Pool<T> {
    fn new(size: usize) -> Self {
        Self {
            unused: (0..size).map(|_| Rc::default()).collect(),
            used: Vec::new(),
        }
    }

    pub fn get(&mut self, key: Key) -> Rc<T> {
        let place = self
            .used
            .iter()
            .position(|it| it.0 == key)
            .unwrap_or_else(|| {
                self.used.push((
                    key,
                    self.unused.pop().expect("the model needs a larger pool"),
                ));
                self.used.len() - 1
            });
        self.used[place].1.clone()
    }
}

#[derive(Default)]
pub(super) struct Futex {
    pub queue: Mutex<()>,
    pub sleepers: Condvar,
}

pub(super) struct Execution {
    pub options: Options,
    pub clock: Duration,
    pub atomics_made: u32,
    pub words: Pool<atomic::AtomicU32>,
    pub doublewords: Pool<atomic::AtomicU64>,
    futexes: Pool<Futex>,
    /// One for each address at which an access to plain memory has begun. In them, loom finds any
    /// two accesses that nothing orders.
    cells: Pool<UnsafeCell<()>>,
    /// The plain memory that has been written, to be cleared for the next execution.
    written: Vec<Range<usize>>,
    /// The end of the reservations.
    reserved: usize,
    /// Reserved addresses that have been mapped, each with the address in the file of the first.
    mappings: Vec<(Range<usize>, usize)>,
}

thread_local! {
    /// All of a model's threads run on the thread of its test.
    static EXECUTION: RefCell<Option<Execution>> = const { RefCell::new(None) };
    /// The address of the file, which the reservations follow.
    static FILE: LazyCell<usize> = LazyCell::new(|| {
        let memory = vec![0_u8; PAGE_BYTES + FILE_BYTES + RESERVED_BYTES].leak();
        memory.as_mut_ptr().expose_provenance().next_multiple_of(PAGE_BYTES)
    });
}

fn in_file(position: u64) -> usize {
    FILE.with(|file| **file) + position as usize
}

fn pointer(address: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address)
}

/// Begins an execution with memory that is all zeros.
pub fn begin_execution(options: Options) {
    let last = EXECUTION.replace(Some(Execution {
        options,
        clock: Duration::ZERO,
        atomics_made: 0,
        words: Pool::new(32),
        doublewords: Pool::new(48),
        futexes: Pool::new(4),
        cells: Pool::new(8),
        written: Vec::new(),
        reserved: in_file(FILE_BYTES as u64),
        mappings: Vec::new(),
    }));
    for range in last.into_iter().flat_map(|last| last.written) {
        // SAFETY: it lies in this thread's memory, and the last execution's threads have ended.
        unsafe { pointer(range.start).write_bytes(0, range.len()) };
    }
}

/// `work` must not call loom, which might switch to another thread.
pub(super) fn with_execution<R>(work: impl FnOnce(&mut Execution) -> R) -> R {
    EXECUTION.with_borrow_mut(|execution| work(execution.as_mut().expect("no model is running")))
}

impl Execution {
    /// The address in the file that a mapped one stands for. Any other stands for itself.
    pub fn resolve(&self, address: usize) -> usize {
        let mapping = self.mappings.iter().find(|it| it.0.contains(&address));
        mapping.map_or(address, |(range, file)| file + (address - range.start))
    }

    /// The memory that a range stands for, and its cells.
    fn access(&mut self, start: usize, bytes: usize) -> (Range<usize>, Vec<Rc<UnsafeCell<()>>>) {
        let range = self.resolve(start)..self.resolve(start) + bytes;
        assert!(
            in_file(0) <= range.start && range.end <= self.reserved,
            "this is not shared memory"
        );
        self.cells.get(Key::Address(range.start));
        let is_within = |key| matches!(key, Key::Address(address) if range.contains(&address));
        let cells = self.cells.used.iter().filter(|it| is_within(it.0));
        let cells = cells.map(|it| it.1.clone()).collect();
        (range, cells)
    }
}

pub(super) fn futex(word: &AtomicU32) -> Rc<Futex> {
    let key = word.key();
    with_execution(|execution| execution.futexes.get(key))
}

/// Counts as a read of those bytes, now.
///
/// # Safety
/// They are not used after the execution.
#[track_caller]
pub unsafe fn shared_bytes<'a>(start: *const u8, bytes: usize) -> &'a [u8] {
    let (range, cells) = with_execution(|execution| execution.access(start.addr(), bytes));
    for cell in cells {
        cell.with(drop);
    }
    // SAFETY: the range lies in this thread's memory, and loom has found no race.
    unsafe { slice::from_raw_parts(pointer(range.start), bytes) }
}

/// Counts as a write of those bytes, now.
///
/// # Safety
/// As for [`shared_bytes`].
#[track_caller]
pub unsafe fn shared_bytes_mut<'a>(start: *mut u8, bytes: usize) -> &'a mut [u8] {
    let (range, cells) = with_execution(|execution| execution.access(start.addr(), bytes));
    for cell in cells {
        cell.with_mut(drop);
    }
    with_execution(|execution| execution.written.push(range.clone()));
    // SAFETY: as above.
    unsafe { slice::from_raw_parts_mut(pointer(range.start), bytes) }
}

pub fn reserve(bytes: usize) -> io::Result<*mut u8> {
    with_execution(|execution| {
        let start = execution.reserved;
        execution.reserved += bytes.next_multiple_of(PAGE_BYTES);
        assert!(execution.reserved <= in_file((FILE_BYTES + RESERVED_BYTES) as u64));
        Ok(pointer(start))
    })
}

/// The execution's one file, whichever was asked for.
pub struct SharedFile;

impl SharedFile {
    pub fn location(&self) -> (i32, u64) {
        (0, 0)
    }

    pub unsafe fn unmap(&self) {}

    pub fn new(_file: &File) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn grow(&self, bytes: u64) -> io::Result<()> {
        assert!(bytes <= FILE_BYTES as u64);
        Ok(())
    }

    pub fn discard(&self, _position: u64, _bytes: usize) {}

    pub fn map(&self, position: u64, _bytes: usize) -> io::Result<*mut u8> {
        Ok(pointer(in_file(position)))
    }

    /// # Safety
    /// None is needed here.
    pub unsafe fn map_at(&self, place: *mut u8, position: u64, bytes: usize) -> io::Result<()> {
        let mapping = (place.addr()..place.addr() + bytes, in_file(position));
        with_execution(|execution| execution.mappings.push(mapping));
        Ok(())
    }
}
