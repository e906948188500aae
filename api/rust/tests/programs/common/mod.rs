//! What the checks of `Comm` share. They are several programs, since one would fill an SPE.

use alloc::vec::Vec;

use moc::{Comm, ErrorKind, Plain, Result};

/// An assertion that says what failed on an SPE too, where a panic has no message.
macro_rules! check {
    ($condition:expr) => {
        if !$condition {
            return Err(moc::Error::other(concat!(
                file!(),
                ":",
                line!(),
                ": ",
                stringify!($condition)
            )));
        }
    };
}

pub(crate) use check;

/// It has padding, nesting, and a field whose size differs between the PPU and an SPE.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
pub struct Mixed {
    small: u8,
    inner: Pair<i16, f64>,
    index: usize,
    row: [u32; 3],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
pub struct Pair<A, B>(pub A, pub B);

pub fn mixed(rank: usize, index: usize) -> Mixed {
    Mixed {
        small: rank as u8,
        inner: Pair(-300 - index as i16, 0.1 * rank as f64),
        index: 70_000 + index,
        row: [0x0102_0304, rank as u32, index as u32],
    }
}

pub fn block(rank: usize, len: usize) -> Vec<Mixed> {
    (0..len).map(|index| mixed(rank, index)).collect()
}

pub fn kind<T>(result: Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

pub fn check_each(world: &Comm, parts: &[fn(&Comm) -> Result]) -> Result {
    for part in parts {
        part(world)?;
        world.barrier()?;
    }
    if world.rank() == 0 {
        moc::println!("passed");
    }
    Ok(())
}
