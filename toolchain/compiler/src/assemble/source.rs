//! Cutting a source into statements, without its comments.

use std::rc::Rc;

use super::Error;

/// Where a statement was written.
#[derive(Clone, Debug)]
pub(super) struct Location {
    file: Rc<str>,
    line: u32,
}

impl Location {
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error {
            file: self.file.to_string(),
            line: self.line,
            message: message.into(),
        }
    }
}

/// Labels, and an instruction or a directive.
#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub text: String,
    pub location: Location,
}

/// The statements of `text`. They end at `;` or with the line.
pub(super) fn split(file: &str, text: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut location = Location {
        file: file.into(),
        line: 1,
    };
    let mut in_comment = false;
    let lines = text.trim_start_matches('\u{feff}').lines();
    for line in lines.flat_map(|line| line.split('\r')) {
        if let Some(marked) = line_marker(line).filter(|_| !in_comment) {
            location = marked;
            continue;
        }
        let pieces = split_line(line, &mut in_comment).into_iter();
        for text in pieces.filter(|text| !text.trim().is_empty()) {
            statements.push(Statement {
                text,
                location: location.clone(),
            });
        }
        location.line = location.line.saturating_add(1);
    }
    statements
}

/// The place that the preprocessor's `# 12 "file.S"` gives to the next line.
fn line_marker(line: &str) -> Option<Location> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some(Location {
        file: rest.split_once('"')?.0.into(),
        line: number.parse().ok()?,
    })
}

fn split_line(mut rest: &str, in_comment: &mut bool) -> Vec<String> {
    let mut pieces = Vec::new();
    let mut piece = String::new();
    loop {
        if *in_comment {
            let Some((_, after)) = rest.split_once("*/") else {
                break;
            };
            (rest, *in_comment) = (after, false);
            piece.push(' ');
        }
        if rest.is_empty() || rest.starts_with('#') || rest.starts_with("//") {
            break;
        } else if let Some(after) = rest.strip_prefix("/*") {
            (rest, *in_comment) = (after, true);
        } else if let Some(after) = rest.strip_prefix(';') {
            pieces.push(std::mem::take(&mut piece));
            rest = after;
        } else {
            let (token, after) = rest.split_at(token_length(rest));
            piece += token;
            rest = after;
        }
    }
    pieces.push(piece);
    pieces
}

/// The length of the string or character constant that starts `text`, or else of its first
/// character.
pub(super) fn token_length(text: &str) -> usize {
    let mut chars = text.chars();
    match chars.next() {
        Some('"') => {
            while let Some(next) = chars.next().filter(|&next| next != '"') {
                if next == '\\' {
                    chars.next();
                }
            }
        }
        Some('\'') => {
            if chars.next() == Some('\\') {
                chars.next();
            }
            if chars.as_str().starts_with('\'') {
                chars.next();
            }
        }
        _ => {}
    }
    text.len() - chars.as_str().len()
}
