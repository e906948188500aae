//! The object that one pass builds, and the place in it where the next byte goes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::Parsed;
use super::symbols::{Address, Symbols, Value};
use crate::object::{
    Binding, FAR_PREFIX, Object, Place, Relocation, RelocationKind, Section, SectionId,
    SectionKind, Symbol, SymbolId, SymbolKind,
};

/// The most that one source may assemble to: 64 local stores.
const MAX_SIZE: usize = 16 << 20;

/// The section being filled, and the one that `.previous` returns to.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub current: SectionId,
    pub previous: SectionId,
}

pub(super) struct Unit<'a> {
    pub object: Object,
    pub symbols: Symbols,
    pub position: Position,
    /// What `.pushsection` has saved.
    pub saved: Vec<Position>,
    sections: HashMap<String, SectionId>,
    section_symbols: HashMap<SectionId, SymbolId>,
    size: usize,
    include_dirs: &'a [PathBuf],
}

impl<'a> Unit<'a> {
    pub fn new(symbols: Symbols, include_dirs: &'a [PathBuf]) -> Self {
        let mut object = Object::new();
        let text = object.add_section(Section::new(".text", SectionKind::Text, 1));
        Self {
            object,
            symbols,
            position: Position {
                current: text,
                previous: text,
            },
            saved: Vec::new(),
            sections: HashMap::from([(".text".to_owned(), text)]),
            section_symbols: HashMap::new(),
            size: 0,
            include_dirs,
        }
    }

    /// Goes on in the section called `name`. If it is new, it holds `kind`.
    pub fn switch_to(&mut self, name: &str, kind: SectionKind) {
        let new = || self.object.add_section(Section::new(name, kind, 1));
        let current = *self.sections.entry(name.to_owned()).or_insert_with(new);
        self.position = Position {
            current,
            previous: self.position.current,
        };
    }

    pub fn section(&mut self) -> &mut Section {
        &mut self.object[self.position.current]
    }

    pub fn here(&self) -> (SectionId, u32) {
        (
            self.position.current,
            self.object[self.position.current].size(),
        )
    }

    pub fn emit(&mut self, bytes: &[u8]) -> Parsed<()> {
        self.repeat(bytes, 1)
    }

    pub fn repeat(&mut self, bytes: &[u8], count: i64) -> Parsed<()> {
        let count = usize::try_from(count).map_err(|_| format!("the size {count} is negative"))?;
        let added = bytes.len().saturating_mul(count);
        self.size = self.size.saturating_add(added);
        if self.size > MAX_SIZE {
            return Err("the sections hold over 16 MiB, and a local store holds 256 KiB".into());
        }
        let section = self.section();
        if section.kind == SectionKind::Zeroed && bytes.iter().any(|&byte| byte != 0) {
            return Err(format!("{} can hold only zeros", section.name));
        }
        section.bytes.extend(bytes.iter().cycle().take(added));
        Ok(())
    }

    /// Makes a field of the next word refer to `address`. Returns `word`, with the field filled in
    /// if that need not be left to the linker.
    pub fn refer(&mut self, word: u32, kind: RelocationKind, address: &Address) -> Parsed<u32> {
        let (section, offset) = self.here();
        let visible = address
            .symbol
            .as_ref()
            .is_some_and(|name| self.symbols.is_visible(name));
        let near = address
            .offset_in(section)
            .filter(|_| kind.is_relative() && !visible);
        if let Some(target) = near {
            return kind
                .apply(word, offset, target)
                .map_err(|error| error.to_string());
        }
        // The linker leads a reference to an overlay's stub only if it names the function.
        let may_be_overlay = self.section().name.starts_with(FAR_PREFIX)
            && (address.symbol.as_ref()).is_some_and(|name| self.symbols.is_function(name));
        let (symbol, base) = match (address.home, &address.symbol) {
            (Some((home, base)), _) if !visible && !may_be_overlay => {
                let new = || self.object.add_section_symbol(home);
                (*self.section_symbols.entry(home).or_insert_with(new), base)
            }
            (_, name) => (self.object.symbol(name.as_deref().unwrap_or_default()), 0),
        };
        if self.section().kind == SectionKind::Zeroed {
            return Err(format!("{} can hold only zeros", self.section().name));
        }
        let addend = address.addend.wrapping_add(base.into()) as i32;
        self.section().relocations.push(Relocation {
            offset,
            kind,
            symbol,
            addend,
        });
        Ok(word)
    }

    /// The contents of a file that `.include` or `.incbin` names.
    pub fn read(&self, name: &str) -> Parsed<Vec<u8>> {
        let dirs = self.include_dirs.iter().map(PathBuf::as_path);
        let mut paths = [Path::new("")]
            .into_iter()
            .chain(dirs)
            .map(|dir| dir.join(name));
        let path = paths
            .find(|path| path.is_file())
            .ok_or(format!("cannot find `{name}`"))?;
        fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))
    }

    /// Pads each section to a multiple of its alignment, as GNU does.
    pub fn pad_sections(&mut self) -> Parsed<()> {
        let sections = self.object.sections().map(|(id, each)| (id, each.align));
        for (section, align) in sections.collect::<Vec<_>>() {
            self.position.current = section;
            self.align(align, None, None)?;
        }
        Ok(())
    }

    /// The object, with its symbols.
    pub fn finish(mut self) -> Object {
        for name in self.symbols.values.keys() {
            self.symbols.declarations.entry(name.clone()).or_default();
        }
        for (name, declared) in &self.symbols.declarations {
            let (place, usual) = match (self.symbols.values.get(name), declared.common) {
                (Some(&Value::Number(number)), _) => {
                    (Place::Absolute(number as u32), Binding::Local)
                }
                (
                    Some(&Value::Address(Address {
                        home: Some((section, at)),
                        addend,
                        ..
                    })),
                    _,
                ) => {
                    let offset = at.wrapping_add(addend as u32);
                    (Place::Section { section, offset }, Binding::Local)
                }
                // Another name for another object's symbol.
                (Some(_), _) => continue,
                (None, Some(align)) => (Place::Common { align }, Binding::Global),
                (None, None) => (Place::Undefined, Binding::Global),
            };
            let binding = declared.binding.unwrap_or(usual);
            if binding != Binding::Local || !name.starts_with(".L") {
                let (kind, size) = (declared.kind.unwrap_or(SymbolKind::Unknown), declared.size);
                self.object.define(Symbol {
                    name: name.to_string(),
                    binding,
                    kind,
                    place,
                    size,
                });
            }
        }
        self.object
    }
}
