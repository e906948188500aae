//! The template of an `asm` statement, as instructions on the statement's own operands.

use moc_isa::{Class, Field, Immediate, Instruction, Op, Reg};

use super::{Parsed, assemble};
use crate::object::SectionKind;

/// A template is assembled twice, with its operands in registers this far apart. A register that
/// stays the same is then one that the template names itself.
const DISTANCE: usize = Reg::COUNT / 2;

/// The instructions of `template`, in which register `n` stands for operand `n`. The template is
/// LLVM's: `$n` or `${n}` is an operand, and `$$` a dollar sign. `constants` has the value of each
/// operand that is an immediate.
pub fn instructions(template: &str, constants: &[Option<i32>]) -> Parsed<Vec<Instruction>> {
    let low = decode(&substitute(template, constants, 0)?)?;
    let high = decode(&substitute(template, constants, DISTANCE)?)?;
    for (one, other) in low.iter().zip(&high) {
        let spec = one.op.spec();
        let is_fixed = |&field: &Field| one.register(field) == other.register(field);
        let branches = matches!(spec.class, Class::Branch | Class::Hint)
            && !matches!(
                one.op,
                Op::Orx | Op::Stop | Op::Stopd | Op::Sync | Op::Dsync
            );
        if branches || spec.immediate() == Some(Immediate::Relative) {
            return Err(format!("`{}` depends on where it stands", spec.mnemonic));
        } else if spec.reads.iter().chain(spec.writes).any(is_fixed) {
            return Err(format!(
                "`{}` names a register that is not an operand",
                spec.mnemonic
            ));
        }
    }
    Ok(low)
}

fn substitute(template: &str, constants: &[Option<i32>], first: usize) -> Parsed<String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        if let Some(after) = after.strip_prefix('$') {
            text.push('$');
            rest = after;
            continue;
        }
        let digits = after
            .find(|c: char| !c.is_ascii_digit())
            .unwrap_or(after.len());
        let braced = after
            .strip_prefix('{')
            .and_then(|inner| inner.split_once('}'));
        let number;
        (number, rest) = braced.unwrap_or(after.split_at(digits));
        let operand = number
            .parse()
            .ok()
            .filter(|&n: &usize| n < constants.len().min(DISTANCE));
        let operand = operand.ok_or_else(|| format!("`%{number}` is not a plain operand"))?;
        text += &constants[operand].map_or(format!("${}", first + operand), |n| n.to_string());
    }
    Ok(text + rest)
}

fn decode(text: &str) -> Parsed<Vec<Instruction>> {
    let object = assemble(text).map_err(|error| error.message)?;
    let mut code = Vec::new();
    for (_, section) in object.sections() {
        let (words, odd_bytes) = section.bytes.as_chunks();
        let words = words
            .iter()
            .map(|&word| Instruction::decode(u32::from_be_bytes(word)));
        let is_code = section.kind == SectionKind::Text && section.name == ".text";
        let decoded = words
            .collect::<Option<Vec<_>>>()
            .filter(|_| is_code && odd_bytes.is_empty());
        code.extend(decoded.ok_or("it holds more than instructions")?);
        if !section.relocations.is_empty() || object.symbols().any(|(_, s)| s.is_exported()) {
            return Err("it uses or defines a symbol".into());
        }
    }
    Ok(code)
}
