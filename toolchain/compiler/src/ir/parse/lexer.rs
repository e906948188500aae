//! Splits IR text into tokens. Each keeps its line, because the parser skips what it does not
//! know up to the end of the line.

use std::fmt;

use crate::ir::{Error, Result};

/// A token. Names and strings are without their sigils and quotes, but still escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, type or number.
    Word(&'a str),
    /// `name:`
    Label(&'a str),
    /// `%name`
    Local(&'a str),
    /// `@name`
    Global(&'a str),
    /// `#name`: a group of attributes, or a debug record.
    Hash(&'a str),
    /// `!name`, where the name may be empty.
    Metadata(&'a str),
    /// `"text"`
    Text(&'a str),
    /// Any other character.
    Mark(char),
    /// The end of the input.
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(word) => write!(f, "`{word:.60}`"),
            Self::Label(name) => write!(f, "`{name:.60}:`"),
            Self::Local(name) => write!(f, "`%{name:.60}`"),
            Self::Global(name) => write!(f, "`@{name:.60}`"),
            Self::Hash(name) => write!(f, "`#{name:.60}`"),
            Self::Metadata(name) => write!(f, "`!{name:.60}`"),
            Self::Text(_) => f.write_str("a string"),
            Self::Mark(mark) => write!(f, "{mark:?}"),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

/// The tokens of `text` with their lines. The last is [`Token::End`], on a line of its own.
pub fn tokenize(text: &str) -> Result<Vec<(Token<'_>, u32)>> {
    let mut tokens = Vec::new();
    let mut line = 0;
    for content in text.lines() {
        line += 1;
        let mut rest = content.trim_ascii_start();
        while !rest.is_empty() && !rest.starts_with(';') {
            let (token, after) = first_token(rest)
                .ok_or_else(|| Error::new("a string has no closing quote").at_line(line))?;
            tokens.push((token, line));
            rest = after.trim_ascii_start();
        }
    }
    tokens.push((Token::End, line + 1));
    Ok(tokens)
}

fn first_token(text: &str) -> Option<(Token<'_>, &str)> {
    let mut characters = text.chars();
    let first = characters.next()?;
    let after_first = characters.as_str();
    let ((body, rest), make): (_, fn(_) -> _) = match first {
        '%' => (name(after_first)?, Token::Local),
        '@' => (name(after_first)?, Token::Global),
        '#' => (word(after_first), Token::Hash),
        '!' => (word(after_first), Token::Metadata),
        '"' => (name(text)?, Token::Text),
        _ if is_word_character(first) => (word(text), Token::Word),
        _ => return Some((Token::Mark(first), after_first)),
    };
    Some(match (make(body), rest.strip_prefix(':')) {
        (Token::Word(_) | Token::Text(_), Some(rest)) => (Token::Label(body), rest),
        (token, _) => (token, rest),
    })
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$' | '-' | '+')
}

fn word(text: &str) -> (&str, &str) {
    let end = text
        .bytes()
        .position(|byte| !is_word_character(byte.into()));
    text.split_at(end.unwrap_or(text.len()))
}

/// A word, or a string in quotes.
fn name(text: &str) -> Option<(&str, &str)> {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"'),
        None => Some(word(text)),
    }
}

/// The bytes of a string in which `\\` and `\XX` are escapes.
pub fn unescape(text: &str) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high * 16 + low) as u8, 3),
                None => (b'\\', 1),
            },
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The same, as text.
pub fn unescape_text(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}
