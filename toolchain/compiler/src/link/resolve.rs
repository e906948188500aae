//! Choosing the objects of a program, and the one definition that each global name stands for.

use std::collections::{BTreeSet, HashMap};

use super::{LinkError, Reference};
use crate::object::{
    Archive, Binding, Module, Place, Relocation, Section, SectionId, SectionKind, Symbol, SymbolId,
};

/// A section of one of the program's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct SectionRef {
    pub module: usize,
    pub id: SectionId,
}

/// A symbol of one of the program's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SymbolRef {
    pub module: usize,
    pub id: SymbolId,
}

/// The objects that take part in a link.
#[derive(Default)]
pub(super) struct Program {
    modules: Vec<Module>,
    /// The definition that won each global name.
    globals: HashMap<String, SymbolRef>,
    /// Names that are referred to and not yet defined.
    wanted: BTreeSet<String>,
}

/// Which of two definitions wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    Common,
    Strong,
}

fn strength(symbol: &Symbol) -> Strength {
    match (symbol.binding, symbol.place) {
        (_, Place::Common { .. }) => Strength::Common,
        (Binding::Weak, _) => Strength::Weak,
        _ => Strength::Strong,
    }
}

/// An archive from which members are being taken.
struct Shelf {
    members: Vec<Option<Module>>,
    /// The first member that defines each name.
    index: HashMap<String, usize>,
}

impl Shelf {
    fn new(archive: Archive) -> Self {
        let mut index = HashMap::new();
        for (position, member) in archive.members.iter().enumerate() {
            for (_, symbol) in member.object.symbols().filter(|(_, s)| s.is_exported()) {
                index.entry(symbol.name.clone()).or_insert(position);
            }
        }
        let members = archive.members.into_iter().map(Some).collect();
        Self { members, index }
    }

    /// The earliest member that defines one of `names`.
    fn take(&mut self, names: &BTreeSet<String>) -> Option<Module> {
        let position = names.iter().filter_map(|name| self.index.get(name)).min()?;
        self.members[*position].take()
    }
}

impl Program {
    /// All of `objects`, and the archive members that they or `roots` need.
    pub fn gather<'a>(
        objects: Vec<Module>,
        archives: Vec<Archive>,
        roots: impl Iterator<Item = &'a String>,
    ) -> Result<Self, LinkError> {
        let mut program = Self {
            wanted: roots.cloned().collect(),
            ..Self::default()
        };
        for module in objects {
            program.add(module)?;
        }
        // An earlier archive gives all it can before a later one gives anything. A library's own
        // `malloc` is thus linked before the kernel's object, which would bring another along.
        let mut shelves: Vec<_> = archives.into_iter().map(Shelf::new).collect();
        while let Some(member) = shelves.iter_mut().find_map(|s| s.take(&program.wanted)) {
            program.add(member)?;
        }
        program.allocate_commons();
        Ok(program)
    }

    fn add(&mut self, new: Module) -> Result<(), LinkError> {
        let module = self.modules.len();
        let visible = new
            .object
            .symbols()
            .filter(|(_, s)| s.binding != Binding::Local);
        let visible: Vec<_> = visible.map(|(id, _)| SymbolRef { module, id }).collect();
        self.modules.push(new);
        for this in visible {
            let symbol = self.symbol(this);
            let (name, exported) = (symbol.name.clone(), symbol.is_exported());
            match (symbol.binding, self.global(&name)) {
                (_, Some(rival)) if exported => self.contest(rival, this)?,
                (_, None) if exported => {
                    self.wanted.remove(&name);
                    self.globals.insert(name, this);
                }
                (Binding::Global, None) => _ = self.wanted.insert(name),
                _ => {}
            }
        }
        Ok(())
    }

    /// Settles which of two definitions of a name stands.
    fn contest(&mut self, first: SymbolRef, second: SymbolRef) -> Result<(), LinkError> {
        let (old, new) = (self.symbol(first), self.symbol(second));
        if let (Place::Common { align: a }, Place::Common { align: b }) = (old.place, new.place) {
            let size = old.size.max(new.size);
            let merged = &mut self.modules[first.module].object[first.id];
            (merged.size, merged.place) = (size, Place::Common { align: a.max(b) });
        } else if strength(new) > strength(old) {
            self.globals.insert(new.name.clone(), second);
        } else if strength(new) == Strength::Strong {
            return Err(LinkError::Duplicate {
                symbol: new.name.clone(),
                first: self.modules[first.module].name.clone(),
                second: self.modules[second.module].name.clone(),
            });
        }
        Ok(())
    }

    /// Gives each common symbol that still stands a section of its own.
    fn allocate_commons(&mut self) {
        let mut globals: Vec<_> = self.globals.values().copied().collect();
        globals.sort();
        for SymbolRef { module, id } in globals {
            let object = &mut self.modules[module].object;
            if let Place::Common { align } = object[id].place {
                let mut section = Section::new(".bss", SectionKind::Zeroed, align);
                section.bytes = vec![0; object[id].size as usize];
                let section = object.add_section(section);
                object[id].place = Place::Section { section, offset: 0 };
            }
        }
    }

    /// The definition of a global name.
    pub fn global(&self, name: &str) -> Option<SymbolRef> {
        self.globals.get(name).copied()
    }

    /// The definition that `symbol` stands for, if any object has one.
    pub fn definition(&self, symbol: SymbolRef) -> Option<SymbolRef> {
        let entry = self.symbol(symbol);
        match (entry.binding, entry.place) {
            (Binding::Local, Place::Undefined | Place::Common { .. }) => None,
            (Binding::Local, _) => Some(symbol),
            _ => self.global(&entry.name),
        }
    }

    /// The section that holds a definition.
    pub fn home(&self, definition: SymbolRef) -> Option<SectionRef> {
        let module = definition.module;
        match self.symbol(definition).place {
            Place::Section { section: id, .. } => Some(SectionRef { module, id }),
            _ => None,
        }
    }

    /// The section to which a relocation of `section` refers.
    pub fn target(&self, section: SectionRef, relocation: &Relocation) -> Option<SectionRef> {
        let (module, id) = (section.module, relocation.symbol);
        self.home(self.definition(SymbolRef { module, id })?)
    }

    pub fn symbol(&self, symbol: SymbolRef) -> &Symbol {
        &self.modules[symbol.module].object[symbol.id]
    }

    pub fn section(&self, section: SectionRef) -> &Section {
        &self.modules[section.module].object[section.id]
    }

    /// Every section, in the order of the command line.
    pub fn sections(&self) -> impl Iterator<Item = (SectionRef, &Section)> {
        self.modules.iter().enumerate().flat_map(|(module, each)| {
            let sections = each.object.sections();
            sections.map(move |(id, section)| (SectionRef { module, id }, section))
        })
    }

    /// Every symbol that is a definition and has not lost to another.
    pub fn definitions(&self) -> impl Iterator<Item = (SymbolRef, &Symbol)> {
        let all = self.modules.iter().enumerate().flat_map(|(module, each)| {
            let symbols = each.object.symbols();
            symbols.map(move |(id, symbol)| (SymbolRef { module, id }, symbol))
        });
        all.filter(|&(symbol, _)| self.definition(symbol) == Some(symbol))
    }

    /// Describes a relocation of `section`, for an error message.
    pub fn describe(&self, section: SectionRef, relocation: &Relocation) -> Reference {
        let Module { name: file, object } = &self.modules[section.module];
        let named = object.symbols().filter(|(_, each)| !each.name.is_empty());
        let before = named.filter_map(|(_, symbol)| match symbol.place {
            Place::Section {
                section: id,
                offset,
            } if id == section.id => {
                (offset <= relocation.offset).then_some((offset, &symbol.name))
            }
            _ => None,
        });
        let target = &object[relocation.symbol];
        Reference {
            symbol: match target.place {
                Place::Section { section, .. } if target.name.is_empty() => {
                    object[section].name.clone()
                }
                _ => target.name.clone(),
            },
            user: match before.max() {
                Some((_, name)) => name.clone(),
                None => object[section.id].name.clone(),
            },
            file: file.clone(),
        }
    }
}
