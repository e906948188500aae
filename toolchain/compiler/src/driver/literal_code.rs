//! An `asm` statement that spells out words, as `stop 0x2110; .word 7` does. The scheduler could
//! neither read them nor keep them together, so they become a function, whose name holds them.

use std::collections::BTreeSet;

use crate::assemble::assemble;
use crate::object::{Binding, Object, Place, Section, SectionKind, Symbol, SymbolKind};

const PREFIX: &str = "__moc_code_";
const STATEMENT: &str = "call void asm sideeffect \"";
/// `bi $0`
const RETURN: u32 = 0x3500_0000;

/// The function for a line of IR, if that is such a statement and has no operands.
fn function_for(line: &str) -> Option<String> {
    let (template, rest) = line.split_once(STATEMENT)?.1.split_once('"')?;
    let has_words = [".word", ".long", ".int"]
        .iter()
        .any(|it| template.contains(it));
    let text = template
        .replace("\\0A", "\n")
        .replace("\\09", "\t")
        .replace("$$", "$");
    let object = assemble(&(has_words && rest.contains("\"()")).then_some(text)?).ok()?;
    let [(_, code)] = Vec::from_iter(object.sections().filter(|(_, it)| it.size() > 0))[..] else {
        return None;
    };
    let is_plain = code.name == ".text" && code.relocations.is_empty() && code.size() % 4 == 0;
    let digits = code.bytes.iter().map(|byte| format!("{byte:02x}"));
    is_plain.then(|| PREFIX.to_owned() + &String::from_iter(digits))
}

/// The IR with calls in the place of such statements, if it has any.
pub(super) fn lower(ir: &str) -> Option<String> {
    let names = BTreeSet::from_iter(ir.lines().filter_map(function_for));
    let call =
        |line| function_for(line).map_or(line.to_owned(), |name| format!("  call void @{name}()"));
    let declarations = names.iter().map(|name| format!("declare void @{name}()"));
    (!names.is_empty()).then(|| Vec::from_iter(ir.lines().map(call).chain(declarations)).join("\n"))
}

/// Gives an object the functions that it calls so.
pub(super) fn add_functions(object: &mut Object) {
    let called = object
        .symbols()
        .filter(|(_, it)| it.place == Place::Undefined && it.name.starts_with(PREFIX));
    for name in Vec::from_iter(called.map(|(_, it)| it.name.clone())) {
        let pairs = name.as_bytes()[PREFIX.len()..].chunks(2);
        let bytes =
            pairs.filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
        let bytes = Vec::from_iter(bytes.chain(RETURN.to_be_bytes()));
        let size = bytes.len() as u32;
        let section = object.add_section(Section {
            bytes,
            ..Section::new(format!(".text.{name}"), SectionKind::Text, 8)
        });
        object.define(Symbol {
            name,
            binding: Binding::Weak,
            kind: SymbolKind::Function,
            place: Place::Section { section, offset: 0 },
            size,
        });
    }
}
