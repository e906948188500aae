//! Reading a relocatable SPU ELF file.
//!
//! Every index and offset is checked here, so the linker can trust what it is given.

use ::object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use ::object::{BigEndian as BE, SymbolIndex, elf};

use super::{
    Binding, Object, Place, Relocation, RelocationKind, Section, SectionId, SectionKind, Symbol,
    SymbolId, SymbolKind,
};

type Header = elf::FileHeader32<BE>;

/// The most that the sections of one object may add up to. It is far more than a local store
/// holds, so that the linker gets to say by how much a program is too large.
const MAX_OBJECT_SIZE: u64 = 1 << 30;

/// Why a file cannot be linked.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("not an object file or an archive")]
    NotElf,
    #[error("built for another processor, not for the SPU: compile it with `moc cc -c`")]
    ForeignMachine,
    #[error("already linked: only relocatable objects can be linked")]
    NotRelocatable,
    #[error("thin archives cannot be linked: make it without ar's T option")]
    ThinArchive,
    #[error("its sections hold over a gigabyte, and a local store holds 256 KiB")]
    TooLarge,
    #[error("damaged or truncated: {0}")]
    Damaged(String),
    #[error("member {name}: {cause}")]
    Member { name: String, cause: Box<ReadError> },
}

impl From<::object::Error> for ReadError {
    fn from(error: ::object::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

fn damaged(what: &str) -> ReadError {
    ReadError::Damaged(what.to_owned())
}

impl Object {
    /// The object in the ELF file `data`.
    pub fn from_elf(data: &[u8]) -> Result<Object, ReadError> {
        if !data.starts_with(&elf::ELFMAG) {
            return Err(ReadError::NotElf);
        }
        let class_and_order = data.get(4..6).ok_or_else(|| damaged("no header"))?;
        if class_and_order != [elf::ELFCLASS32, elf::ELFDATA2MSB] {
            return Err(ReadError::ForeignMachine);
        }
        let header = Header::parse(data)?;
        if header.e_machine(BE) != elf::EM_SPU {
            return Err(ReadError::ForeignMachine);
        }
        if header.e_type(BE) != elf::ET_REL {
            return Err(ReadError::NotRelocatable);
        }
        let table = header.sections(BE, data)?;
        let mut reader = Reader {
            data,
            table,
            object: Object::new(),
            sections: vec![None; table.len()],
            symbols: Vec::new(),
        };
        reader.read_sections()?;
        reader.read_symbols()?;
        reader.read_relocations()?;
        Ok(reader.object)
    }
}

struct Reader<'data> {
    data: &'data [u8],
    table: SectionTable<'data, Header>,
    object: Object,
    /// What became of each section and symbol of the file.
    sections: Vec<Option<SectionId>>,
    symbols: Vec<Option<SymbolId>>,
}

impl Reader<'_> {
    fn read_sections(&mut self) -> Result<(), ReadError> {
        let mut total = 0;
        for (index, header) in self.table.enumerate() {
            let Some(kind) = section_kind(header) else {
                continue;
            };
            total += u64::from(header.sh_size(BE));
            if total > MAX_OBJECT_SIZE {
                return Err(ReadError::TooLarge);
            }
            let name = String::from_utf8_lossy(self.table.section_name(BE, header)?);
            let mut section = Section::new(name, kind, alignment(header.sh_addralign(BE))?);
            section.retain = header.sh_flags(BE) & elf::SHF_GNU_RETAIN != 0;
            section.bytes = match kind {
                SectionKind::Zeroed => vec![0; header.sh_size(BE) as usize],
                _ => header.data(BE, self.data)?.to_vec(),
            };
            self.sections[index.0] = Some(self.object.add_section(section));
        }
        Ok(())
    }

    fn read_symbols(&mut self) -> Result<(), ReadError> {
        let table = self.table.symbols(BE, self.data, elf::SHT_SYMTAB)?;
        for (index, entry) in table.enumerate() {
            let symbol = self.symbol(&table, index, entry)?;
            let id = symbol.map(|symbol| self.object.add_symbol(symbol));
            self.symbols.push(id);
        }
        Ok(())
    }

    fn symbol(
        &self,
        table: &SymbolTable<Header>,
        index: SymbolIndex,
        entry: &elf::Sym32<BE>,
    ) -> Result<Option<Symbol>, ReadError> {
        if index.0 == 0 || entry.st_type() == elf::STT_FILE {
            return Ok(None);
        }
        let value = entry.st_value(BE);
        let place = match (entry.st_shndx(BE), table.symbol_section(BE, entry, index)?) {
            (elf::SHN_ABS, _) => Place::Absolute(value),
            (elf::SHN_COMMON, _) => Place::Common {
                align: alignment(value)?,
            },
            (_, None) => Place::Undefined,
            (_, Some(section)) => match self.sections.get(section.0) {
                Some(&Some(section)) => Place::Section {
                    section,
                    offset: value,
                },
                Some(None) => return Ok(None),
                None => return Err(damaged("a symbol is in a section that does not exist")),
            },
        };
        Ok(Some(Symbol {
            name: String::from_utf8_lossy(table.symbol_name(BE, entry)?).into_owned(),
            binding: match entry.st_bind() {
                elf::STB_LOCAL => Binding::Local,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Global,
            },
            kind: match entry.st_type() {
                elf::STT_FUNC => SymbolKind::Function,
                elf::STT_OBJECT => SymbolKind::Variable,
                elf::STT_SECTION => SymbolKind::Section,
                _ => SymbolKind::Unknown,
            },
            place,
            size: entry.st_size(BE),
        }))
    }

    fn read_relocations(&mut self) -> Result<(), ReadError> {
        for header in self.table.iter() {
            if header.sh_type(BE) == elf::SHT_REL {
                return Err(damaged("relocations without addends"));
            }
            let Some((entries, _)) = header.rela(BE, self.data)? else {
                continue;
            };
            let target = self.sections.get(header.sh_info(BE) as usize).copied();
            let Some(Some(section)) = target else {
                return Err(damaged("relocations for a section that does not exist"));
            };
            // Debugging information is dropped, and may patch places that are not whole words.
            if self.object[section].kind == SectionKind::Other {
                continue;
            }
            for entry in entries {
                let relocation = self.relocation(entry)?;
                let section = &mut self.object[section];
                if u64::from(relocation.offset) + 4 > u64::from(section.size()) {
                    return Err(damaged("a relocation lies outside its section"));
                }
                section.relocations.push(relocation);
            }
        }
        Ok(())
    }

    fn relocation(&mut self, entry: &elf::Rela32<BE>) -> Result<Relocation, ReadError> {
        let number = entry.r_type(BE);
        let kind = RelocationKind::from_elf(number)
            .ok_or_else(|| ReadError::Damaged(format!("unknown relocation type {number}")))?;
        let symbol = match entry.r_sym(BE) as usize {
            // The addend alone is the address.
            0 => Some(self.object.add_symbol(Symbol {
                name: String::new(),
                binding: Binding::Local,
                kind: SymbolKind::Unknown,
                place: Place::Absolute(0),
                size: 0,
            })),
            index => self.symbols.get(index).copied().flatten(),
        };
        Ok(Relocation {
            offset: entry.r_offset(BE),
            kind,
            symbol: symbol.ok_or_else(|| damaged("a relocation names no symbol"))?,
            addend: entry.r_addend(BE),
        })
    }
}

/// The kind of a section, or `None` if it is part of the file's own structure.
fn section_kind(header: &elf::SectionHeader32<BE>) -> Option<SectionKind> {
    let has = |flag| header.sh_flags(BE) & flag != 0;
    Some(match header.sh_type(BE) {
        elf::SHT_NULL | elf::SHT_SYMTAB | elf::SHT_SYMTAB_SHNDX | elf::SHT_STRTAB => return None,
        elf::SHT_RELA | elf::SHT_REL | elf::SHT_GROUP => return None,
        elf::SHT_NOTE => SectionKind::Note,
        _ if !has(elf::SHF_ALLOC) => SectionKind::Other,
        elf::SHT_NOBITS => SectionKind::Zeroed,
        _ if has(elf::SHF_EXECINSTR) => SectionKind::Text,
        _ if has(elf::SHF_WRITE) => SectionKind::Data,
        _ => SectionKind::ReadOnly,
    })
}

fn alignment(value: u32) -> Result<u32, ReadError> {
    match value.max(1) {
        align if align.is_power_of_two() => Ok(align),
        _ => Err(damaged("an alignment is not a power of two")),
    }
}
