//! Translating blocks to x86-64 code that uses AVX2, and one instruction of AVX-512 if it can.
//!
//! A translation does the common case of the common instructions by itself, and calls the
//! interpreter for all else. It knows no instruction, only what [`Executor`] and [`Simd`] ask for.
//!
//! [`Executor`]: crate::spu::semantics::Executor
//! [`Simd`]: crate::spu::simd::Simd

mod assembler;
mod effects;
mod emitter;
mod vectors;

use std::io;

use memmap2::{Mmap, MmapMut};

use self::emitter::{Constants, Emitter};
use super::block::{Block, Exit};
use crate::spu::Spu;
use crate::spu::host::x86::Avx2;
use crate::spu::quad::Quad;
use crate::spu::store::LocalStore;

/// How much memory is mapped for code at a time.
const CHUNK: usize = 256 << 10;
/// Each translation starts a cache line.
const ALIGNMENT: usize = 64;

/// It takes an SPU, that SPU's local store, and the translator's constants.
type Function = unsafe extern "sysv64" fn(*mut Spu, *mut LocalStore, *const Quad) -> Exit;

/// A block's machine code. It is valid only with the translator that has made it.
#[derive(Clone, Copy)]
pub struct Translation(Function);

/// The maker and owner of translations. Their memory is never writable and executable at once.
#[derive(Default)]
pub struct Translator {
    chunks: Vec<Mmap>,
    /// The bytes that are taken in the last chunk.
    used: usize,
    constants: Constants,
    /// Whether the system has refused executable memory. That may have cost earlier translations.
    is_refused: bool,
    has_avx512: bool,
}

impl Translator {
    pub fn new(allows_avx512: bool) -> Translator {
        Translator {
            has_avx512: allows_avx512 && is_x86_feature_detected!("avx512f"),
            ..Translator::default()
        }
    }

    /// Gives nothing if the processor or the system does not allow it.
    pub fn translate(&mut self, block: &Block) -> Option<Translation> {
        Avx2::detect().filter(|_| !self.is_refused)?;
        let code = effects::translate(block, Emitter::new(&mut self.constants, self.has_avx512));
        let start = self
            .install(&code)
            .inspect_err(|_| self.is_refused = true)
            .ok()?;
        // SAFETY: `start` is that of executable code, which keeps this calling convention.
        Some(Translation(unsafe {
            std::mem::transmute::<*const u8, Function>(start)
        }))
    }

    fn install(&mut self, code: &[u8]) -> io::Result<*const u8> {
        let mut chunk = match (self.chunks).pop_if(|chunk| self.used + code.len() <= chunk.len()) {
            Some(chunk) => chunk.make_mut()?,
            None => {
                self.used = 0;
                MmapMut::map_anon(code.len().next_multiple_of(CHUNK))?
            }
        };
        chunk[self.used..][..code.len()].copy_from_slice(code);
        let chunk = chunk.make_exec()?;
        let start = chunk[self.used..].as_ptr();
        self.used += code.len().next_multiple_of(ALIGNMENT);
        self.chunks.push(chunk);
        Ok(start)
    }

    /// Does what [`Block::run`] does, unless the translation has been lost.
    #[inline(always)]
    pub fn run(&self, Translation(function): Translation, spu: &mut Spu) -> Option<Exit> {
        let (store, spu) = (&raw mut *spu.store, &raw mut *spu);
        // SAFETY: the graph drops its translations with its translator, whose chunks stay mapped
        // unless one was refused. The code was made for the features that were detected. It touches only the
        // SPU's registers, constants, and addresses that it has wrapped round the local store.
        (!self.is_refused).then(|| unsafe { function(spu, store, self.constants.as_ptr()) })
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.chunks.len() * CHUNK
    }
}
