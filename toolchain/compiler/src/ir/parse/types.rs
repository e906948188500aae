//! Types.

use std::rc::Rc;

use super::{Parser, Token, unexpected};
use crate::ir::{Error, Result, Type};

/// The widest integer or vector. Each is compiled to straight-line code on its words.
const MAX_BITS: u32 = 1 << 16;

/// The type that one word names.
pub fn primitive(word: &str) -> Option<Type> {
    Some(match word {
        "ptr" => Type::WORD,
        "void" | "label" | "metadata" | "token" => Type::Void,
        "float" => Type::Float,
        "double" => Type::Double,
        "half" => Type::Foreign("half", 2),
        "bfloat" => Type::Foreign("bfloat", 2),
        "fp128" => Type::Foreign("fp128", 16),
        "ppc_fp128" => Type::Foreign("ppc_fp128", 16),
        "x86_fp80" => Type::Foreign("x86_fp80", 16),
        _ => Type::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}

impl<'a> Parser<'a> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        let ty = self.nested(Self::unchecked_type)?;
        if self.peek() == Token::Mark('*') {
            return Err(Error::new(
                "typed pointers are from LLVM 14 or older; use clang 15 or later",
            ));
        }
        if self.accept(Token::Word("addrspace")) {
            self.skip_balanced()?;
        }
        Ok(ty)
    }

    fn unchecked_type(&mut self) -> Result<Type> {
        match self.next() {
            Token::Word("ptr") if self.is_native => Ok(Type::Int(usize::BITS)),
            Token::Word(word) => match primitive(word) {
                Some(Type::Int(bits)) if !(1..=MAX_BITS).contains(&bits) => {
                    Err(Error::unsupported(format_args!("the type `{word}`")))
                }
                Some(ty) => Ok(ty),
                None => Err(unexpected("a type", Token::Word(word))),
            },
            Token::Local(name) => self.named_type(name),
            Token::Mark('{') => Ok(Type::structure(self.list('}', Self::ty)?, false)),
            Token::Mark('<') if self.accept_mark('{') => {
                let members = self.list('}', Self::ty)?;
                self.expect_mark('>')?;
                Ok(Type::structure(members, true))
            }
            Token::Mark('<') => {
                let (count, element) = self.sequence('>')?;
                vector(count, element)
            }
            Token::Mark('[') => {
                let (count, element) = self.sequence(']')?;
                Ok(Type::Array(count, Rc::new(element)))
            }
            found => Err(unexpected("a type", found)),
        }
    }

    fn sequence(&mut self, close: char) -> Result<(u32, Type)> {
        let count = self.number()?;
        self.expect(Token::Word("x"))?;
        let element = self.ty()?;
        self.expect_mark(close)?;
        Ok((count, element))
    }

    fn named_type(&mut self, name: &'a str) -> Result<Type> {
        if let Some((ty, depth)) = self.named_types.get(name).cloned() {
            self.reach_depth(self.depth + depth)?;
            return Ok(ty);
        }
        let Some(&start) = self.definitions.get(&('%', name)) else {
            return Err(Error::new(format!("the type `%{name}` is not defined")));
        };
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let ty = self.detour(start + 1, |parser| match parser.peek() {
            Token::Word("opaque") => Ok(Type::structure(Vec::new(), false)),
            _ => parser.ty(),
        })?;
        self.named_types
            .insert(name, (ty.clone(), self.deepest - self.depth));
        self.deepest = self.deepest.max(outer);
        Ok(ty)
    }
}

/// The vector type, if there can be one.
pub fn vector(count: u32, element: Type) -> Result<Type> {
    let bits = count.saturating_mul(element.bits());
    if matches!(element, Type::Vector(..)) || !(1..=MAX_BITS).contains(&bits) {
        return Err(Error::unsupported(format_args!(
            "the type `<{count} x {element}>`"
        )));
    }
    Ok(Type::Vector(count, Rc::new(element)))
}
