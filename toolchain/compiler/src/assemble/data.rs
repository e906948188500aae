//! Directives that put bytes in a section.

use moc_isa::{Instruction, LOCAL_STORE_SIZE, Op};

use super::Parsed;
use super::cursor::Cursor;
use super::expression::integer;
use super::symbols::Value;
use super::unit::Unit;
use crate::object::{RelocationKind, SectionKind};

/// Checks an alignment in bytes.
pub(super) fn alignment(bytes: i64) -> Parsed<u32> {
    let align = u32::try_from(bytes).ok().map(|bytes| bytes.max(1));
    (align.filter(|&align| align.is_power_of_two() && align <= LOCAL_STORE_SIZE))
        .ok_or_else(|| format!("an alignment must be a power of two up to 256 KiB, not {bytes}"))
}

impl Unit<'_> {
    pub fn data(&mut self, name: &str, cursor: &mut Cursor) -> Parsed<()> {
        match name {
            ".byte" => cursor.list(|cursor| self.integer(cursor, 1)),
            ".short" | ".half" | ".hword" | ".2byte" => cursor.list(|each| self.integer(each, 2)),
            ".long" | ".int" | ".word" | ".4byte" => cursor.list(|each| self.integer(each, 4)),
            ".quad" | ".8byte" => cursor.list(|cursor| self.integer(cursor, 8)),
            ".octa" => cursor.list(|cursor| self.emit(&integer(cursor.word())?.to_be_bytes())),
            ".float" | ".single" => {
                cursor.list(|each| self.emit(&real::<f32>(each)?.to_be_bytes()))
            }
            ".double" => cursor.list(|cursor| self.emit(&real::<f64>(cursor)?.to_be_bytes())),
            ".ascii" | ".asciz" | ".string" => cursor.list(|cursor| {
                self.emit(&cursor.string()?)?;
                while cursor.peek() == Some('"') {
                    self.emit(&cursor.string()?)?;
                }
                self.repeat(&[0], (name != ".ascii").into())
            }),
            ".space" | ".skip" | ".zero" => {
                let (size, fill) = (self.constant(cursor)?, self.optional(cursor)?);
                self.repeat(&[fill.unwrap_or(0) as u8], size)
            }
            ".fill" => {
                let count = self.constant(cursor)?;
                let size = self.optional(cursor)?.unwrap_or(1).clamp(0, 8) as usize;
                let mut bytes = [0; 8];
                let value = (self.optional(cursor)?.unwrap_or(0) as u32).to_be_bytes();
                // GNU takes four bytes of the value at most, and puts them first.
                bytes[..size.min(4)].copy_from_slice(&value[4 - size.min(4)..]);
                self.repeat(&bytes[..size], count)
            }
            ".align" | ".p2align" | ".p2alignl" | ".balign" | ".balignl" => {
                let number = self.constant(cursor)?;
                let bytes = if name.starts_with(".b") {
                    number
                } else {
                    1 << number.clamp(0, 62)
                };
                let (fill, most) = (self.optional(cursor)?, self.optional(cursor)?);
                let word = |fill| match name.ends_with('l') {
                    true => fill as u32,
                    false => u32::from_be_bytes([fill as u8; 4]),
                };
                self.align(alignment(bytes)?, fill.map(word), most)
            }
            ".org" => self.advance(cursor),
            ".incbin" => {
                let bytes = self.read(&cursor.text()?)?;
                let skip = self.optional(cursor)?.unwrap_or(0) as usize;
                let count = self.optional(cursor)?.map(|count| count as usize);
                let part = bytes
                    .get(skip..)
                    .and_then(|rest| rest.get(..count.unwrap_or(rest.len())));
                self.emit(part.ok_or("the file is too short")?)
            }
            _ => Err(format!("unknown directive `{name}`")),
        }
    }

    /// `, constant`, where either may be left out.
    fn optional(&mut self, cursor: &mut Cursor) -> Parsed<Option<i64>> {
        let given = cursor.accept(",") && !matches!(cursor.peek(), None | Some(','));
        given.then(|| self.constant(cursor)).transpose()
    }

    fn integer(&mut self, cursor: &mut Cursor, size: usize) -> Parsed<()> {
        let number = match self.expression(cursor)? {
            Value::Pending => 0,
            Value::Number(number) => number,
            Value::Address(address) if size == 4 => {
                self.refer(0, RelocationKind::Addr32, &address)?.into()
            }
            Value::Address(_) => return Err("an address takes 4 bytes: use `.long`".into()),
        };
        if size < 8 && !matches!(number >> (8 * size), 0 | -1) {
            return Err(format!("{number} does not fit in {} bits", 8 * size));
        }
        self.emit(&number.to_be_bytes()[8 - size..])
    }

    /// Pads to a multiple of `align`, unless that takes more than `most` bytes. Without a word
    /// to `fill` with, code gets the no-operation of each word's own pipe.
    pub fn align(&mut self, align: u32, fill: Option<u32>, most: Option<i64>) -> Parsed<()> {
        let section = self.section();
        section.align = section.align.max(align);
        let (start, end) = (section.size(), section.size().next_multiple_of(align));
        if most.is_some_and(|most| most > 0 && i64::from(end - start) > most) {
            return Ok(());
        }
        let is_code = section.kind == SectionKind::Text;
        (start..end).try_for_each(|offset| {
            let op = if offset % 8 < 4 { Op::Nop } else { Op::Lnop };
            let word = match fill {
                Some(word) => word,
                None if is_code && offset >= start.next_multiple_of(4) => {
                    Instruction::new(op).encode().expect("it has no operands")
                }
                None => 0,
            };
            self.emit(&[word.to_be_bytes()[offset as usize % 4]])
        })
    }

    /// `.org offset[, fill]`
    fn advance(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let (section, here) = self.here();
        let target = match self.expression(cursor)? {
            Value::Number(offset) => Some(offset),
            Value::Address(address) => address.offset_in(section),
            Value::Pending => None,
        };
        let target = target.ok_or("`.org` needs a known place in this section")?;
        if target < here.into() {
            return Err(format!("`.org` cannot go back from {here} to {target}"));
        }
        let fill = self.optional(cursor)?.unwrap_or(0);
        self.repeat(&[fill as u8], target - i64::from(here))
    }
}

/// A floating-point literal, with or without GNU's `0f` or `0d` before it.
fn real<T: std::str::FromStr>(cursor: &mut Cursor) -> Parsed<T> {
    let start = *cursor;
    let text = cursor.take_while(|c| c != ',').trim_end();
    let digits = ["0f", "0d", "0r"]
        .iter()
        .find_map(|prefix| text.strip_prefix(prefix));
    digits
        .unwrap_or(text)
        .parse()
        .map_err(|_| start.expected("a floating-point number"))
}
