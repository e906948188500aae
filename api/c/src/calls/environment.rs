//! Versions, names, time and memory.

use alloc::alloc::{Layout, alloc, dealloc};
use core::ffi::c_int;

use moc_calls::{Problem, abi};

use super::answer;
use crate::argument::{At, Out, Text};
use crate::engine;
use crate::error::{Error, Outcome};

pub fn get_version(version: Out<c_int>, subversion: Out<c_int>) -> Outcome {
    version.set(abi::MPI_VERSION);
    answer(subversion, abi::MPI_SUBVERSION)
}

pub fn abi_get_version(major: Out<c_int>, minor: Out<c_int>) -> Outcome {
    major.set(abi::MPI_ABI_VERSION);
    answer(minor, abi::MPI_ABI_SUBVERSION)
}

pub fn get_library_version(text: Text, length: Out<c_int>) -> Outcome {
    const VERSION: &str = concat!("MOC ", env!("CARGO_PKG_VERSION"));
    answer(
        length,
        text.store(VERSION.as_bytes(), abi::MPI_MAX_LIBRARY_VERSION_STRING),
    )
}

pub fn get_processor_name(text: Text, length: Out<c_int>) -> Outcome {
    let mut name = [0; abi::MPI_MAX_PROCESSOR_NAME as usize];
    let end = engine::host_name(&mut name);
    answer(
        length,
        text.store(&name[..end], abi::MPI_MAX_PROCESSOR_NAME),
    )
}

pub fn wtime() -> f64 {
    engine::seconds()
}

pub fn wtick() -> f64 {
    engine::tick()
}

/// The standard gives it a meaning only in a profiling tool.
pub fn pcontrol(_level: c_int) -> Outcome {
    Ok(())
}

/// `MPI_Alloc_mem` aligns to a cache line, which is also best for DMA, and keeps the size in the
/// line before.
const LINE: usize = 128;

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(LINE)?, LINE).ok()
}

pub fn alloc_mem(size: At<isize>, base: Out<*mut u8>) -> Outcome {
    let size = size.natural()?;
    // SAFETY: the layout is not empty, and its first line has room for the size.
    unsafe {
        let block = layout(size)
            .map(|layout| alloc(layout))
            .filter(|block| !block.is_null());
        let block = block.ok_or_else(|| Error::of(Problem::OutOfMemory))?;
        block.cast::<usize>().write(size);
        answer(base, block.add(LINE))
    }
}

pub fn free_mem(base: *mut u8) -> Outcome {
    let block = base.wrapping_sub(LINE);
    // SAFETY: a program may pass only what `alloc_mem` has given it.
    unsafe {
        if !base.is_null()
            && let Some(layout) = layout(block.cast::<usize>().read())
        {
            dealloc(block, layout);
        }
    }
    Ok(())
}
