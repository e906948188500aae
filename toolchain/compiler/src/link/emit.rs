//! Copying the live sections into an executable, with their relocations applied.

use std::collections::HashMap;
use std::ops::Range;

use super::layout::{Boundary, Layout, Output, STUBS};
use super::resolve::{Program, SectionRef, SymbolRef};
use super::{LinkError, far};
use crate::large::{FAR_START, LOOKUP_SECTION, OVERLAY_HEADER};
use crate::object::{
    Binding, Executable, Object, Place, RelocationKind, Section, SectionId, SectionKind, Symbol,
    SymbolKind,
};

/// The linker's own symbols that every executable lists, for the loader and for tools.
const ALWAYS_LISTED: [&str; 3] = ["_etext", "_end", "__stack"];
/// The same for the large model.
const LISTED_IF_LARGE: [&str; 4] = [
    "__moc_cache_start",
    "__moc_cache_end",
    "__moc_overlays_start",
    "__moc_overlays_end",
];

pub(super) fn executable(
    program: &Program,
    layout: &Layout,
    entry: &str,
) -> Result<Executable, LinkError> {
    let emitter = Emitter {
        program,
        layout,
        jump_tables: jump_tables(program, layout),
    };
    let start = program.global(entry).and_then(|each| emitter.address(each));
    let entry = start.ok_or_else(|| LinkError::NoEntry(entry.to_owned()))?;

    let mut contents = Object::new();
    let mut sections = Vec::new();
    for output in &layout.outputs {
        sections.push(contents.add_section(emitter.section(output)?));
    }
    emitter.list_symbols(&mut contents, &sections);
    let lookups = (layout.plan.cache_bytes > 0).then(|| contents.add_section(emitter.lookups()));
    let addresses = layout.outputs.iter().map(|output| output.address as u32);
    let addresses = addresses.chain(lookups.map(|_| 0));
    Ok(Executable {
        contents,
        addresses: addresses.collect(),
        entry,
    })
}

struct Emitter<'a> {
    program: &'a Program,
    layout: &'a Layout<'a>,
    jump_tables: HashMap<SectionRef, Range<u32>>,
}

/// Where the jump tables of each overlay are. They lie together, and hold distances from the
/// function's start, to which the kernel adds while it is loaded.
fn jump_tables(program: &Program, layout: &Layout) -> HashMap<SectionRef, Range<u32>> {
    let mut tables = HashMap::new();
    for &id in layout.outputs.iter().flat_map(|output| &output.members) {
        let section = program.section(id);
        if let (Some(entry), Some(placement)) = (section.relocations.first(), layout.placement(id))
            && program
                .symbol(SymbolRef {
                    module: id.module,
                    id: entry.symbol,
                })
                .kind
                == SymbolKind::Section
            && let Some(function) = program.target(id, entry)
            && layout.stub(function).is_some()
        {
            let start = placement.address as u32;
            tables.entry(function).or_insert(start..start).end = start + section.size();
        }
    }
    tables
}

fn write_words(bytes: &mut [u8], words: &[u32]) {
    (bytes.as_chunks_mut().0.iter_mut().zip(words)).for_each(|(to, word)| *to = word.to_be_bytes());
}

impl Emitter<'_> {
    fn section(&self, output: &Output) -> Result<Section, LinkError> {
        let mut section = Section::new(output.name, output.kind, output.align);
        section.bytes = vec![0; output.size() as usize];
        if output.name == STUBS {
            self.write_stubs(&mut section.bytes);
        }
        let has_contents =
            |&&id: &&SectionRef| self.program.section(id).kind != SectionKind::Zeroed;
        for &member in output.members.iter().filter(has_contents) {
            let placement = self.layout.placement(member).expect("members are placed");
            let input = &self.program.section(member).bytes;
            let offset = (placement.address - output.address) as usize;
            let bytes = &mut section.bytes[offset..][..input.len()];
            bytes.copy_from_slice(input);
            self.relocate(member, placement.address as u32, bytes)?;
            if let Some(stub) = self.layout.stub(member) {
                let size = far::overlay_size(self.program.section(member));
                let tables = self.jump_tables.get(&member).cloned().unwrap_or_default();
                let header = [stub, size, tables.start, tables.len() as u32];
                write_words(
                    &mut section.bytes[offset - OVERLAY_HEADER as usize..],
                    &header,
                );
            }
        }
        Ok(section)
    }

    /// The addresses of the instructions that look a pointer up in the software cache.
    fn lookups(&self) -> Section {
        let mut section = Section::new(LOOKUP_SECTION, SectionKind::Other, 4);
        for &member in self
            .layout
            .outputs
            .iter()
            .flat_map(|output| &output.members)
        {
            let start = self
                .layout
                .placement(member)
                .expect("members are placed")
                .address as u32;
            for relocation in &self.program.section(member).relocations {
                let symbol = self.program.symbol(SymbolRef {
                    module: member.module,
                    id: relocation.symbol,
                });
                let is_lookup = match &*symbol.name {
                    "__moc_cache_readable" | "__moc_cache_writable" => {
                        relocation.kind == RelocationKind::None
                    }
                    "__moc_cache_read" | "__moc_cache_write" | "__moc_cache_tile" => far::is_call(
                        &self.program.section(member).bytes[relocation.offset as usize..],
                    ),
                    _ => false,
                };
                if is_lookup {
                    section
                        .bytes
                        .extend((start + relocation.offset).to_be_bytes());
                }
            }
        }
        section
    }

    fn write_stubs(&self, bytes: &mut [u8]) {
        let loader = self
            .program
            .global(far::LOADER)
            .and_then(|it| self.address(it));
        for (&overlay, &number) in &self.layout.plan.overlays {
            let start = self.layout.placement(overlay).expect("it is live").address as u32;
            let size = far::overlay_size(self.program.section(overlay));
            let stub = far::stub(
                loader.unwrap_or(0),
                start - OVERLAY_HEADER - FAR_START,
                size,
            );
            write_words(&mut bytes[(number * far::STUB) as usize..], &stub);
        }
    }

    fn relocate(&self, section: SectionRef, base: u32, bytes: &mut [u8]) -> Result<(), LinkError> {
        for relocation in &self.program.section(section).relocations {
            let symbol = SymbolRef {
                module: section.module,
                id: relocation.symbol,
            };
            // By now, only a weak reference can lack an address. Absolute symbols are also used
            // for small negative numbers.
            let mut address = self.address(symbol).unwrap_or(0);
            let home = self.program.target(section, relocation);
            let is_inner_branch = relocation.kind.is_relative() && home == Some(section);
            if let Some(stub) = home.and_then(|home| self.layout.stub(home)) {
                address = match self.program.symbol(symbol).kind {
                    SymbolKind::Section => 0,
                    _ if is_inner_branch => address,
                    _ => stub,
                };
            }
            let target = i64::from(address.cast_signed()) + i64::from(relocation.addend);
            let word = bytes[relocation.offset as usize..]
                .first_chunk_mut()
                .expect("a relocation lies inside its section");
            let place = base + relocation.offset;
            let (mut kind, mut blank) = (relocation.kind, u32::from_be_bytes(*word));
            if base >= FAR_START
                && kind == RelocationKind::Rel16
                && !is_inner_branch
                && let Some(absolute) = far::made_absolute(blank)
            {
                (kind, blank) = (RelocationKind::Addr16, absolute);
            }
            let patched = kind.apply(blank, place, target);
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
            // An overlay's address is its stub's, for the tools as for the program.
            if let Some(stub) = home.and_then(|home| self.layout.stub(home)) {
                let (place, size) = (Place::Absolute(stub), far::STUB);
                contents.add_symbol(Symbol {
                    place,
                    size,
                    ..symbol.clone()
                });
                continue;
            }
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
        let large = LISTED_IF_LARGE
            .into_iter()
            .filter(|_| self.layout.plan.cache_bytes > 0);
        for name in ALWAYS_LISTED.into_iter().chain(large) {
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
