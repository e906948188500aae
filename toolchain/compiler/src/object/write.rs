//! Writing ELF files: relocatable objects and executables.
//!
//! An executable is an [`Object`] whose sections have addresses and no relocations, so one writer
//! serves both.

use ::object::write::StringId;
use ::object::write::elf::{
    FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer,
};
use ::object::{Endianness, elf};

use super::{Binding, Object, Place, Section, SectionKind, Symbol, SymbolKind};
use crate::large::{FAR_SEGMENT, FAR_START};

/// Loaders copy segments by DMA, so a segment's offset in the file agrees with its address in the
/// low four bits. The linker aligns every section to a quadword, and so does the file.
const FILE_ALIGN: usize = 16;

/// A linked program.
#[derive(Clone, Debug)]
pub struct Executable {
    /// Its sections and symbols.
    pub contents: Object,
    /// The address of each section; 0 for those that are not loaded.
    pub addresses: Vec<u32>,
    /// Where it starts.
    pub entry: u32,
}

impl Executable {
    /// The program as an ELF file.
    pub fn to_elf(&self) -> Vec<u8> {
        write(&self.contents, Some(self))
    }

    /// The addresses and sizes of its sections and of what is in them, for a person.
    pub fn map(&self) -> String {
        let mut text = String::from(" address     size\n");
        for (id, section) in self.contents.sections() {
            let start = self.addresses[id.index()];
            text += &format!("{start:#8x} {:8} {}\n", section.size(), section.name);
            let mut symbols =
                Vec::from_iter(
                    self.contents
                        .symbols()
                        .filter_map(|(_, it)| match it.place {
                            Place::Section { section, offset } if section == id => {
                                Some((start + offset, it.size, &it.name))
                            }
                            _ => None,
                        }),
                );
            symbols.sort_unstable();
            for (address, size, name) in symbols {
                text += &format!("{address:#8x} {size:8}   {name}\n");
            }
        }
        text
    }

    /// The address of the symbol called `name`.
    pub fn address_of(&self, name: &str) -> Option<u32> {
        match self.contents[self.contents.find_symbol(name)?].place {
            Place::Section { section, offset } => {
                Some(self.addresses[section.index()].wrapping_add(offset))
            }
            Place::Absolute(address) => Some(address),
            Place::Undefined | Place::Common { .. } => None,
        }
    }
}

impl Object {
    /// The object as a relocatable ELF file.
    pub fn to_elf(&self) -> Vec<u8> {
        write(self, None)
    }
}

/// Where the parts of a section go in the file.
struct SectionPlan<'a> {
    section: &'a Section,
    address: u32,
    name: StringId,
    index: SectionIndex,
    offset: usize,
    relocations_name: Option<StringId>,
    relocations_offset: usize,
}

/// The `object` crate wants each part reserved, and then written, in the same order.
fn write(object: &Object, program: Option<&Executable>) -> Vec<u8> {
    let sections = object.sections().map(|(_, section)| section);
    let relocation_names: Vec<_> = sections.map(|each| format!(".rela{}", each.name)).collect();
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Big, false, &mut file);

    writer.reserve_file_header();
    if program.is_some() {
        writer.reserve_program_headers(object.sections().len() as u32);
    }
    let mut plans = reserve_sections(&mut writer, object, program, &relocation_names);
    let symbols = SymbolTable::reserve(&mut writer, object, &plans);
    for plan in plans.iter_mut().filter(|p| p.relocations_name.is_some()) {
        plan.relocations_offset = writer.reserve_relocations(plan.section.relocations.len(), true);
    }
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    write_headers(&mut writer, program, &plans);
    for plan in &plans {
        writer.pad_until(plan.offset);
        writer.write(&plan.section.bytes[..file_size(plan.section)]);
    }
    symbols.write(&mut writer, &plans);
    for plan in plans.iter().filter(|p| p.relocations_name.is_some()) {
        writer.write_align_relocation();
        for relocation in &plan.section.relocations {
            let entry = Rel {
                r_offset: relocation.offset.into(),
                r_sym: symbols.indices[relocation.symbol.index()].0,
                r_type: relocation.kind.to_elf(),
                r_addend: relocation.addend.into(),
            };
            writer.write_relocation(true, &entry);
        }
    }
    writer.write_shstrtab();
    write_section_headers(&mut writer, &plans, &symbols);
    file
}

fn reserve_sections<'a>(
    writer: &mut Writer<'a>,
    object: &'a Object,
    program: Option<&Executable>,
    relocation_names: &'a [String],
) -> Vec<SectionPlan<'a>> {
    writer.reserve_null_section_index();
    let plans = object.sections().map(|(id, section)| SectionPlan {
        section,
        address: program.map_or(0, |program| program.addresses[id.index()]),
        name: writer.add_section_name(until_nul(&section.name)),
        index: writer.reserve_section_index(),
        offset: writer.reserve(file_size(section), FILE_ALIGN),
        relocations_name: (!section.relocations.is_empty()).then(|| {
            writer.reserve_section_index();
            writer.add_section_name(until_nul(&relocation_names[id.index()]))
        }),
        relocations_offset: 0,
    });
    plans.collect()
}

fn write_headers(writer: &mut Writer, program: Option<&Executable>, plans: &[SectionPlan]) {
    let header = FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: program.map_or(elf::ET_REL, |_| elf::ET_EXEC),
        e_machine: elf::EM_SPU,
        e_entry: program.map_or(0, |program| program.entry.into()),
        e_flags: 0,
    };
    writer
        .write_file_header(&header)
        .expect("a vector can hold the file");
    if program.is_none() {
        return;
    }
    writer.write_align_program_headers();
    for plan in plans {
        let (p_type, p_flags) = match plan.section.kind {
            SectionKind::Text => (elf::PT_LOAD, elf::PF_R | elf::PF_X),
            SectionKind::ReadOnly => (elf::PT_LOAD, elf::PF_R),
            SectionKind::Data | SectionKind::Zeroed => (elf::PT_LOAD, elf::PF_R | elf::PF_W),
            SectionKind::Note => (elf::PT_NOTE, elf::PF_R),
            SectionKind::Other => (elf::PT_NULL, 0),
        };
        let loaded = p_type == elf::PT_LOAD;
        let p_type = if plan.address < FAR_START {
            p_type
        } else {
            FAR_SEGMENT
        };
        writer.write_program_header(&ProgramHeader {
            p_type,
            p_flags,
            p_offset: plan.offset as u64,
            p_vaddr: plan.address.into(),
            p_paddr: plan.address.into(),
            p_filesz: file_size(plan.section) as u64,
            p_memsz: if loaded {
                plan.section.size().into()
            } else {
                0
            },
            p_align: if loaded { FILE_ALIGN as u64 } else { 4 },
        });
    }
}

fn write_section_headers(writer: &mut Writer, plans: &[SectionPlan], symbols: &SymbolTable) {
    writer.write_null_section_header();
    for plan in plans {
        let section = plan.section;
        let (sh_type, flags) = type_and_flags(section);
        writer.write_section_header(&SectionHeader {
            name: Some(plan.name),
            sh_type,
            sh_flags: flags.into(),
            sh_addr: plan.address.into(),
            sh_offset: plan.offset as u64,
            sh_size: section.size().into(),
            sh_link: 0,
            sh_info: 0,
            sh_addralign: section.align.into(),
            sh_entsize: 0,
        });
        if let Some(name) = plan.relocations_name {
            let (offset, count) = (plan.relocations_offset, section.relocations.len());
            let table = symbols.section;
            writer.write_relocation_section_header(name, plan.index, table, offset, count, true);
        }
    }
    writer.write_symtab_section_header(symbols.first_global);
    writer.write_symtab_shndx_section_header();
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
}

fn type_and_flags(section: &Section) -> (u32, u32) {
    let writable = elf::SHF_ALLOC | elf::SHF_WRITE;
    let is = |prefix| section.name.starts_with(prefix);
    let (sh_type, flags) = match section.kind {
        SectionKind::Text => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
        SectionKind::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
        SectionKind::Data if is(".init_array") => (elf::SHT_INIT_ARRAY, writable),
        SectionKind::Data if is(".fini_array") => (elf::SHT_FINI_ARRAY, writable),
        SectionKind::Data => (elf::SHT_PROGBITS, writable),
        SectionKind::Zeroed => (elf::SHT_NOBITS, writable),
        SectionKind::Note => (elf::SHT_NOTE, 0),
        SectionKind::Other => (elf::SHT_PROGBITS, 0),
    };
    let retain = u32::from(section.retain) * elf::SHF_GNU_RETAIN;
    (sh_type, flags | retain)
}

fn file_size(section: &Section) -> usize {
    match section.kind {
        SectionKind::Zeroed => 0,
        _ => section.bytes.len(),
    }
}

/// As much of a name as a string table can hold.
fn until_nul(name: &str) -> &[u8] {
    name.split('\0').next().unwrap_or(name).as_bytes()
}

/// The symbols in the order that ELF demands: local ones first.
struct SymbolTable<'a> {
    entries: Vec<(&'a Symbol, Option<StringId>)>,
    /// The index in the file of each symbol of the object.
    indices: Vec<SymbolIndex>,
    first_global: u32,
    section: SectionIndex,
}

impl<'a> SymbolTable<'a> {
    fn reserve(writer: &mut Writer<'a>, object: &'a Object, plans: &[SectionPlan]) -> Self {
        let mut order: Vec<_> = object.symbols().collect();
        order.sort_by_key(|(_, symbol)| symbol.binding != Binding::Local);
        let locals = order.partition_point(|(_, symbol)| symbol.binding == Binding::Local);

        let mut indices = vec![writer.reserve_null_symbol_index(); order.len()];
        let mut entries = Vec::with_capacity(order.len());
        for (id, symbol) in order {
            indices[id.index()] = writer.reserve_symbol_index(section_of(symbol, plans));
            let name = Some(until_nul(&symbol.name)).filter(|name| !name.is_empty());
            entries.push((symbol, name.map(|name| writer.add_string(name))));
        }
        let section = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_symtab_shndx();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        Self {
            entries,
            indices,
            first_global: locals as u32 + 1,
            section,
        }
    }

    fn write(&self, writer: &mut Writer, plans: &[SectionPlan]) {
        writer.write_null_symbol();
        for &(symbol, name) in &self.entries {
            let (st_shndx, value) = match symbol.place {
                Place::Undefined => (elf::SHN_UNDEF, 0),
                Place::Section { section, offset } => {
                    (0, plans[section.index()].address.wrapping_add(offset))
                }
                Place::Absolute(address) => (elf::SHN_ABS, address),
                Place::Common { align } => (elf::SHN_COMMON, align),
            };
            let binding = match symbol.binding {
                Binding::Local => elf::STB_LOCAL,
                Binding::Global => elf::STB_GLOBAL,
                Binding::Weak => elf::STB_WEAK,
            };
            let kind = match symbol.kind {
                SymbolKind::Unknown => elf::STT_NOTYPE,
                SymbolKind::Function => elf::STT_FUNC,
                SymbolKind::Variable => elf::STT_OBJECT,
                SymbolKind::Section => elf::STT_SECTION,
            };
            writer.write_symbol(&Sym {
                name,
                section: section_of(symbol, plans),
                st_info: binding << 4 | kind,
                st_other: 0,
                st_shndx,
                st_value: value.into(),
                st_size: symbol.size.into(),
            });
        }
        writer.write_symtab_shndx();
        writer.write_strtab();
    }
}

fn section_of(symbol: &Symbol, plans: &[SectionPlan]) -> Option<SectionIndex> {
    match symbol.place {
        Place::Section { section, .. } => Some(plans[section.index()].index),
        _ => None,
    }
}
