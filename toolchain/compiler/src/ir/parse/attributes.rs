//! Attributes, linkages and flags: a few are kept, and all others skipped.

use super::{Parser, Token, constants, types};
use crate::ir::llvm::{Attributes, Flags, Node, Predicate, Scope};
use crate::ir::{Error, Result};

fn flags_of(keyword: &str) -> Flags {
    match keyword {
        "zeroext" => Flags::ZERO_EXTEND,
        "signext" => Flags::SIGN_EXTEND,
        "optnone" => Flags::UNOPTIMISED,
        "optsize" => Flags::SMALL,
        "minsize" => Flags::SMALLEST,
        "cold" => Flags::SMALLEST | Flags::COLD,
        "noalias" => Flags::NO_ALIAS,
        "returns_twice" => Flags::RETURNS_TWICE,
        "fastcc" | "coldcc" => Flags::OWN_CONVENTION,
        "volatile" | "atomic" | "sideeffect" => Flags::VOLATILE,
        "disjoint" => Flags::DISJOINT,
        "exact" => Flags::EXACT,
        "nnan" => Flags::NO_NAN,
        "arcp" | "afn" => Flags::APPROXIMATE,
        "fast" => Flags::NO_NAN | Flags::APPROXIMATE,
        "internal" | "private" => Flags::LOCAL,
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "common" => Flags::WEAK,
        "external" => Flags::EXTERNAL,
        "extern_weak" => Flags::EXTERNAL | Flags::WEAK,
        "available_externally" => Flags::COPY,
        "naked" => Flags::NAKED,
        _ => Flags::empty(),
    }
}

impl Parser<'_> {
    /// Reads attributes up to a word for which `ends` holds, or up to anything that is no attribute.
    pub(super) fn attributes_until(
        &mut self,
        attributes: &mut Attributes,
        ends: impl Fn(&str) -> bool,
    ) -> Result<()> {
        loop {
            match self.peek() {
                Token::Word(word) if !ends(word) => {}
                Token::Text(_) | Token::Mark('=') => {}
                _ => return Ok(()),
            }
            self.attribute(attributes)?;
        }
    }

    pub(super) fn attributes_before_type(&mut self, attributes: &mut Attributes) -> Result<()> {
        self.attributes_until(attributes, |word| types::primitive(word).is_some())
    }

    pub(super) fn attributes_before_value(&mut self, attributes: &mut Attributes) -> Result<()> {
        self.attributes_until(attributes, constants::starts_value)
    }

    /// The flags and the predicate of a comparison.
    pub(super) fn predicate(
        &mut self,
        attributes: &mut Attributes,
        floating: bool,
    ) -> Result<Predicate> {
        loop {
            let word = self.word("a predicate")?;
            match Predicate::from_keyword(word, floating) {
                Some(predicate) => return Ok(predicate),
                None if types::primitive(word).is_some() => {
                    return Err(Error::new("a comparison has no known predicate"));
                }
                None => attributes.flags |= flags_of(word),
            }
        }
    }

    /// Reads all that remains of the line as attributes.
    pub(super) fn trailing_attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while !self.at_line_end() {
            self.attribute(attributes)?;
        }
        Ok(())
    }

    pub(super) fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        match self.next() {
            Token::Word("align") => {
                self.accept_mark('=');
                let align = self.number()?;
                if !align.is_power_of_two() {
                    return Err(Error::new(format!(
                        "the alignment {align} is no power of two"
                    )));
                }
                attributes.align = Some(align);
            }
            Token::Word("section") => attributes.section = Some(self.text()?.into()),
            Token::Word("byval") => attributes.by_value = Some(self.size_in_parentheses()?),
            Token::Word("sret") => attributes.struct_result = Some(self.size_in_parentheses()?),
            Token::Word(word) => {
                attributes.flags |= flags_of(word);
                if self.peek() == Token::Mark('(') {
                    self.skip_balanced()?;
                }
            }
            Token::Hash(group) => attributes.flags |= self.group_flags(group),
            Token::Metadata("align") => {
                if let Token::Metadata(node) = self.next() {
                    let mut numbers = self.definition('!', node).filter_map(|token| match token {
                        Token::Word(word) => word.parse::<u32>().ok(),
                        _ => None,
                    });
                    attributes.loaded_align = numbers.find(|align| align.is_power_of_two());
                }
            }
            Token::Metadata("prof") => {
                if let Token::Metadata(node) = self.next() {
                    attributes.weights = self.weights(node);
                }
            }
            Token::Metadata("alias.scope") => attributes.scopes = self.scope_list(self.peek()),
            Token::Metadata("noalias") => attributes.excluded_scopes = self.scope_list(self.peek()),
            _ => {}
        }
        Ok(())
    }

    /// Enters in the module the list of alias scopes that `name` stands for.
    pub(super) fn scope_list(&mut self, name: Token<'_>) -> Option<Node> {
        fn node(token: Token<'_>) -> Option<(&str, Node)> {
            match token {
                Token::Metadata(name) => Some((name, Node(name.parse().ok()?))),
                _ => None,
            }
        }
        let (name, list) = node(name)?;
        if !self.module.scope_lists.contains_key(&list) {
            let scope = |(name, own)| {
                let mut fields = self.definition('!', name);
                fields.find(|&token| token == Token::Mark(','))?;
                let (_, domain) = node(fields.next()?)?;
                Some(Scope { domain, node: own })
            };
            let members = self.definition('!', name).filter_map(node);
            let mut scopes: Vec<Scope> = members.map(scope).collect::<Option<_>>()?;
            scopes.sort();
            self.module.scope_lists.insert(list, scopes);
        }
        Some(list)
    }

    fn size_in_parentheses(&mut self) -> Result<u32> {
        self.expect_mark('(')?;
        let ty = self.ty()?;
        self.expect_mark(')')?;
        Ok(ty.size())
    }

    /// The tokens that define a group of attributes or a metadata node.
    fn definition(&self, sigil: char, name: &str) -> impl Iterator<Item = Token<'_>> {
        let start = self.definitions.get(&(sigil, name)).copied();
        let tokens = &self.tokens[start.unwrap_or(self.tokens.len())..];
        tokens
            .iter()
            .take_while(|token| token.1 == tokens[0].1)
            .map(|token| token.0)
    }

    fn group_flags(&self, group: &str) -> Flags {
        let flags = |token| match token {
            Token::Word(word) => flags_of(word),
            _ => Flags::empty(),
        };
        self.definition('#', group).map(flags).collect()
    }

    fn weights(&self, node: &str) -> Box<[u32]> {
        let tokens = self.definition('!', node);
        (tokens.skip_while(|&token| token != Token::Text("branch_weights")))
            .filter_map(|token| match token {
                Token::Word(word) => word.parse::<i64>().ok().map(|weight| weight as u32),
                _ => None,
            })
            .collect()
    }
}
