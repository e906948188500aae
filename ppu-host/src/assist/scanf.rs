//! `scanf` for an SPE. The host's C library reads one directive at a time; this module stores
//! each value at the size and in the byte order that it has there.

use std::ffi::{CString, c_int};

use nix::errno::Errno;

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
        let conversion = Conversion::parse(&mut cursor)?;
        let value = match input.convert(&conversion) {
            Ok(value) => value,
            Err(failure) => break failure,
        };
        if !conversion.is_suppressed && conversion.letter != b'%' {
            let destination = arguments.take(store, position)?;
            store.write(destination.word(), &value)?;
            assigned += i32::from(conversion.letter != b'n');
        }
    };
    let count = if assigned == 0 { libc::EOF } else { assigned };
    match failure {
        Failure::Mismatch => Ok(assigned),
        Failure::EndOfInput => Ok(count),
        Failure::Error(errno) => Err(CallError::Partial(count.cast_unsigned(), errno)),
    }
}

struct Conversion {
    is_suppressed: bool,
    width: Option<u32>,
    length: Length,
    letter: u8,
    /// What follows `[`, with the closing bracket.
    set: Vec<u8>,
}

impl Conversion {
    fn parse(cursor: &mut Cursor) -> CallResult<Self> {
        let is_suppressed = cursor.eat("*");
        let width = cursor.number().filter(|&width| width > 0);
        let length = cursor.length();
        let letter = cursor.byte().unwrap_or(b' ');
        let start = cursor.0;
        let known = match letter {
            b'[' => {
                cursor.eat("^");
                cursor.eat("]");
                cursor.take_while(|byte| byte != b']');
                cursor.eat("]")
            }
            _ => b"diouxXpaAeEfFgGcsn%".contains(&letter),
        };
        if !known {
            let letter = letter.escape_ascii();
            return Err(CallError::Misuse(format!(
                "has an unsupported conversion, at `{letter}`"
            )));
        }
        Ok(Self {
            is_suppressed,
            width,
            length,
            letter,
            set: start[..start.len() - cursor.0.len()].to_vec(),
        })
    }

    /// The width of a conversion of text.
    fn most_characters(&self) -> u32 {
        let default = if self.letter == b'c' { 1 } else { u32::MAX };
        self.width.unwrap_or(default).min(c_int::MAX as u32)
    }
}

enum Failure {
    EndOfInput,
    Mismatch,
    /// A read has failed, or the input is not UTF-8, with this `errno`.
    Error(i32),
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
            b'c' | b's' | b'[' if length == Length::Long => self.wide_text(conversion)?,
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

    /// `%c`, `%s` or `%[`.
    fn text(&mut self, conversion: &Conversion) -> Result<Vec<u8>, Failure> {
        let (letter, width) = (conversion.letter, conversion.most_characters());
        if letter == b's' {
            self.literal(b" ")?;
        }
        let specifier = [&[letter], &conversion.set[..]].concat();
        if conversion.is_suppressed {
            let directive = [format!("%*{width}").as_bytes(), &specifier].concat();
            // SAFETY: the directive stores nothing.
            return unsafe { self.directive(&directive, None) }.map(|_| Vec::new());
        }
        // Longer text would not fit, so `Store::write` refuses this much.
        let mut text = self.bytes(width.min(LOCAL_STORE_SIZE), &specifier)?;
        text.extend((letter != b'c').then_some(0));
        Ok(text)
    }

    /// `%lc`, `%ls` or `%l[`. The input is UTF-8, as `printf` writes it. The width counts whole
    /// characters, and a set is matched against each one's first byte.
    fn wide_text(&mut self, conversion: &Conversion) -> Result<Vec<u8>, Failure> {
        let specifier = match conversion.letter {
            b's' => self
                .literal(b" ")
                .map(|()| b"[^ \t\n\x0b\x0c\r]".to_vec())?,
            letter => [&[letter], &conversion.set[..]].concat(),
        };
        let mut text = Vec::new();
        for index in 0..conversion.most_characters() {
            let character = match self.wide_character(&specifier) {
                Err(Failure::EndOfInput | Failure::Mismatch) if index > 0 => break,
                character => character?,
            };
            if text.len() < LOCAL_STORE_SIZE as usize {
                text.extend(u32::from(character).to_be_bytes());
            }
        }
        if conversion.letter != b'c' {
            text.extend(0_u32.to_be_bytes());
        }
        Ok(text)
    }

    /// Reads one character whose first byte matches `specifier`.
    fn wide_character(&mut self, specifier: &[u8]) -> Result<char, Failure> {
        const INVALID: Failure = Failure::Error(libc::EILSEQ);
        let mut bytes = self.bytes(1, specifier)?;
        loop {
            match str::from_utf8(&bytes) {
                Ok(text) => return text.chars().next().ok_or(INVALID),
                Err(error) if error.error_len().is_some() => return Err(INVALID),
                Err(_) => bytes.extend(self.bytes(1, b"c").or(Err(INVALID))?),
            }
        }
    }

    /// Reads at most `width` bytes by `specifier`, which is `c`, `s` or a set in its brackets.
    fn bytes(&mut self, width: u32, specifier: &[u8]) -> Result<Vec<u8>, Failure> {
        let directive = [format!("%{width}").as_bytes(), specifier].concat();
        let mut bytes = vec![0_u8; width as usize + 1];
        // SAFETY: the directive stores at most `width` bytes and a terminator.
        let length = unsafe { self.directive(&directive, Some(bytes.as_mut_ptr())) }?;
        bytes.truncate(length);
        Ok(bytes)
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
        let errno = Errno::last_raw();
        let count = usize::try_from(count).map_err(|_| match result {
            libc::EOF if self.file.at_end() => Failure::EndOfInput,
            libc::EOF => Failure::Error(errno),
            _ => Failure::Mismatch,
        })?;
        self.consumed += count;
        Ok(count)
    }
}
