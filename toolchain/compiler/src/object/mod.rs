//! A relocatable SPU object in memory: sections, symbols and relocations.
//!
//! The code generator and the assembler fill an [`Object`]; the linker reads it. It holds what an
//! ELF object holds and nothing more, so writing one to a file and reading it back loses nothing.

mod archive;
mod listing;
mod read;
mod relocation;
mod write;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

pub use archive::{Archive, Module};
pub use listing::Listing;
pub use read::ReadError;
pub use relocation::{Relocation, RelocationError, RelocationKind};
pub use write::Executable;

/// Starts the name of a section that the linker may put in main storage.
pub const FAR_PREFIX: &str = ".far";

/// The same for a function into whose frame no pointer leads.
pub const MOVABLE_PREFIX: &str = ".far.movable.";

/// The name of an absolute symbol whose value is the size of a function's unusually large frame.
pub const LARGE_FRAME: &str = ".Lframe";

/// The position of a section in its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SectionId(u32);

/// The position of a symbol in its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(u32);

impl SectionId {
    /// The position, counted from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl SymbolId {
    /// The position, counted from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a section holds, which decides where the linker puts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    /// Instructions.
    Text,
    /// Constants.
    ReadOnly,
    /// Variables with an initial value, and tables of constructors and destructors.
    Data,
    /// Variables that start as zero. Their bytes are all 0 and take no room in a file.
    Zeroed,
    /// ELF notes: kept in the executable, but not loaded.
    Note,
    /// Anything else that is not loaded, such as `.comment`. The linker drops it.
    Other,
}

/// A run of bytes that the linker keeps or drops as a whole.
///
/// Give each function and variable a section of its own (`.text.NAME`, `.rodata.NAME`,
/// `.data.NAME`, `.bss.NAME`), so that a program carries only what it uses. Pointers to
/// constructors go in `.init_array` or `.init_array.PRIORITY`, to destructors in `.fini_array`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    /// A power of two, in bytes.
    pub align: u32,
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The linker keeps the section even if nothing refers to it.
    pub retain: bool,
}

impl Section {
    /// An empty section.
    pub fn new(name: impl Into<String>, kind: SectionKind, align: u32) -> Self {
        Self {
            name: name.into(),
            kind,
            align,
            bytes: Vec::new(),
            relocations: Vec::new(),
            retain: false,
        }
    }

    /// The size in bytes, which is also the offset of the next byte to be added.
    pub fn size(&self) -> u32 {
        self.bytes.len() as u32
    }
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Only its own object.
    Local,
    /// Every object; it may be defined once.
    Global,
    /// Every object. A weak definition yields to a global one, and a weak reference to a symbol
    /// that nothing defines is address 0.
    Weak,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Unknown,
    Function,
    Variable,
    /// The start of a section.
    Section,
}

/// Where a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In some other object.
    Undefined,
    /// In a section of this object.
    Section { section: SectionId, offset: u32 },
    /// At a fixed address.
    Absolute(u32),
    /// Wherever the linker makes room for it, unless another object defines it.
    Common { align: u32 },
}

/// A name for an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub binding: Binding,
    pub kind: SymbolKind,
    pub place: Place,
    /// In bytes; 0 if unknown.
    pub size: u32,
}

impl Symbol {
    /// Whether a tool made up the name, so that it means nothing to a user.
    pub fn is_private_label(&self) -> bool {
        self.name.starts_with(".L")
    }

    /// Whether this is a definition that other objects can use.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.place != Place::Undefined
    }
}

/// One unit of compilation, ready to be linked. Index it by [`SectionId`] or [`SymbolId`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object {
    sections: Vec<Section>,
    symbols: Vec<Symbol>,
    by_name: HashMap<String, SymbolId>,
}

impl Object {
    /// An object with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a section. Names need not be unique.
    pub fn add_section(&mut self, section: Section) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    /// The symbol called `name`. On first mention it is global and undefined, so a relocation can
    /// refer to it before it is defined.
    pub fn symbol(&mut self, name: &str) -> SymbolId {
        self.find_symbol(name).unwrap_or_else(|| {
            self.add_symbol(Symbol {
                name: name.to_owned(),
                binding: Binding::Global,
                kind: SymbolKind::Unknown,
                place: Place::Undefined,
                size: 0,
            })
        })
    }

    /// Defines the symbol called `symbol.name`, replacing what was known about it.
    pub fn define(&mut self, symbol: Symbol) -> SymbolId {
        let id = self.symbol(&symbol.name);
        self[id] = symbol;
        id
    }

    /// Adds a symbol that is distinct from every other, even from one of the same name.
    pub fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        let id = SymbolId(self.symbols.len() as u32);
        if symbol.kind != SymbolKind::Section {
            self.by_name.insert(symbol.name.clone(), id);
        }
        self.symbols.push(symbol);
        id
    }

    /// Adds a nameless symbol for the start of `section`. With an addend it stands for any place in
    /// the section, such as the target of a jump table's entry.
    pub fn add_section_symbol(&mut self, section: SectionId) -> SymbolId {
        self.add_symbol(Symbol {
            name: String::new(),
            binding: Binding::Local,
            kind: SymbolKind::Section,
            place: Place::Section { section, offset: 0 },
            size: 0,
        })
    }

    /// The symbol called `name`, if it has been mentioned.
    pub fn find_symbol(&self, name: &str) -> Option<SymbolId> {
        self.by_name.get(name).copied()
    }

    /// The sections, in the order in which they were added.
    pub fn sections(&self) -> impl ExactSizeIterator<Item = (SectionId, &Section)> {
        let numbered = self.sections.iter().enumerate();
        numbered.map(|(index, section)| (SectionId(index as u32), section))
    }

    /// The symbols, in the order in which they were added.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = (SymbolId, &Symbol)> {
        let numbered = self.symbols.iter().enumerate();
        numbered.map(|(index, symbol)| (SymbolId(index as u32), symbol))
    }
}

impl Index<SectionId> for Object {
    type Output = Section;

    fn index(&self, id: SectionId) -> &Section {
        &self.sections[id.index()]
    }
}

impl IndexMut<SectionId> for Object {
    fn index_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.sections[id.index()]
    }
}

impl Index<SymbolId> for Object {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }
}

impl IndexMut<SymbolId> for Object {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.index()]
    }
}
