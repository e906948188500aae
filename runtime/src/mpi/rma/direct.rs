//! Direct access: the origin reads and writes its target's memory, and takes its lock, by itself.
//!
//! ```text
//! control block:  mutex, in a line of its own | lock
//! ```

use alloc::vec::Vec;
use core::cell::Cell;
use core::ptr::{NonNull, null_mut};

use moc_calls::{Problem, abi};

use super::access::{Access, Local, PART_BYTES, Performer, Step, Update};
use super::batch::{self, Batch, Batcher};
use super::lock::Lock;
use super::mutex::Mutex;
use super::window::{Epoch, Flavor, Memory, Window};
use crate::datatype::{Buffer, Scratch};
use crate::fabric::Address;
use crate::fabric::capability::{Reach, RemoteMemory};
use crate::mpi::base::error::{Error, Outcome};
use crate::p2p::{Engine, Transport};
use crate::types::{Data, Rank, Rows};

const LOCK_OFFSET: usize = 128;
/// The sizes at which the C library's copy is slow for some pairs of addresses, and the fabric's is not.
const FABRICS_COPY: core::ops::Range<usize> = 2048..512 * 1024;
/// In place of an address that a rank cannot give.
const NO_ADDRESS: i64 = -1;

/// What a member offers the others.
#[derive(Default)]
pub struct Exposure {
    memory: Option<Address>,
    control: Option<Address>,
    batch: Option<(NonNull<u8>, Address)>,
}

impl Exposure {
    /// `bytes` is `None` for a dynamic window.
    pub fn new(
        engine: &Engine<impl Transport>,
        flavor: Flavor,
        bytes: Option<Data>,
        memory: &Memory,
        members: usize,
    ) -> Self {
        let has_batch =
            cfg!(not(spu)) && members > 1 && matches!(flavor, Flavor::Create | Flavor::Dynamic);
        let expose = |remote: &mut dyn RemoteMemory| Self {
            memory: match *memory {
                Memory::Part(address) => Some(address),
                _ => remote.expose(bytes),
            },
            control: remote.allocate_control(LOCK_OFFSET + Lock::bytes(members)),
            batch: has_batch
                .then(|| remote.allocate_shared(batch::BYTES))
                .flatten()
                .and_then(|block| {
                    Some((
                        block,
                        remote.expose(Some(Data::raw(block.as_ptr(), batch::BYTES)))?,
                    ))
                }),
        };
        // SAFETY: the work does not use the engine.
        unsafe { engine.with_remote_memory(expose) }.unwrap_or_default()
    }

    /// What the other members are told.
    pub fn addresses(&self) -> [i64; 3] {
        [self.memory, self.control, self.batch.map(|it| it.1)]
            .map(|it| it.map_or(NO_ADDRESS, |it| it.0 as i64))
    }

    pub fn withdraw(&self, engine: &Engine<impl Transport>) {
        let free = |remote: &mut dyn RemoteMemory| {
            self.control.inspect(|&it| remote.free_control(it));
            self.batch.inspect(|it| remote.free_shared(it.0));
        };
        // SAFETY: the work does not use the engine.
        unsafe { engine.with_remote_memory(free) };
    }
}

/// The way to one member.
pub struct Route {
    pub(super) owner: Rank,
    pub(super) memory: Reach,
    /// The size of the window and the logarithm of its unit, by which the fast path checks an access. The size
    /// is zero if they do not say enough.
    span: usize,
    shift: u32,
    pub(super) mutex: Mutex,
    /// Its batch, as this rank maps it.
    pub(super) batch: Option<NonNull<u8>>,
    /// How many offers in a row it has not taken, and how many batches go without one after that.
    pub(super) refusals: Cell<(u8, u8)>,
}

#[derive(Clone, Copy)]
enum Steps<'a> {
    One(Step),
    Of(&'a Access<'a>),
}

impl Steps<'_> {
    /// # Safety
    /// As for [`Performer::perform`].
    #[inline(always)]
    unsafe fn take(self, performer: &mut impl Performer) -> Outcome {
        // SAFETY: as the caller promises.
        unsafe {
            match self {
                Self::One(step) => performer.perform(step),
                Self::Of(access) => access.in_steps(performer),
            }
        }
    }
}

/// Takes steps by puts and gets. The caller holds the mutex if they are atomic.
pub(super) struct Remote<'a> {
    pub memory: &'a mut dyn RemoteMemory,
    pub owner: Rank,
    pub base: Address,
}

#[inline(always)]
fn completed(memory: &mut dyn RemoteMemory) -> Outcome {
    match memory.complete() {
        true => Ok(()),
        false => Err(Error::of(Problem::NotAttached)),
    }
}

impl Remote<'_> {
    /// Gets the rows, changes them here, and puts them back.
    #[inline(never)]
    unsafe fn change(&mut self, step: Step) -> Outcome {
        let mut copy = Scratch::new(step.rows.total())?;
        // SAFETY: as for `perform`, and the copy lasts until it has been settled.
        unsafe {
            self.memory
                .get(self.owner, self.base, step.rows, copy.address());
            self.settle()?;
            Step {
                rows: Rows::one(null_mut(), step.rows.total()),
                ..step
            }
            .apply(copy.address());
            if step.action.update != Update::Keep {
                self.memory
                    .put(self.owner, self.base, step.rows, copy.address());
            }
        }
        self.settle()
    }
}

impl Performer for Remote<'_> {
    #[inline(always)]
    unsafe fn perform(&mut self, step: Step) -> Outcome {
        // SAFETY: as the caller promises.
        unsafe {
            match step.action.update {
                _ if step.action.is_atomic => return self.change(step),
                Update::Keep => self
                    .memory
                    .get(self.owner, self.base, step.rows, step.result),
                _ => self
                    .memory
                    .put(self.owner, self.base, step.rows, step.operand),
            }
        }
        Ok(())
    }

    fn settle(&mut self) -> Outcome {
        completed(self.memory)
    }
}

impl Window {
    /// The way to each member, from the [addresses](Exposure::addresses) that it has given.
    pub fn find_routes(
        &self,
        engine: &Engine<impl Transport>,
        addresses: &mut dyn Iterator<Item = [i64; 3]>,
    ) -> Option<Vec<Route>> {
        let find = |remote: &mut dyn RemoteMemory| {
            let mut routes = Vec::new();
            for ((member, target), [memory, control, batch]) in
                (0..).zip(&self.targets).zip(addresses)
            {
                let owner = self.comm.communicator.peer(member);
                let mut reach = |owner, address: i64, bytes| {
                    (address != NO_ADDRESS)
                        .then(|| remote.reach(owner, Address(address as u64), bytes))?
                };
                // All the parts of a shared window are the first member's memory, which may be another job's.
                let keeper = if self.flavor == Flavor::Shared {
                    self.comm.communicator.peer(0)
                } else {
                    owner
                };
                let mut memory = reach(keeper, memory, target.bytes as usize)?;
                // An SPU's store rewrites its neighbours, which another rank may be putting.
                if cfg!(not(spu)) && member == self.own_number() {
                    memory = Reach::Mapped(self.base);
                }
                routes.push(Route {
                    owner,
                    memory,
                    span: if (target.unit as usize).is_power_of_two() {
                        target.bytes as usize
                    } else {
                        0
                    },
                    shift: (target.unit as usize).trailing_zeros() % usize::BITS,
                    // SAFETY: its owner frees it only after all members have met to free the window.
                    mutex: unsafe {
                        Mutex::new(reach(
                            owner,
                            control,
                            LOCK_OFFSET + Lock::bytes(self.targets.len()),
                        )?)
                    },
                    batch: match reach(owner, batch, batch::BYTES) {
                        Some(Reach::Mapped(batch)) => NonNull::new(batch),
                        _ => None,
                    },
                    refusals: Cell::default(),
                });
            }
            Some(routes)
        };
        // SAFETY: the work does not use the engine.
        unsafe { engine.with_remote_memory(find) }.flatten()
    }

    /// Settles how it is reached: by these routes, which every member has found, or by messages.
    pub fn connect(&mut self, exposure: Exposure, routes: Option<Vec<Route>>) {
        if let Some(routes) = routes {
            let is_remote = |it: &Route| matches!(it.memory, Reach::Remote(_));
            if routes.iter().all(|it| it.batch.is_some()) && routes.iter().any(is_remote) {
                self.batch = exposure.batch.map(|it| Batch::new(it.0));
            }
            if cfg!(spu) {
                self.model = abi::MPI_WIN_SEPARATE;
            }
            self.targets
                .iter_mut()
                .zip(routes)
                .for_each(|(target, route)| target.route = Some(route));
        } else {
            self.own_lock
                .get_mut()
                .resize(Lock::bytes(self.targets.len()) / 2, 0);
        }
        self.exposure = exposure;
    }

    /// Where this rank can load and store a member's window, if it can.
    pub fn mapping_of(&self, member: u32) -> Option<*mut u8> {
        match self.targets[member as usize]
            .route
            .as_ref()
            .map(|it| it.memory)
        {
            _ if member == self.own_number() => Some(self.base),
            Some(Reach::Mapped(base)) => Some(base),
            _ => None,
        }
    }

    /// # Safety
    /// Nothing uses the engine's transport while the reference is used.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "as for the transport")]
    unsafe fn remote_memory(engine: &Engine<impl Transport>) -> &mut dyn RemoteMemory {
        // SAFETY: as the caller promises.
        unsafe { engine.transport().remote_memory() }
            .expect("a direct window's fabric has remote memory")
    }

    /// The common case of an operation: one step on so many bytes at a displacement, whose rows are yet to be
    /// filled in. It does nothing unless the window is direct and has them, and an epoch is open.
    ///
    /// # Safety
    /// The step's pointers are valid for the bytes until the operation has ended.
    #[inline(always)]
    pub unsafe fn try_step(
        &self,
        engine: &Engine<impl Transport>,
        member: usize,
        displacement: usize,
        step: Step,
    ) -> Option<Outcome> {
        let target = self.targets.get(member)?;
        let (route, bytes) = (target.route.as_ref()?, step.rows.bytes);
        let (offset, is_fenced) = (displacement << route.shift, self.is_fenced.get());
        let is_within = (displacement <= route.span >> route.shift)
            & (bytes.wrapping_sub(1) < route.span.wrapping_sub(offset));
        if !(is_within & (is_fenced | (target.epoch.get() != Epoch::None))) {
            return None;
        }
        self.has_accessed.set(is_fenced);
        let step = Step {
            rows: Rows::one(null_mut::<u8>().wrapping_add(offset), bytes),
            ..step
        };
        // SAFETY: as the caller promises, and the window has the bytes.
        Some(unsafe { self.take_step(engine, member as u32, route, step) })
    }

    /// # Safety
    /// The window has the step's one row, which is at most a part if it is atomic. The program leaves its
    /// buffers alone until it has flushed.
    #[inline(always)]
    unsafe fn take_step(
        &self,
        engine: &Engine<impl Transport>,
        member: u32,
        route: &Route,
        step: Step,
    ) -> Outcome {
        // SAFETY: as the caller promises.
        unsafe {
            match (route.memory, step.action.is_atomic) {
                (Reach::Mapped(base), false) if cfg!(not(spu)) => {
                    let place = base.wrapping_add(step.rows.address.addr());
                    let (from, to) = match step.action.update {
                        Update::Keep => (place.cast_const(), step.result),
                        _ => (step.operand, place),
                    };
                    match step.rows.bytes {
                        bytes
                            if FABRICS_COPY.contains(&bytes)
                                && from.addr().abs_diff(to.addr()) >= bytes =>
                        {
                            engine.transport().copy(from, to, bytes)
                        }
                        bytes => to.copy_from(from, bytes),
                    }
                    Ok(())
                }
                (Reach::Remote(base), false) if cfg!(spu) => {
                    let memory = Self::remote_memory(engine);
                    Remote {
                        memory,
                        owner: route.owner,
                        base,
                    }
                    .perform(step)
                }
                (Reach::Mapped(_), false) => unreachable!("an SPE maps no window"),
                _ => self.with_performer(
                    engine,
                    member,
                    route,
                    step.action.is_atomic,
                    Steps::One(step),
                ),
            }
        }
    }

    /// # Safety
    /// As for [`access`](Self::access).
    #[inline(always)]
    pub(super) unsafe fn access_directly(
        &self,
        engine: &Engine<impl Transport>,
        member: u32,
        route: &Route,
        access: &Access,
    ) -> Outcome {
        let is_atomic = access.action.is_atomic;
        // SAFETY: as the caller promises.
        unsafe {
            match (route.memory, access.as_step()) {
                (_, Some(step)) if !is_atomic || access.bytes <= PART_BYTES => {
                    self.take_step(engine, member, route, step)
                }
                (Reach::Mapped(base), _) if cfg!(not(spu)) && !is_atomic => {
                    let items = Buffer::new(
                        base.wrapping_offset(access.offset as isize),
                        access.count,
                        access.datatype.clone(),
                    );
                    Ok(match access.result {
                        Some(result) => engine.copy(&items, result),
                        None => engine.copy(access.operand, &items),
                    }?)
                }
                _ => self.with_performer(engine, member, route, is_atomic, Steps::Of(access)),
            }
        }
    }

    /// Takes steps by a batch, or else under the mutex if they are atomic.
    ///
    /// # Safety
    /// As for [`access`](Self::access).
    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    unsafe fn with_performer(
        &self,
        engine: &Engine<impl Transport>,
        member: u32,
        route: &Route,
        is_atomic: bool,
        steps: Steps,
    ) -> Outcome {
        // SAFETY: as the caller promises. No work uses the engine, and each unlocks what it has locked.
        unsafe {
            let memory = Self::remote_memory(engine);
            if let (Reach::Remote(_), Some(batch), true) =
                (route.memory, &self.batch, cfg!(not(spu)))
            {
                let may_offer = !engine.job().placement.is_oversubscribed;
                return steps.take(&mut Batcher {
                    window: self,
                    batch,
                    memory,
                    member,
                    may_offer,
                });
            }
            if is_atomic {
                route.mutex.lock(memory);
            }
            let outcome = match route.memory {
                Reach::Mapped(base) => steps.take(&mut Local(base)),
                Reach::Remote(base) => steps.take(&mut Remote {
                    memory,
                    owner: route.owner,
                    base,
                }),
            };
            if is_atomic {
                route.mutex.unlock(memory);
            }
            outcome
        }
    }

    /// Ends all of this rank's operations.
    #[inline(always)]
    pub fn complete(&self, engine: &Engine<impl Transport>) -> Outcome {
        // SAFETY: what follows only reads what the engine knows of the job.
        let memory = unsafe { Self::remote_memory(engine) };
        let may_offer = !engine.job().placement.is_oversubscribed;
        let batch = self
            .batch
            .as_ref()
            .filter(|it| cfg!(not(spu)) && !it.is_empty());
        batch
            .map_or(Ok(()), |it| it.submit(self, memory, may_offer))
            .and(completed(memory))
    }

    /// Does something with a member's lock, under its mutex.
    pub(super) fn with_lock(
        &self,
        engine: &Engine<impl Transport>,
        route: &Route,
        work: &mut dyn FnMut(&mut Lock) -> Option<u32>,
    ) -> Outcome<Option<u32>> {
        let members = self.targets.len();
        let rows = Rows::one(
            null_mut::<u8>().wrapping_add(LOCK_OFFSET),
            Lock::bytes(members),
        );
        // SAFETY: the control block has a lock, which the mutex guards. The work does not use the engine.
        unsafe {
            let memory = Self::remote_memory(engine);
            let is_mapped = matches!(route.mutex.control(), Reach::Mapped(_));
            let mut copy = Scratch::new(if is_mapped { 0 } else { rows.bytes })?;
            route.mutex.lock(memory);
            let answer = match route.mutex.control() {
                Reach::Mapped(control) => work(&mut Lock::at(control.add(LOCK_OFFSET), members)),
                Reach::Remote(control) => {
                    memory.get(route.owner, control, rows, copy.address());
                    memory.complete();
                    let answer = work(&mut Lock::at(copy.address(), members));
                    memory.put(route.owner, control, rows, copy.address());
                    memory.complete();
                    answer
                }
            };
            route.mutex.unlock(memory);
            Ok(answer)
        }
    }
}
