//! SPU executables: what to load, and the names of their functions.

use std::collections::HashMap;
use std::ops::Range;

use moc_isa::LOCAL_STORE_SIZE;
use object::BigEndian as BE;
use object::elf;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

use crate::LsAddr;

#[path = "../../spu-kernel/abi/src/large.rs"]
#[allow(dead_code, reason = "the simulator only reads the segments")]
mod large;

type Header = elf::FileHeader32<BE>;

/// Why a file is not a program that an SPE can run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ElfError {
    /// It is some other kind of file.
    #[error("not an SPU program: it is not an ELF file")]
    NotElf,
    /// It is for another processor.
    #[error("not an SPU program: it was built for {0}")]
    Foreign(String),
    /// It has not been linked.
    #[error("an SPU object file, not a program; link it with `moc cc`")]
    NotLinked,
    /// It ends early.
    #[error("the file is truncated: it ends before the end of its {0}")]
    Truncated(&'static str),
    /// It contradicts itself.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// It does not fit.
    #[error("the program is {0} bytes too large for the 256 KiB local store")]
    TooLarge(u64),
}

/// A named stretch of code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its symbol.
    pub name: String,
    /// Its addresses.
    pub range: Range<LsAddr>,
}

impl Function {
    /// Its name for a person. In Rust and C++ that is the end of its path, as in `Index::pop`.
    pub fn title(&self) -> String {
        // `moc cc` has demangled the local ones already.
        let rust = rustc_demangle::try_demangle(&self.name)
            .ok()
            .map(|path| format!("{path:#}"));
        let path = rust
            .or_else(|| cxx_path(&self.name))
            .unwrap_or_else(|| self.name.clone());
        if !path.contains("::") {
            return path;
        }
        let path = path.replace("->", "");
        // Generic arguments go, and so does the trait in `<Type as Trait>::method`.
        let mut depth = -i32::from(path.starts_with('<'));
        let mut plain = String::new();
        for piece in path.split_inclusive(['<', '>']) {
            if depth <= 0 {
                plain += piece
                    .split(" as ")
                    .next()
                    .unwrap_or(piece)
                    .trim_end_matches(['<', '>']);
            }
            depth += i32::from(piece.ends_with('<')) - i32::from(piece.ends_with('>'));
            depth = depth.max(0);
        }
        let segments: Vec<_> = plain
            .split("::")
            .filter(|segment| !segment.is_empty())
            .collect();
        segments[segments.len().saturating_sub(2)..].join("::")
    }
}

/// A part of a program that its loader puts in main storage.
#[derive(Clone, Debug)]
pub struct FarSegment {
    /// The pointers by which the program knows it.
    pub range: Range<u32>,
    /// Its first bytes. The rest are zero.
    pub contents: Vec<u8>,
}

/// An SPU executable.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The local store's first contents, up to the end of the last segment.
    image: Vec<u8>,
    far_segments: Vec<FarSegment>,
    /// The instructions that look a pointer up in the software cache, in order.
    lookups: Vec<u32>,
    entry: LsAddr,
    code: Vec<Range<LsAddr>>,
    symbols: HashMap<String, LsAddr>,
    /// In order, and disjoint.
    functions: Vec<Function>,
}

impl Program {
    /// Reads an ELF file.
    pub fn parse(file: &[u8]) -> Result<Program, ElfError> {
        let header = parse_header(file)?;
        let mut program = Program {
            entry: LsAddr(header.e_entry(BE)),
            ..Program::default()
        };
        program.load_segments(header, file)?;
        if !program.entry.0.is_multiple_of(4) || program.entry >= program.end() {
            return Err(ElfError::Damaged(format!(
                "its entry point, {}, is not at one of its instructions",
                program.entry
            )));
        }
        let table_size = u64::from(header.e_shnum(BE)) * u64::from(header.e_shentsize(BE));
        if u64::from(header.e_shoff(BE)) + table_size > file.len() as u64 {
            return Err(ElfError::Truncated("section headers"));
        }
        program.read_sections(header, file).map_err(damaged)?;
        Ok(program)
    }

    /// A program of bare instructions, which starts at address 0.
    pub fn from_words(words: &[u32]) -> Program {
        let image: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        let code = LsAddr(0)..LsAddr(image.len() as u32);
        Program {
            image,
            code: vec![code],
            ..Program::default()
        }
    }

    fn load_segments(&mut self, header: &Header, file: &[u8]) -> Result<(), ElfError> {
        let table_size = u64::from(header.e_phnum(BE)) * u64::from(header.e_phentsize(BE));
        if u64::from(header.e_phoff(BE)) + table_size > file.len() as u64 {
            return Err(ElfError::Truncated("program headers"));
        }
        let all = header.program_headers(BE, file).map_err(damaged)?;
        for segment in all.iter().filter(|it| it.p_type(BE) == large::FAR_SEGMENT) {
            let contents =
                (segment.data(BE, file)).map_err(|()| ElfError::Truncated("code and data"))?;
            let range =
                segment.p_vaddr(BE)..segment.p_vaddr(BE).saturating_add(segment.p_memsz(BE));
            if range.start < large::FAR_START
                || range.end > u32::MAX - large::WINDOW
                || contents.len() > range.len()
            {
                return Err(ElfError::Damaged(
                    "a segment lies outside main storage".into(),
                ));
            }
            let contents = contents.into();
            self.far_segments.push(FarSegment { range, contents });
        }
        let segments = || {
            all.iter()
                .filter(|segment| segment.p_type(BE) == elf::PT_LOAD)
        };
        let ends = segments()
            .map(|segment| u64::from(segment.p_vaddr(BE)) + u64::from(segment.p_memsz(BE)));
        let end = ends
            .max()
            .ok_or_else(|| ElfError::Damaged("it has nothing to load".into()))?;
        if let Some(excess @ 1..) = end.checked_sub(LOCAL_STORE_SIZE.into()) {
            return Err(ElfError::TooLarge(excess));
        }
        self.image = vec![0; end as usize];
        for segment in segments() {
            let contents = segment
                .data(BE, file)
                .map_err(|()| ElfError::Truncated("code and data"))?;
            let start = LsAddr(segment.p_vaddr(BE));
            if contents.len() > segment.p_memsz(BE) as usize {
                return Err(ElfError::Damaged(format!(
                    "the segment at {start} holds more than its size"
                )));
            }
            self.image[start.0 as usize..][..contents.len()].copy_from_slice(contents);
            if segment.p_flags(BE) & elf::PF_X != 0 {
                self.code.push(start..start + contents.len() as u32);
            }
        }
        Ok(())
    }

    /// Finds the code and its names. A stripped program has neither sections nor symbols.
    fn read_sections(&mut self, header: &Header, file: &[u8]) -> object::Result<()> {
        let sections = header.sections(BE, file)?;
        let executable = sections
            .iter()
            .filter(|section| section.sh_flags(BE) & elf::SHF_EXECINSTR != 0);
        let code: Vec<_> = executable
            .map(|section| {
                let start = section.sh_addr(BE);
                LsAddr(start)..LsAddr(start.saturating_add(section.sh_size(BE))).min(self.end())
            })
            .filter(|range| !range.is_empty())
            .collect();
        if !code.is_empty() {
            self.code = code;
        }

        if let Some((_, section)) = sections.section_by_name(BE, large::LOOKUP_SECTION.as_bytes()) {
            let words = section.data(BE, file)?.as_chunks().0;
            self.lookups = words.iter().map(|&it| u32::from_be_bytes(it)).collect();
            self.lookups.sort_unstable();
        }

        let table = sections.symbols(BE, file, elf::SHT_SYMTAB)?;
        for symbol in table.iter().filter(|symbol| !symbol.is_undefined(BE)) {
            let name = String::from_utf8_lossy(table.symbol_name(BE, symbol)?).into_owned();
            let start = LsAddr(symbol.st_value(BE));
            if name.is_empty() || symbol.st_type() == elf::STT_FILE {
                continue;
            }
            // Assembly often gives its functions no type and no size.
            let is_global = symbol.st_bind() != elf::STB_LOCAL;
            let is_function = symbol.st_type() == elf::STT_FUNC
                || symbol.st_type() == elf::STT_NOTYPE && is_global;
            if let Some(code) = self
                .code
                .iter()
                .find(|code| is_function && code.contains(&start))
            {
                let end = match symbol.st_size(BE) {
                    0 => code.end,
                    size => code.end.min(LsAddr(start.0.saturating_add(size))),
                };
                self.functions.push(Function {
                    name: name.clone(),
                    range: start..end,
                });
            }
            if is_global || !self.symbols.contains_key(&name) {
                self.symbols.insert(name, start);
            }
        }
        // Of a function's several names, the shortest is the one that programs call it by.
        self.functions.sort_by_key(|function| {
            (
                function.range.start,
                function.range.end,
                function.name.len(),
            )
        });
        self.functions.dedup_by(|next, kept| {
            let is_alias = next.range.start == kept.range.start;
            if !is_alias {
                kept.range.end = kept.range.end.min(next.range.start);
            }
            is_alias
        });
        Ok(())
    }

    /// Where it starts.
    pub fn entry(&self) -> LsAddr {
        self.entry
    }

    /// The first address after its code and data.
    pub fn end(&self) -> LsAddr {
        LsAddr(self.image.len() as u32)
    }

    /// What it puts in the local store, from address 0.
    pub fn image(&self) -> &[u8] {
        &self.image
    }

    /// What it has in main storage.
    pub fn far_segments(&self) -> &[FarSegment] {
        &self.far_segments
    }

    /// The look-ups in the software cache among some of its addresses, local or far.
    pub(crate) fn lookups(&self, within: Range<u32>) -> &[u32] {
        let [start, end] =
            [within.start, within.end].map(|at| self.lookups.partition_point(|&it| it < at));
        &self.lookups[start..end]
    }

    /// The addresses between two symbols, if it has both.
    pub(crate) fn between(&self, start: &str, end: &str) -> Range<u32> {
        let [start, end] =
            [start, end].map(|it| self.symbol(it).map_or(0, |it| it.0.min(LOCAL_STORE_SIZE)));
        start..end
    }

    /// The stub and the far addresses of the overlay that starts so far into its main storage.
    pub(crate) fn overlay_at(&self, distance: u64) -> Option<(LsAddr, Range<u32>)> {
        let code = self.far_segments.first()?;
        let header = code
            .contents
            .get(usize::try_from(distance).ok()?..)?
            .as_chunks()
            .0;
        let [stub, size] = header.first_chunk()?.map(u32::from_be_bytes);
        let place = self.image.get(stub as usize + 4..)?.first_chunk()?;
        let named = u64::from(u32::from_be_bytes(*place) >> large::OVERLAY_SIZE_BITS);
        let start = code.range.start + distance as u32;
        (named * u64::from(large::OVERLAY_UNIT) == distance)
            .then(|| (LsAddr(stub), start..start.saturating_add(size)))
    }

    /// Where its instructions are.
    pub fn code(&self) -> &[Range<LsAddr>] {
        &self.code
    }

    /// Its functions, by address.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The address of a symbol.
    pub fn symbol(&self, name: &str) -> Option<LsAddr> {
        self.symbols.get(name).copied()
    }

    /// The function that holds `address`.
    pub fn function(&self, address: LsAddr) -> Option<&Function> {
        let index = self
            .functions
            .partition_point(|function| function.range.end <= address);
        self.functions
            .get(index)
            .filter(|function| function.range.contains(&address))
    }

    /// The name of that function.
    pub fn function_at(&self, address: LsAddr) -> Option<&str> {
        self.function(address)
            .map(|function| function.name.as_str())
    }

    /// An instruction's address for a person: `f+0x1c (0x2a4)`.
    pub fn describe(&self, address: LsAddr) -> String {
        match self.function(address) {
            Some(function) => format!(
                "{}+{:#x} ({address})",
                function.title(),
                address - function.range.start
            ),
            None => address.to_string(),
        }
    }
}

fn cxx_path(name: &str) -> Option<String> {
    let symbol = cpp_demangle::Symbol::new(name)
        .ok()
        .filter(|_| name.starts_with("_Z"))?;
    let options = cpp_demangle::DemangleOptions::new()
        .no_params()
        .no_return_type();
    Some(
        symbol
            .demangle(&options)
            .ok()?
            .replace("std::__1::", "std::"),
    )
}

fn damaged(error: object::Error) -> ElfError {
    ElfError::Damaged(error.to_string().replacen("Invalid", "invalid", 1))
}

fn parse_header(file: &[u8]) -> Result<&Header, ElfError> {
    if !file.starts_with(&elf::ELFMAG) {
        return Err(ElfError::NotElf);
    }
    let (header, _) =
        object::from_bytes::<Header>(file).map_err(|()| ElfError::Truncated("header"))?;
    let machine = match header.e_ident.data {
        elf::ELFDATA2LSB => header.e_machine(BE).swap_bytes(),
        _ => header.e_machine(BE),
    };
    let foreign = |name: &str| Err(ElfError::Foreign(name.into()));
    match machine {
        elf::EM_SPU => {}
        elf::EM_PPC | elf::EM_PPC64 => return foreign("PowerPC"),
        elf::EM_386 | elf::EM_X86_64 => return foreign("x86"),
        elf::EM_ARM | elf::EM_AARCH64 => return foreign("Arm"),
        other => return foreign(&format!("ELF machine {other}")),
    }
    if !header.is_supported() || !header.is_big_endian() {
        return Err(ElfError::Damaged(
            "its header is not that of a 32-bit big-endian file".into(),
        ));
    }
    match header.e_type(BE) {
        elf::ET_REL => Err(ElfError::NotLinked),
        elf::ET_EXEC | elf::ET_DYN => Ok(header),
        other => Err(ElfError::Damaged(format!(
            "its ELF type is {other}, not an executable's"
        ))),
    }
}
