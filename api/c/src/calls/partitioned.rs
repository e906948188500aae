//! Partitioned communication. The whole buffer leaves once its last partition is ready.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::c_int;

use moc_calls::Problem;
use moc_runtime::Mode;
use moc_runtime::datatype::Buffer;

use super::{Dest, answer, publish, start_receive, start_send};
use crate::argument::{At, Out};
use crate::check::Source;
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::comm::{Comm, Purpose};
use crate::request::persistent::Persistent;
use crate::request::{Operation, Request, progress};
use crate::status::StatusOut;

/// How a request's messages travel on its communicator's private side.
#[derive(Clone, Copy, PartialEq)]
struct Route {
    peer: u32,
    tag: c_int,
}

struct Partitioned {
    whole: Persistent,
    /// `None` for `MPI_PROC_NULL`.
    route: Option<Route>,
    is_send: bool,
    tag: c_int,
    is_ready: RefCell<Vec<bool>>,
    /// How many partitions a send that was started still waits for.
    missing: Cell<usize>,
}

impl Partitioned {
    fn new(
        whole: Persistent,
        route: Option<Route>,
        is_send: bool,
        tag: c_int,
        partitions: usize,
    ) -> Self {
        Self {
            whole,
            route,
            is_send,
            tag,
            is_ready: RefCell::new(vec![false; partitions]),
            missing: Cell::new(0),
        }
    }

    fn index(&self, partition: At<c_int>) -> Outcome<usize> {
        partition
            .below(self.is_ready.borrow().len(), Problem::OutOfRange)
            .map_err(|it| it.within(self.whole.context))
    }

    fn misused(&self) -> Error {
        Error::of(Problem::WrongRequest).within(self.whole.context)
    }

    fn mark(&self, partition: At<c_int>) -> Outcome {
        let index = self.index(partition)?;
        if self.missing.get() == 0
            || core::mem::replace(&mut self.is_ready.borrow_mut()[index], true)
        {
            return Err(self.misused());
        }
        self.missing.set(self.missing.get() - 1);
        if self.missing.get() == 0 {
            self.whole.start()
        } else {
            Ok(())
        }
    }

    /// The message has travelled under another tag than the program's.
    fn restore_tag(&self, status: StatusOut) {
        if let Some(status) = status.0.filter(|it| it.tag.get() >= 0) {
            status.tag.set(self.tag);
        }
    }
}

impl Operation for Partitioned {
    fn is_done(&self) -> bool {
        self.missing.get() == 0 && self.whole.is_done()
    }

    fn report(&self, status: StatusOut) -> Outcome {
        let outcome = self.whole.report(status);
        self.restore_tag(status);
        outcome
    }

    fn finish(&self, status: StatusOut) -> Outcome {
        self.report(status)
            .and(self.whole.finish(StatusOut::IGNORE))
    }

    fn abandon(self: Rc<Self>) -> Outcome {
        self.whole.take().abandon()
    }

    fn persists(&self) -> Option<bool> {
        self.whole
            .persists()
            .map(|is_started| is_started || self.missing.get() > 0)
    }

    fn start(&self) -> Outcome {
        if self.persists() == Some(true) {
            return Err(self.misused());
        }
        let mut is_ready = self.is_ready.borrow_mut();
        is_ready.fill(false);
        self.missing
            .set(if self.is_send { is_ready.len() } else { 0 });
        if self.missing.get() == 0 {
            self.whole.start()
        } else {
            Ok(())
        }
    }
}

/// Requests match in the order in which they were made, whichever is started first. So each gets a
/// tag of its own, from the program's tag and the number of like requests before it. Both are cut
/// short to fit, so a request whose tag another still has is refused.
fn route(comm: &Comm, is_send: bool, peer: u32, tag: c_int) -> Outcome<Route> {
    let (mut counts, key) = (
        comm.details().partitioned.borrow_mut(),
        (is_send, peer, tag),
    );
    let index = counts.iter().position(|it| it.0 == key).unwrap_or_else(|| {
        counts.push((key, 0));
        counts.len() - 1
    });
    let count = &mut counts[index].1;
    *count = count.wrapping_add(1);
    let folded = (tag ^ ((tag >> 16) * 40_503)) & 0xffff;
    let route = Route {
        peer,
        tag: Purpose::Partitioned.tag(*count << 16 | folded),
    };
    let context = comm.communicator.context();
    let is_twin = |it: &Partitioned| {
        (it.route, it.is_send, it.whole.context) == (Some(route), is_send, context)
    };
    match Request::any(is_twin) {
        true => Err(Error::with(Problem::PartitionsConfusable, tag as isize, 0)),
        false => Ok(route),
    }
}

/// All the partitions, given the first.
fn whole(first: &Buffer, partitions: At<c_int>) -> Outcome<Buffer> {
    let count = partitions.below(
        isize::MAX as usize / first.bytes().max(1),
        Problem::OutOfRange,
    )?;
    // SAFETY: the program has said that so many partitions follow each other there.
    Ok(unsafe {
        Buffer::new(
            first.address(),
            first.count().wrapping_mul(count),
            first.datatype().clone(),
        )
    })
}

pub fn psend_init(
    first: Buffer,
    partitions: At<c_int>,
    dest: Dest,
    tag: c_int,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    let buffer = whole(&first, partitions)?;
    let route = dest.map(|dest| route(comm, true, dest, tag)).transpose()?;
    let to = route.map(|it| comm.communicator.private().to(it.peer, it.tag));
    let whole = Persistent::new(comm.communicator.context(), move || {
        start_send(&buffer, to, Mode::Standard)
    });
    publish(
        Ok(Request::of(Partitioned::new(
            whole,
            route,
            true,
            tag,
            partitions.0 as usize,
        ))),
        request,
    )
}

pub fn precv_init(
    first: Buffer,
    partitions: At<c_int>,
    source: At<Source>,
    tag: c_int,
    comm: &Comm,
    request: Out<Handle>,
) -> Outcome {
    let buffer = whole(&first, partitions)?;
    let route = match source.0 {
        Source::Member(it) => Some(route(comm, false, it, tag)?),
        Source::Any => {
            return Err(source
                .part(-1)
                .reject_against(Problem::BadRank, comm.peers() as isize - 1));
        }
        Source::Nobody => None,
    };
    let private = comm.communicator.private();
    let from = route.map(|it| private.from(Some(it.peer), Some(it.tag)));
    let whole = Persistent::new(comm.communicator.context(), move || {
        start_receive(&buffer, from)
    });
    publish(
        Ok(Request::of(Partitioned::new(
            whole,
            route,
            false,
            tag,
            partitions.0 as usize,
        ))),
        request,
    )
}

pub fn pready(partition: At<c_int>, request: At<Handle>) -> Outcome {
    Request::find_as::<Partitioned>(request)?.mark(partition)
}

pub fn pready_range(low: At<c_int>, high: c_int, request: At<Handle>) -> Outcome {
    (low.0..=high).try_for_each(|partition| pready(low.part(partition), request))
}

pub fn pready_list(partitions: At<&[c_int]>, request: At<Handle>) -> Outcome {
    partitions
        .0
        .iter()
        .try_for_each(|&partition| pready(partitions.part(partition), request))
}

pub fn parrived(request: At<Handle>, partition: At<c_int>, flag: Out<c_int>) -> Outcome {
    if request.0 == Handle::NO_REQUEST {
        return answer(flag, 1);
    }
    let request = Request::find_as::<Partitioned>(request)?;
    request.index(partition)?;
    if request.is_send {
        return Err(request.misused());
    }
    progress();
    answer(flag, request.is_done().into())
}
