//! The legaliser: LLVM IR to [legal IR](crate::ir::legal), in one pass over each function.
//!
//! `function` walks the instructions, and a `Builder` expands each into operations on registers.
//! The builder simplifies as it goes, so an expansion is written for the general case: whatever
//! constants or known bits make needless is folded at once, or is unused and goes at the end.

mod aliases;
mod arithmetic;
mod assembly;
mod bits;
mod builder;
mod bytes;
mod call;
mod callers;
mod control;
mod convention;
mod convert;
mod data;
mod divide;
mod finish;
mod float;
mod float_order;
mod frame;
mod function;
mod image;
mod integer;
mod intrinsic;
mod lanes;
mod lifetimes;
mod memory;
mod operand;
mod provenance;
mod shape;
mod shift;
mod symbols;
mod vector;
mod words;

use crate::codegen::Options;
use crate::ir::llvm::GlobalKind;
use crate::ir::{Error, Result, legal, parse};
pub(crate) use finish::finish;
use symbols::Symbols;

/// Reads the text of an LLVM module, and expresses it in what the SPU has.
pub fn lower(ir_text: &str, options: Options) -> Result<legal::Module> {
    let source = parse(ir_text)?;
    if !source.assembly.trim().is_empty() {
        return Err(Error::new(
            "cannot compile `asm` outside a function: put it in a .s file",
        ));
    }
    let mut symbols = Symbols::of(&source, options);
    let mut module = legal::Module::default();
    let is_function = |&id: &_| matches!(source.globals[id].kind, GlobalKind::Function(Some(_)));
    let functions = callers::callers_first(&source)
        .into_iter()
        .filter(is_function);
    for id in source
        .globals
        .ids()
        .filter(|id| !is_function(id))
        .chain(functions)
    {
        let global = &source.globals[id];
        let (kind, outcome) = match &global.kind {
            GlobalKind::Function(Some(body)) => {
                let lowered = function::lower(&source, &mut symbols, id, body);
                ("function", lowered.map(|f| module.functions.push(f)))
            }
            _ => (
                "variable",
                data::lower(&source, &mut symbols, id, &mut module),
            ),
        };
        outcome.map_err(|error| error.within(kind, &global.name).at_line(global.line))?;
    }
    module.functions.sort_by_key(|function| function.symbol);
    module.symbols = symbols.into_table();
    Ok(module)
}
