//! A recorder's communicators.

use alloc::rc::Rc;

use super::transfer::Outbox;
use crate::{Comm, Result};

/// The recorder has the job's lifetime in their place, so that one recording can take communicators
/// however they are borrowed.
pub struct Links {
    pub forward: Comm<'static>,
    /// Apart from `forward`, where a slower rank may still have a wildcard.
    pub reverse: Comm<'static>,
    /// The ranks in the opposite order, in which adjoints are scanned.
    pub mirror: Comm<'static>,
    /// That of the whole recording.
    pub outbox: Rc<Outbox>,
}

impl Links {
    /// # Safety
    /// They are dropped or leaked before the job ends, and are never lent to the program.
    pub unsafe fn new(comm: &Comm, outbox: Rc<Outbox>) -> Result<Rc<Self>> {
        // SAFETY: as the caller promises.
        let unbind = |comm| unsafe { core::mem::transmute::<Comm<'_>, Comm<'static>>(comm) };
        Ok(Rc::new(Self {
            forward: unbind(comm.duplicate()?),
            reverse: unbind(comm.duplicate()?),
            mirror: unbind(comm.split(0, comm.size() - comm.rank())?),
            outbox,
        }))
    }
}
