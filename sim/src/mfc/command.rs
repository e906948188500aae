//! MFC commands, and the rules that they must keep.

use std::fmt;

use crate::memory::{LINE, Memory, Place};
use crate::{DmaError, EffAddr, LsAddr};

/// The most bytes that one command, or one element of a list, moves.
pub const LARGEST_TRANSFER: u32 = 16 * 1024;
/// How many tag groups there are.
pub const TAGS: u8 = 32;

/// Which way data moves, as the local store sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Get,
    Put,
}

/// A command that works on a reserved line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    GetAndReserve,
    PutConditional,
    PutUnconditional,
}

/// What a command does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Transfer(Direction),
    List(Direction),
    Signal,
    /// It bypasses the queue.
    Atomic(Atomic),
    /// `putqlluc`
    QueuedLine,
    /// It only orders other commands, or advises a cache that SPEs do not have.
    Nothing,
    /// `sdcrz`
    Zero,
}

/// What a command waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Unordered,
    /// Earlier commands of its tag.
    Fence,
    /// The same, and so do later commands of its tag.
    Barrier,
    /// All earlier commands; and all later ones wait for it.
    Total,
}

macro_rules! opcodes {
    ($($name:ident $code:literal $action:expr, $order:ident;)*) => {
        /// The MFC's opcodes.
        pub mod opcode {
            $(#[doc = concat!("`MFC_", stringify!($name), "_CMD`")] pub const $name: u8 = $code;)*
        }

        fn look_up(opcode: u8) -> Option<(&'static str, Action, Order)> {
            use {Action::*, Direction::*, self::Atomic::*};
            match opcode {
                $($code => Some((stringify!($name), $action, Order::$order)),)*
                _ => None,
            }
        }
    };
}

opcodes! {
    PUT      0x20 Transfer(Put), Unordered;
    PUTB     0x21 Transfer(Put), Barrier;
    PUTF     0x22 Transfer(Put), Fence;
    PUTL     0x24 List(Put), Unordered;
    PUTLB    0x25 List(Put), Barrier;
    PUTLF    0x26 List(Put), Fence;
    PUTR     0x30 Transfer(Put), Unordered;
    PUTRB    0x31 Transfer(Put), Barrier;
    PUTRF    0x32 Transfer(Put), Fence;
    PUTRL    0x34 List(Put), Unordered;
    PUTRLB   0x35 List(Put), Barrier;
    PUTRLF   0x36 List(Put), Fence;
    GET      0x40 Transfer(Get), Unordered;
    GETB     0x41 Transfer(Get), Barrier;
    GETF     0x42 Transfer(Get), Fence;
    GETL     0x44 List(Get), Unordered;
    GETLB    0x45 List(Get), Barrier;
    GETLF    0x46 List(Get), Fence;
    SDCRT    0x80 Nothing, Unordered;
    SDCRTST  0x81 Nothing, Unordered;
    SDCRZ    0x89 Zero, Unordered;
    SDCRST   0x8d Nothing, Unordered;
    SDCRF    0x8f Nothing, Unordered;
    SNDSIG   0xa0 Signal, Unordered;
    SNDSIGB  0xa1 Signal, Barrier;
    SNDSIGF  0xa2 Signal, Fence;
    PUTLLUC  0xb0 Action::Atomic(PutUnconditional), Unordered;
    PUTLLC   0xb4 Action::Atomic(PutConditional), Unordered;
    PUTQLLUC 0xb8 QueuedLine, Fence;
    BARRIER  0xc0 Nothing, Total;
    EIEIO    0xc8 Nothing, Total;
    SYNC     0xcc Nothing, Total;
    GETLLAR  0xd0 Action::Atomic(GetAndReserve), Unordered;
}

/// A command for an MFC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// One of [`opcode`].
    pub opcode: u8,
    /// The address in the MFC's own local store.
    pub local: LsAddr,
    /// The other address. For a list, its low word is the list's own address in the local store.
    pub effective: EffAddr,
    /// Bytes to move, or the bytes of the list.
    pub size: u32,
    /// The tag group.
    pub tag: u8,
}

/// A command that keeps the rules, with the parameters that it ignores put right.
#[derive(Clone, Copy, Debug)]
pub struct Checked {
    pub command: Command,
    pub action: Action,
    pub order: Order,
}

impl Action {
    /// Which way it moves data, if it moves any.
    pub fn direction(self) -> Option<Direction> {
        match self {
            Action::Transfer(direction) | Action::List(direction) => Some(direction),
            Action::Atomic(Atomic::GetAndReserve) => Some(Direction::Get),
            Action::Signal | Action::Atomic(_) | Action::QueuedLine | Action::Zero => {
                Some(Direction::Put)
            }
            Action::Nothing => None,
        }
    }
}

impl Command {
    /// The name of its opcode, in capitals.
    pub fn name(&self) -> Option<&'static str> {
        Some(look_up(self.opcode)?.0)
    }

    pub(crate) fn check(mut self, memory: &Memory) -> Result<Checked, DmaError> {
        let (_, action, order) = look_up(self.opcode).ok_or(DmaError::Opcode)?;
        if self.tag >= TAGS && !matches!(action, Action::Atomic(_)) {
            return Err(DmaError::Tag);
        }
        let line = u64::from(LINE);
        match action {
            Action::Nothing => self.size = 0,
            Action::List(_) if !self.size.is_multiple_of(8) || self.size > LARGEST_TRANSFER => {
                return Err(DmaError::ListSize);
            }
            Action::List(_) if !self.effective.0.is_multiple_of(8) => {
                return Err(DmaError::Alignment("list's", 8));
            }
            Action::List(_) => {
                return Ok(Checked {
                    command: self,
                    action,
                    order,
                });
            }
            Action::Signal if self.size != 4 => return Err(DmaError::SignalSize),
            Action::Signal | Action::Transfer(_) => {}
            Action::Atomic(_) | Action::QueuedLine => {
                self.local.0 &= !(LINE - 1);
                self.effective.0 &= !(line - 1);
                self.size = LINE;
            }
            Action::Zero => {
                let offset = (self.effective.0 % line) as u32;
                self.size = (offset + self.size).next_multiple_of(LINE);
                self.effective.0 -= u64::from(offset);
                self.local = LsAddr(0);
            }
        }
        if let Some(direction) = action.direction() {
            self.check_transfer(direction, memory)?;
        }
        Ok(Checked {
            command: self,
            action,
            order,
        })
    }

    /// Checks the size and the addresses of a plain transfer, or of one element of a list.
    pub(super) fn check_transfer(
        &self,
        direction: Direction,
        memory: &Memory,
    ) -> Result<(), DmaError> {
        let alignment = match self.size {
            0 => return Ok(()),
            1 | 2 | 4 | 8 => self.size,
            ..=LARGEST_TRANSFER if self.size.is_multiple_of(16) => 16,
            _ => return Err(DmaError::Size),
        };
        for (which, address) in [
            ("local", self.local.0),
            ("effective", self.effective.0 as u32),
        ] {
            if !address.is_multiple_of(alignment) {
                return Err(DmaError::Alignment(which, alignment));
            }
        }
        if self.local.0 % 16 != self.effective.0 as u32 % 16 {
            return Err(DmaError::Offsets);
        }
        match memory.probe(self.effective, self.size)? {
            Place::Register(_, register)
                if self.size != 4 || register.is_writable() != (direction == Direction::Put) =>
            {
                Err(DmaError::Register(self.effective))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Command {
            opcode,
            local,
            effective,
            size,
            tag,
        } = self;
        let Some((name, action, _)) = look_up(*opcode) else {
            return write!(f, "opcode {opcode:#04x}");
        };
        let name = name.to_lowercase();
        let addresses = format!("local address {local}, effective address {effective}");
        match action {
            Action::Nothing => write!(f, "{name}, tag {tag}"),
            Action::Atomic(_) => write!(f, "{name}, {addresses}"),
            _ => write!(f, "{name} of {size} bytes, {addresses}, tag {tag}"),
        }
    }
}
