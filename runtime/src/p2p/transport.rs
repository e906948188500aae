//! An endpoint's interface, without its fabric.
//!
//! A host process learns at `MPI_Init` which fabric it has. The layers above are compiled once, over
//! an [`Either`] of the endpoints that it may be; an SPE's are compiled over its one endpoint. Calls
//! are static, so a program links only the methods that it reaches.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ptr::NonNull;

use super::endpoint::{Job, TypeCheck};
use super::monitor::{Event, Measure, Monitor};
use super::protocol::{Mode, Offer, Stream};
use super::request::Handle;
use super::trace::Step;
use super::wait_state::{Awaited, Handles, WaitEntry};
use super::{Backend, Endpoint, MatchedMessage};
use crate::datatype::Buffer;
use crate::fabric::capability::{ExternalRanks, Lock, ProcessName, Refusal, RemoteMemory};
use crate::tunables::Tunables;
use crate::types::{
    Communicator, Data, Destination, Element, Error, MatchBits, Pattern, Rank, Rows, Status, Tree,
};
use crate::wire::{Envelope, MessageId, Remarks};

/// One of two transports. The code of the first is inlined, and the second's is kept out of its way.
pub enum Either<A, B> {
    Likely(A),
    Unlikely(B),
}

#[cold]
#[inline(never)]
fn out_of_line<R>(call: impl FnOnce() -> R) -> R {
    call()
}

macro_rules! transport {
    (|$endpoint:ident| $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $(= $body:expr)?;)*) => {
        /// What an [`Engine`](super::Engine) asks of an [`Endpoint`].
        #[allow(clippy::missing_safety_doc, reason = "each has the contract of the endpoint's method")]
        pub trait Transport: 'static {
            $(#[doc(hidden)] unsafe fn $name(&mut self $(, $argument: $type)*) $(-> $result)?;)*
        }

        #[allow(unsafe_op_in_unsafe_fn, reason = "they only pass their contracts on")]
        impl<F: Backend> Transport for Endpoint<F> {$(
            #[inline(always)]
            unsafe fn $name(&mut self $(, $argument: $type)*) $(-> $result)? {
                let $endpoint = self;
                transport!(@first $($body,)? Endpoint::$name($endpoint $(, $argument)*))
            }
        )*}

        #[allow(unsafe_op_in_unsafe_fn, reason = "they only pass their contracts on")]
        impl<A: Transport, B: Transport> Transport for Either<A, B> {$(
            #[inline(always)]
            unsafe fn $name(&mut self $(, $argument: $type)*) $(-> $result)? {
                match self {
                    Self::Likely(it) => it.$name($($argument),*),
                    Self::Unlikely(it) => out_of_line(move || it.$name($($argument),*)),
                }
            }
        )*}
    };
    (@first $first:expr $(, $rest:expr)?) => { $first };
}

// A method without a body is the endpoint's own of that name.
transport! { |endpoint|
    fn job() -> Job;
    fn tunables() -> &Tunables;
    fn charge_call() = endpoint.fabric.charge_call();
    fn trace(step: Step) = endpoint.fabric.trace(step);
    fn tree(communicator: &Communicator, root: u32) -> Option<Tree> =
        endpoint.fabric.hierarchy()?.tree(communicator, root);
    fn is_spe(rank: Rank) -> bool = endpoint.fabric.is_spe(rank);
    fn allocate_mapped(bytes: usize) -> Option<NonNull<u8>> = endpoint.fabric.mapped_memory()?.allocate(bytes);
    fn free_mapped(block: *mut u8) -> bool = endpoint.fabric.mapped_memory().is_some_and(|it| it.free(block));
    fn remote_memory() -> Option<&mut dyn RemoteMemory> = endpoint.fabric.remote_memory();
    fn external_ranks() -> Option<&mut dyn ExternalRanks> = endpoint.fabric.external_ranks();
    fn admit(name: ProcessName) -> Result<Rank, Refusal>;
    fn release_if_ended(rank: Rank);
    fn is_idle() -> bool = endpoint.sends_under_way | endpoint.receives_under_way == 0 && !endpoint.matcher.has_unexpected();
    fn insists_on_types() -> bool = endpoint.type_check == TypeCheck::Strict;
    fn insist_on_types() = (endpoint.type_check, endpoint.ignores_types) = (TypeCheck::Strict, false);
    fn admit_threads() -> Option<Box<dyn Lock>> = {
        let lock = endpoint.fabric.threads()?.admit_threads();
        endpoint.is_shared = true;
        Some(lock)
    };

    fn try_send(data: Data, to: Destination) -> bool;
    fn try_send_mutual(data: Data, to: Destination) -> bool;
    fn try_offer(data: Data, to: Destination, mode: Mode) -> Option<Offer>;
    fn try_finish_offer(offer: Offer) -> bool;
    fn end_offer(id: MessageId) -> bool;
    fn new_send(data: Data, to: Destination) -> Result<Handle, Error>;
    fn begin_send(send: Handle, mode: Mode) -> Result<(), Error>;
    fn begin_buffered(send: Handle) -> Result<(), Error>;
    fn send_bare(to: Rank, envelope: &Envelope) -> Result<(), Error>;
    fn accept_rows();
    fn start_rows(rows: Rows, contents: (Element, Remarks), to: Destination, mode: Mode) -> Option<Handle>;
    fn start_spilled(buffer: &Buffer, contents: (Element, Remarks), to: Destination, mode: Mode) -> Option<Handle>;
    fn require_free_id() -> Result<(), Error>;

    fn try_receive(data: Data, from: Pattern) -> Option<Envelope> = endpoint.try_receive::<false>(data, from);
    fn try_receive_typed(data: Data, from: Pattern) -> Option<Envelope> = endpoint.try_receive::<true>(data, from);
    fn try_receive_compactly(data: Data, from: Pattern) -> Option<Envelope>;
    fn linger_for(from: Rank) -> bool =
        endpoint.ignores_types && !endpoint.matcher.has_unexpected() && endpoint.linger(|it| it.has_arrival(from));
    fn has_arrival(from: Rank) -> bool;
    fn try_receive_mutual(data: Data, from: Pattern, tag: i32) -> bool;
    fn new_receive(data: Data, from: Pattern) -> Result<Handle, Error>;
    fn new_streamed_receive(data: Data, from: Pattern, stream: Stream) -> Result<Handle, Error>;
    fn post(receive: Handle, from: Pattern);
    fn post_ahead(receive: Handle, from: Pattern);
    fn discard(unposted: Handle) = {
        endpoint.free_temporary(unposted.get());
        endpoint.pool.free(unposted);
    };
    fn peek(from: Pattern) -> Option<Status>;
    fn try_peek(from: Pattern, spins: bool) -> Option<Status>;
    fn match_message(from: Pattern) -> Option<MatchedMessage>;
    fn post_matched(receive: Handle, message: MatchedMessage);

    fn is_done(request: Handle) -> bool;
    fn finish(request: Handle) -> Status;
    fn cancel(request: Handle);
    fn detach(request: Handle);
    fn sweep() -> bool;

    fn has_pipeline(peer: Rank) -> bool;
    fn stop_awaiting_chunks();
    fn copy(from: *const u8, to: *mut u8, bytes: usize);

    fn advance() -> bool;
    fn yield_now() = endpoint.fabric.yield_now();
    fn idle() -> bool = endpoint.fabric.idle();
    fn stop_idling() = endpoint.fabric.stop_idling();
    fn flush() = endpoint.fabric.flush();

    fn set_monitor(is_on: bool, clock: Option<fn() -> f64>);
    fn replace_monitor(new: Option<Box<Monitor>>) -> Option<Box<Monitor>>;
    fn take_events() -> (Vec<Event>, usize);
    fn measure(measure: Measure) -> u64;

    fn report_wait_state(call: WaitEntry, awaited: Awaited);
    fn report_leftovers(handles: &Handles);
    fn find_stray() -> Option<(Rank, MatchBits)>;
}
