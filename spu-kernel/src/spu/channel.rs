//! The channels through which the SPU talks to its MFC. A channel's number is part of the
//! instruction, so it is part of the type.

unsafe extern "C" {
    safe fn __spu_rdch(channel: u32) -> u32;
    safe fn __spu_wrch(channel: u32, value: u32);
    safe fn __spu_rchcnt(channel: u32) -> u32;
}

/// A channel that the SPU reads.
#[derive(Clone, Copy)]
pub struct Input<const NUMBER: u32>(());

impl<const NUMBER: u32> Input<NUMBER> {
    /// Takes a word, waiting until there is one.
    #[inline(always)]
    pub fn read(self) -> u32 {
        __spu_rdch(NUMBER)
    }

    /// How many words can be read without waiting.
    #[inline(always)]
    pub fn count(self) -> u32 {
        __spu_rchcnt(NUMBER)
    }
}

/// A channel that the SPU writes.
#[derive(Clone, Copy)]
pub struct Output<const NUMBER: u32>(());

impl<const NUMBER: u32> Output<NUMBER> {
    /// Gives a word, waiting until there is room.
    #[inline(always)]
    pub fn write(self, value: u32) {
        __spu_wrch(NUMBER, value);
    }

    /// How many words can be written without waiting.
    #[inline(always)]
    pub fn count(self) -> u32 {
        __spu_rchcnt(NUMBER)
    }
}

pub const EVENT_STATUS: Input<0> = Input(());
pub const SET_EVENT_MASK: Output<1> = Output(());
pub const ACKNOWLEDGE_EVENTS: Output<2> = Output(());
pub const SIGNAL_1: Input<3> = Input(());
pub const SIGNAL_2: Input<4> = Input(());
pub const SET_DECREMENTER: Output<7> = Output(());
pub const DECREMENTER: Input<8> = Input(());
pub const EVENT_MASK: Input<11> = Input(());
pub const TAG_MASK: Input<12> = Input(());
pub const SET_TAG_MASK: Output<22> = Output(());
pub const REQUEST_TAG_STATUS: Output<23> = Output(());
pub const TAG_STATUS: Input<24> = Input(());
pub const ATOMIC_STATUS: Input<27> = Input(());
pub const OUT_MAILBOX: Output<28> = Output(());
pub const IN_MAILBOX: Input<29> = Input(());
pub const INTERRUPT_MAILBOX: Output<30> = Output(());

// A command can overwrite any memory, so only `dma::enqueue` reaches its channels.
pub(super) const LOCAL_ADDRESS: Output<16> = Output(());
pub(super) const EFFECTIVE_ADDRESS_HIGH: Output<17> = Output(());
pub(super) const EFFECTIVE_ADDRESS_LOW: Output<18> = Output(());
pub(super) const SIZE: Output<19> = Output(());
pub(super) const TAG: Output<20> = Output(());
pub(super) const COMMAND: Output<21> = Output(());
