//! A Cell in a job of several hosts. The process that owns its SPEs is no rank, but a *gateway*.
//!
//! To the rest of the job it is one native rank for each SPE, and to the SPEs it is a [`RankProxy`] of
//! every other rank. It passes each message across, and converts it. Messages between two SPEs of
//! the Cell never come here.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::thread;
use std::time::Instant;

use moc_launch::BridgedRank;
use moc_runtime::fabric::{Address, Fabric};
use moc_runtime::p2p::{Backend, Endpoint, Request, Transit};
use moc_runtime::types::Rank;
use moc_shm::hosts::{BridgedFabric, Pause, SleepProxy};
use moc_trace::collect;

use super::convert;
use super::mover::Mover;
use super::ppu::or_exit;
use super::proxy::{Cell, RankProxy};
use crate::job::Phase;
use crate::machine::EffAddr;
use crate::{CellError, CellJob, CellSpec};

/// How many sends a busy gateway looks at in a turn, on average. A flood leaves thousands under way.
const SENDS_PER_TURN: usize = 16;

/// The ranks of one side of the gateway, as the other side sees them.
struct Side<F> {
    endpoints: BTreeMap<Rank, Endpoint<F>>,
    /// The messages whose payloads are being received, by sender and receiver, oldest first.
    arriving: BTreeMap<(Rank, Rank), VecDeque<(Transit, Request)>>,
    leaving: Vec<Departure>,
    /// The turns since it last looked at them.
    turns: usize,
}

/// A message that has been sent on.
struct Departure {
    transit: Transit,
    to: Rank,
    send: Request,
    /// Where an SPE finds the payload.
    copy: Option<EffAddr>,
    was_cancelled: bool,
}

impl<F: Backend> Side<F> {
    fn new(fabrics: impl IntoIterator<Item = F>) -> Self {
        let endpoint = |fabric: F| (fabric.rank(), Endpoint::for_relay(fabric));
        Self {
            endpoints: fabrics.into_iter().map(endpoint).collect(),
            arriving: BTreeMap::new(),
            leaving: Vec::new(),
            turns: 0,
        }
    }

    fn endpoint(&mut self, rank: Rank) -> &mut Endpoint<F> {
        (self.endpoints.get_mut(&rank)).expect("a message comes from the other side")
    }

    /// The messages that have arrived whole, each with its receiver.
    fn arrivals(&mut self, has_worked: &mut bool) -> Result<Vec<(Transit, Rank)>, CellError> {
        for (&to, endpoint) in &mut self.endpoints {
            *has_worked |= endpoint.advance();
            while let Some(message) =
                // SAFETY: a payload stays in `arriving` until its receive has ended.
                unsafe { endpoint.intercept() }.map_err(|_| CellError::GatewayMemory)?
            {
                let pair = (message.0.from, to);
                self.arriving.entry(pair).or_default().push_back(message);
            }
        }
        let mut whole = Vec::new();
        self.arriving.retain(|&(_, to), queue| {
            let endpoint = self
                .endpoints
                .get_mut(&to)
                .expect("it has intercepted them");
            while let Some((transit, _)) =
                queue.pop_front_if(|it| endpoint.try_finish(&mut it.1).is_some())
            {
                whole.push((transit, to));
            }
            !queue.is_empty()
        });
        *has_worked |= !whole.is_empty();
        Ok(whole)
    }

    fn send(
        &mut self,
        mut transit: Transit,
        to: Rank,
        copy: Option<EffAddr>,
    ) -> Result<(), CellError> {
        if transit.is_cancel_request() {
            let is_meant = |it: &&Departure| it.to == to && transit.cancels(&it.transit);
            if let (Some(departure), Some(endpoint)) = (
                self.leaving.iter().find(is_meant),
                self.endpoints.get_mut(&transit.from),
            ) {
                endpoint.forward_cancel(&departure.send);
            }
            return Ok(());
        }
        let (endpoint, address) = (self.endpoint(transit.from), copy.map(|it| Address(it.0)));
        // SAFETY: the departure keeps the payload and its copy until the send is done.
        let send = unsafe { endpoint.forward(&mut transit, to, address) };
        self.leaving.push(Departure {
            transit,
            to,
            send: send.map_err(|_| CellError::GatewayMemory)?,
            copy,
            was_cancelled: false,
        });
        Ok(())
    }

    /// Answers the sender of a message that has left by the other side.
    fn conclude(&mut self, departure: Departure) {
        (self.endpoint(departure.to)).conclude(departure.transit, departure.was_cancelled);
    }

    /// The messages whose sends have ended. In a turn that `has_worked`, they may be left for later.
    fn departed(&mut self, has_worked: &mut bool) -> Vec<Departure> {
        self.turns += 1;
        if *has_worked && self.turns * SENDS_PER_TURN < self.leaving.len() {
            return Vec::new();
        }
        self.turns = 0;
        let has_ended = |it: &mut Departure| {
            let endpoint = self
                .endpoints
                .get_mut(&it.transit.from)
                .expect("it has sent them");
            let status = endpoint.try_finish(&mut it.send);
            it.was_cancelled = status.is_some_and(|it| it.is_cancelled);
            status.is_some()
        };
        let departed: Vec<_> = self.leaving.extract_if(.., has_ended).collect();
        *has_worked |= !departed.is_empty();
        departed
    }
}

struct Gateway {
    cell: Rc<RefCell<Cell>>,
    /// The SPEs, among the native ranks.
    outer: Side<BridgedFabric>,
    /// All other ranks, among the SPEs.
    inner: Side<RankProxy>,
    proxies: Vec<(Rank, SleepProxy)>,
}

/// Runs the SPEs that the launcher has started this process for. A failure ends the job.
pub fn run(spec: CellSpec, place: BridgedRank) {
    let outcome = serve(spec, place);
    if !collect::finish() {
        moc_launch::fail_at_exit(1);
    }
    // A rank's failure after `MPI_Finalize` lets the others finish.
    if let Err(error) = or_exit(outcome) {
        eprintln!("moc: {error}");
        moc_launch::fail_at_exit(error.exit_status().into());
    }
    moc_launch::finalised();
}

/// Serves the SPEs until they have exited, and returns how they did.
fn serve(spec: CellSpec, place: BridgedRank) -> Result<Result<(), CellError>, CellError> {
    let mut job = CellJob::start(spec)?;
    let Some(segments) = connect(&mut job)? else {
        return Ok(job.finish());
    };
    let mut gateway = Gateway::new(job, segments, place)?;
    let mut pause = Pause::default();
    loop {
        // What the SPEs did last must still be passed on after they have exited.
        let has_ended = gateway.cell.borrow().job.are_all(Phase::Exited);
        let has_run = !has_ended && gateway.cell.borrow_mut().job.step_in_company()?;
        let has_worked = gateway.pass_messages(has_run)?;
        if has_ended && !has_worked && gateway.outer.leaving.is_empty() {
            break;
        }
        match pause.after(has_worked, Instant::now()) {
            Some(nap) => {
                gateway.rest()?;
                thread::sleep(nap);
            }
            None if !has_worked => thread::yield_now(),
            None => {}
        }
    }
    (gateway.outer.endpoints.values_mut()).for_each(|endpoint| endpoint.fabric().leave());
    Ok(gateway.cell.borrow_mut().job.finish())
}

/// Runs the SPEs until all have called `MPI_Init`, and returns the proxies' segments; or until all
/// have exited.
fn connect(job: &mut CellJob) -> Result<Option<Vec<(Rank, EffAddr)>>, CellError> {
    // The signals with which SPEs would wake a proxy go to the last word of a quadword.
    let signal = job.allocate(16)? + 12;
    let mut segments = Vec::new();
    for rank in 0..job.spec().world_size {
        if job.spec().spes.iter().all(|spe| spe.rank != rank) {
            let segment = RankProxy::make_segment(job)?;
            job.joining.proxies.push((rank, [segment, signal]));
            segments.push((Rank(rank), segment));
        }
    }
    while !job.is_connected() && !job.are_all(Phase::Exited) {
        job.step()?;
    }
    Ok(job.is_connected().then_some(segments))
}

impl Gateway {
    fn new(
        mut job: CellJob,
        segments: Vec<(Rank, EffAddr)>,
        mut place: BridgedRank,
    ) -> Result<Self, CellError> {
        let (mut spes, mut fabrics) = (vec![None; job.spec().world_size as usize], Vec::new());
        for &(spe, segment) in &job.joining.spes {
            place.native.rank = job.spec().spes[spe.0].rank;
            spes[place.native.rank as usize] = Some((spe, segment));
            fabrics.push(BridgedFabric::join(&place).map_err(CellError::Gateway)?);
        }
        let mover = Mover::new(&mut job)?;
        let cell = Rc::new(RefCell::new(Cell { job, mover, spes }));
        let proxy = |(rank, segment)| RankProxy::new(&cell, rank, segment);
        Ok(Self {
            proxies: fabrics
                .iter()
                .map(|it| (it.rank(), it.sleep_proxy()))
                .collect(),
            outer: Side::new(fabrics),
            inner: Side::new(segments.into_iter().map(proxy)),
            cell,
        })
    }

    /// Moves every message on as far as it can go, and says whether anything happened in this turn.
    fn pass_messages(&mut self, mut has_worked: bool) -> Result<bool, CellError> {
        for (mut transit, to) in self.inner.arrivals(&mut has_worked)? {
            if let Some(words) = transit.inline_data {
                let (bytes, length) = (words.map(u32::to_be_bytes), transit.payload.len());
                transit.payload = bytes.as_flattened()[..length].to_vec();
            }
            transit.payload = convert::from_spe(transit.element, &transit.payload);
            self.outer.send(transit, to, None)?;
        }
        for (mut transit, to) in self.outer.arrivals(&mut has_worked)? {
            let (payload, has_overflowed) = convert::to_spe(transit.element, &transit.payload);
            transit.payload = payload;
            transit.remarks.has_overflowed |= has_overflowed;
            let copy = self.copy_to_main_storage(&transit.payload)?;
            self.inner.send(transit, to, copy)?;
        }
        for departure in self.outer.departed(&mut has_worked) {
            self.inner.conclude(departure);
        }
        for departure in self.inner.departed(&mut has_worked) {
            if let Some(copy) = departure.copy {
                self.cell.borrow_mut().job.machine().free(copy);
            }
            self.outer.conclude(departure);
        }
        Ok(has_worked)
    }

    /// Puts a payload where an SPE can get it, if it is too large for a queue.
    fn copy_to_main_storage(&self, payload: &[u8]) -> Result<Option<EffAddr>, CellError> {
        if payload.len() <= RankProxy::GEOMETRY.largest_eager() as usize {
            return Ok(None);
        }
        let job = &mut self.cell.borrow_mut().job;
        let wanted = &payload[..payload.len().min(job.largest_buffer())];
        let copy = job.allocate(wanted.len().next_multiple_of(16) as u64)?;
        job.machine().write_main(copy, wanted)?;
        Ok(Some(copy))
    }

    /// Lets the bridge see that nothing can happen here, and gives the wait states if it finds a deadlock.
    fn rest(&mut self) -> Result<(), CellError> {
        let requests = (self.proxies.iter_mut()).map(|(_, proxy)| proxy.rest());
        if requests.filter(|&is_asked| is_asked).count() == 0 {
            return Ok(());
        }
        let job = &mut self.cell.borrow_mut().job;
        let deadlock = match job.explain_deadlock() {
            CellError::Deadlock(deadlock) => deadlock,
            other => return Err(other),
        };
        job.abandon();
        collect::finish();
        for (rank, proxy) in &self.proxies {
            proxy.report(&deadlock.0[rank.0 as usize]);
        }
        // The bridge reports, and ends this process.
        loop {
            thread::park();
        }
    }
}
