//! The memory of a stopped SPE, as an assisted call sees it. Every address comes from the
//! program, so every access is checked.

use std::ffi::CString;
use std::io;

use super::FarMemory;
use crate::machine::{LOCAL_STORE_SIZE, LsAddr, Machine, SpeId};

/// Why a call gave no result.
#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The call fails as C's would: it returns its failure value and sets `errno`.
    #[error("failed: {0}")]
    Os(#[from] io::Error),
    /// The call has done a part of its work: it returns this count, and sets this `errno`.
    #[error("failed: {}", io::Error::from_raw_os_error(*.1))]
    Partial(u32, i32),
    /// The program has made a mistake that would crash it natively. The job ends.
    #[error("{0}")]
    Misuse(String),
}

impl CallError {
    pub fn errno(number: i32) -> Self {
        Self::Os(io::Error::from_raw_os_error(number))
    }
}

pub type CallResult<T> = Result<T, CallError>;

/// One argument of a call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quadword(pub u128);

impl Quadword {
    pub fn from_words(words: [u32; 4]) -> Self {
        Self(
            words
                .iter()
                .fold(0, |all, &word| all << 32 | u128::from(word)),
        )
    }

    pub fn words(self) -> [u32; 4] {
        [96, 64, 32, 0].map(|shift| (self.0 >> shift) as u32)
    }

    /// An `unsigned`, a `size_t` or a pointer.
    pub fn word(self) -> u32 {
        self.words()[0]
    }

    pub fn int(self) -> i32 {
        self.word().cast_signed()
    }

    pub fn doubleword(self) -> u64 {
        (self.0 >> 64) as u64
    }
}

impl From<u32> for Quadword {
    fn from(word: u32) -> Self {
        Self(u128::from(word) << 96)
    }
}

impl From<i32> for Quadword {
    fn from(int: i32) -> Self {
        int.cast_unsigned().into()
    }
}

impl From<u64> for Quadword {
    fn from(doubleword: u64) -> Self {
        Self(u128::from(doubleword) << 64)
    }
}

/// One SPE's local store, and its main storage if its program has the large model.
pub struct Store<'a> {
    pub machine: &'a mut dyn Machine,
    pub spe: SpeId,
    pub far: Option<FarMemory>,
}

impl Store<'_> {
    fn check(&mut self, address: u32, length: usize) -> CallResult<()> {
        if length > 0 && address == 0 {
            Err(CallError::Misuse("was given a null pointer".into()))
        } else if length > self.room_at(address) {
            Err(self.overrun(address, length))
        } else {
            Ok(())
        }
    }

    fn overrun(&self, address: u32, length: usize) -> CallError {
        let memory =
            (self.far_at(address)).map_or("the local store", |_| "the rank's main storage");
        CallError::Misuse(format!(
            "was given {length} bytes at {address:#x}, which run past the end of {memory}"
        ))
    }

    fn far_at(&self, address: u32) -> Option<FarMemory> {
        self.far.filter(|_| address >= LOCAL_STORE_SIZE)
    }

    /// The number of bytes from `address` to the end of the memory that it is in.
    pub fn room_at(&mut self, address: u32) -> usize {
        match self.far_at(address) {
            Some(far) => (far.locate(self.machine, self.spe, address)).map_or(0, |it| it.bytes),
            None => LOCAL_STORE_SIZE.saturating_sub(address) as usize,
        }
    }

    pub fn bytes(&mut self, address: u32, length: usize) -> CallResult<Vec<u8>> {
        self.check(address, length)?;
        let mut bytes = vec![0; length];
        match self.far_at(address) {
            _ if length == 0 => {}
            Some(far) => (far.read(self.machine, self.spe, address, &mut bytes))
                .ok_or_else(|| self.overrun(address, length))?,
            None => (self.machine).read_store(self.spe, LsAddr(address), &mut bytes),
        }
        Ok(bytes)
    }

    fn array<const N: usize>(&mut self, address: u32) -> CallResult<[u8; N]> {
        let bytes = self.bytes(address, N)?;
        Ok(bytes
            .try_into()
            .expect("it has the length that was asked for"))
    }

    pub fn word(&mut self, address: u32) -> CallResult<u32> {
        self.array(address).map(u32::from_be_bytes)
    }

    pub fn quadword(&mut self, address: u32) -> CallResult<Quadword> {
        self.array(address)
            .map(|bytes| Quadword(u128::from_be_bytes(bytes)))
    }

    /// The C string at `address`, or its first `limit` bytes.
    pub fn text_within(&mut self, address: u32, limit: usize) -> CallResult<Vec<u8>> {
        const STEP: usize = 128;
        let mut text = Vec::new();
        while text.len() < limit {
            let next = address + text.len() as u32;
            let step = self.room_at(next).clamp(1, STEP).min(limit - text.len());
            let piece = self.bytes(next, step)?;
            text.extend(piece.iter().take_while(|&&byte| byte != 0));
            if piece.contains(&0) {
                break;
            }
        }
        Ok(text)
    }

    pub fn text(&mut self, address: u32) -> CallResult<Vec<u8>> {
        self.text_within(address, usize::MAX)
    }

    pub fn c_string(&mut self, address: u32) -> CallResult<CString> {
        Ok(CString::new(self.text(address)?).expect("the text ends before its first null byte"))
    }

    pub fn write(&mut self, address: u32, bytes: &[u8]) -> CallResult<()> {
        self.check(address, bytes.len())?;
        match self.far_at(address) {
            _ if bytes.is_empty() => {}
            Some(far) => (far.write(self.machine, self.spe, address, bytes))
                .ok_or_else(|| self.overrun(address, bytes.len()))?,
            None => self.machine.write_store(self.spe, LsAddr(address), bytes),
        }
        Ok(())
    }

    pub fn write_words(&mut self, address: u32, words: &[u32]) -> CallResult<()> {
        self.write(
            address,
            &words
                .iter()
                .flat_map(|word| word.to_be_bytes())
                .collect::<Vec<_>>(),
        )
    }

    /// Stores as much of `text` as fits a buffer of `size` bytes, as a C string. Returns the
    /// length of that string.
    pub fn write_text(&mut self, address: u32, size: u32, text: &[u8]) -> CallResult<u32> {
        let Some(room) = size.checked_sub(1) else {
            return Ok(0);
        };
        let kept = &text[..text.len().min(room as usize)];
        self.write(address, &[kept, &[0]].concat())?;
        Ok(kept.len() as u32)
    }
}
