//! What `printf` and `scanf` formats have in common: an SPE's argument list, and the sizes that
//! length modifiers have there.

use super::store::{CallResult, Quadword, Store};

/// An SPE's `va_list`: a run of quadwords that jumps over the head of the caller's frame.
pub struct VaList {
    first: u32,
    /// The caller's stack pointer, where the saved registers end.
    caller_frame: u32,
    taken: u32,
}

impl VaList {
    /// The back chain and the link register's slot lie between saved and stacked arguments.
    const FRAME_HEAD: u32 = 32;

    pub fn new(first: u32, caller_frame: u32) -> Self {
        Self {
            first,
            caller_frame,
            taken: 0,
        }
    }

    /// The argument at `position`, counted from 1 as in `%2$d`, or else the next one.
    pub fn take(&mut self, store: &mut Store, position: Option<u32>) -> CallResult<Quadword> {
        let index = position.map_or(self.taken, |position| position.saturating_sub(1));
        self.taken = index + 1;
        let mut address = self.first.saturating_add(index.saturating_mul(16));
        if self.first <= self.caller_frame && address >= self.caller_frame {
            address = address.saturating_add(Self::FRAME_HEAD);
        }
        store.quadword(address)
    }
}

/// A length modifier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Char,
    Short,
    Plain,
    /// `l`, `z` or `t`.
    Long,
    /// `ll`, `q`, `j` or `L`.
    LongLong,
}

impl Length {
    /// The size of the integer type on an SPE.
    pub fn integer_bytes(self) -> usize {
        match self {
            Self::Char => 1,
            Self::Short => 2,
            Self::Plain | Self::Long => 4,
            Self::LongLong => 8,
        }
    }

    /// `value` as an SPE stores an integer of this length.
    pub fn encode(self, value: u64) -> Vec<u8> {
        value.to_be_bytes()[8 - self.integer_bytes()..].to_vec()
    }
}

/// The part of a format that has not been read yet.
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Steps over `prefix`, if it is next.
    pub fn eat(&mut self, prefix: &str) -> bool {
        self.0
            .strip_prefix(prefix.as_bytes())
            .map(|rest| self.0 = rest)
            .is_some()
    }

    pub fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self
            .0
            .split_at(self.0.iter().take_while(|&&b| belongs(b)).count());
        self.0 = rest;
        taken
    }

    pub fn number(&mut self) -> Option<u32> {
        let digits = self.take_while(|byte| byte.is_ascii_digit()).iter();
        digits
            .map(|digit| u32::from(digit - b'0'))
            .reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
    }

    /// The `2$` that names an argument, if it is next.
    pub fn position(&mut self) -> Option<u32> {
        let mut ahead = Cursor(self.0);
        let position = ahead.number().filter(|_| ahead.eat("$"))?;
        *self = ahead;
        Some(position)
    }

    pub fn length(&mut self) -> Length {
        use Length::*;
        let modifiers = [
            ("hh", Char),
            ("h", Short),
            ("ll", LongLong),
            ("l", Long),
            ("z", Long),
            ("t", Long),
            ("q", LongLong),
            ("j", LongLong),
            ("L", LongLong),
        ];
        modifiers
            .into_iter()
            .find(|(text, _)| self.eat(text))
            .map_or(Plain, |(_, length)| length)
    }
}
