//! Variables, constants, aliases, and the tables of constructors and destructors.

use std::collections::BTreeMap;

use moc_isa::LOCAL_STORE_SIZE;

use super::bytes::Byte;
use super::function::Lowerer;
use super::shape::{check_type, stored_size};
use super::symbols::{Extent, Symbols};
use crate::codegen::{LARGE_MODEL_ADVICE, Model};
use crate::ir::legal::{self, Alias, Binding, Constant, Data, Pointer, SymbolId};
use crate::ir::llvm::{GlobalKind, Module, Operand};
use crate::ir::{Error, Result, Type};

/// A larger variable is refused at once. Up to here the linker decides, since it may be unused.
const LARGEST_VARIABLE: u32 = 256 * LOCAL_STORE_SIZE;
/// The priority of a constructor that was given none.
const DEFAULT_PRIORITY: u32 = 65535;

/// Adds to `module` what the global `id` defines, unless that is a function.
pub fn lower(
    source: &Module,
    symbols: &mut Symbols,
    id: SymbolId,
    module: &mut legal::Module,
) -> Result<()> {
    let global = &source.globals[id];
    let mut lowerer = Lowerer::new(source, symbols, id);
    match &global.kind {
        GlobalKind::Variable {
            ty,
            writable,
            initializer: Some(initializer),
        } => match &*global.name {
            "llvm.global_ctors" => module
                .data
                .extend(lowerer.function_tables(".init_array", initializer)?),
            "llvm.global_dtors" => module
                .data
                .extend(lowerer.function_tables(".fini_array", initializer)?),
            _ if global.attributes.section.as_deref() == Some("llvm.metadata") => {}
            _ => {
                let (extent, size) = (Extent::of(global), ty.size());
                check_size(
                    size.max(extent.align),
                    lowerer.builder.symbols.options.model,
                )?;
                let mut data = Data {
                    symbol: id,
                    section: global.attributes.section.as_deref().map(str::to_owned),
                    writable: *writable,
                    align: extent.align,
                    size: extent
                        .padded_from
                        .map_or(size, |size| size.max(1).next_multiple_of(16)),
                    bytes: Vec::new(),
                    pointers: Vec::new(),
                };
                lowerer.initialise(&mut data, 0, ty, initializer)?;
                module.data.push(data);
            }
        },
        GlobalKind::Alias(_) => module.aliases.push(lowerer.alias(id)?),
        _ => {}
    }
    Ok(())
}

fn check_size(size: u32, model: Model) -> Result<()> {
    match model {
        Model::Small if size > LARGEST_VARIABLE => Err(Error::new(format!(
            "it takes {size} bytes, and the local store holds {LOCAL_STORE_SIZE}; {LARGE_MODEL_ADVICE}"
        ))),
        Model::Large if size > i32::MAX.cast_unsigned() => {
            Err(Error::new("it takes 2 GiB or more"))
        }
        _ => Ok(()),
    }
}

fn write(data: &mut Data, offset: u32, bytes: &[u8]) {
    let (start, end) = (offset as usize, offset as usize + bytes.len());
    data.bytes.resize(data.bytes.len().max(end), 0);
    data.bytes[start..end].copy_from_slice(bytes);
}

fn not_constant() -> Error {
    Error::unsupported("an initial value that is neither a number nor an address plus a number")
}

impl Lowerer<'_> {
    fn initialise(
        &mut self,
        data: &mut Data,
        offset: u32,
        ty: &Type,
        value: &Operand,
    ) -> Result<()> {
        match value {
            Operand::Zero | Operand::Undefined => {}
            Operand::Bytes(bytes) if bytes.len() == stored_size(ty) => write(data, offset, bytes),
            Operand::Bits(words) if ty.bits() > 0 && words.len() * 4 >= stored_size(ty) => {
                let bytes: Vec<u8> = words
                    .iter()
                    .rev()
                    .flat_map(|word| word.to_be_bytes())
                    .collect();
                write(data, offset, &bytes[bytes.len() - stored_size(ty)..]);
            }
            Operand::Members(members) if ty.is_aggregate() => {
                for (index, member) in (0..).zip(members) {
                    let (at, wanted) = ty
                        .member(index)
                        .ok_or_else(|| Error::new("too many members"))?;
                    check_type(wanted, &member.ty)?;
                    self.initialise(data, offset + at, wanted, &member.value)?;
                }
            }
            _ => {
                let value = self.operand(ty, value)?;
                let image = self.builder.image(&value);
                self.write_image(data, offset, &image)?;
            }
        }
        Ok(())
    }

    fn write_image(&mut self, data: &mut Data, start: u32, image: &[Byte]) -> Result<()> {
        let mut done = 0;
        while let Some(&byte) = image.get(done) {
            let offset = start + done as u32;
            let bytes: &[u8] = match byte {
                Byte::Any => &[0],
                Byte::Known(known) => &[known],
                Byte::Of(..) => {
                    let word = self
                        .builder
                        .word_of(image.get(done..done + 4).ok_or_else(not_constant)?);
                    let Some(Constant::Symbol(target, addend)) =
                        self.builder.function.constant(word)
                    else {
                        return Err(not_constant());
                    };
                    data.pointers.push(Pointer {
                        offset,
                        target,
                        addend,
                    });
                    &[0; 4]
                }
            };
            write(data, offset, bytes);
            done += bytes.len();
        }
        Ok(())
    }

    /// A table of pointers for each priority, in a section whose name has that priority.
    fn function_tables(&mut self, section: &str, entries: &Operand) -> Result<Vec<Data>> {
        let Operand::Members(entries) = entries else {
            return Ok(Vec::new());
        };
        let mut tables = BTreeMap::new();
        for entry in entries {
            let entry = self.value(entry)?;
            let [priority, function, ..] = &self.builder.members(&entry)[..] else {
                return Err(not_constant());
            };
            let priority = self
                .builder
                .number(priority.expect(&Type::WORD)?)
                .ok_or_else(not_constant)?;
            function.expect(&Type::WORD)?;
            tables
                .entry(priority)
                .or_insert_with(Vec::new)
                .extend(self.builder.image(function));
        }
        let table = |(priority, image): (u32, Vec<Byte>)| {
            let section = match priority {
                DEFAULT_PRIORITY => section.to_owned(),
                _ => format!("{section}.{priority:05}"),
            };
            let mut data = Data {
                symbol: self
                    .builder
                    .symbols
                    .named(&format!(".L{section}"), Binding::Local),
                section: Some(section),
                writable: true,
                align: 4,
                size: image.len() as u32,
                bytes: Vec::new(),
                pointers: Vec::new(),
            };
            self.write_image(&mut data, 0, &image).map(|()| data)
        };
        tables.into_iter().map(table).collect()
    }

    /// Follows the alias `symbol` to a function or variable.
    fn alias(&mut self, symbol: SymbolId) -> Result<Alias> {
        let mut alias = Alias {
            symbol,
            target: symbol,
            offset: 0,
        };
        for _ in 0..self.source.globals.len() {
            let address = match &self.source.globals[alias.target].kind {
                GlobalKind::Alias(address) => self.value(address)?.expect(&Type::WORD)?,
                GlobalKind::Function(Some(_))
                | GlobalKind::Variable {
                    initializer: Some(_),
                    ..
                } => return Ok(alias),
                _ => break,
            };
            let Some(Constant::Symbol(target, offset)) = self.builder.function.constant(address)
            else {
                break;
            };
            alias = Alias {
                symbol,
                target,
                offset: alias.offset.wrapping_add_signed(offset),
            };
        }
        Err(Error::new(
            "the alias does not lead to a definition in this module",
        ))
    }
}
