//! Macros: their parameters, and the substitution of arguments into their text.

use super::Parsed;
use super::cursor::Cursor;
use super::source::{Statement, token_length};

/// Recursion can double an argument at every step.
const MAX_STATEMENT_LENGTH: usize = 1 << 16;

pub(super) struct Macro {
    parameters: Vec<Parameter>,
    pub body: Vec<Statement>,
}

struct Parameter {
    name: String,
    default: String,
    /// `req` or `vararg`.
    qualifier: String,
}

/// Parameters, and the text that each stands for.
pub(super) type Bindings = Vec<(String, String)>;

impl Macro {
    /// A macro whose parameters are `name[:qualifier][=default]`.
    pub fn new(cursor: &mut Cursor, body: &[Statement]) -> Parsed<Self> {
        let mut parameters = Vec::new();
        while cursor.accept(",") || cursor.peek().is_some() {
            parameters.push(Parameter {
                name: cursor.name()?.to_owned(),
                qualifier: if cursor.accept(":") {
                    cursor.word()
                } else {
                    ""
                }
                .to_owned(),
                default: if cursor.accept("=") {
                    argument(cursor)
                } else {
                    String::new()
                },
            });
        }
        Ok(Self {
            parameters,
            body: body.to_vec(),
        })
    }

    /// Reads the arguments of a call, given by position or as `name=text`.
    pub fn bind(&self, cursor: &mut Cursor) -> Parsed<Bindings> {
        let mut texts = vec![String::new(); self.parameters.len()];
        let mut positions = 0..self.parameters.len();
        while cursor.peek().is_some() {
            let mut ahead = *cursor;
            let word = ahead.word();
            let named = self
                .parameters
                .iter()
                .position(|parameter| parameter.name == word);
            let named = named
                .filter(|_| ahead.accept("="))
                .inspect(|_| *cursor = ahead);
            let index = named
                .or_else(|| positions.next())
                .ok_or("too many arguments")?;
            texts[index] = match self.parameters[index].qualifier.as_str() {
                "vararg" => cursor.take_rest().to_owned(),
                _ => argument(cursor),
            };
            cursor.accept(",");
        }
        let bind = |(
            Parameter {
                name,
                default,
                qualifier,
            },
            text,
        ): (&Parameter, String)| {
            match text.is_empty() {
                true if qualifier == "req" => Err(format!("the argument `{name}` is missing")),
                true => Ok((name.clone(), default.clone())),
                false => Ok((name.clone(), text)),
            }
        };
        self.parameters.iter().zip(texts).map(bind).collect()
    }
}

/// Takes one argument. It ends at a comma, or at a blank between two operands.
pub(super) fn argument(cursor: &mut Cursor) -> String {
    let is_operator = |c| "+-*/%&|^<>=!".contains(c);
    let text = cursor.rest();
    let (mut end, mut depth) = (0, 0);
    while let Some(next) = text[end..].chars().next() {
        match next {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ if depth > 0 => {}
            ',' => break,
            ' ' | '\t' => {
                let (before, after) = (text[..end].trim_end(), text[end..].trim_start());
                if !before.ends_with(is_operator) && !after.starts_with(is_operator) {
                    break;
                }
            }
            _ => {}
        }
        end += token_length(&text[end..]);
    }
    *cursor = Cursor::new(&text[end..]);
    let taken = text[..end].trim_end();
    taken
        .strip_prefix('"')
        .and_then(|inner| inner.strip_suffix('"'))
        .unwrap_or(taken)
        .to_owned()
}

/// `body` with each `\name` replaced by its text, and each `\()` by nothing.
pub(super) fn substitute(body: &[Statement], bindings: &Bindings) -> Parsed<Vec<Statement>> {
    let rewrite = |statement: &Statement| {
        let mut pieces = statement.text.split('\\');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let name = match piece.chars().next() {
                Some('@') => "@",
                Some(first) if !first.is_whitespace() => Cursor::new(piece).word(),
                _ => "",
            };
            match (
                bindings.iter().find(|(each, _)| each == name),
                piece.strip_prefix("()"),
            ) {
                (Some((_, value)), _) => text.extend([value, &piece[name.len()..]]),
                (None, Some(rest)) => text += rest,
                (None, None) => text.extend(["\\", piece]),
            }
            if text.len() > MAX_STATEMENT_LENGTH {
                return Err("a macro's expansion is longer than 64 KiB".into());
            }
        }
        Ok(Statement {
            text,
            location: statement.location.clone(),
        })
    };
    body.iter().map(rewrite).collect()
}
