//! Ports, the names of services, and connecting through either or through a socket.

use core::time::Duration;

use moc_calls::{Collective, Problem};

use crate::mpi::base::argument::{At, Text};
use crate::mpi::base::error::Outcome;
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::base::processes::{Processes, Progress};
use crate::mpi::communicator::assembly::Party;
use crate::mpi::object::comm::Comm;
use crate::mpi::object::info::Info;
use crate::mpi::state::Mpi;

/// The hint `timeout`, in seconds.
fn timeout(hints: &Info) -> Option<Duration> {
    let seconds = str::from_utf8(hints.get(b"timeout")?)
        .ok()?
        .trim()
        .parse::<f32>()
        .ok()?;
    Duration::try_from_secs_f32(seconds.min(1e9)).ok()
}

impl<M: Machine> Mpi<M> {
    /// Asks the machine, if this rank can have external ones.
    fn ask_natively<R>(&self, work: impl FnOnce(Progress) -> Result<R, Problem>) -> Outcome<R> {
        self.require_native()?;
        self.wait_for_machine(work)
    }

    pub fn open_port(&self) -> Outcome<Text> {
        self.ask_natively(|_| M::Processes::open_port())
            .map(Text::from)
    }

    pub fn close_port(&self, port: &[u8]) -> Outcome {
        self.ask_natively(|_| M::Processes::close_port(port))
    }

    pub fn publish_name(&self, service: &[u8], port: &[u8]) -> Outcome {
        self.ask_natively(|_| M::Processes::publish(service, port))
    }

    pub fn unpublish_name(&self, service: &[u8], port: &[u8]) -> Outcome {
        self.ask_natively(|_| M::Processes::unpublish(service, port))
    }

    pub fn lookup_name(&self, service: &[u8]) -> Outcome<Text> {
        self.ask_natively(|_| M::Processes::look_up(service))
            .map(Text::from)
    }

    /// Accepts or connects. Only the root asks for the port and the hints.
    pub fn meet_at_port<'a>(
        &self,
        call: Collective,
        comm: &Comm,
        root: At<i32>,
        arguments: &dyn Fn() -> Outcome<(&'a [u8], Info)>,
    ) -> Outcome<Handle> {
        let (root, mut link) = (root.below(comm.size(), Problem::BadRoot)?, None);
        self.require_native()?;
        self.ask_leader((&Party::all(comm, call), root), 0, |_| {
            let (port, hints) = arguments()?;
            link = Some(self.wait_for_machine(|progress| match call {
                Collective::CommAccept => M::Processes::accept(port, progress),
                _ => M::Processes::connect(port, timeout(&hints), progress),
            })?);
            Ok(())
        })?;
        self.link_over(call, comm, root, link)
    }

    pub fn comm_join(&self, socket: i32) -> Outcome<Handle> {
        let link = self.ask_natively(|progress| M::Processes::join(socket, progress))?;
        self.link_over(Collective::CommConnect, &self.predefined[1], 0, Some(link))
    }
}
