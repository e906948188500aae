//! The module's symbols, and where its variables lie within quadwords.

use std::collections::HashMap;

use super::callers::Callers;
use crate::codegen::Options;
use crate::ir::Table;
use crate::ir::legal::{Binding, Symbol, SymbolId};
use crate::ir::llvm::{Global, GlobalKind, Module};

/// How a variable or stack slot is laid out.
#[derive(Clone, Copy)]
pub struct Extent {
    pub align: u32,
    /// Its size, if padding follows up to the next quadword.
    pub padded_from: Option<u32>,
}

impl Extent {
    /// The layout given to `global`. A variable gets quadwords of its own, so that it can be stored
    /// without being loaded first, and no DMA to a neighbour is undone by that store.
    pub fn of(global: &Global) -> Self {
        let GlobalKind::Variable {
            ty,
            writable,
            initializer,
        } = &global.kind
        else {
            return Self {
                align: 1,
                padded_from: None,
            };
        };
        let align = global.attributes.align.unwrap_or(ty.align());
        let is_ours = initializer.is_some() && global.attributes.section.is_none();
        let is_text = !writable && align < 4;
        Self {
            align: if is_ours && !is_text {
                align.max(16)
            } else {
                align
            },
            padded_from: (is_ours && *writable).then(|| ty.size()),
        }
    }
}

/// The globals of the source under their own numbers, then the names that lowering adds.
pub struct Symbols {
    table: Table<SymbolId, Symbol>,
    by_name: HashMap<String, SymbolId>,
    /// Only for the definitions that the linker cannot replace.
    extents: HashMap<SymbolId, Extent>,
    pub callers: Callers,
    pub options: Options,
}

impl Symbols {
    pub fn of(source: &Module, options: Options) -> Self {
        let mut symbols = Self {
            table: Table::default(),
            by_name: HashMap::new(),
            extents: HashMap::new(),
            callers: Callers::new(source),
            options,
        };
        for global in source.globals.values() {
            let id = symbols.named(&global.name, global.binding);
            if let GlobalKind::Variable { ty, .. } = &global.kind {
                symbols.table[id].size = Some(ty.size());
            }
            let is_defined = matches!(
                global.kind,
                GlobalKind::Variable {
                    initializer: Some(_),
                    ..
                }
            );
            if is_defined && global.binding != Binding::Weak {
                symbols.extents.insert(id, Extent::of(global));
            }
        }
        symbols
    }

    /// The symbol with this name; if it is new, it gets `binding`.
    pub fn named(&mut self, name: &str, binding: Binding) -> SymbolId {
        let add = |name: &String| {
            self.table.push(Symbol {
                name: name.clone(),
                binding,
                size: None,
            })
        };
        *self.by_name.entry(name.to_owned()).or_insert_with_key(add)
    }

    pub fn extent(&self, symbol: SymbolId) -> Option<Extent> {
        self.extents.get(&symbol).copied()
    }

    pub fn into_table(self) -> Table<SymbolId, Symbol> {
        self.table
    }
}
