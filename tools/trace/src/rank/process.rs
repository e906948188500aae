//! Observing this process's own calls, for the stream of events, an NVTX tool and the log.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, OnceLock};

use moc_calls::{Call, CallId, abi};
use moc_runtime::p2p::trace::Step;
use moc_runtime::types::Element;
use rustc_hash::FxHashMap;
use tracing::Level;

use super::nvtx::Tool;
use super::site::Sites;
use super::stream::{self, Stream, lock};
use super::{Activity, CallInfo, Operands};
use crate::event::{Event, Nanoseconds, Record, SiteId};

const LOG_TARGET: &str = "moc::call";

/// Whatever wants to know of the process's calls.
pub struct Observers {
    tool: Option<Tool>,
    rank: OnceLock<u32>,
    calls: Mutex<Calls>,
    threads: AtomicU32,
    /// Brings the stream's clock up to a simulated machine's.
    synchronise: fn(),
}

#[derive(Default)]
struct Calls {
    /// By ID, and by whether the name begins with `MOC_`.
    known: FxHashMap<(u32, bool), Known>,
    sites: u32,
}

struct Known {
    name: &'static CStr,
    info: CallInfo,
    /// Whether no other thread can be using the machine meanwhile.
    owns_machine: bool,
    sites: Sites,
}

/// It needs no destructor, so that a program's exit handlers can still make calls.
struct Thread {
    number: Cell<Option<u32>>,
    is_named: Cell<bool>,
    /// A bit for each call in progress, the innermost lowest: [`Known::owns_machine`].
    owns_machine: Cell<u64>,
    activity: std::mem::ManuallyDrop<RefCell<Activity>>,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            number: Cell::new(None),
            is_named: Cell::new(false),
            owns_machine: Cell::new(0),
            activity: std::mem::ManuallyDrop::new(RefCell::new(Activity::new())),
        }
    };
}

static TABLE: LazyLock<Vec<Call>> = LazyLock::new(|| moc_calls::calls().collect());

/// Shows a step of this process's runtime.
pub fn step(step: Step) {
    let Some(stream) = stream::get() else { return };
    THREAD.with(|thread| {
        let event = thread.activity.borrow_mut().step(step, || stream.now());
        if let Some(event) = event {
            // Natively a message is drawn at the start or the end of its call, and needs no time.
            let time = if stream.is_simulated { stream.now() } else { 0 };
            thread.write(stream, time, event);
        }
    });
}

impl Thread {
    fn write(&self, stream: &Stream, time: Nanoseconds, event: Event) {
        stream.write(&Record {
            rank: stream.rank,
            thread: self.number.get().unwrap_or_default(),
            time,
            event,
        });
    }
}

impl Observers {
    /// Starts the log, and returns the observers unless there is none.
    pub fn start(synchronise: fn()) -> Option<Self> {
        crate::log::start();
        let tool = Tool::attach();
        if let Some(stream) = stream::get() {
            let name = std::env::args_os().next().unwrap_or_default();
            let started = Event::Started {
                program: name.to_string_lossy().into(),
                unit: stream.is_simulated.then(|| "PPU".into()),
            };
            THREAD.with(|thread| thread.write(stream, stream.now(), started));
        }
        let is_logged = tracing::enabled!(target: LOG_TARGET, Level::TRACE);
        (tool.is_some() || stream::get().is_some() || is_logged).then(|| Self {
            tool,
            rank: OnceLock::new(),
            calls: Mutex::default(),
            threads: AtomicU32::new(0),
            synchronise,
        })
    }

    /// Takes note of the process's rank, once it has one.
    pub fn joined(&self, rank: u32) {
        self.rank.get_or_init(|| rank);
    }

    /// A call begins, with its arguments widened.
    ///
    /// # Safety
    /// The pointers among them are null, or as the standard asks.
    #[inline(never)]
    pub unsafe fn enter(&self, call: CallId, is_moc: bool, arguments: &[i64]) {
        let anchor = 0_u8;
        let anchor = std::hint::black_box(&raw const anchor);
        let name = THREAD.with(|thread| {
            if thread.number.get().is_none() {
                // ORDER: relaxed, since it only numbers the threads.
                (thread.number).set(Some(self.threads.fetch_add(1, Ordering::Relaxed)));
            }
            self.name_thread(thread);
            self.record_entry(thread, (call, is_moc), &Passed(arguments), anchor)
        });
        if let Some(tool) = &self.tool {
            tool.push(name);
        }
    }

    fn record_entry(
        &self,
        thread: &Thread,
        (call, is_moc): (CallId, bool),
        passed: &Passed,
        anchor: *const u8,
    ) -> &'static CStr {
        let Calls { known, sites } = &mut *lock(&self.calls);
        let known = (known.entry((call.0, is_moc))).or_insert_with(|| Known::new(call, is_moc));
        let (name, arguments) = (known.name, known.info.arguments(passed));
        tracing::trace!(
            target: LOG_TARGET,
            rank = self.rank.get(),
            peer = arguments.peer,
            tag = arguments.tag,
            bytes = arguments.bytes,
            "{}",
            name.to_string_lossy()
        );
        let Some(stream) = stream::get() else {
            return name;
        };
        let site = known.sites.find(anchor, |place| {
            let call = name.to_string_lossy().into();
            thread.write(stream, 0, Event::Site { call, place });
            *sites += 1;
            SiteId(*sites - 1)
        });
        (thread.owns_machine).update(|bits| bits << 1 | u64::from(known.owns_machine));
        let now = self.now(thread, stream);
        thread.activity.borrow_mut().enter(now);
        thread.write(stream, now, Event::Entered(site, arguments));
        if let Some(naming) = known.info.naming(passed) {
            thread.write(stream, now, naming);
        }
        name
    }

    /// The thread's innermost call returns.
    pub fn exit(&self) {
        THREAD.with(|thread| {
            self.name_thread(thread);
            if let Some(tool) = &self.tool {
                tool.pop();
            }
            let Some(stream) = stream::get() else { return };
            let now = self.now(thread, stream);
            thread.owns_machine.update(|bits| bits >> 1);
            let event = thread.activity.borrow_mut().exit(now);
            if let Some(event) = event {
                thread.write(stream, now, event);
            }
        });
    }

    fn now(&self, thread: &Thread, stream: &Stream) -> Nanoseconds {
        if stream.is_simulated && thread.owns_machine.get() & 1 == 1 {
            (self.synchronise)();
        }
        stream.now()
    }

    fn name_thread(&self, thread: &Thread) {
        if let (Some(tool), Some(&rank)) = (&self.tool, self.rank.get())
            && !thread.is_named.replace(true)
        {
            tool.name_thread(rank);
        }
    }
}

impl Known {
    fn new(id: CallId, is_moc: bool) -> Self {
        let prefix = if is_moc { "MOC_" } else { "MPI_" };
        let call = (TABLE.iter())
            .find(|call| CallId::of(&call.name) == id && call.prefixes().contains(&prefix))
            .expect("the entry points are made from the table");
        let name = CString::new(format!("{prefix}{}", call.name)).unwrap_or_default();
        Self {
            name: Box::leak(name.into_boxed_c_str()),
            info: CallInfo::of(call),
            owns_machine: !call.any_time || matches!(&*call.name, "Init" | "Init_thread" | "Wtime"),
            sites: Sites::default(),
        }
    }
}

/// The arguments of a call in progress, whose pointers are null or valid.
struct Passed<'a>(&'a [i64]);

impl Passed<'_> {
    fn pointer<T>(&self, position: usize) -> Option<*const T> {
        let address = self.word(position).filter(|&address| address != 0)?;
        Some(std::ptr::with_exposed_provenance(address as usize))
    }
}

impl Operands for Passed<'_> {
    fn word(&self, position: usize) -> Option<i64> {
        self.0.get(position).copied()
    }

    fn count(&self, position: usize) -> Option<i64> {
        self.word(position)
    }

    fn text(&self, position: usize) -> Option<String> {
        // SAFETY: the table says that it is a string.
        let text = unsafe { CStr::from_ptr(self.pointer::<c_char>(position)?) }.to_bytes();
        let kept = text.len().min(abi::MPI_MAX_OBJECT_NAME as usize - 1);
        Some(String::from_utf8_lossy(&text[..kept]).into())
    }

    fn handle(&self, position: usize) -> Option<u64> {
        // SAFETY: the table says that it points at a handle.
        Some(unsafe { self.pointer::<usize>(position)?.read() } as u64)
    }

    fn size_of(&self, element: Element) -> usize {
        element.size()
    }
}
