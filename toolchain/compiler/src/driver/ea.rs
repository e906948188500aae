//! `__ea` pointers, which hold effective addresses of 32 bits.
//!
//! To clang `__ea` is address space 1. This pass leads each access in that space through the cache
//! of `toolchain/sdk/spu/lib/ea.c`, after which the rest of the compiler may ignore the space. It
//! works on the text of the IR, since the parser does not keep a pointer's space.
//!
//! An `extern __ea` variable is the PPU's. Its address comes from the table of effective addresses,
//! which `ppu-embedspu` and the loader fill.

use std::fmt::Write;

use crate::object::{Binding, Object, Place, Section, SectionKind, Symbol, SymbolKind};

const POINTER: &str = "ptr addrspace(1) ";
const EXTERNAL: &str = " addrspace(1) ";

/// `_EAR_x` is an entry of the table, and begins with the 64-bit address of `x`.
const ENTRY_PREFIX: &str = "_EAR_";
/// The same for the low word of that address.
const LOW_WORD_PREFIX: &str = "__moc_ea_";
pub(crate) const TABLE_SECTION: &str = ".toe";

const DECLARATIONS: &str = "
declare ptr @__moc_cache_ea_load(ptr, i32)
declare ptr @__moc_cache_ea_store(ptr, i32)
declare ptr @__moc_cache_ea_of_local(ptr)
declare ptr @__moc_cache_local_of_ea(ptr)
declare void @__moc_cache_ea_move(ptr, i32, ptr, i32, i32)
declare void @__moc_cache_ea_fill(ptr, i8 zeroext, i32)
";

/// Splits at the commas that are outside all brackets, up to a bracket that closes none.
fn operands(text: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, mark) in text.char_indices().chain([(text.len(), ')')]) {
        depth += i32::from("([{<".contains(mark)) - i32::from(")]}>".contains(mark));
        if depth < 0 || depth == 0 && mark == ',' {
            pieces.push(&text[start..at]);
            start = at + 1;
        }
        if depth < 0 {
            break;
        }
    }
    pieces
}

/// A call's argument without its type and attributes.
fn value_of(argument: &str) -> &str {
    let expression = ["getelementptr ", "inttoptr ", "ptrtoint "]
        .iter()
        .filter_map(|it| argument.find(it));
    &argument[expression.min().or(argument.rfind(' ')).unwrap_or(0)..]
}

#[derive(Default)]
struct Function {
    /// The instructions that stand for constants.
    prologue: String,
    body: String,
    values: usize,
}

impl Function {
    fn fresh(&mut self) -> String {
        self.values += 1;
        format!("%ea.{}", self.values)
    }

    /// Adds an instruction to the prologue, puts its result in the place of `line[start..end]`, and
    /// goes on so with the constant expression that this was a part of.
    fn hoist(&mut self, line: &mut String, start: usize, end: usize, instruction: &str) {
        let name = self.fresh();
        let instruction = cast(instruction).unwrap_or_else(|| instruction.into());
        _ = writeln!(self.prologue, "  {name} = {instruction}");
        line.replace_range(start..end, &name);
        let mut depth = 0;
        let open = line[..start].rfind(|mark| {
            depth += i32::from(mark == ')') - i32::from(mark == '(');
            depth < 0
        });
        if let Some(open) = open {
            self.hoist_expression(line, open);
        }
    }

    /// The same for the constant expression, if it is one, whose parenthesis is at `open`.
    fn hoist_expression(&mut self, line: &mut String, open: usize) {
        const OPERATORS: [&str; 7] = [
            "getelementptr inbounds ",
            "getelementptr ",
            "ptrtoint ",
            "inttoptr ",
            "addrspacecast ",
            "add ",
            "sub ",
        ];
        if let Some(operator) = OPERATORS.iter().find(|it| line[..open].ends_with(**it)) {
            let mut parts = operands(&line[open + 1..]);
            let end = open + parts.join(",").len() + 2;
            if let ("add " | "sub ", [_, second]) = (*operator, &mut parts[..]) {
                *second = value_of(second);
            }
            let instruction = format!("{operator}{}", parts.join(","));
            self.hoist(line, open - operator.len(), end, &instruction);
        }
    }

    fn add(&mut self, line: &str, variables: &[&str]) {
        let mut line = line.to_owned();
        for variable in variables {
            let ends = |rest: &str| {
                !rest.starts_with(|it: char| it.is_alphanumeric() || "_.$".contains(it))
            };
            let find = |line: &str| {
                let mut places = line.match_indices(variable).map(|it| it.0);
                places.find(|at| ends(&line[at + variable.len()..]))
            };
            while let Some(at) = find(&line) {
                let load = format!(
                    "load ptr, ptr @{LOW_WORD_PREFIX}{}, align 4",
                    &variable[1..]
                );
                self.hoist(&mut line, at, at + variable.len(), &load);
            }
        }
        while let Some(at) = line.find("addrspacecast (") {
            self.hoist_expression(&mut line, at + "addrspacecast ".len());
        }
        let lowered = self.lower(&line);
        _ = writeln!(self.body, "{}", lowered.unwrap_or(line));
    }

    fn lower(&mut self, line: &str) -> Option<String> {
        let (result, instruction) = line.split_once(" = ").unwrap_or(("", line.trim_start()));
        if let Some(call) = cast(instruction) {
            return Some(format!("{result} = {call}"));
        } else if let Some((_, call)) = instruction.split_once("@llvm.mem") {
            return block_operation(call);
        }
        let (operation, rest) = instruction.split_once(' ')?;
        let rest = rest.trim_start_matches("volatile ");
        let [first, pointer, ..] = operands(rest)[..] else {
            return None;
        };
        let address = pointer.strip_prefix(' ')?.strip_prefix(POINTER)?;
        let ty = match operation {
            "load" => first,
            "store" => &first[..type_length(first)],
            _ => return None,
        };
        let size = format!("ptrtoint (ptr getelementptr ({ty}, ptr null, i32 1) to i32)");
        let near = self.fresh();
        let call =
            format!("  {near} = call ptr @__moc_cache_ea_{operation}(ptr {address}, i32 {size})");
        let (before, after) = line.split_at(line.len() - rest.len() + first.len() + 1);
        Some(format!(
            "{call}\n{before} ptr {near}{}",
            &after[pointer.len()..]
        ))
    }
}

/// How much of a typed value is its type.
fn type_length(text: &str) -> usize {
    let mut depth = 0;
    let end = text.find(|mark| {
        depth += i32::from("[{<".contains(mark)) - i32::from("]}>".contains(mark));
        depth == 0 && mark == ' '
    });
    end.unwrap_or(text.len())
}

/// The call that stands for an instruction, if that converts a pointer.
fn cast(instruction: &str) -> Option<String> {
    let (operand, _) = instruction
        .strip_prefix("addrspacecast ")?
        .rsplit_once(" to ")?;
    let name = if operand.starts_with(POINTER) {
        "local_of_ea"
    } else {
        "ea_of_local"
    };
    Some(format!("call ptr @__moc_cache_{name}({operand})"))
}

/// The call that stands for `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, after that `mem`.
fn block_operation(call: &str) -> Option<String> {
    let (name, arguments) = call.split_once('(').filter(|it| it.0.contains(".p1"))?;
    let [to, source, length, ..] = operands(arguments)[..] else {
        return None;
    };
    let is_far = |pointer: &str| u8::from(pointer.trim_start().starts_with(POINTER));
    let [to_value, source_value, length] = [to, source, length].map(value_of);
    Some(match name.starts_with("set") {
        true => format!(
            "  call void @__moc_cache_ea_fill(ptr {to_value}, i8 zeroext {source_value}, i32 {length})"
        ),
        false => format!(
            "  call void @__moc_cache_ea_move(ptr {to_value}, i32 {}, ptr {source_value}, i32 {}, i32 {length})",
            is_far(to),
            is_far(source)
        ),
    })
}

/// The IR with its accesses lowered, if it has the address space at all.
pub(super) fn lower(ir: &str) -> Option<String> {
    let declares = |line: &&str| {
        line.starts_with('@') && line.contains(" = external ") && line.contains(EXTERNAL)
    };
    let is_far_variable = |line: &&str| {
        let kind = line.split_once(EXTERNAL).map_or("", |it| it.1);
        declares(line) && (kind.starts_with("global ") || kind.starts_with("constant "))
    };
    ir.contains("addrspace(1)").then(|| {
        let variables = Vec::from_iter(
            ir.lines()
                .filter(is_far_variable)
                .filter_map(|it| it.split(' ').next()),
        );
        let (mut text, mut function) = (String::new(), None::<Function>);
        for line in ir.lines() {
            match &mut function {
                Some(it) if line == "}" => {
                    text += &format!("{}{}}}\n", it.prologue, it.body);
                    function = None;
                }
                Some(it) if line.ends_with(':') && it.body.is_empty() => {
                    text += &format!("{line}\n")
                }
                Some(it) => it.add(line, &variables),
                None => {
                    text += &format!("{line}\n");
                    function = line.starts_with("define ").then(Function::default);
                }
            }
        }
        for variable in variables {
            _ = writeln!(
                text,
                "@{LOW_WORD_PREFIX}{} = external global ptr, align 4",
                &variable[1..]
            );
        }
        text + DECLARATIONS
    })
}

/// Gives an object the entries of the table that it refers to. Other objects may have them too.
pub(super) fn add_table_entries(object: &mut Object) {
    let wanted = object
        .symbols()
        .filter(|(_, it)| it.place == Place::Undefined);
    let names = wanted.filter_map(|(_, it)| {
        (it.name.strip_prefix(ENTRY_PREFIX))
            .or(it.name.strip_prefix(LOW_WORD_PREFIX))
            .map(str::to_owned)
    });
    for name in std::collections::BTreeSet::from_iter(names) {
        let section = object.add_section(Section {
            bytes: vec![0; 16],
            ..Section::new(TABLE_SECTION, SectionKind::Data, 16)
        });
        for (prefix, offset, size) in [(ENTRY_PREFIX, 0, 8), (LOW_WORD_PREFIX, 4, 4)] {
            object.define(Symbol {
                name: format!("{prefix}{name}"),
                binding: Binding::Weak,
                kind: SymbolKind::Variable,
                place: Place::Section { section, offset },
                size,
            });
        }
    }
}
