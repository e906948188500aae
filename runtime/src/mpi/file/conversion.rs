//! Converting a buffer to and from a file's representation.

use alloc::vec;
use core::slice;

use moc_calls::Problem;

use crate::datatype::{Block, Buffer, Datatype, Format, Scratch};
use crate::mpi::base::argument::At;
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::datatype::structure::Typed;
use crate::mpi::io::representation::{Direction, Representation};
use crate::mpi::object::datatype::Type;
use crate::mpi::state::Mpi;
use crate::types::Element;

/// A buffer's bytes as the file has them.
pub(super) struct Converted {
    pub buffer: Buffer,
    /// `None` if it is the program's own buffer.
    copy: Option<Scratch>,
}

impl<M: Machine> Mpi<M> {
    /// Where a datatype's bytes lie in a file.
    #[inline(never)]
    pub(super) fn layout_in_file(
        &self,
        representation: &Representation,
        datatype: At<Handle>,
    ) -> Outcome<Datatype> {
        let datatype = self.oldtype(datatype)?;
        let of_unit = |unit: &Type| {
            let bytes = match representation {
                Representation::Registered(converter) => {
                    converter.call(&self.engine, |it| it.extent(unit.handle))?
                }
                _ => unit.layout.packed_bytes(Format::External32),
            };
            Datatype::of(vec![Block::row(0, bytes, Datatype::Basic(Element::U8))])
                .ok_or_else(|| Error::of(Problem::TooLarge))
        };
        match representation {
            Representation::Native => Ok(datatype.layout.clone()),
            _ => self.layout_with(&datatype, &of_unit),
        }
    }

    /// The bytes to write, or the room for those to read.
    #[inline(never)]
    pub(super) fn converted(
        &self,
        representation: &Representation,
        direction: Direction,
        Typed { buffer, datatype }: &Typed,
    ) -> Outcome<Converted> {
        let bytes = match representation {
            Representation::External32 => buffer.packed_bytes(Format::External32),
            Representation::Registered(converter)
                if converter.call(&self.engine, |it| it.converts(direction)) =>
            {
                buffer.count().saturating_mul(
                    self.layout_in_file(representation, *datatype)?
                        .measures()
                        .bytes,
                )
            }
            _ => {
                return Ok(Converted {
                    buffer: buffer.clone(),
                    copy: None,
                });
            }
        };
        let mut copy = Scratch::new(bytes)?;
        let values = buffer.count() * buffer.datatype().measures().values;
        // SAFETY: the copy has the room, and is kept beside its buffer.
        unsafe {
            match (representation, direction) {
                (_, Direction::Read) => {}
                (Representation::Registered(converter), _) => {
                    converter.call(&self.engine, |it| {
                        it.convert(
                            direction,
                            buffer.address(),
                            datatype.0,
                            values,
                            copy.address(),
                        )
                    })?
                }
                _ => buffer.pack(Format::External32, copy.address()).outcome()?,
            }
            Ok(Converted {
                buffer: Buffer::new(copy.address(), bytes, Datatype::Basic(Element::U8)),
                copy: Some(copy),
            })
        }
    }

    /// Gives the program what was read, and returns its size there.
    #[inline(never)]
    pub(super) fn deliver(
        &self,
        representation: &Representation,
        read: &Converted,
        bytes: usize,
        Typed { buffer, datatype }: &Typed,
    ) -> Outcome<usize> {
        if read.copy.is_none() || bytes == 0 {
            return Ok(bytes);
        }
        let Representation::Registered(converter) = representation else {
            // SAFETY: so many have been read.
            let (filled, fit) = buffer.unpack(Format::External32, unsafe {
                slice::from_raw_parts(read.buffer.address(), bytes)
            });
            return Ok(fit.outcome().map(|()| filled)?);
        };
        let (items, measures) = (
            bytes / (read.buffer.count() / buffer.count()),
            buffer.datatype().measures(),
        );
        // SAFETY: both have so many items.
        converter.call(&self.engine, |it| unsafe {
            it.convert(
                Direction::Read,
                buffer.address(),
                datatype.0,
                items * measures.values,
                read.buffer.address(),
            )
        })?;
        Ok(items * measures.bytes)
    }
}
