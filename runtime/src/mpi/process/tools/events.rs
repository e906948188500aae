//! Events. They are kept as they happen, and their callbacks run when the call of MPI ends, under no lock.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::mem::offset_of;

use moc_calls::abi;

use super::{Object, fail, index_of, row, text};
use crate::mpi::base::argument::Text;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::info::Info;
use crate::mpi::process::Process;
pub use crate::p2p::monitor::Event;
use crate::p2p::monitor::Happening;
use crate::p2p::{Transport, transport};

const ALL: &[(&str, Happening, &str)] = &[
    (
        "message_sent",
        Happening::Sent,
        "A send of the program's has begun",
    ),
    (
        "message_matched",
        Happening::Matched,
        "A message has met its receive",
    ),
    (
        "message_unexpected",
        Happening::Unexpected,
        "A message has come before its receive",
    ),
];
/// An SPE has none.
pub(super) const KINDS: &[(&str, Happening, &str)] =
    ALL.split_at(if cfg!(spu) { 0 } else { ALL.len() }).0;

/// What each has: a name, a datatype, and a place and a size in the [`Event`]. The peer is a rank in
/// `MPI_COMM_WORLD`.
pub const ELEMENTS: [(&str, usize, usize, usize); 3] = [
    ("peer", abi::MPI_INT, offset_of!(Event, peer), 4),
    ("tag", abi::MPI_INT, offset_of!(Event, tag), 4),
    ("bytes", abi::MPI_COUNT, offset_of!(Event, bytes), 8),
];
/// The one enumeration, which names those.
pub const ELEMENT_NAMES: Handle = Handle(1);

const TICKS_PER_SECOND: f64 = 1e9;

/// A tool's function. It also gets the registration, the safety that is asked of it, and the tool's state.
pub type OnEvents = dyn Fn(&Event, Handle, i32, *mut u8);
/// The same for the number of events that were dropped.
pub type OnLoss = dyn Fn(usize, Handle, i32, *mut u8);

#[derive(Clone)]
pub(super) struct Registration {
    happening: Happening,
    /// By how safe they are, each with its state.
    listeners: Vec<(i32, Rc<OnEvents>, *mut u8)>,
    on_loss: Option<Rc<OnLoss>>,
}

impl Event {
    pub fn timestamp(&self) -> i64 {
        (self.seconds * TICKS_PER_SECOND) as i64
    }
}

impl<M: Machine> Process<M> {
    fn with_registration<R>(
        &self,
        handle: Handle,
        work: impl FnOnce(&mut Registration) -> R,
    ) -> Outcome<R> {
        self.with_tools(|tools| match tools.objects.get_mut(handle) {
            Some(Object::Registration(it)) => Ok(work(it)),
            _ => fail(abi::MPI_T_ERR_INVALID_HANDLE),
        })
    }

    /// How safe a callback must be.
    pub fn required_safety(&self) -> i32 {
        match self.engine().is_some_and(|it| it.has_lock()) {
            true => abi::MPI_T_CB_REQUIRE_THREAD_SAFE,
            false => abi::MPI_T_CB_REQUIRE_NONE,
        }
    }

    /// Calls the callbacks of the events so far, unless one is running. The caller holds no lock.
    pub fn deliver_events(&self) {
        let set_delivering =
            |value| self.with_tools(|it| Ok(core::mem::replace(&mut it.is_delivering, value)));
        if set_delivering(true).unwrap_or(true) {
            return;
        }
        let (events, dropped) = self
            .with_engine(|engine| transport!(engine.take_events()))
            .unwrap_or_default();
        let safety = self.required_safety();
        let registration = |(handle, object): (Handle, &Object)| match object {
            Object::Registration(it) => Some((handle, it.clone())),
            _ => None,
        };
        let registrations = || {
            self.with_tools(|it| {
                Ok(it
                    .objects
                    .iter()
                    .filter_map(registration)
                    .collect::<Vec<_>>())
            })
            .unwrap_or_default()
        };
        // A callback may free a registration.
        for event in &events {
            for (handle, it) in registrations()
                .iter()
                .filter(|it| it.1.happening == event.happening)
            {
                it.listeners
                    .iter()
                    .find(|it| it.0 >= safety)
                    .inspect(|(_, listener, state)| listener(event, *handle, safety, *state));
            }
        }
        for (handle, it) in (dropped > 0).then(registrations).iter().flatten() {
            let state = it
                .listeners
                .iter()
                .find(|it| it.0 >= safety)
                .map_or(core::ptr::null_mut(), |it| it.2);
            it.on_loss
                .as_ref()
                .inspect(|listener| listener(dropped, *handle, safety, state));
        }
        _ = set_delivering(false);
    }

    pub fn t_event_get_num(&self) -> Outcome<usize> {
        self.require_tools().map(|()| KINDS.len())
    }

    pub fn t_event_get_index(&self, name: &[u8]) -> Outcome<usize> {
        self.require_tools()
            .and(index_of(KINDS.iter().map(|it| it.0), name))
    }

    /// Its name and its description.
    pub fn describe_event(&self, index: i32) -> Outcome<(Text, Text)> {
        self.require_tools()
            .and_then(|()| row(KINDS, index))
            .map(|it| (text(it.0), text(it.2)))
    }

    pub fn t_event_handle_alloc(&self, index: i32, _object: *mut u8) -> Outcome<Handle> {
        self.with_tools(|tools| {
            let registration = Registration {
                happening: row(KINDS, index)?.1,
                listeners: Vec::new(),
                on_loss: None,
            };
            Ok(tools.objects.insert(Object::Registration(registration)))
        })
    }

    pub fn free_registration(&self, handle: Handle) -> Outcome {
        self.deliver_events();
        self.with_registration(handle, |_| ())?;
        self.with_tools(|tools| Ok(_ = tools.objects.remove(handle)))
    }

    pub fn set_listener(
        &self,
        handle: Handle,
        safety: i32,
        state: *mut u8,
        listener: Option<Rc<OnEvents>>,
    ) -> Outcome {
        self.with_registration(handle, |it| {
            it.listeners.retain(|it| it.0 != safety);
            if let Some(listener) = listener {
                it.listeners.insert(
                    it.listeners.partition_point(|it| it.0 < safety),
                    (safety, listener, state),
                );
            }
        })
    }

    pub fn set_drop_listener(&self, handle: Handle, listener: Option<Rc<OnLoss>>) -> Outcome {
        self.with_registration(handle, |it| it.on_loss = listener)
    }

    /// No hint has a meaning.
    pub fn t_event_handle_set_info(&self, handle: Handle) -> Outcome {
        self.with_registration(handle, |_| ())
    }

    pub fn t_event_handle_get_info(&self, handle: Handle) -> Outcome<Info> {
        self.with_registration(handle, |_| Info::default())
    }

    pub fn t_event_callback_set_info(&self, handle: Handle, _safety: i32) -> Outcome {
        self.t_event_handle_set_info(handle)
    }

    pub fn t_event_callback_get_info(&self, handle: Handle, _safety: i32) -> Outcome<Info> {
        self.t_event_handle_get_info(handle)
    }

    pub fn t_source_get_num(&self) -> Outcome<usize> {
        self.require_tools().map(|()| KINDS.len().min(1))
    }

    fn require_source(&self, index: i32) -> Outcome {
        row(&[()][..self.t_source_get_num()?], index).copied()
    }

    pub fn t_source_get_info(&self, index: i32) -> Outcome<(Text, Text, i32, i64, i64, Info)> {
        self.require_source(index)?;
        let description = text("This rank's messages, by the host's monotonic clock");
        Ok((
            text("rank"),
            description,
            abi::MPI_T_SOURCE_ORDERED,
            TICKS_PER_SECOND as i64,
            i64::MAX,
            Info::default(),
        ))
    }

    pub fn t_source_get_timestamp(&self, index: i32) -> Outcome<i64> {
        self.require_source(index)
            .map(|()| (M::seconds(None) * TICKS_PER_SECOND) as i64)
    }

    pub fn t_enum_get_info(&self, handle: Handle) -> Outcome<(usize, Text)> {
        self.require_tools()?;
        match handle {
            ELEMENT_NAMES => Ok((ELEMENTS.len(), text("message"))),
            _ => fail(abi::MPI_T_ERR_INVALID_HANDLE),
        }
    }

    pub fn t_enum_get_item(&self, handle: Handle, index: i32) -> Outcome<(i32, Text)> {
        self.t_enum_get_info(handle)?;
        Ok((index, text(row(&ELEMENTS, index)?.0)))
    }
}
