//! The three forms of a collective. Each names the call, which all ranks must agree on.

use alloc::rc::Rc;
use core::any::Any;
use core::cell::Cell;

use moc_calls::{Collective, Signature, abi};

use crate::coll::{self, Root, Running, Team};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::{Completion, Status};
use crate::mpi::object::comm::Comm;
use crate::mpi::request::operation::{Operation, Phase, Request};
use crate::mpi::state::Mpi;

pub trait Form: Copy {
    /// Nothing, or a request.
    type Output;

    fn call(self) -> Collective;

    fn perform_signed<M: Machine>(
        mpi: &Mpi<M>,
        comm: &Comm,
        signature: Signature,
        collective: impl coll::Collective,
    ) -> Outcome<Self::Output>;

    /// Performs a collective without a root or an operator.
    #[inline(always)]
    fn perform<M: Machine>(
        self,
        mpi: &Mpi<M>,
        comm: &Comm,
        collective: impl coll::Collective,
    ) -> Outcome<Self::Output> {
        self.perform_with(mpi, comm, None, None, collective)
    }

    /// Two groups name a root differently, so theirs is not compared.
    #[inline(always)]
    fn perform_with<M: Machine>(
        self,
        mpi: &Mpi<M>,
        comm: &Comm,
        root: Option<Root>,
        op: Option<Handle>,
        collective: impl coll::Collective,
    ) -> Outcome<Self::Output> {
        let root = match root {
            Some(Root::Member(member)) if !comm.is_inter() => member,
            _ => 0,
        };
        let signature = Signature::new(self.call(), root, op.map_or(abi::MPI_OP_NULL, |op| op.0));
        Self::perform_signed(mpi, comm, signature, collective)
    }
}

#[derive(Clone, Copy)]
pub struct Blocking(pub Collective);

#[derive(Clone, Copy)]
pub struct Immediate(pub Collective);

#[derive(Clone, Copy)]
pub struct Persistent(pub Collective);

impl Form for Blocking {
    type Output = ();

    #[inline(always)]
    fn call(self) -> Collective {
        self.0
    }

    #[cfg_attr(spu, inline(never))]
    #[cfg_attr(not(spu), inline(always))]
    fn perform_signed<M: Machine>(
        mpi: &Mpi<M>,
        comm: &Comm,
        signature: Signature,
        collective: impl coll::Collective,
    ) -> Outcome {
        Ok(coll::run(
            &mpi.engine,
            comm.team(),
            signature.0,
            collective,
        )?)
    }
}

impl Form for Immediate {
    type Output = Handle;

    fn call(self) -> Collective {
        self.0
    }

    #[inline(never)]
    fn perform_signed<M: Machine>(
        mpi: &Mpi<M>,
        comm: &Comm,
        signature: Signature,
        collective: impl coll::Collective,
    ) -> Outcome<Handle> {
        mpi.start_collective(comm, comm.team(), signature, comm.keep(), collective)
    }
}

impl Form for Persistent {
    type Output = Handle;

    fn call(self) -> Collective {
        self.0
    }

    #[inline(never)]
    fn perform_signed<M: Machine>(
        mpi: &Mpi<M>,
        comm: &Comm,
        signature: Signature,
        collective: impl coll::Collective,
    ) -> Outcome<Handle> {
        let plan = coll::Persistent::new(
            &mpi.engine,
            comm.team(),
            &comm.sequence,
            signature.0,
            comm.keep(),
            collective,
        )?;
        keep(mpi, comm, plan)
    }
}

#[inline(never)]
fn keep<M: Machine>(mpi: &Mpi<M>, comm: &Comm, plan: coll::Persistent) -> Outcome<Handle> {
    let (comm, is_active) = (comm.keep(), Cell::new(false));
    mpi.publish(|| {
        Ok(Request::of(Planned {
            plan,
            comm,
            is_active,
        }))
    })
}

impl<M: Machine> Mpi<M> {
    /// Starts a collective, which holds `keep` until it ends.
    #[inline(always)]
    pub(crate) fn start_collective(
        &self,
        comm: &Comm,
        team: Team,
        signature: Signature,
        keep: Rc<dyn Any>,
        collective: impl coll::Collective,
    ) -> Outcome<Handle> {
        let running = coll::start(
            &self.engine,
            team,
            &comm.sequence,
            signature.0,
            keep,
            collective,
        )?;
        self.publish_collective(running, comm)
    }

    #[inline(never)]
    fn publish_collective(&self, running: Running, comm: &Comm) -> Outcome<Handle> {
        self.publish(|| Ok(Request::of(Started(running, comm.keep()))))
    }
}

/// The request of a collective that is under way.
struct Started(Running, Rc<Comm>);

impl<M: Machine> Operation<M> for Started {
    fn comm(&self) -> Option<&Comm> {
        Some(&self.1)
    }

    fn phase(&self, _engine: &Engine<M>) -> Phase {
        Phase::of(self.0.outcome().is_some())
    }

    fn hasten(&self, engine: &Engine<M>) {
        self.0.hasten(engine);
    }

    fn report(&self, _engine: &Engine<M>) -> Completion {
        describe(&self.0, &self.1)
    }

    fn sends(&self) -> bool {
        true
    }
}

fn describe(run: &Running, comm: &Comm) -> Completion {
    Completion::of(
        run.outcome()
            .unwrap_or(Ok(()))
            .map_err(|it| comm.claim(it.into())),
    )
}

/// The request of a persistent collective.
struct Planned {
    plan: coll::Persistent,
    comm: Rc<Comm>,
    is_active: Cell<bool>,
}

impl<M: Machine> Operation<M> for Planned {
    fn comm(&self) -> Option<&Comm> {
        Some(&self.comm)
    }

    fn phase(&self, _engine: &Engine<M>) -> Phase {
        match self.is_active.get() {
            true => Phase::of(self.plan.last_run().outcome().is_some()),
            false => Phase::Inactive,
        }
    }

    fn hasten(&self, engine: &Engine<M>) {
        self.plan.last_run().hasten(engine);
    }

    fn report(&self, _engine: &Engine<M>) -> Completion {
        match self.is_active.get() {
            true => describe(self.plan.last_run(), &self.comm),
            false => Status::INACTIVE.into(),
        }
    }

    fn finish(&self, engine: &Engine<M>) -> Completion {
        let completion = Operation::<M>::report(self, engine);
        self.is_active.set(false);
        completion
    }

    fn sends(&self) -> bool {
        self.is_active.get()
    }

    fn is_persistent(&self) -> bool {
        true
    }

    fn start(self: Rc<Self>, engine: &Engine<M>) -> Outcome {
        self.is_active.set(true);
        self.plan.start(engine);
        Ok(())
    }
}
