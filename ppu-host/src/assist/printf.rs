//! `printf` for an SPE. This module fetches each argument at the size that it has there; the
//! host's C library writes the digits.

use std::ffi::{CString, c_int};

use super::c_file::checked;
use super::format::{Cursor, Length, VaList};
use super::store::{CallError, CallResult, Quadword, Store};

/// A wider field or a number with more digits fails with `EOVERFLOW`, before it fills the host's
/// memory.
const WIDEST_FIELD: u32 = 1 << 24;

/// The text that the format at `address` makes of `arguments`.
pub fn format(store: &mut Store, address: u32, mut arguments: VaList) -> CallResult<Vec<u8>> {
    let format = store.text(address)?;
    let mut cursor = Cursor(&format);
    let mut output = Vec::new();
    loop {
        output.extend(cursor.take_while(|byte| byte != b'%'));
        let start = cursor.0;
        if !cursor.eat("%") {
            return Ok(output);
        }
        let position = cursor.position();
        let field = Field::parse(&mut cursor, store, &mut arguments)?;
        let mut is_vector = cursor.eat("v");
        let length = cursor.length();
        is_vector |= cursor.eat("v");
        let conversion = cursor.byte().ok_or(CallError::errno(libc::EINVAL))?;
        if conversion == b'%' {
            output.push(b'%');
            continue;
        }
        if !b"diouxXbBaAeEfFgGpcsn".contains(&conversion) {
            output.extend(&start[..start.len() - cursor.0.len()]);
            continue;
        }
        let argument = arguments.take(store, position)?;
        if is_vector && !b"psn".contains(&conversion) {
            output.extend(field.vector(conversion, length, argument)?);
            continue;
        }
        // An integer moves to the top of a doubleword, and back with or without its sign.
        let unused_bits = 64 - 8 * length.integer_bytes();
        let leftmost = match length {
            Length::LongLong => argument.doubleword(),
            _ => u64::from(argument.word()) << unused_bits,
        };
        let piece = match conversion {
            b'n' => {
                store.write(argument.word(), &length.encode(output.len() as u64))?;
                continue;
            }
            b'd' | b'i' => {
                let value = leftmost.cast_signed() >> unused_bits;
                field.number(conversion, Number::Integer(value.cast_unsigned()))?
            }
            b'o' | b'u' | b'x' | b'X' | b'b' | b'B' => {
                field.number(conversion, Number::Integer(leftmost >> unused_bits))?
            }
            b'p' => field.number(conversion, Number::Pointer(argument.word() as usize))?,
            b'c' if length == Length::Long => field.pad(wide_character(argument.word())?.into()),
            b'c' => field.pad(vec![argument.word() as u8]),
            b's' => field.pad(string(store, argument.word(), length, field.precision)?),
            _ => field.number(
                conversion,
                Number::Real(f64::from_bits(argument.doubleword())),
            )?,
        };
        output.extend(piece);
    }
}

/// The bytes that `%s` or `%ls` prints: at most `precision` of them.
fn string(
    store: &mut Store,
    address: u32,
    length: Length,
    precision: Option<u32>,
) -> CallResult<Vec<u8>> {
    let limit = precision.map_or(usize::MAX, |precision| precision as usize);
    if address == 0 {
        return Ok(Some(b"(null)".to_vec())
            .filter(|text| text.len() <= limit)
            .unwrap_or_default());
    }
    if length != Length::Long {
        return store.text_within(address, limit);
    }
    let mut text = String::new();
    for address in (address..).step_by(4) {
        // An array that fills the precision needs no terminator, so nothing after it is read.
        if text.len() == limit {
            break;
        }
        let character = wide_character(store.word(address)?)?;
        if character == "\0" || text.len() + character.len() > limit {
            break;
        }
        text += &character;
    }
    Ok(text.into())
}

/// A wide character in UTF-8.
fn wide_character(code: u32) -> CallResult<String> {
    char::from_u32(code)
        .map(String::from)
        .ok_or(CallError::errno(libc::EILSEQ))
}

fn bounded(bytes: u32) -> CallResult<u32> {
    match bytes <= WIDEST_FIELD {
        true => Ok(bytes),
        false => Err(CallError::errno(libc::EOVERFLOW)),
    }
}

#[derive(Clone, Copy)]
enum Number {
    Integer(u64),
    Real(f64),
    Pointer(usize),
}

/// A conversion's flags, width and precision.
struct Field {
    flags: Vec<u8>,
    /// What stands between a vector's elements.
    separator: Option<u8>,
    width: u32,
    precision: Option<u32>,
}

impl Field {
    fn parse(cursor: &mut Cursor, store: &mut Store, arguments: &mut VaList) -> CallResult<Self> {
        let marks = cursor.take_while(|byte| b"-+ #0',;:_".contains(&byte));
        let (separators, mut flags): (Vec<_>, Vec<_>) =
            marks.iter().partition(|it| b",;:_".contains(it));
        let mut amount = |cursor: &mut Cursor| -> CallResult<i64> {
            Ok(if cursor.eat("*") {
                i64::from(arguments.take(store, cursor.position())?.int())
            } else {
                i64::from(cursor.number().unwrap_or(0))
            })
        };
        let width = amount(cursor)?;
        if width < 0 {
            flags.push(b'-');
        }
        let precision = if cursor.eat(".") {
            u32::try_from(amount(cursor)?).ok()
        } else {
            None
        };
        Ok(Self {
            flags,
            separator: separators.last().copied(),
            width: bounded(width.unsigned_abs() as u32)?,
            precision,
        })
    }

    fn pad(&self, text: Vec<u8>) -> Vec<u8> {
        let padding = vec![b' '; (self.width as usize).saturating_sub(text.len())];
        if self.flags.contains(&b'-') {
            [text, padding].concat()
        } else {
            [padding, text].concat()
        }
    }

    /// A conversion with `v`, as in the SDK: of each of a vector's elements.
    fn vector(&self, conversion: u8, length: Length, vector: Quadword) -> CallResult<Vec<u8>> {
        let is_real = b"aAeEfFgG".contains(&conversion);
        let bits = match length {
            Length::Plain if is_real => 32,
            _ if is_real => 64,
            Length::Plain => 8,
            _ => 8 * length.integer_bytes(),
        };
        let element = |before: usize| {
            let leftmost = Quadword(vector.0 << before);
            let number = match conversion {
                b'c' => return Ok(self.pad(vec![(leftmost.0 >> 120) as u8])),
                b'd' | b'i' => Number::Integer((leftmost.0.cast_signed() >> (128 - bits)) as u64),
                _ if !is_real => Number::Integer((leftmost.0 >> (128 - bits)) as u64),
                _ if bits == 32 => Number::Real(f32::from_bits(leftmost.word()).into()),
                _ => Number::Real(f64::from_bits(leftmost.doubleword())),
            };
            self.number(conversion, number)
        };
        let elements: Vec<_> = (0..128)
            .step_by(bits)
            .map(element)
            .collect::<CallResult<_>>()?;
        let separator = self.separator.or((conversion != b'c').then_some(b' '));
        Ok(elements.join(separator.as_slice()))
    }

    fn number(&self, conversion: u8, number: Number) -> CallResult<Vec<u8>> {
        /// The longest number at the default precision is `%f` of the largest double.
        const LONGEST_NUMBER: usize = 400;

        let length: &[u8] = if matches!(number, Number::Integer(_)) {
            b"ll"
        } else {
            b""
        };
        let format = [b"%", &self.flags[..], b"*.*", length, &[conversion]].concat();
        let format = CString::new(format).expect("flags and conversions are printable");
        let width = self.width as c_int;
        let precision = self.precision.map(bounded).transpose()?;
        let precision = precision.map_or(-1, |precision| precision as c_int);
        let size = (width + precision.max(0)) as usize + LONGEST_NUMBER;
        let mut text = vec![0_u8; size];
        let (buffer, format) = (text.as_mut_ptr().cast(), format.as_ptr());
        // SAFETY: the buffer has `size` bytes. The format has one conversion, which takes two
        // `int`s and then the type that `format()` pairs with that conversion.
        let written = checked(unsafe {
            match number {
                Number::Integer(n) => libc::snprintf(buffer, size, format, width, precision, n),
                Number::Real(x) => libc::snprintf(buffer, size, format, width, precision, x),
                Number::Pointer(p) => libc::snprintf(buffer, size, format, width, precision, p),
            }
        })?;
        text.truncate(written as usize);
        Ok(text)
    }
}
