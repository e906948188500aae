//! What an SPE can do wrong, in words that name the broken rule.

use moc_isa::{Channel, Instruction};

use crate::mfc::command::{LARGEST_TRANSFER, TAGS};
use crate::{Command, EffAddr, LsAddr, Unmapped};

/// Why an SPE cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A word that encodes nothing.
    #[error("illegal instruction {0:#010x}")]
    IllegalInstruction(u32),
    /// An instruction that this machine lacks.
    #[error("illegal instruction `{0}`: only the machine `powerxcell` has it")]
    NeedsPowerXCell(Instruction),
    /// A halt whose condition held.
    #[error("halted by `{0}`")]
    Halted(Instruction),
    /// A read or write of a channel that does not exist.
    #[error("illegal instruction `{0}`: there is no such channel")]
    NoSuchChannel(Instruction),
    /// A read of a channel that is for writing, or the reverse.
    #[error("illegal instruction `{0}`: {1} goes the other way")]
    WrongDirection(Instruction, Channel),
    /// A request for tag status of no known kind.
    #[error("{channel} takes 0 (now), 1 (any) or 2 (all), not {0}", channel = Channel::WriteTagUpdate)]
    TagUpdate(u32),
    /// A command that the MFC refuses.
    #[error("illegal DMA ({command}): {error}")]
    Dma {
        /// The command, or the element of a list.
        command: Command,
        /// The rule that it breaks.
        error: DmaError,
    },
    /// Main storage was freed under a command.
    #[error("illegal DMA: its main storage was freed while it was in flight, and {0}")]
    Freed(Unmapped),
    /// A command has met memory of the PPU's that it may not use.
    #[error("illegal DMA: the memory at effective address {0} is read-only, or has been unmapped")]
    Protected(EffAddr),
    /// The stack pointer has moved into memory that has another use.
    #[error(transparent)]
    StackOverflow(#[from] StackOverflow),
}

/// A frame for which there is no room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("stack overflow: the local store is full, and the stack would run {excess} bytes into {} at {boundary}",
    if *into_heap { "the heap" } else { "the program's code and data" })]
pub struct StackOverflow {
    /// The lowest address that the stack may have.
    pub boundary: LsAddr,
    /// How far below that it would go.
    pub excess: u32,
    /// Whether the heap is what lies below.
    pub into_heap: bool,
}

/// A rule of the MFC.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DmaError {
    /// The opcode is unknown.
    #[error("there is no such command")]
    Opcode,
    /// The command cannot go in this queue.
    #[error("only the SPU can issue this command")]
    WrongQueue,
    /// The tag is out of range.
    #[error("the tag must be below {TAGS}")]
    Tag,
    /// The size is not one that the MFC moves.
    #[error("the size must be 1, 2, 4, 8 or a multiple of 16 up to {LARGEST_TRANSFER}")]
    Size,
    /// An address is misaligned.
    #[error("the {0} address must be a multiple of {1}")]
    Alignment(&'static str, u32),
    /// The addresses are at different places in their quadwords.
    #[error("the two addresses must agree in their low four bits")]
    Offsets,
    /// A signal of the wrong size.
    #[error("a signal has 4 bytes")]
    SignalSize,
    /// A list of the wrong size.
    #[error("a list's size must be a multiple of 8 up to {LARGEST_TRANSFER}")]
    ListSize,
    /// A second atomic command.
    #[error("the status of the last atomic command has not been read")]
    AtomicPending,
    /// An access to an SPE's registers that they do not allow.
    #[error("{0} is not a register that this command can reach")]
    Register(EffAddr),
    /// The effective address leads nowhere.
    #[error(transparent)]
    Unmapped(#[from] Unmapped),
}

/// Why the PPU's command was not queued.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProxyError {
    /// It can be tried again when another has ended.
    #[error("the proxy queue is full")]
    Full,
    /// It never will be.
    #[error("illegal proxy DMA: {0}")]
    Illegal(#[from] DmaError),
}
