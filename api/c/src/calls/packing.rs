//! Packing into a program's own buffers.

use moc_calls::Problem;
use moc_runtime::datatype::{Buffer, Datatype, Format};
use moc_runtime::mpi::{At, Comm, Error, Integer, Outcome, Wide};

use crate::library::Running;
use crate::results::{Answer, Out};

/// An integer that holds a position in a packed buffer.
pub trait Position: Integer + TryFrom<usize> {}

impl<T: Integer + TryFrom<usize>> Position for T {}

/// Finds the place of a buffer's packed form, and moves the position past it.
fn advance(
    bytes: usize,
    packed: At<*mut u8>,
    size: At<Wide>,
    position: At<Out<impl Position>>,
) -> Outcome<At<*mut u8>> {
    let size = size.natural()?;
    let start = position.get().below(size + 1, Problem::OutOfRange)?;
    if bytes > size - start {
        return Err(Error::with(
            Problem::PackedTooShort,
            bytes as isize,
            (size - start) as isize,
        ));
    }
    if bytes > 0 {
        packed.not_null()?;
    }
    (start + bytes).store(position.0)?;
    Ok(packed.part(packed.0.wrapping_add(start)))
}

/// Each is safe to call if the packed buffer has the size that the program says.
impl Running {
    pub unsafe fn pack_external(
        &self,
        format: Format,
        buffer: Buffer,
        packed: At<*mut u8>,
        size: At<Wide>,
        position: At<Out<impl Position>>,
    ) -> Outcome {
        let to = advance(buffer.packed_bytes(format), packed, size, position)?;
        // SAFETY: the program has said that its buffer has that room.
        Ok(unsafe { buffer.pack(format, to.0) }.outcome()?)
    }

    pub unsafe fn unpack_external(
        &self,
        format: Format,
        packed: At<*mut u8>,
        size: At<Wide>,
        position: At<Out<impl Position>>,
        buffer: Buffer,
    ) -> Outcome {
        let bytes = buffer.packed_bytes(format);
        // SAFETY: the program has said that its buffer holds that much.
        let packed = unsafe { advance(bytes, packed, size, position)?.slice(bytes)? };
        Ok(buffer.unpack(format, packed).1.outcome()?)
    }

    pub fn pack_external_size(
        &self,
        format: Format,
        count: Wide,
        datatype: Datatype,
    ) -> Outcome<i64> {
        let size = (datatype.packed_bytes(format) as u64).saturating_mul(count.value() as u64);
        Ok(size
            .try_into()
            .unwrap_or(moc_calls::abi::MPI_UNDEFINED.into()))
    }

    pub unsafe fn pack(
        &self,
        buffer: Buffer,
        packed: At<*mut u8>,
        size: At<Wide>,
        position: At<Out<impl Position>>,
        _comm: &Comm,
    ) -> Outcome {
        // SAFETY: as the caller promises.
        unsafe { self.pack_external(self.engine.format(), buffer, packed, size, position) }
    }

    pub unsafe fn unpack(
        &self,
        packed: At<*mut u8>,
        size: At<Wide>,
        position: At<Out<impl Position>>,
        buffer: Buffer,
        _comm: &Comm,
    ) -> Outcome {
        // SAFETY: as the caller promises.
        unsafe { self.unpack_external(self.engine.format(), packed, size, position, buffer) }
    }

    pub fn pack_size(&self, count: Wide, datatype: Datatype, _comm: &Comm) -> Outcome<i64> {
        self.pack_external_size(self.engine.format(), count, datatype)
    }
}
