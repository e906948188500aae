//! Showing the runtime's steps to a simulator. See [`moc_spe_abi::trace`].

use moc_runtime::fabric::Quad;
use moc_spe_abi::trace::Registers;

use crate::spu;

pub struct SpecialRegisters;

impl Registers for SpecialRegisters {
    #[inline(always)]
    fn quad<const NUMBER: u8>(quad: Quad) {
        spu::mtspr::<NUMBER>(spu::Quad::from_words(quad.0));
    }

    #[inline(always)]
    fn word<const NUMBER: u8>(word: u32) {
        spu::mtspr::<NUMBER>(spu::Quad::preferred(word));
    }

    #[inline(always)]
    fn touch<const NUMBER: u8>() {
        spu::mtspr::<NUMBER>(spu::Quad::ZERO);
    }
}
