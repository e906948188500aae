//! `scanf` for an SPE. The host's C library reads one directive at a time; this module stores
//! each value at the size and in the byte order that it has there.

use std::ffi::{CString, c_int};

use super::c_file::CFile;
use super::format::{Cursor, Length, VaList};
use super::store::{CallError, CallResult, Store};
use crate::machine::LOCAL_STORE_SIZE;

/// Reads `file` by the format at `address`, and returns what `fscanf` does.
pub fn scan(
    store: &mut Store,
    file: &mut CFile,
    address: u32,
    mut arguments: VaList,
) -> CallResult<i32> {
    let format = store.text(address)?;
    let mut cursor = Cursor(&format);
    let mut input = Input { file, consumed: 0 };
    let mut assigned = 0;
    let failure = loop {
        if let Err(failure) = input.literal(cursor.take_while(|byte| byte != b'%')) {
            break failure;
        }
        if !cursor.eat("%") {
            return Ok(assigned);
        }
        let position = cursor.position();
        let suppressed = cursor.eat("*");
        let conversion = Conversion::parse(&mut cursor)?;
        let value = match input.convert(&conversion) {
            Ok(value) => value,
            Err(failure) => break failure,
        };
        if !suppressed && conversion.letter != b'%' {
            let destination = arguments.take(store, position)?;
            store.write(destination.word(), &value)?;
            assigned += i32::from(conversion.letter != b'n');
        }
    };
    Ok(if failure == Failure::EndOfInput && assigned == 0 {
        libc::EOF
    } else {
        assigned
    })
}

struct Conversion {
    width: Option<u32>,
    length: Length,
    letter: u8,
    /// What follows `[`, with the closing bracket.
    set: Vec<u8>,
}

impl Conversion {
    fn parse(cursor: &mut Cursor) -> CallResult<Self> {
        let width = cursor.number().filter(|&width| width > 0);
        let length = cursor.length();
        let letter = cursor.byte().unwrap_or(b' ');
        let start = cursor.0;
        let known = match letter {
            b'[' => {
                cursor.eat("^");
                cursor.eat("]");
                cursor.take_while(|byte| byte != b']');
                cursor.eat("]") && length == Length::Plain
            }
            b'c' | b's' => length == Length::Plain,
            _ => b"diouxXpaAeEfFgGn%".contains(&letter),
        };
        if !known {
            let letter = letter.escape_ascii();
            return Err(CallError::Misuse(format!(
                "has an unsupported conversion, at `{letter}`"
            )));
        }
        Ok(Self {
            width,
            length,
            letter,
            set: start[..start.len() - cursor.0.len()].to_vec(),
        })
    }
}

#[derive(PartialEq, Eq)]
enum Failure {
    EndOfInput,
    Mismatch,
}

struct Input<'a> {
    file: &'a mut CFile,
    /// The count that `%n` reports.
    consumed: usize,
}

impl Input<'_> {
    /// Matches text in which every `%` is doubled.
    fn literal(&mut self, text: &[u8]) -> Result<(), Failure> {
        if text.is_empty() {
            return Ok(());
        }
        // SAFETY: the directive stores nothing.
        unsafe { self.directive(text, None) }.map(drop)
    }

    /// Reads one value, and returns it as the SPE stores it.
    fn convert(&mut self, conversion: &Conversion) -> Result<Vec<u8>, Failure> {
        let &Conversion {
            width,
            length,
            letter,
            ..
        } = conversion;
        Ok(match letter {
            b'%' => self.literal(b"%%").map(|()| Vec::new())?,
            b'n' => length.encode(self.consumed as u64),
            b'c' | b's' | b'[' => self.text(conversion)?,
            // SAFETY: `%p` stores a pointer.
            b'p' => length.encode(unsafe { self.number::<usize>(width, "", letter) }? as u64),
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => {
                // SAFETY: with `ll`, these conversions store 64 bits.
                length.encode(unsafe { self.number::<u64>(width, "ll", letter) }?)
            }
            _ if length == Length::Plain => {
                // SAFETY: the conversions that remain store a `float`.
                unsafe { self.number::<f32>(width, "", letter) }?
                    .to_be_bytes()
                    .to_vec()
            }
            // SAFETY: with `l`, they store a `double`.
            _ => unsafe { self.number::<f64>(width, "l", letter) }?
                .to_be_bytes()
                .to_vec(),
        })
    }

    fn text(&mut self, conversion: &Conversion) -> Result<Vec<u8>, Failure> {
        let Conversion {
            width, letter, set, ..
        } = conversion;
        let unlimited = if *letter == b'c' { 1 } else { LOCAL_STORE_SIZE };
        let width = width.unwrap_or(unlimited).min(LOCAL_STORE_SIZE);
        if *letter == b's' {
            self.literal(b" ")?;
        }
        let directive = [format!("%{width}").as_bytes(), &[*letter], set].concat();
        let mut text = vec![0_u8; width as usize + 1];
        // SAFETY: the directive stores at most `width` bytes and a terminator.
        let length = unsafe { self.directive(&directive, Some(text.as_mut_ptr())) }?;
        text.truncate(length + usize::from(*letter != b'c'));
        Ok(text)
    }

    /// # Safety
    ///
    /// The conversion `letter`, with `modifier`, must store a `T`.
    unsafe fn number<T: Default>(
        &mut self,
        width: Option<u32>,
        modifier: &str,
        letter: u8,
    ) -> Result<T, Failure> {
        let width = width.unwrap_or(u32::MAX).min(c_int::MAX as u32);
        let directive = format!("%{width}{modifier}{}", char::from(letter));
        let mut value = T::default();
        // SAFETY: the caller vouches that the directive stores a `T`.
        unsafe { self.directive(directive.as_bytes(), Some((&raw mut value).cast())) }?;
        Ok(value)
    }

    /// Runs one directive, and returns the number of bytes that it read.
    ///
    /// # Safety
    ///
    /// `destination` must be present exactly if the directive stores a value, and must fit it.
    unsafe fn directive(
        &mut self,
        directive: &[u8],
        destination: Option<*mut u8>,
    ) -> Result<usize, Failure> {
        let format = CString::new([directive, b"%n"].concat()).expect("it is part of a C string");
        let (file, format) = (self.file.as_ptr(), format.as_ptr());
        let mut count: c_int = -1;
        // SAFETY: the stream is open, the caller vouches for the directive, and `%n` stores an
        // `int`.
        let result = unsafe {
            match destination {
                Some(destination) => libc::fscanf(file, format, destination, &raw mut count),
                None => libc::fscanf(file, format, &raw mut count),
            }
        };
        let failure = if result == libc::EOF {
            Failure::EndOfInput
        } else {
            Failure::Mismatch
        };
        let count = usize::try_from(count).map_err(|_| failure)?;
        self.consumed += count;
        Ok(count)
    }
}
