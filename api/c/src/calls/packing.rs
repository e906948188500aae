//! Packing into a program's own buffers.

use moc_calls::Problem;
use moc_runtime::datatype::{Buffer, Datatype, Format};

use crate::argument::{At, Integers, Wide};
use crate::error::{Error, Outcome};
use crate::object::comm::Comm;
use crate::state::FORMAT;

/// Finds the place of a buffer's packed form, and moves the position past it.
fn advance(
    buffer: &Buffer,
    format: Format,
    packed: At<*mut u8>,
    size: At<Wide>,
    position: At<Integers>,
) -> Outcome<(*mut u8, usize)> {
    let (size, bytes) = (size.natural()?, buffer.packed_bytes(format));
    let start = position
        .part(position.0.get(0))
        .below(size + 1, Problem::OutOfRange)?;
    if bytes > size - start {
        return Err(Error::with(
            Problem::PackedTooShort,
            bytes as isize,
            (size - start) as isize,
        ));
    }
    if bytes > 0 {
        crate::check::not_null(packed)?;
    }
    position.0.set(start + bytes);
    Ok((packed.0.wrapping_add(start), bytes))
}

fn pack_as(
    format: Format,
    buffer: &Buffer,
    packed: At<*mut u8>,
    size: At<Wide>,
    position: At<Integers>,
) -> Outcome {
    let (to, _) = advance(buffer, format, packed, size, position)?;
    // SAFETY: the program has said that its buffer has that room.
    unsafe { buffer.pack(format, to) }.map_err(Into::into)
}

fn unpack_as(
    format: Format,
    buffer: &Buffer,
    packed: At<*mut u8>,
    size: At<Wide>,
    position: At<Integers>,
) -> Outcome {
    let (from, bytes) = advance(buffer, format, packed, size, position)?;
    // SAFETY: the program has said that its buffer holds that much.
    buffer.unpack(format, unsafe { packed.part(from).slice(bytes)? });
    Ok(())
}

fn size_as(format: Format, count: Wide, datatype: &Datatype, size: Integers) -> Outcome {
    size.set((datatype.packed_bytes(format) as u64).saturating_mul(count.value as u64));
    Ok(())
}

pub fn pack(
    buffer: Buffer,
    packed: At<*mut u8>,
    size: At<Wide>,
    position: At<Integers>,
    _comm: &Comm,
) -> Outcome {
    pack_as(FORMAT.get(), &buffer, packed, size, position)
}

pub fn unpack(
    packed: At<*mut u8>,
    size: At<Wide>,
    position: At<Integers>,
    buffer: Buffer,
    _comm: &Comm,
) -> Outcome {
    unpack_as(FORMAT.get(), &buffer, packed, size, position)
}

pub fn pack_size(count: Wide, datatype: Datatype, _comm: &Comm, size: Integers) -> Outcome {
    size_as(FORMAT.get(), count, &datatype, size)
}

pub fn pack_external(
    (): (),
    buffer: Buffer,
    packed: At<*mut u8>,
    size: At<Wide>,
    position: At<Integers>,
) -> Outcome {
    pack_as(Format::External32, &buffer, packed, size, position)
}

pub fn unpack_external(
    (): (),
    packed: At<*mut u8>,
    size: At<Wide>,
    position: At<Integers>,
    buffer: Buffer,
) -> Outcome {
    unpack_as(Format::External32, &buffer, packed, size, position)
}

pub fn pack_external_size((): (), count: Wide, datatype: Datatype, size: Integers) -> Outcome {
    size_as(Format::External32, count, &datatype, size)
}
