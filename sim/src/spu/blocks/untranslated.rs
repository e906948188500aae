//! The translator of a host that has none. Its blocks are interpreted, without timing.

use super::block::{Block, Exit};
use crate::spu::Spu;

/// There is no such thing.
#[derive(Clone, Copy)]
pub enum Translation {}

pub struct Translator {}

impl Translator {
    pub fn new(_allows_avx512: bool) -> Translator {
        Translator {}
    }

    pub fn translate(&mut self, _: &Block) -> Option<Translation> {
        None
    }

    pub fn run(&self, translation: Translation, _: &mut Spu) -> Option<Exit> {
        match translation {}
    }

    pub fn bytes(&self) -> usize {
        0
    }
}
