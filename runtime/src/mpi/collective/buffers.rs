//! A collective's buffers matter only on some ranks, and the others may pass anything. So they
//! reach its body unchecked, and it asks for those that it needs.

use core::mem::ManuallyDrop;

use moc_calls::{Problem, abi};

use crate::coll::Blocks;
use crate::datatype::{Buffer, Datatype};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::datatype::structure::Typed;
use crate::mpi::object::datatype::plain_array;
use crate::mpi::state::Mpi;

/// How a buffer is divided into a block for each rank.
pub trait Layout: Copy {
    /// The blocks, or only the first if all are alike.
    type Checked: AsRef<[Buffer]> + AsMut<[Buffer]>;

    fn is_in_place(&self) -> bool;

    /// Checks the first `count` blocks.
    fn check<M: Machine>(&self, mpi: &Mpi<M>, count: usize) -> Outcome<Self::Checked>;

    /// A block with the count and the datatype of one of them, at the start of the buffer.
    fn like<M: Machine>(&self, mpi: &Mpi<M>, index: usize) -> Outcome<Buffer>;

    fn blocks(checked: &Self::Checked) -> Blocks<'_>;

    /// The same blocks in another buffer.
    ///
    /// # Safety
    /// That one is as the standard asks of the call.
    #[must_use]
    unsafe fn moved(self, address: At<*mut u8>) -> Self;
}

/// A buffer whose blocks are all alike.
#[derive(Clone, Copy)]
#[cfg_attr(spu, repr(align(16)))]
pub struct Even {
    address: At<*mut u8>,
    count: At<isize>,
    datatype: At<Handle>,
}

impl Even {
    pub(super) const EMPTY: Self = Self {
        address: At(core::ptr::null_mut(), 0),
        count: At(0, 0),
        datatype: At(Handle(abi::MPI_BYTE), 0),
    };

    /// # Safety
    /// On the ranks that use the buffer, it is as the standard asks of the call.
    #[inline(always)]
    pub unsafe fn new(address: At<*mut u8>, count: At<isize>, datatype: At<Handle>) -> Self {
        Self {
            address,
            count,
            datatype,
        }
    }

    /// The first block, if it is plainly an array. It has nothing to drop.
    #[inline(always)]
    pub(super) fn plain(&self) -> Option<ManuallyDrop<Buffer>> {
        let (address, count) = (self.address.0, self.count.0);
        let datatype = Datatype::Basic(plain_array(address, count, self.datatype.0)?);
        // SAFETY: the caller of `new` has vouched for it.
        Some(ManuallyDrop::new(unsafe {
            Buffer::new(address, count as usize, datatype)
        }))
    }

    /// The first block.
    #[inline(always)]
    pub(super) fn one<M: Machine>(&self, mpi: &Mpi<M>) -> Outcome<Buffer> {
        // SAFETY: the caller of `new` has vouched for it.
        unsafe { mpi.buffer(self.address, self.count, self.datatype) }
    }

    /// The same with the handle of its datatype.
    pub fn typed<M: Machine>(&self, mpi: &Mpi<M>) -> Outcome<Typed> {
        Ok(Typed {
            buffer: self.one(mpi)?,
            datatype: self.datatype,
        })
    }

    /// The first block if this rank uses it, and else an empty one.
    #[inline(always)]
    pub(super) fn one_if<M: Machine>(&self, mpi: &Mpi<M>, is_used: bool) -> Outcome<Buffer> {
        if is_used {
            self.one(mpi)
        } else {
            Ok(Buffer::EMPTY)
        }
    }
}

impl Layout for Even {
    type Checked = [Buffer; 1];

    #[inline(always)]
    fn is_in_place(&self) -> bool {
        self.address.0.addr() == abi::MPI_IN_PLACE
    }

    #[inline(always)]
    fn check<M: Machine>(&self, mpi: &Mpi<M>, count: usize) -> Outcome<[Buffer; 1]> {
        Ok([self.one_if(mpi, count > 0)?])
    }

    fn like<M: Machine>(&self, mpi: &Mpi<M>, _index: usize) -> Outcome<Buffer> {
        self.one(mpi)
    }

    #[inline(always)]
    fn blocks([first]: &[Buffer; 1]) -> Blocks<'_> {
        Blocks::even(first)
    }

    unsafe fn moved(self, address: At<*mut u8>) -> Self {
        Self { address, ..self }
    }
}

/// Refuses a block that is sent from where it is to be received.
#[cfg_attr(not(spu), inline(always))]
pub fn require_apart(block: &Buffer, room: &Buffer) -> Outcome {
    match block.address() == room.address() && block.is_like(room) && block.bytes() > 0 {
        true => Err(Error::of(Problem::AliasedBuffers)),
        false => Ok(()),
    }
}
