//! A recursive-descent parser for the text of LLVM IR, as LLVM 15 and later write it.
//!
//! The text changes with every release of LLVM, mostly by new attributes and metadata. So the
//! parser skips any keyword that it does not know where an attribute may stand, and relies on each
//! declaration and instruction ending its line.

mod attributes;
mod constants;
mod constrained;
mod globals;
mod instructions;
mod lexer;
mod types;

use std::collections::HashMap;

use super::legal::SymbolId;
use super::llvm::{Label, Local, Module};
use super::{Error, Id, Result, Type};
use lexer::Token;

/// How deeply types and constants may nest. It keeps the compiler's recursion within its stack.
const MAX_DEPTH: u32 = 100;

/// Reads a module.
pub fn parse(text: &str) -> Result<Module> {
    read(text, false)
}

/// Reads a module that was made for this computer. It can be analysed, but not compiled.
pub fn parse_native(text: &str) -> Result<Module> {
    read(text, true)
}

fn read(text: &str, is_native: bool) -> Result<Module> {
    let mut parser = Parser {
        tokens: lexer::tokenize(text)?,
        is_native,
        ..Parser::default()
    };
    parser.index_definitions();
    match parser.declarations() {
        Ok(()) => Ok(parser.module),
        Err(error) => Err(error.at_line(parser.line_of_previous())),
    }
}

#[derive(Default)]
struct Parser<'a> {
    tokens: Vec<(Token<'a>, u32)>,
    /// The index of the next token. It never passes [`Token::End`].
    position: usize,
    depth: u32,
    /// Whether pointers have this computer's size, and not the SPU's.
    is_native: bool,
    /// Where the text after `%type =`, `#group =` and `!node =` starts. Uses may come before it.
    definitions: HashMap<(char, &'a str), usize>,
    /// The named types read so far, each with the depth of its nesting.
    named_types: HashMap<&'a str, (Type, u32)>,
    /// The greatest depth reached inside the named type being read.
    deepest: u32,
    global_ids: HashMap<String, SymbolId>,
    /// For each function, the blocks whose addresses are taken. The address is the index plus 1.
    block_addresses: HashMap<SymbolId, HashMap<&'a str, u32>>,
    locals: Names<Local>,
    labels: Names<Label>,
    module: Module,
}

/// Numbers the names of one function in the order of their first appearance.
struct Names<K>(HashMap<String, K>);

impl<K> Default for Names<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Id> Names<K> {
    fn id(&mut self, name: &str) -> K {
        if let Some(&id) = self.0.get(name) {
            return id;
        }
        let id = K::new(self.0.len());
        self.0.insert(name.to_owned(), id);
        id
    }
}

impl<'a> Parser<'a> {
    fn index_definitions(&mut self) {
        for (index, window) in self.tokens.windows(3).enumerate() {
            let key = match (window[0].0, window[1].0, window[2].0) {
                (Token::Local(name), Token::Mark('='), Token::Word("type")) => ('%', name),
                (Token::Hash(name), Token::Mark('='), _) => ('#', name),
                (Token::Metadata(name), Token::Mark('='), _) => ('!', name),
                _ => continue,
            };
            self.definitions.insert(key, index + 2);
        }
    }

    fn peek(&self) -> Token<'a> {
        self.peek_at(0)
    }

    fn peek_at(&self, distance: usize) -> Token<'a> {
        self.tokens
            .get(self.position + distance)
            .map_or(Token::End, |token| token.0)
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += usize::from(token != Token::End);
        token
    }

    fn line(&self) -> u32 {
        self.tokens[self.position].1
    }

    fn line_of_previous(&self) -> u32 {
        self.tokens[self.position.saturating_sub(1)].1
    }

    fn at_line_end(&self) -> bool {
        self.peek() == Token::End || self.line() != self.line_of_previous()
    }

    fn skip_line(&mut self) {
        while !self.at_line_end() {
            self.next();
        }
    }

    fn accept(&mut self, token: Token<'_>) -> bool {
        let found = self.peek() == token;
        self.position += usize::from(found);
        found
    }

    fn accept_mark(&mut self, mark: char) -> bool {
        self.accept(Token::Mark(mark))
    }

    fn expect(&mut self, token: Token<'_>) -> Result<()> {
        match self.next() {
            found if found == token => Ok(()),
            found => Err(unexpected(token, found)),
        }
    }

    fn expect_mark(&mut self, mark: char) -> Result<()> {
        self.expect(Token::Mark(mark))
    }

    fn word(&mut self, what: &str) -> Result<&'a str> {
        match self.next() {
            Token::Word(word) => Ok(word),
            found => Err(unexpected(what, found)),
        }
    }

    fn text(&mut self) -> Result<String> {
        match self.next() {
            Token::Text(text) => Ok(lexer::unescape_text(text)),
            found => Err(unexpected("a string", found)),
        }
    }

    fn number(&mut self) -> Result<u32> {
        let word = self.word("a number")?;
        word.parse()
            .map_err(|_| unexpected("a number below 2^32", Token::Word(word)))
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept_mark(close) {
            if !items.is_empty() {
                self.expect_mark(',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Skips one token, or all from an opening parenthesis to its partner.
    fn skip_balanced(&mut self) -> Result<()> {
        let mut open = 0;
        loop {
            match self.next() {
                Token::Mark('(') => open += 1,
                Token::Mark(')') => open -= 1,
                Token::End => return Err(unexpected("')'", Token::End)),
                _ => {}
            }
            if open <= 0 {
                return Ok(());
            }
        }
    }

    /// Reads something that may contain itself.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach_depth(self.depth + 1)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn reach_depth(&mut self, depth: u32) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::new(format!(
                "a type or constant nests more than {MAX_DEPTH} deep"
            )));
        }
        self.deepest = self.deepest.max(depth);
        Ok(())
    }

    /// Reads from another place in the text, and comes back.
    fn detour<T>(&mut self, start: usize, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let resume = std::mem::replace(&mut self.position, start);
        let result = self.nested(read)?;
        self.position = resume;
        Ok(result)
    }
}

fn unexpected(expected: impl std::fmt::Display, found: Token<'_>) -> Error {
    Error::new(format!("expected {expected}, found {found}"))
}
