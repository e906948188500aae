//! Encodes finished functions and data into an object, a section for each.

use std::collections::HashMap;

use moc_isa::{Features, Immediate, Instruction, Op};

use super::far::{Far, parts};
use super::layout::Line;
use super::mir::{Block, BlockId, Effect, Function, Goal, Imm, Inst, Opcode, SymbolId};
use super::routines::Routine;
use super::{abi, alias};
use crate::ir::legal;
use crate::object::{
    self, Binding, FAR_PREFIX, LARGE_FRAME, Object, Place, Relocation, RelocationKind, Section,
    SectionId, SectionKind, Symbol, SymbolKind,
};

/// A fast function starts at a fetch pair, so that it knows which instructions can issue together.
const PAIR: u32 = 8;
const INSTRUCTION: u32 = 4;

/// The large model's usual stack allows for frames up to this size.
const USUAL_FRAME: i32 = 8 * 1024;

/// How far, in bytes, a branch may be from its hint.
const HINT_REACH: std::ops::Range<i32> = -1024..1024;

/// Builds the object of one module.
pub struct Emitter<'a> {
    module: &'a legal::Module,
    object: Object,
    /// What starts the name of a section that the program has not named.
    prefix: &'static str,
    /// The software cache's tables.
    tables: Vec<SymbolId>,
    pool: HashMap<u128, object::SymbolId>,
}

/// The addresses inside one function, or one part of it.
struct Addresses<'a> {
    /// A block in another part has that of its veneer.
    labels: HashMap<BlockId, u32>,
    /// The branches that have hints, by the hint's number.
    hinted: HashMap<usize, u32>,
    tables: &'a HashMap<BlockId, object::SymbolId>,
}

/// A part of a function. Most functions are one.
struct Part<'a> {
    lines: &'a [Line],
    section: SectionId,
    labels: HashMap<BlockId, u32>,
    hinted: HashMap<usize, u32>,
    /// The number of the part, and the place in it, to which each veneer leads.
    veneers: Vec<(usize, u32)>,
    /// With its veneers.
    size: u32,
}

impl<'a> Part<'a> {
    const VENEER: u32 = 3 * INSTRUCTION;

    fn new(lines: &'a [Line], section: SectionId) -> Self {
        let (mut labels, mut hinted, mut size) = (HashMap::new(), HashMap::new(), 0);
        for line in lines {
            if let (Opcode::Label, Imm::Block(block)) = (line.inst.opcode, line.inst.imm) {
                labels.insert(block, size);
            }
            if let Some(hint) = line.hint.filter(|_| line.taken > 0.0) {
                hinted.insert(hint, size);
            }
            size += line.inst.class().map_or(0, |_| INSTRUCTION);
        }
        Self {
            lines,
            section,
            labels,
            hinted,
            veneers: Vec::new(),
            size,
        }
    }

    /// Returns its address.
    fn add_veneer(&mut self, target: (usize, u32)) -> u32 {
        self.veneers.push(target);
        self.size += Self::VENEER;
        self.size - Self::VENEER
    }

    /// The jumps through tables in this part, by their tables.
    fn table_jumps(
        &self,
        function: &'a Function,
    ) -> impl Iterator<Item = (BlockId, &'a Block)> + use<'a> {
        let jumps = self
            .lines
            .iter()
            .filter(|line| line.inst.op() == Some(Op::Bi));
        let blocks = jumps.map(|line| &function.blocks[line.block]);
        blocks.filter_map(|block| match block.exit.imm {
            Imm::Table(id) => Some((id, block)),
            _ => None,
        })
    }
}

/// Gives each part the veneers that it needs. The first is the way on to the next part.
fn connect(function: &Function, parts: &mut [Part]) {
    let labels = parts.iter().enumerate().flat_map(|(number, part)| {
        (part.labels.iter()).map(move |(&block, &at)| (block, (number, at)))
    });
    let (homes, count): (HashMap<_, _>, _) = (labels.collect(), parts.len());
    for (number, part) in parts.iter_mut().enumerate() {
        if number + 1 < count {
            part.add_veneer((number + 1, 0));
        }
        let direct = part.lines.iter().filter_map(|line| match line.inst.imm {
            Imm::Block(block) => Some(block),
            _ => None,
        });
        let listed = part
            .table_jumps(function)
            .flat_map(|(_, block)| &block.edges);
        for block in direct.chain(listed.map(|edge| edge.target)) {
            if let (false, Some(&home)) = (part.labels.contains_key(&block), homes.get(&block)) {
                let veneer = part.add_veneer(home);
                part.labels.insert(block, veneer);
            }
        }
    }
}

impl<'a> Emitter<'a> {
    pub fn new(module: &'a legal::Module, far: Option<&Far>) -> Self {
        Self {
            module,
            object: Object::new(),
            prefix: if far.is_some() { FAR_PREFIX } else { "" },
            tables: far.into_iter().flat_map(|far| far.tables).collect(),
            pool: HashMap::new(),
        }
    }

    /// Adds the data and aliases, and gives the object.
    pub fn finish(mut self) -> Object {
        self.module.data.iter().for_each(|data| self.data(data));
        for alias in &self.module.aliases {
            let target = self.symbol(alias.target);
            let target = self.object[target].clone();
            if let Place::Section { section, offset } = target.place {
                let size = target.size.saturating_sub(alias.offset);
                self.define(
                    alias.symbol,
                    target.kind,
                    section,
                    offset + alias.offset,
                    size,
                );
            }
        }
        self.object
    }

    pub fn function(
        &mut self,
        source: &legal::Function,
        function: &Function,
        lines: &[Line],
    ) -> Result<(), String> {
        let name = &self.module.symbols[source.symbol].name;
        let section_name =
            (source.section.clone()).unwrap_or_else(|| format!("{}.text.{name}", self.prefix));
        let section = Section::new(
            section_name,
            SectionKind::Text,
            source.align.max(if function.goal == Goal::Speed {
                PAIR
            } else {
                INSTRUCTION
            }),
        );
        let pieces = if function.frame.is_cut {
            parts::cut(lines)
        } else {
            vec![lines]
        };
        let part = |(number, lines)| {
            let mut section = section.clone();
            section.name = numbered(&section.name, number);
            Part::new(lines, self.object.add_section(section))
        };
        let mut parts: Vec<_> = pieces.into_iter().enumerate().map(part).collect();
        connect(function, &mut parts);

        let mut tables = HashMap::new();
        for (number, part) in parts.iter().enumerate() {
            let name = &numbered(name, number);
            for (id, block) in part.table_jumps(function) {
                let targets = block.edges.iter().map(|edge| part.labels[&edge.target]);
                tables.insert(id, self.jump_table(name, part.section, targets));
            }
        }
        let starts = parts.iter().enumerate().filter(|_| function.frame.is_cut);
        let starts: Vec<_> = starts
            .map(|(number, part)| self.name_part(name, number, part))
            .collect();
        // Spilled values cannot go to main storage, so the linker must leave the stack room for them.
        if self.prefix == FAR_PREFIX && function.frame.size > USUAL_FRAME {
            self.object.add_symbol(Symbol {
                name: LARGE_FRAME.to_owned(),
                binding: Binding::Local,
                kind: SymbolKind::Unknown,
                place: Place::Absolute(function.frame.size.cast_unsigned()),
                size: 0,
            });
        }
        let (section, size) = (parts[0].section, parts[0].size);
        for Part {
            lines,
            section,
            labels,
            hinted,
            veneers,
            ..
        } in parts
        {
            let addresses = Addresses {
                labels,
                hinted,
                tables: &tables,
            };
            for line in lines.iter().filter(|line| line.inst.class().is_some()) {
                self.line(section, line, &addresses)?;
            }
            for (number, offset) in veneers {
                self.veneer(section, starts[number], offset)?;
            }
        }
        self.define(source.symbol, SymbolKind::Function, section, 0, size);
        Ok(())
    }

    fn name_part(&mut self, function: &str, number: usize, part: &Part) -> object::SymbolId {
        self.object.add_symbol(Symbol {
            name: format!("{function}.part.{number}"),
            binding: Binding::Local,
            kind: SymbolKind::Function,
            place: Place::Section {
                section: part.section,
                offset: 0,
            },
            size: part.size,
        })
    }

    /// Adds a jump to `offset` in another part.
    fn veneer(
        &mut self,
        section: SectionId,
        part: object::SymbolId,
        offset: u32,
    ) -> Result<(), String> {
        let (jump, here) = (
            self.object.symbol("__moc_overlay_jump"),
            self.object[section].size(),
        );
        let code = [
            Inst::spu(Op::Ila, &[], Imm::None).defining(abi::OFFSET_SCRATCH),
            Inst::spu(Op::Ila, &[], Imm::Number(offset.cast_signed())).defining(abi::CYCLE_SCRATCH),
            Inst::spu(Op::Br, &[], Imm::None),
        ];
        let section = &mut self.object[section];
        let references = [
            (0, RelocationKind::Addr18, part),
            (2, RelocationKind::Rel16, jump),
        ];
        section
            .relocations
            .extend(references.map(|(index, kind, symbol)| Relocation {
                kind,
                ..pointer(here + index * INSTRUCTION, symbol, 0)
            }));
        code.iter()
            .try_for_each(|inst| append(section, instruction(inst)))
    }

    fn line(&mut self, section: SectionId, line: &Line, at: &Addresses) -> Result<(), String> {
        let here = self.object[section].size();
        let mut instruction = instruction(&line.inst);
        if let Some(hint) = line.hint.filter(|_| line.taken == 0.0) {
            // Padding may have pushed the branch out of reach, or it may be in another part.
            let branch = at.hinted.get(&hint);
            instruction.hinted_branch = branch.map_or(i32::MAX, |&it| it as i32 - here as i32);
            if !HINT_REACH.contains(&instruction.hinted_branch) {
                return append(&mut self.object[section], Instruction::new(Op::Lnop));
            }
        }
        let mut reference = None;
        match line.inst.imm {
            Imm::None | Imm::Number(_) => {}
            Imm::Block(block) => {
                instruction.imm = at.labels.get(&block).map_or(0, |&it| it as i32) - here as i32;
            }
            Imm::Symbol(symbol, offset) => reference = Some((self.symbol(symbol), offset)),
            Imm::Pool(quad) => reference = Some((self.constant(quad), 0)),
            // A table that is not there belonged to a block that turned out to be unreachable.
            Imm::Table(block) => reference = at.tables.get(&block).map(|&table| (table, 0)),
            Imm::Routine(routine, offset) => reference = Some((self.routine(routine)?, offset)),
        }
        // The linker lists the look-ups, for profiles. It knows those that are calls by their target.
        if let Effect::Load(alias::Place {
            object: alias::Object::Variable(table),
            ..
        }) = line.inst.effect
            && self.tables.contains(&table)
        {
            let symbol = self.symbol(table);
            (self.object[section].relocations).push(Relocation {
                kind: RelocationKind::None,
                ..pointer(here, symbol, 0)
            });
        }
        if let Some((symbol, addend)) = reference {
            let kind = match instruction.op.spec().immediate() {
                _ if instruction.op == Op::Ilhu => RelocationKind::Addr16Hi,
                _ if instruction.op == Op::Iohl => RelocationKind::Addr16Lo,
                Some(Immediate::Absolute) => RelocationKind::Addr16,
                Some(Immediate::Relative) => RelocationKind::Rel16,
                _ => RelocationKind::Addr18,
            };
            self.object[section].relocations.push(Relocation {
                offset: here,
                kind,
                symbol,
                addend,
            });
        }
        append(&mut self.object[section], instruction)
    }

    fn jump_table(
        &mut self,
        function: &str,
        code: SectionId,
        targets: impl Iterator<Item = u32>,
    ) -> object::SymbolId {
        let code = self.object.add_section_symbol(code);
        let mut table = Section::new(format!(".rodata.{function}"), SectionKind::ReadOnly, 16);
        for target in targets {
            table
                .relocations
                .push(pointer(table.size(), code, target as i32));
            table.bytes.extend([0; 4]);
        }
        // The kernel moves an overlay's tables a quadword at a time.
        if self.prefix == FAR_PREFIX {
            table
                .bytes
                .resize(table.bytes.len().next_multiple_of(16), 0);
        }
        let table = self.object.add_section(table);
        self.object.add_section_symbol(table)
    }

    /// The address of `quad` among the module's constants.
    fn constant(&mut self, quad: u128) -> object::SymbolId {
        *self.pool.entry(quad).or_insert_with(|| {
            let name = format!(".rodata.cst16.{quad:032x}");
            let mut section = Section::new(name, SectionKind::ReadOnly, 16);
            section.bytes = quad.to_be_bytes().into();
            let section = self.object.add_section(section);
            self.object.add_section_symbol(section)
        })
    }

    fn routine(&mut self, routine: Routine) -> Result<object::SymbolId, String> {
        let name = routine.name();
        if let Some(symbol) = self.object.find_symbol(name) {
            return Ok(symbol);
        }
        let mut section = Section::new(format!(".text.{name}"), SectionKind::Text, 4);
        for inst in routine.code() {
            append(&mut section, instruction(&inst))?;
        }
        let size = section.size();
        let section = self.object.add_section(section);
        Ok(self.object.define(Symbol {
            name: name.to_owned(),
            binding: Binding::Weak,
            kind: SymbolKind::Function,
            place: Place::Section { section, offset: 0 },
            size,
        }))
    }

    fn data(&mut self, data: &legal::Data) {
        let is_zero = data.pointers.is_empty() && data.bytes.iter().all(|&byte| byte == 0);
        let (prefix, kind) = match &data.section {
            Some(name) if name.starts_with(".note") => ("", SectionKind::Note),
            _ if !data.writable => (".rodata", SectionKind::ReadOnly),
            None if is_zero => (".bss", SectionKind::Zeroed),
            Some(name) if is_zero && name.starts_with(".bss") => ("", SectionKind::Zeroed),
            _ => (".data", SectionKind::Data),
        };
        let name = &self.module.symbols[data.symbol].name;
        let name =
            (data.section.clone()).unwrap_or_else(|| format!("{}{prefix}.{name}", self.prefix));
        let mut section = Section::new(name, kind, data.align.max(1));
        section.bytes = vec![0; data.size as usize];
        (section.bytes.iter_mut().zip(&data.bytes)).for_each(|(to, from)| *to = *from);
        for field in &data.pointers {
            let target = self.symbol(field.target);
            (section.relocations).push(pointer(field.offset, target, field.addend));
        }
        let section = self.object.add_section(section);
        self.define(data.symbol, SymbolKind::Variable, section, 0, data.size);
    }

    fn symbol(&mut self, id: SymbolId) -> object::SymbolId {
        let source = &self.module.symbols[id];
        let symbol = self.object.symbol(&source.name);
        self.object[symbol].binding = match source.binding {
            legal::Binding::Local => Binding::Local,
            legal::Binding::Global => Binding::Global,
            legal::Binding::Weak => Binding::Weak,
        };
        symbol
    }

    fn define(
        &mut self,
        id: SymbolId,
        kind: SymbolKind,
        section: SectionId,
        offset: u32,
        size: u32,
    ) {
        let symbol = self.symbol(id);
        let symbol = &mut self.object[symbol];
        (symbol.kind, symbol.size) = (kind, size);
        symbol.place = Place::Section { section, offset };
    }
}

fn pointer(offset: u32, symbol: object::SymbolId, addend: i32) -> Relocation {
    Relocation {
        offset,
        kind: RelocationKind::Addr32,
        symbol,
        addend,
    }
}

/// `inst` with its registers, and its immediate if that is a plain number.
fn instruction(inst: &Inst) -> Instruction {
    let (op, features) = match inst.opcode {
        Opcode::Spu(op) => (op, Features::empty()),
        Opcode::Prefetch => (Op::Hbr, Features::VARIANT),
        _ => (Op::Sync, Features::VARIANT),
    };
    let mut instruction = Instruction {
        features,
        ..Instruction::new(op)
    };
    let spec = instruction.op.spec();
    let sources = spec.reads.iter().zip(&inst.sources);
    for (&field, reg) in sources.chain(spec.writes.iter().zip(&inst.results)) {
        *instruction.register_mut(field) = moc_isa::Reg::new(reg.index() as u8);
    }
    if let Imm::Number(number) = inst.imm {
        instruction.imm = number;
    }
    instruction
}

fn append(section: &mut Section, instruction: Instruction) -> Result<(), String> {
    let word = instruction
        .encode()
        .map_err(|error| match instruction.op.class() {
            moc_isa::Class::Branch => "its code is larger than the local store".to_owned(),
            _ => error.to_string(),
        })?;
    section.bytes.extend(word.to_be_bytes());
    Ok(())
}

/// A name for each part of a function, as the assembler would join a listing's sections of one name.
fn numbered(name: &str, part: usize) -> String {
    match part {
        0 => name.to_owned(),
        _ => format!("{name}.part.{part}"),
    }
}
