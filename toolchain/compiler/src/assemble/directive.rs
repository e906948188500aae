//! Directives about sections and symbols.

use super::Parsed;
use super::cursor::Cursor;
use super::data::alignment;
use super::unit::{Position, Unit};
use crate::object::{Binding, SectionKind, SymbolKind};

/// These concern debuggers, shared libraries and overlays.
const IGNORED: [&str; 14] = [
    ".brinfo",
    ".endfunc",
    ".extern",
    ".file",
    ".func",
    ".hidden",
    ".ident",
    ".internal",
    ".line",
    ".list",
    ".loc",
    ".nolist",
    ".protected",
    ".title",
];

/// What a section holds if nothing but its name says so.
fn kind_by_name(name: &str) -> SectionKind {
    match name.split('.').nth(1).unwrap_or_default() {
        "text" | "init" | "fini" | "interrupt" => SectionKind::Text,
        "rodata" => SectionKind::ReadOnly,
        "data" | "init_array" | "fini_array" | "ctors" | "dtors" => SectionKind::Data,
        "bss" => SectionKind::Zeroed,
        "note" if name != ".note.GNU-stack" => SectionKind::Note,
        _ => SectionKind::Other,
    }
}

impl Unit<'_> {
    pub fn directive(&mut self, name: &str, cursor: &mut Cursor) -> Parsed<()> {
        match name {
            ".text" | ".data" | ".bss" => self.switch_to(name, kind_by_name(name)),
            ".section" => self.named_section(cursor)?,
            ".pushsection" => {
                self.saved.push(self.position);
                self.named_section(cursor)?;
            }
            ".popsection" => self.position = self.saved.pop().ok_or("no section was pushed")?,
            ".previous" => {
                let Position { current, previous } = self.position;
                self.position = Position {
                    current: previous,
                    previous: current,
                };
            }
            ".global" | ".globl" => self.bind(cursor, Binding::Global)?,
            ".weak" => self.bind(cursor, Binding::Weak)?,
            ".local" => self.bind(cursor, Binding::Local)?,
            ".type" => self.set_type(cursor)?,
            ".size" => {
                let symbol = subject(cursor)?;
                self.symbols.declare(symbol).size = self.number(cursor)? as u32;
            }
            ".set" | ".equ" | ".equiv" | ".eqv" => {
                let symbol = subject(cursor)?;
                if name == ".equiv" && self.symbols.values.contains_key(symbol) {
                    return Err(format!("`{symbol}` is defined twice"));
                }
                self.assign(symbol, cursor)?;
            }
            ".comm" | ".lcomm" => self.common(cursor, name == ".lcomm")?,
            ".error" => return Err(cursor.text()?),
            ".err" => return Err("`.err` was reached".into()),
            _ if IGNORED.contains(&name) || name.starts_with(".cfi_") => _ = cursor.take_rest(),
            _ => self.data(name, cursor)?,
        }
        Ok(())
    }

    /// `symbol = expression`
    pub fn assign(&mut self, symbol: &str, cursor: &mut Cursor) -> Parsed<()> {
        if symbol == "." {
            return self.data(".org", cursor);
        }
        let value = self.expression(cursor)?;
        self.symbols.assign(symbol, value)
    }

    /// `name[, "flags"[, @type[, ...]]]`
    fn named_section(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let name = match cursor.peek() {
            Some('"') => cursor.text()?,
            None | Some(',') => return Err(cursor.expected("a section's name")),
            _ => cursor
                .take_while(|c| c != ',' && !c.is_whitespace())
                .to_owned(),
        };
        let flags = if cursor.accept(",") {
            cursor.text()?
        } else {
            String::new()
        };
        let details = cursor.take_rest();
        let kind = match kind_by_name(&name) {
            _ if details.contains("nobits") => SectionKind::Zeroed,
            _ if details.contains("note") => SectionKind::Note,
            _ if flags.contains('x') => SectionKind::Text,
            SectionKind::Zeroed => SectionKind::Zeroed,
            _ if flags.contains('w') => SectionKind::Data,
            SectionKind::Other if flags.contains('a') => SectionKind::ReadOnly,
            usual => usual,
        };
        self.switch_to(&name, kind);
        self.section().retain |= flags.contains('R');
        Ok(())
    }

    fn bind(&mut self, cursor: &mut Cursor, binding: Binding) -> Parsed<()> {
        cursor.list(|cursor| {
            let declared = self.symbols.declare(cursor.name()?);
            // A weak symbol stays weak when it is also made global.
            if (declared.binding, binding) != (Some(Binding::Weak), Binding::Global) {
                declared.binding = Some(binding);
            }
            Ok(())
        })
    }

    fn set_type(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let symbol = cursor.name()?;
        let kind = match cursor
            .take_rest()
            .trim_matches([',', '@', '%', '"', ' ', '\t'])
        {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "STT_OBJECT" => SymbolKind::Variable,
            "notype" | "STT_NOTYPE" => SymbolKind::Unknown,
            other => {
                return Err(format!(
                    "expected `@function` or `@object`, found `{other}`"
                ));
            }
        };
        self.symbols.declare(symbol).kind = Some(kind);
        Ok(())
    }

    /// `symbol, size[, alignment]`
    fn common(&mut self, cursor: &mut Cursor, local: bool) -> Parsed<()> {
        let symbol = subject(cursor)?;
        let size = self.constant(cursor)?;
        let align = if cursor.accept(",") {
            alignment(self.constant(cursor)?)?
        } else {
            16
        };
        let declared = self.symbols.declare(symbol);
        declared.kind = Some(SymbolKind::Variable);
        declared.size = (u32::try_from(size).ok().filter(|&size| size < 1 << 24))
            .ok_or_else(|| format!("a local store cannot hold {size} bytes"))?;
        if !local && declared.binding != Some(Binding::Local) {
            declared.common = Some(align);
            return Ok(());
        }
        let position = self.position;
        self.switch_to(".bss", SectionKind::Zeroed);
        self.align(align, None, None)?;
        self.symbols.define_label(symbol, self.here())?;
        self.repeat(&[0], size)?;
        self.position = position;
        Ok(())
    }
}

/// `symbol,`
fn subject<'a>(cursor: &mut Cursor<'a>) -> Parsed<&'a str> {
    let symbol = cursor.name()?;
    cursor.expect(",").map(|()| symbol)
}
