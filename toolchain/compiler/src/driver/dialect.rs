//! What spu-gcc accepts and clang does not, respelt in the preprocessed text.
//!
//! | spu-gcc | Becomes |
//! |---|---|
//! | `vector unsigned long` | `vector unsigned int` |
//! | `__attribute__((spu_vector))` | `__attribute__((vector_size(16)))` |
//! | `&v[i]` | the same of an array of the vector's elements |
//! | `register T sp asm("1")` | a function that gives `$1`, called at each use |
//! | `register T x asm("80")` | a local variable, or a global one that all files share |

use std::ops::Range;

/// What clang says of `&v[i]`, after the operand's place.
const ELEMENT_ADDRESS: &str = "}: error: address of vector element requested";

/// Makes clang give those places, as lines and columns of the text itself.
pub(super) const DIAGNOSTIC_FLAGS: [&str; 5] = [
    "-fdiagnostics-print-source-range-info",
    "-fno-color-diagnostics",
    "-ferror-limit=0",
    "-Xclang",
    "-fno-diagnostics-use-presumed-location",
];

const ASM: [&str; 3] = ["asm", "__asm", "__asm__"];

type Edit = (Range<usize>, String);

struct Token<'a> {
    start: usize,
    text: &'a str,
}

impl Token<'_> {
    fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// Words, literals and single marks, without the preprocessor's own lines.
fn tokens(text: &str) -> Vec<Token<'_>> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_' || it == '$';
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let length = match first {
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' | '\'' => {
                let mut is_escaped = false;
                let closes = |it| {
                    let closes = it == '\n' || it == first && !is_escaped;
                    is_escaped = it == '\\' && !is_escaped;
                    closes
                };
                rest[1..].find(closes).map_or(rest.len(), |end| end + 2)
            }
            '-' if rest.starts_with("->") => 2,
            _ if is_word(first) => rest.find(|it| !is_word(it)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        if first != '#' && !first.is_whitespace() {
            tokens.push(Token {
                start,
                text: &rest[..length],
            });
        }
        start += length;
    }
    tokens
}

/// Of two edits that overlap, only the one that starts later is made.
fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut text, mut limit) = (text.to_owned(), text.len());
    for (range, replacement) in edits.into_iter().rev() {
        if range.end <= limit {
            limit = range.start;
            text.replace_range(range, &replacement);
        }
    }
    text
}

/// Whether a source, or what clang has said of it, may have what clang accepts and gets wrong.
pub(super) fn may_be_in(text: &[u8]) -> bool {
    let is_suspect = |line: &str| {
        line.contains("spu_vector") || line.contains("register ") && line.contains("asm")
    };
    String::from_utf8_lossy(text).lines().any(is_suspect)
}

/// Respells all but the addresses of elements.
pub(super) fn respell_declarations(text: &str) -> String {
    let tokens = tokens(text);
    let (mut edits, mut depth) = (Vec::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "{" => depth += 1,
            "}" => depth -= 1,
            "vector" | "__vector" => edits.extend(vector_of_long(&tokens[index + 1..])),
            "spu_vector" if index >= 3 && tokens[index - 3].text.starts_with("__attribute") => {
                edits.push((token.range(), "__vector_size__(16)".into()));
            }
            "register" => edits.extend(
                register_variable(&tokens[index..], depth == 0)
                    .into_iter()
                    .flatten(),
            ),
            _ => {}
        }
    }
    apply(text, edits)
}

fn vector_of_long(rest: &[Token]) -> Option<Edit> {
    let is_specifier = |it: &&Token| ["signed", "unsigned", "long", "int"].contains(&it.text);
    let specifiers = || rest.iter().take_while(is_specifier);
    let [long] = Vec::from_iter(specifiers().filter(|it| it.text == "long"))[..] else {
        return None;
    };
    let has_int = specifiers().any(|it| it.text == "int");
    Some((long.range(), if has_int { "" } else { "int" }.into()))
}

/// `rest` begins with the keyword `register`.
fn register_variable(rest: &[Token], is_global: bool) -> Option<Vec<Edit>> {
    let at = rest
        .iter()
        .position(|it| ASM.contains(&it.text) || [";", "=", "{"].contains(&it.text))?;
    let [name, asm, _, label, close, scope @ ..] = &rest[at - 1..] else {
        return None;
    };
    let register = label.text.trim_matches('"').trim_start_matches(['$', 'r']);
    let label_range = asm.start..close.range().end;
    let keyword = |replacement: &str| (rest[0].range(), replacement.to_owned());
    match register.parse::<u8>() {
        _ if !ASM.contains(&asm.text) => None,
        Ok(3..128) if is_global => {
            let label = format!("__asm__(\"__register_{register}\")");
            Some(vec![
                keyword("__attribute__((__weak__))"),
                (label_range, label),
            ])
        }
        Ok(3..128) => Some(vec![(label_range, String::new())]),
        _ if register == "1" || register == "sp" => {
            let label = "(void) __asm__(\"__moc_stack_register\")".into();
            let mut edits = vec![keyword("extern"), (label_range, label)];
            let mut depth = 0;
            for [before, token] in scope.array_windows() {
                depth += i32::from(token.text == "{") - i32::from(token.text == "}");
                if depth < 0 {
                    break;
                } else if token.text == name.text && ![".", "->"].contains(&before.text) {
                    edits.push((token.range(), format!("{}()", name.text)));
                }
            }
            Some(edits)
        }
        _ => None,
    }
}

/// Gives an identifier another name.
pub(super) fn rename(text: &str, from: &str, to: &str) -> String {
    let named = tokens(text).into_iter().filter(|it| it.text == from);
    apply(text, named.map(|it| (it.range(), to.to_owned())).collect())
}

/// Respells each element whose address clang has refused in `diagnostics`.
pub(super) fn respell_elements(text: &str, diagnostics: &str) -> String {
    let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
    let line_starts = Vec::from_iter([0].into_iter().chain(breaks));
    let offset = |place: &str| {
        let (line, column) = place.split_once(':')?;
        let [line, column] = [line, column].map(|it| it.parse::<usize>().ok()?.checked_sub(1));
        Some(line_starts.get(line?)? + column?)
    };
    let edit = |line: &str| {
        let (start, end) = line
            .split_once(ELEMENT_ADDRESS)?
            .0
            .rsplit_once('{')?
            .1
            .split_once('-')?;
        let (start, end) = (offset(start)?, offset(end)?);
        let operand = tokens(text.get(start..end)?);
        // The operand may be in parentheses.
        let parentheses = operand.iter().rev().take_while(|it| it.text == ")").count();
        let mut depth = 0;
        let bracket = operand[..operand.len() - parentheses].iter().rfind(|it| {
            depth += i32::from(it.text == "]") - i32::from(it.text == "[");
            depth == 0
        })?;
        let range = start + operand.get(parentheses)?.start..start + bracket.start;
        let vector = &text[range.clone()];
        Some((range, format!("((__typeof__(({vector})[0]) *)&({vector}))")))
    };
    apply(text, diagnostics.lines().filter_map(edit).collect())
}
