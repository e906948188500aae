//! The target's side of a window: a task that performs the others' requests, or takes their batches.
//!
//! It works on one request at a time, which makes each atomic and keeps them in order.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::marker::PhantomData;

use moc_calls::{CallId, Problem, Report};

use super::access::{Access, Local, Update};
use super::lock::Lock;
use super::request::{Header, Piece, Plan, Request};
use super::window::{Flavor, Note, Window};
use crate::datatype::{Buffer, Datatype, Scratch};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::machine::{Engine, Machine};
use crate::p2p::{Mode, Progress, Task};
use crate::types::Element;

/// What the server's receive is for.
enum Stage {
    Header,
    Layout(Plan, Vec<Piece>),
    /// The payload of a put, which goes straight into the window.
    Payload,
    Operand {
        plan: Plan,
        items: Buffer,
        operand: Scratch,
    },
}

pub struct Server<M> {
    window: Rc<Window>,
    header: Cell<Header>,
    origin: Cell<u32>,
    stage: RefCell<Stage>,
    machine: PhantomData<M>,
}

fn malformed() -> Error {
    Error::of(Problem::TooLarge)
}

impl<M: Machine> Server<M> {
    /// Starts one if the window needs it, and returns whether it does.
    pub fn start(engine: &Engine<M>, window: &Rc<Window>) -> Outcome<bool> {
        if window.is_direct() && window.batch.is_none() {
            return Ok(false);
        }
        let (header, origin) = Default::default();
        let server = Rc::new(Self {
            window: window.clone(),
            header,
            origin,
            stage: RefCell::new(Stage::Header),
            machine: PhantomData,
        });
        if !window.is_direct() {
            engine.enable_derived_datatypes();
            server.listen(engine)?;
        }
        engine.spawn(server);
        Ok(true)
    }

    /// # Safety
    /// The buffer lasts as long as the stage.
    unsafe fn receive(&self, engine: &Engine<M>, buffer: &Buffer, stage: Stage) -> Outcome {
        let from = match stage {
            Stage::Header => self.window.from(None, Note::Request),
            _ => self.window.from(Some(self.origin.get()), Note::Payload),
        };
        self.stage.replace(stage);
        self.window
            .listening
            .replace(Some(engine.start_receive(buffer, from)?));
        Ok(())
    }

    fn listen(&self, engine: &Engine<M>) -> Outcome {
        // SAFETY: the server lasts until its window has cancelled the receive.
        unsafe {
            self.receive(
                engine,
                &Buffer::of_slice::<i64>(self.header.as_ptr(), Element::I64),
                Stage::Header,
            )
        }
    }

    /// Answers with a copy, and listens for the next request.
    fn reply(&self, engine: &Engine<M>, answer: &Buffer) -> Outcome {
        engine.send(
            answer,
            self.window.to(self.origin.get(), Note::Reply),
            Mode::Buffered,
        )?;
        self.listen(engine)
    }

    fn with_lock<R>(&self, work: impl FnOnce(Lock) -> R) -> R {
        let mut memory = self.window.own_lock.borrow_mut();
        // SAFETY: it was made with the size of a lock.
        work(unsafe { Lock::at(memory.as_mut_ptr().cast(), self.window.targets.len()) })
    }

    fn begin(&self, engine: &Engine<M>) -> Outcome {
        let (window, origin) = (&self.window, self.origin.get());
        match Request::from_header(self.header.get()).ok_or_else(malformed)? {
            Request::Lock(mode) => {
                let holder =
                    self.with_lock(|mut it| (!it.acquire(origin, mode)).then(|| it.holder())?);
                let answer = [holder.map_or(-1, i64::from)];
                // SAFETY: the reply is a copy.
                self.reply(engine, &unsafe { Buffer::of_slice(&answer, Element::I64) })
            }
            Request::Unlock => {
                let mut next = Vec::new();
                self.with_lock(|mut it| it.release(origin, |member| next.push(member)));
                next.into_iter().try_for_each(|it| {
                    window.notify(engine, it, Note::Grant(window.own_number()))
                })?;
                self.reply(engine, &Buffer::EMPTY)
            }
            Request::Flush => self.reply(engine, &Buffer::EMPTY),
            Request::Access(plan) if plan.pieces == 0 => self.access(engine, plan, &[]),
            Request::Access(plan) => {
                let mut pieces = vec![Piece::default(); plan.pieces];
                // SAFETY: the stage owns the pieces.
                unsafe {
                    self.receive(
                        engine,
                        &Buffer::of_slice(&raw mut pieces[..], Element::I64),
                        Stage::Layout(plan, pieces),
                    )
                }
            }
        }
    }

    fn access(&self, engine: &Engine<M>, plan: Plan, pieces: &[Piece]) -> Outcome {
        let (window, (count, datatype)) =
            (&self.window, plan.layout(pieces).ok_or_else(malformed)?);
        let reach = datatype.measures().reach(count);
        let [start, end] = [reach.start, reach.end].map(|it| it.saturating_add(plan.offset));
        match window.flavor {
            // What lies between its pieces need not be attached.
            Flavor::Dynamic => window
                .require_own(start..start + 1)
                .and(window.require_own(end - 1..end))?,
            _ => window.require_own(start..end)?,
        }
        // SAFETY: the window has the items, and the stage owns the operand.
        unsafe {
            let items = Buffer::new(
                window.base.wrapping_offset(plan.offset as isize),
                count,
                datatype,
            );
            match plan.action.update {
                Update::Keep if plan.action.is_atomic => self.reply(engine, &items),
                Update::Keep => {
                    engine.detach(engine.start_send(
                        &items,
                        window.to(self.origin.get(), Note::Reply),
                        Mode::Collective,
                    )?);
                    self.listen(engine)
                }
                _ if !plan.action.is_atomic => self.receive(engine, &items, Stage::Payload),
                _ => {
                    let bytes = plan.action.operand_bytes(items.bytes());
                    let mut operand = Scratch::new(bytes)?;
                    let room = array(&mut operand, bytes, plan.action.element);
                    self.receive(
                        engine,
                        &room,
                        Stage::Operand {
                            plan,
                            items,
                            operand,
                        },
                    )
                }
            }
        }
    }

    /// Performs an atomic access, whose operand has come with so many bytes.
    fn update(
        &self,
        engine: &Engine<M>,
        plan: Plan,
        items: &Buffer,
        mut operand: Scratch,
        received: usize,
    ) -> Outcome {
        let (element, bytes) = (plan.action.element, received.min(items.bytes()));
        let mut old = Scratch::new(if plan.fetches { bytes } else { 0 })?;
        // SAFETY: each has that size, the window has the items, and the reply is a copy.
        unsafe {
            let result = plan.fetches.then(|| array(&mut old, bytes, element));
            let access = Access {
                action: plan.action,
                operand: &array(&mut operand, received, element),
                result: result.as_ref(),
                offset: plan.offset,
                count: items.count(),
                datatype: items.datatype(),
                bytes,
                is_portable: false,
            };
            access.in_steps(&mut Local(self.window.base))?;
            result.map_or_else(|| self.listen(engine), |it| self.reply(engine, &it))
        }
    }

    /// Returns whether it has done anything.
    fn serve(&self, engine: &Engine<M>) -> Outcome<bool> {
        if cfg!(not(spu)) && self.window.is_direct() {
            // SAFETY: the work does not use the engine.
            return unsafe { engine.with_remote_memory(|it| self.window.serve_batch(it)) }
                .unwrap_or(Ok(false));
        }
        let (mut has_served, arrival) = (false, || {
            self.window
                .listening
                .borrow_mut()
                .take_if(|it| engine.is_done(it))
        });
        while let Some(receive) = arrival() {
            let status = engine.finish(receive);
            status.error.map_or(Ok(()), Err)?;
            self.origin.set(status.source);
            match self.stage.replace(Stage::Header) {
                Stage::Header => self.begin(engine),
                Stage::Layout(plan, pieces) => self.access(engine, plan, &pieces),
                Stage::Payload => self.listen(engine),
                Stage::Operand {
                    plan,
                    items,
                    operand,
                } => self.update(engine, plan, &items, operand, status.bytes),
            }?;
            has_served = true;
        }
        Ok(has_served)
    }
}

/// # Safety
/// The memory has so many bytes, and outlives the buffer's use.
unsafe fn array(memory: &mut Scratch, bytes: usize, element: Element) -> Buffer {
    // SAFETY: as the caller promises.
    unsafe {
        Buffer::new(
            memory.address(),
            bytes / element.size(),
            Datatype::Basic(element),
        )
    }
}

impl<M: Machine> Task<M::Transport> for Server<M> {
    /// No call is there to return an error, so one ends the job.
    fn advance(&self, engine: &Engine<M>) -> Progress {
        match (!self.window.is_closed.get()).then(|| self.serve(engine)) {
            None => Progress::Done,
            Some(Ok(true)) => Progress::Moved,
            Some(Ok(false)) => Progress::Idle,
            Some(Err(error)) => M::fail(
                Some(engine),
                &Report {
                    call: CallId::SERVING_WINDOW,
                    ..error.details().report
                },
            ),
        }
    }
}
