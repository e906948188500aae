//! The seam between the C interface and a machine.
//!
//! The interface is not generic. It calls the functions declared here, and the crate that knows the
//! machine defines them with [`bind!`](crate::bind), as a program supplies a global allocator.
//! Link-time optimisation inlines across the seam, and unlike a table of methods it lets the linker
//! drop what a program does not call.

use alloc::boxed::Box;
use core::cell::Cell;
use core::ptr::null_mut;

pub use crate::error::latest_error;
pub use moc_calls::{CallId, Report, Signature};
pub use moc_runtime::datatype::Rows;
pub use moc_runtime::{
    Alarm, Blocks, Claimed, Communicator, Data, Destination, Element, Error, Fabric, Handle,
    Handles, Mode, Pattern, Reduction, Runtime, Status,
};

/// What a rank learns when it joins its job.
#[derive(Clone, Copy)]
pub struct Job {
    pub world: Communicator,
    /// Whether this is a native rank of a job with SPEs, whose mixed types travel in their form.
    pub converts: bool,
    /// Empty if the job has one host, and else the host of each rank. An SPE knows only its own.
    pub hosts: &'static [u32],
}

/// The place of the runtime for one fabric. It is empty unless the rank runs on that fabric.
pub struct Slot<F>(Cell<*mut Runtime<F>>);

// SAFETY: one thread at a time is inside the library; see `threads`.
unsafe impl<F> Sync for Slot<F> {}

impl<F: Fabric> Slot<F> {
    pub const fn empty() -> Self {
        Self(Cell::new(null_mut()))
    }

    /// Starts a runtime on the fabric.
    pub fn fill(&self, fabric: F) -> Job {
        let runtime = Box::new(Runtime::new(fabric));
        let job = Job {
            world: runtime.world(),
            converts: F::CONVERTS,
            hosts: &[],
        };
        self.0.set(Box::into_raw(runtime));
        job
    }

    /// Empties the slot. The runtime stays in memory, where other ranks may still write.
    pub fn clear(&self) {
        self.0.set(null_mut());
    }

    /// # Safety
    /// Any earlier reference is not used again, or has been [lent](Self::lend).
    #[inline(always)]
    pub unsafe fn get<'a>(&self) -> Option<&'a mut Runtime<F>> {
        // The mask tells the SPU's compiler where each field is in its quadword.
        // SAFETY: the pointer is null or that of the leaked runtime.
        unsafe { self.0.get().map_addr(|address| address & !15).as_mut() }
    }

    /// Lets `work` reach the runtime through the slot, while the runtime is calling it.
    #[inline(always)]
    pub fn lend<R>(&self, runtime: &mut Runtime<F>, work: impl FnOnce() -> R) -> R {
        let owner = self.0.replace(runtime);
        let result = work();
        self.0.set(owner);
        result
    }
}

/// The work that [`set_background`] turns on.
#[doc(hidden)]
pub fn background() -> bool {
    crate::request::background::turn()
}

macro_rules! seam {
    (
        $d:tt
        machine { $($(#[$doc:meta])* fn $service:ident($($a:ident: $a_type:ty),*) -> $a_result:ty;)* }
        |$runtime:ident| {
            $($(#[$hint:meta])* fn $name:ident($($b:ident: $b_type:ty),*) -> $b_result:ty $body:block)*
        }
    ) => {
        /// What the C interface needs of a machine, besides a runtime.
        pub trait Machine {
            $($(#[$doc])* fn $service($($a: $a_type),*) -> $a_result;)*

            /// What is to see the program's calls.
            fn observer() -> Option<&'static dyn crate::observe::Observer> {
                None
            }
        }

        unsafe extern "Rust" {
            $(
                #[link_name = concat!("__moc_", stringify!($service))]
                pub(crate) safe fn $service($($a: $a_type),*) -> $a_result;
            )*
            $(
                /// The runtime's method of this name, with the same contract. A slot is filled.
                #[link_name = concat!("__moc_", stringify!($name))]
                pub(crate) unsafe fn $name($($b: $b_type),*) -> $b_result;
            )*
        }

        /// Binds the C interface to a [`Machine`](crate::engine::Machine) and the
        /// [`Slot`](crate::engine::Slot)s that it may fill, the likeliest first:
        /// `bind!(Host, [NATIVE, PPU])`.
        #[macro_export]
        macro_rules! bind {
            ($d machine:ty, [$d first:ident $d(, $d other:ident)*]) => {
                #[allow(unsafe_op_in_unsafe_fn, unused_imports, unused_attributes, clippy::unused_unit)]
                const _: () = {
                    use ::moc_capi::engine::*;
                    #[unsafe(no_mangle)]
                    fn __moc_observer() -> Option<&'static dyn ::moc_capi::observe::Observer> {
                        <$d machine as Machine>::observer()
                    }
                    $(
                        #[unsafe(export_name = concat!("__moc_", stringify!($service)))]
                        fn $service($($a: $a_type),*) -> $a_result {
                            <$d machine as Machine>::$service($($a),*)
                        }
                    )*
                    $(
                        #[unsafe(export_name = concat!("__moc_", stringify!($name)))]
                        $(#[$hint])*
                        unsafe fn $name($($b: $b_type),*) -> $b_result {
                            $d(
                                #[cold]
                                #[inline(never)]
                                #[allow(non_snake_case)]
                                unsafe fn $d other(($($b,)*): ($($b_type,)*)) -> $b_result {
                                    use self::$d other as SLOT;
                                    let $runtime = SLOT.get().unwrap_unchecked();
                                    $body
                                }
                                if $d first.get().is_none() {
                                    ::core::hint::cold_path();
                                    if self::$d other.get().is_some() {
                                        // As a tuple, so that only this branch puts them in memory.
                                        return $d other(($($b,)*));
                                    }
                                }
                            )*
                            {
                                use self::$d first as SLOT;
                                let $runtime = SLOT.get().unwrap_unchecked();
                                $body
                            }
                        }
                    )*
                };
            };
        }
    };
}

seam! { $
    machine {
        /// Joins the job and fills a slot, or ends the program with a message.
        fn join() -> Job;
        /// Leaves the job, of which the runtime needs nothing more, and clears the slot.
        fn leave() -> ();
        /// Ends the job as `MPI_Abort` does.
        fn abort(code: i32) -> !;
        /// Ends the job with an error's message.
        fn fail(report: &Report) -> !;
        fn seconds() -> f64;
        /// The resolution of `seconds`.
        fn tick() -> f64;
        /// Stores as much of the host's name as fits, and returns that length.
        fn host_name(room: &mut [u8]) -> usize;
        /// Stores as much as fits of how the rank was started, and returns the whole length. It is
        /// the keys and values of `MPI_INFO_ENV`, each ended by a zero.
        fn describe_start(room: &mut [u8]) -> usize;
        /// The number of the rank's program on the launcher's command line.
        fn application() -> i32;
    }
    |runtime| {
        #[inline(always)]
        fn enter(call: CallId) -> () { runtime.enter(call.0) }
        #[inline(always)]
        fn send(data: Data, to: Destination, mode: Mode) -> Result<(), Error> {
            runtime.send(data, to, mode)
        }
        fn send_and_wait(data: Data, to: Destination, mode: Mode) -> Result<(), Error> {
            runtime.send_and_wait(data, to, mode)
        }
        #[cfg_attr(not(spu), inline(always))]
        fn start_send(data: Data, to: Destination, mode: Mode) -> Result<Handle, Error> {
            runtime.start_send(data, to, mode)
        }
        #[inline(always)]
        fn send_at_once(data: Data, to: Destination) -> bool { runtime.send_at_once(data, to) }
        fn admit_threads() -> Option<Alarm> { runtime.fabric().admit_threads() }
        fn accept_rows() -> () { runtime.fabric().accept_rows() }
        fn start_rows(rows: Rows, element: Element, to: Destination, mode: Mode) -> Option<Handle> {
            runtime.start_rows(rows, element, to, mode)
        }
        fn require_free_id() -> Result<(), Error> { runtime.require_free_id() }
        #[inline(always)]
        fn receive(data: Data, from: Pattern) -> Status { runtime.receive(data, from) }
        fn receive_and_wait(data: Data, from: Pattern) -> Status { runtime.receive_and_wait(data, from) }
        #[cfg_attr(not(spu), inline(always))]
        fn start_receive(data: Data, from: Pattern) -> Result<Handle, Error> {
            runtime.start_receive(data, from)
        }
        fn probe(from: Pattern) -> Status { runtime.probe(from) }
        fn try_probe(from: Pattern) -> Option<Status> { runtime.try_probe(from) }
        fn claim(from: Pattern) -> Option<Claimed> { runtime.claim(from) }
        fn start_claimed(data: Data, claimed: Claimed) -> Result<Handle, Error> {
            runtime.start_claimed(data, claimed)
        }
        #[cfg_attr(not(spu), inline(always))]
        fn is_done(handle: Handle) -> bool { runtime.is_done(handle) }
        fn wait(handle: Handle) -> () { runtime.wait(handle) }
        #[cfg_attr(not(spu), inline(always))]
        fn finish(handle: Handle) -> Status { runtime.finish(handle) }
        fn detach(handle: Handle) -> () { runtime.detach(handle) }
        fn cancel(handle: Handle) -> () { runtime.cancel(handle) }
        fn accept_recalls() -> () { runtime.accept_recalls() }
        fn progress() -> () { runtime.progress() }
        fn wait_until(is_over: &mut dyn FnMut() -> bool) -> () {
            runtime.wait_until(|runtime| SLOT.lend(runtime, &mut *is_over))
        }
        fn set_background(is_on: bool) -> () {
            runtime.set_background(if is_on { Some(|it| SLOT.lend(it, background)) } else { None })
        }
        #[inline(always)]
        fn sign_collective(signature: Signature) -> () { runtime.sign_collective(signature.0) }
        fn barrier(communicator: &Communicator) -> Result<(), Error> { runtime.barrier(communicator) }
        fn broadcast(communicator: &Communicator, data: Data, root: u32) -> Result<(), Error> {
            runtime.broadcast(communicator, data, root)
        }
        fn reduce(communicator: &Communicator, what: Reduction, root: Option<u32>) -> Result<(), Error> {
            runtime.reduce(communicator, what, root)
        }
        #[inline(always)]
        fn all_to_all(communicator: &Communicator, blocks: Blocks, rooms: Blocks) -> Result<(), Error> {
            runtime.all_to_all(communicator, blocks, rooms)
        }
        fn finalize(handles: &Handles) -> Result<(), Error> { runtime.finalize(handles) }
    }
}
