//! The simulator, driven as a PPU drives it, with programs in assembly.

mod accuracy;
mod channels;
mod checks;
mod dma;
mod engines;
mod experiments;
mod files;
mod pipeline;
mod random;
mod reference;
mod rig;
mod vectors;
