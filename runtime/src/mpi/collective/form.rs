//! The three forms of a collective. Each names the call, which all ranks must agree on.

use alloc::rc::Rc;
use core::any::Any;

use moc_calls::{Collective, Signature, abi};

use crate::coll::{self, Root, Running, Team};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::{Engine, Machine};
use crate::mpi::base::status::Completion;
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
    mpi.keep(comm, move |engine, comm| {
        Ok(Request::of(Started(plan.start(engine), comm.keep())))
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

    fn report(&self, _engine: &Engine<M>) -> Completion {
        Completion::of(
            self.0
                .outcome()
                .unwrap_or(Ok(()))
                .map_err(|it| self.1.claim(it.into())),
        )
    }

    fn sends(&self) -> bool {
        true
    }
}
