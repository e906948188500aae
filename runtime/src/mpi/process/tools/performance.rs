//! Performance variables, as `unsigned long long`s. A level is always on and can only be read. A count
//! grows while its handle is started.

use alloc::vec::Vec;
use core::cell::Cell;

use moc_calls::abi;

use super::{NO_HANDLE, Object, Tools, fail, index_of, row, text};
use crate::mpi::base::argument::Text;
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::process::Process;
use crate::p2p::monitor::{Count, Measure};
use crate::p2p::{Transport, transport};

use abi::{
    MPI_T_PVAR_CLASS_AGGREGATE as BYTES, MPI_T_PVAR_CLASS_COUNTER as COUNTER,
    MPI_T_PVAR_CLASS_LEVEL as LEVEL,
};

#[derive(Clone, Copy)]
pub(super) enum Source {
    Engine(Measure),
    /// One of [`Machine::transfer_counts`].
    Ppu(usize),
}

const fn counted(count: Count) -> Source {
    Source::Engine(Measure::Counted(count))
}

const ALL: &[(&str, i32, Source, &str)] = &[
    (
        "pending_receives",
        LEVEL,
        Source::Engine(Measure::PendingReceives),
        "The receives that wait for a message or for its payload",
    ),
    (
        "pending_sends",
        LEVEL,
        Source::Engine(Measure::PendingSends),
        "The sends that wait for room in a queue or for their receivers",
    ),
    (
        "unexpected_messages",
        LEVEL,
        Source::Engine(Measure::UnexpectedMessages),
        "The messages that wait here for a receive",
    ),
    (
        "unexpected_bytes",
        LEVEL,
        Source::Engine(Measure::UnexpectedBytes),
        "The bytes of those messages",
    ),
    (
        "unexpected_arrivals",
        COUNTER,
        counted(Count::UnexpectedArrivals),
        "The messages that came before their receives",
    ),
    (
        "messages_sent",
        COUNTER,
        counted(Count::Messages),
        "The messages that were sent, those of collectives too",
    ),
    (
        "inline_bytes_sent",
        BYTES,
        counted(Count::InlineBytes),
        "The bytes that were sent within their envelopes",
    ),
    (
        "eager_bytes_sent",
        BYTES,
        counted(Count::EagerBytes),
        "The bytes that were sent through a queue's ring",
    ),
    (
        "rendezvous_bytes_sent",
        BYTES,
        counted(Count::RendezvousBytes),
        "The bytes that were sent after an RTS",
    ),
    (
        "ppu_memcpy_gets",
        COUNTER,
        Source::Ppu(0),
        "The payloads that the PPU has fetched through a mapped local store",
    ),
    (
        "ppu_dma_gets",
        COUNTER,
        Source::Ppu(1),
        "The payloads that the PPU has fetched by DMA",
    ),
    (
        "ppu_memcpy_puts",
        COUNTER,
        Source::Ppu(2),
        "The payloads that the PPU has delivered through a mapped local store",
    ),
    (
        "ppu_dma_puts",
        COUNTER,
        Source::Ppu(3),
        "The payloads that the PPU has delivered by DMA",
    ),
];

/// An SPE has only the levels.
pub(super) const VARIABLES: &[(&str, i32, Source, &str)] =
    ALL.split_at(if cfg!(spu) { 4 } else { ALL.len() }).0;
pub(super) const OF_MESSAGES: usize = if cfg!(spu) { 4 } else { 9 };

const ALL_HANDLES: Handle = Handle(abi::MPI_T_PVAR_ALL_HANDLES);

/// A handle of a variable.
#[derive(Clone, Copy)]
pub(super) struct Meter {
    session: Handle,
    source: Source,
    is_level: bool,
    /// What it had counted when it was last started or written.
    total: u64,
    /// While it is started: its source's value at that moment.
    since: Option<u64>,
}

impl Meter {
    pub fn needs_monitor(&self) -> bool {
        matches!(self.source, Source::Engine(Measure::Counted(_)))
    }

    fn value(&self, now: u64) -> u64 {
        self.total + self.since.map_or(0, |since| now.saturating_sub(since))
    }

    fn set(&mut self, now: u64, value: u64) {
        (self.total, self.since) = (value, self.since.map(|_| now));
    }
}

impl Tools {
    /// The meters of a session that a handle names.
    fn meters(&self, session: Handle, handle: Handle) -> Outcome<Vec<(Handle, Meter)>> {
        if !matches!(self.objects.get(session), Some(Object::Session)) {
            return fail(abi::MPI_T_ERR_INVALID_SESSION);
        }
        let meters = self
            .objects
            .iter()
            .filter_map(|(own, object)| match object {
                Object::Performance(meter)
                    if meter.session == session && [own, ALL_HANDLES].contains(&handle) =>
                {
                    Some((own, *meter))
                }
                _ => None,
            });
        match meters.collect::<Vec<_>>() {
            none if none.is_empty() && handle != ALL_HANDLES => fail(abi::MPI_T_ERR_INVALID_HANDLE),
            meters => Ok(meters),
        }
    }
}

impl<M: Machine> Process<M> {
    fn sample(&self, source: Source) -> u64 {
        let sample = self.with_engine(|engine| match source {
            Source::Engine(measure) => transport!(engine.measure(measure)),
            Source::Ppu(index) => M::transfer_counts(engine)[index],
        });
        sample.unwrap_or(0)
    }

    /// Changes the counts that a handle names, given their sources' values. A level is `refusal`.
    fn change(
        &self,
        session: Handle,
        handle: Handle,
        refusal: i32,
        change: &dyn Fn(&mut Meter, u64),
    ) -> Outcome {
        for (own, mut meter) in self.with_tools(|it| it.meters(session, handle))? {
            match meter.is_level {
                true if handle == ALL_HANDLES => continue,
                true => return fail(refusal),
                false => {}
            }
            let now = self.sample(meter.source);
            change(&mut meter, now);
            self.with_tools(|tools| {
                Ok(_ = tools
                    .objects
                    .get_mut(own)
                    .map(|it| *it = Object::Performance(meter)))
            })?;
        }
        Ok(())
    }

    fn meter(&self, session: Handle, handle: Handle) -> Outcome<Meter> {
        match (
            self.with_tools(|it| it.meters(session, handle))?.first(),
            handle,
        ) {
            (Some(&(own, meter)), _) if own == handle => Ok(meter),
            _ => fail(abi::MPI_T_ERR_INVALID_HANDLE),
        }
    }

    pub fn t_pvar_get_num(&self) -> Outcome<usize> {
        self.require_tools().map(|()| VARIABLES.len())
    }

    pub fn t_pvar_get_index(&self, name: &[u8], class: i32) -> Outcome<usize> {
        self.require_tools().and(index_of(
            VARIABLES
                .iter()
                .map(|it| if it.1 == class { it.0 } else { "\0" }),
            name,
        ))
    }

    #[expect(clippy::type_complexity, reason = "the results are the standard's")]
    pub fn t_pvar_get_info(
        &self,
        index: i32,
    ) -> Outcome<(Text, i32, i32, Handle, Handle, Text, i32, bool, bool, bool)> {
        let &(name, class, _, description) =
            self.require_tools().and_then(|()| row(VARIABLES, index))?;
        let (verbosity, datatype) = (
            abi::MPI_T_VERBOSITY_USER_BASIC,
            Handle(abi::MPI_UNSIGNED_LONG_LONG),
        );
        let is_level = class == LEVEL;
        Ok((
            text(name),
            verbosity,
            class,
            datatype,
            NO_HANDLE,
            text(description),
            abi::MPI_T_BIND_NO_OBJECT,
            is_level,
            is_level,
            !is_level,
        ))
    }

    pub fn t_pvar_session_create(&self) -> Outcome<Handle> {
        self.with_tools(|tools| Ok(tools.objects.insert(Object::Session)))
    }

    pub fn t_pvar_session_free(&self, session: &Cell<Handle>) -> Outcome {
        self.with_tools(|tools| {
            tools
                .meters(session.get(), ALL_HANDLES)?
                .iter()
                .for_each(|it| _ = tools.objects.remove(it.0));
            Ok(_ = tools.objects.remove(session.replace(NO_HANDLE)))
        })?;
        Ok(_ = self.update_monitor())
    }

    pub fn t_pvar_handle_alloc(
        &self,
        session: Handle,
        index: i32,
        _object: *mut u8,
    ) -> Outcome<(Handle, i32)> {
        let handle = self.with_tools(|tools| {
            tools.meters(session, ALL_HANDLES)?;
            let &(_, class, source, _) = row(VARIABLES, index)?;
            let is_level = class == LEVEL;
            Ok(tools.objects.insert(Object::Performance(Meter {
                session,
                source,
                is_level,
                total: 0,
                since: is_level.then_some(0),
            })))
        })?;
        self.update_monitor();
        Ok((handle, 1))
    }

    pub fn t_pvar_handle_free(&self, session: Handle, handle: &Cell<Handle>) -> Outcome {
        self.meter(session, handle.get())?;
        self.with_tools(|tools| Ok(tools.objects.remove(handle.replace(NO_HANDLE))))?;
        Ok(_ = self.update_monitor())
    }

    pub fn t_pvar_start(&self, session: Handle, handle: Handle) -> Outcome {
        self.change(
            session,
            handle,
            abi::MPI_T_ERR_PVAR_NO_STARTSTOP,
            &|meter, now| _ = meter.since.get_or_insert(now),
        )
    }

    pub fn t_pvar_stop(&self, session: Handle, handle: Handle) -> Outcome {
        self.change(
            session,
            handle,
            abi::MPI_T_ERR_PVAR_NO_STARTSTOP,
            &|meter, now| (meter.total, meter.since) = (meter.value(now), None),
        )
    }

    pub fn t_pvar_reset(&self, session: Handle, handle: Handle) -> Outcome {
        self.change(
            session,
            handle,
            abi::MPI_T_ERR_PVAR_NO_WRITE,
            &|meter, now| meter.set(now, 0),
        )
    }

    pub fn t_pvar_read(&self, session: Handle, handle: Handle, value: &Cell<u64>) -> Outcome {
        let meter = self.meter(session, handle)?;
        value.set(meter.value(self.sample(meter.source)));
        Ok(())
    }

    pub fn t_pvar_write(&self, session: Handle, handle: Handle, value: &Cell<u64>) -> Outcome {
        self.meter(session, handle)?;
        self.change(
            session,
            handle,
            abi::MPI_T_ERR_PVAR_NO_WRITE,
            &|meter, now| meter.set(now, value.get()),
        )
    }

    pub fn t_pvar_readreset(&self, session: Handle, handle: Handle, value: &Cell<u64>) -> Outcome {
        self.meter(session, handle)?;
        self.change(
            session,
            handle,
            abi::MPI_T_ERR_PVAR_NO_WRITE,
            &|meter, now| {
                value.set(meter.value(now));
                meter.set(now, 0);
            },
        )
    }
}
