//! Copying the live sections into an executable, with their relocations applied.

use super::LinkError;
use super::layout::{Boundary, Layout, Output};
use super::resolve::{Program, SectionRef, SymbolRef};
use crate::object::{Binding, Executable, Object, Place, Section, SectionId, Symbol, SymbolKind};

/// The linker's own symbols that every executable lists, for the loader and for tools.
const ALWAYS_LISTED: [&str; 3] = ["_etext", "_end", "__stack"];

pub(super) fn executable(
    program: &Program,
    layout: &Layout,
    entry: &str,
) -> Result<Executable, LinkError> {
    let emitter = Emitter { program, layout };
    let start = program.global(entry).and_then(|each| emitter.address(each));
    let entry = start.ok_or_else(|| LinkError::NoEntry(entry.to_owned()))?;

    let mut contents = Object::new();
    let mut sections = Vec::new();
    for output in &layout.outputs {
        sections.push(contents.add_section(emitter.section(output)?));
    }
    emitter.list_symbols(&mut contents, &sections);
    let addresses = layout.outputs.iter().map(|output| output.address as u32);
    Ok(Executable {
        contents,
        addresses: addresses.collect(),
        entry,
    })
}

struct Emitter<'a> {
    program: &'a Program,
    layout: &'a Layout<'a>,
}

impl Emitter<'_> {
    fn section(&self, output: &Output) -> Result<Section, LinkError> {
        let mut section = Section::new(output.name, output.kind, output.align);
        section.bytes = vec![0; output.size() as usize];
        for &member in &output.members {
            let placement = self.layout.placement(member).expect("members are placed");
            let input = &self.program.section(member).bytes;
            let offset = (placement.address - output.address) as usize;
            let bytes = &mut section.bytes[offset..][..input.len()];
            bytes.copy_from_slice(input);
            self.relocate(member, placement.address as u32, bytes)?;
        }
        Ok(section)
    }

    fn relocate(&self, section: SectionRef, base: u32, bytes: &mut [u8]) -> Result<(), LinkError> {
        for relocation in &self.program.section(section).relocations {
            let symbol = SymbolRef {
                module: section.module,
                id: relocation.symbol,
            };
            // By now, only a weak reference can lack an address. Absolute symbols are also used
            // for small negative numbers.
            let address = self.address(symbol).unwrap_or(0).cast_signed();
            let target = i64::from(address) + i64::from(relocation.addend);
            let word = bytes[relocation.offset as usize..]
                .first_chunk_mut()
                .expect("a relocation lies inside its section");
            let place = base + relocation.offset;
            let patched = relocation
                .kind
                .apply(u32::from_be_bytes(*word), place, target);
            let patched = patched.map_err(|cause| LinkError::Relocation {
                reference: self.program.describe(section, relocation),
                cause,
            })?;
            *word = patched.to_be_bytes();
        }
        Ok(())
    }

    /// The address that `symbol` stands for, if it has one.
    fn address(&self, symbol: SymbolRef) -> Option<u32> {
        let Some(definition) = self.program.definition(symbol) else {
            let boundary = Boundary::named(&self.program.symbol(symbol).name)?;
            return Some(self.layout.address_of(boundary));
        };
        match self.program.symbol(definition).place {
            Place::Section { offset, .. } => {
                let home = self.layout.placement(self.program.home(definition)?)?;
                Some((home.address as u32).wrapping_add(offset))
            }
            Place::Absolute(address) => Some(address),
            Place::Undefined | Place::Common { .. } => None,
        }
    }

    /// Gives `contents` the symbols of everything that was linked.
    fn list_symbols(&self, contents: &mut Object, sections: &[SectionId]) {
        let mut symbols: Vec<_> = self.program.definitions().collect();
        symbols.retain(|(_, each)| !each.name.is_empty() && !each.is_private_label());
        // Of two symbols with one name, the later is found by it.
        symbols.sort_by_key(|(_, symbol)| symbol.binding != Binding::Local);
        for (id, symbol) in symbols {
            let Some(address) = self.address(id) else {
                continue;
            };
            let home = self.program.home(id);
            let place = match home.and_then(|home| self.layout.placement(home)) {
                Some(home) => Place::Section {
                    section: sections[home.output],
                    offset: address.wrapping_sub(self.layout.outputs[home.output].address as u32),
                },
                None => Place::Absolute(address),
            };
            contents.add_symbol(Symbol {
                place,
                ..symbol.clone()
            });
        }
        for name in ALWAYS_LISTED {
            if let (None, Some(boundary)) = (self.program.global(name), Boundary::named(name)) {
                contents.add_symbol(Symbol {
                    name: name.to_owned(),
                    binding: Binding::Global,
                    kind: SymbolKind::Unknown,
                    place: Place::Absolute(self.layout.address_of(boundary)),
                    size: 0,
                });
            }
        }
    }
}
