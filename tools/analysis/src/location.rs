//! From a line of IR back to the source, and the words that stand there.

use std::collections::HashMap;
use std::{fmt, fs};

use serde::Serialize;

/// A place in the source. Lines and columns count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The location of each call, by its line in the IR.
pub struct Locations(HashMap<u32, Location>);

impl Locations {
    pub fn new(ir: &str) -> Self {
        let definitions = ir.lines().filter(|line| line.starts_with('!'));
        let nodes: HashMap<_, _> = definitions.filter_map(|it| it.split_once(" = ")).collect();
        let locate = |line: &str| {
            let node = nodes.get(field(line, "!dbg ")?)?;
            let scope = nodes.get(field(node, "scope: ")?)?;
            let file = nodes.get(field(scope, " file: ")?)?;
            let name = unescape(file.split('"').nth(1)?);
            let number = |name| {
                field(node, name)
                    .and_then(|it| it.parse().ok())
                    .unwrap_or(0)
            };
            Some(Location {
                // Clang puts this before the name of a header that is beside its source.
                file: name.strip_prefix("./").unwrap_or(&name).into(),
                line: number("line: "),
                column: number("column: "),
            })
        };
        let calls = (1..).zip(ir.lines()).filter(|it| it.1.contains(" call "));
        Self(
            calls
                .filter_map(|(at, line)| Some((at, locate(line)?)))
                .collect(),
        )
    }

    pub fn of(&self, line: u32) -> Location {
        self.0.get(&line).cloned().unwrap_or_default()
    }
}

fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    node.split_once(name)?.1.split([',', ')']).next()
}

/// LLVM doubles a backslash, and writes any other unusual byte as `\XX`.
fn unescape(text: &str) -> String {
    let mut bytes = Vec::new();
    for part in text.replace(r"\\", r"\5C").split_inclusive('\\') {
        let code = part.get(..2).and_then(|it| u8::from_str_radix(it, 16).ok());
        let code = code.filter(|_| bytes.pop_if(|last| *last == b'\\').is_some());
        bytes.extend(code);
        bytes.extend(&part.as_bytes()[if code.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The source files that have been read, each with the offsets of its lines.
#[derive(Default)]
pub struct Texts(HashMap<String, (Vec<u8>, Vec<usize>)>);

impl Texts {
    /// The arguments of the one call of `function` at a place, as they are written, unless a pointer
    /// or the body of a macro hides the call.
    pub fn arguments(&mut self, at: &Location, function: &str) -> Option<Vec<String>> {
        let (text, lines) = self.0.entry(at.file.clone()).or_insert_with(|| {
            let text = fs::read(&at.file).unwrap_or_default();
            let ends = (1..).zip(&text).filter(|it| *it.1 == b'\n').map(|it| it.0);
            let lines = [0].into_iter().chain(ends).collect();
            (text, lines)
        });
        let start =
            lines.get(at.line.checked_sub(1)? as usize)? + at.column.checked_sub(1)? as usize;
        let (name, arguments) = split_call(text.get(start..)?)?;
        if name == function.as_bytes() {
            return Some(arguments);
        }
        // The call in `CHECK(MPI_Send(…))` has the place of the macro.
        let inner = arguments.join(",");
        let mut starts = inner.match_indices(function).map(|it| it.0);
        let start = starts.next().filter(|_| starts.next().is_none())?;
        let (name, arguments) = split_call(&inner.as_bytes()[start..])?;
        let is_whole = !inner.as_bytes()[..start].last().is_some_and(is_in_name);
        (is_whole && name == function.as_bytes()).then_some(arguments)
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// The name and the arguments of the call with which the text begins.
fn split_call(text: &[u8]) -> Option<(&[u8], Vec<String>)> {
    let (name, rest) = text.split_at(text.iter().position(|it| !is_in_name(it))?);
    let arguments = split_arguments(rest.trim_ascii_start().strip_prefix(b"(")?)?;
    Some((name, arguments))
}

/// Splits the text after an opening parenthesis at its commas, and leaves out comments.
fn split_arguments(mut text: &[u8]) -> Option<Vec<String>> {
    let (mut arguments, mut current) = (Vec::new(), Vec::new());
    let (mut depth, mut quote) = (0, None);
    loop {
        let through = |end: &[u8]| {
            let at = text[2..].windows(end.len()).position(|it| it == end)?;
            Some(2 + at + end.len())
        };
        let (length, is_kept) = match (text, quote) {
            ([], _) | ([b'#', ..], None) => return None,
            ([b'\\', _, ..], Some(_)) => (2, true),
            ([byte, ..], Some(_)) => {
                quote.take_if(|it| it == byte);
                (1, true)
            }
            ([b'/', b'*', ..], _) => (through(b"*/")?, false),
            ([b'/', b'/', ..], _) => (through(b"\n")?, false),
            ([end @ (b',' | b')'), ..], _) if depth == 0 => {
                let words = String::from_utf8_lossy(&current).into_owned();
                arguments.push(words.split_whitespace().collect::<Vec<_>>().join(" "));
                current.clear();
                if *end == b')' {
                    return Some(arguments);
                }
                (1, false)
            }
            ([byte, ..], _) => {
                match byte {
                    b'(' | b'[' | b'{' => depth += 1,
                    b')' | b']' | b'}' => depth -= 1,
                    b'"' | b'\'' => quote = Some(*byte),
                    _ => {}
                }
                (1, true)
            }
        };
        current.extend(if is_kept { &text[..length] } else { b" " });
        text = &text[length..];
    }
}
