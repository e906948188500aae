//! Operands: names, literals and constant expressions.

use smallvec::smallvec;

use super::{Parser, Token, lexer, unexpected};
use crate::ir::legal::SymbolId;
use crate::ir::llvm::{BinaryOp, CastOp, Limbs, Operand, Typed};
use crate::ir::{Result, Type};

/// Whether an operand can begin with this word, which is then no attribute.
pub fn starts_value(word: &str) -> bool {
    const KEYWORDS: &[&str] = &[
        "true",
        "false",
        "null",
        "none",
        "zeroinitializer",
        "undef",
        "poison",
        "c",
        "splat",
        "blockaddress",
        "dso_local_equivalent",
        "no_cfi",
    ];
    word.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '+')
        || word.starts_with("f0x")
        || KEYWORDS.contains(&word)
        || starts_expression(word)
}

fn starts_expression(word: &str) -> bool {
    const KEYWORDS: &[&str] = &[
        "getelementptr",
        "icmp",
        "fcmp",
        "select",
        "fneg",
        "extractelement",
        "insertelement",
        "shufflevector",
    ];
    KEYWORDS.contains(&word)
        || BinaryOp::from_keyword(word).is_some()
        || CastOp::from_keyword(word).is_some()
}

impl<'a> Parser<'a> {
    pub(super) fn typed(&mut self) -> Result<Typed> {
        let ty = self.ty()?;
        self.operand_of(ty)
    }

    pub(super) fn operand_of(&mut self, ty: Type) -> Result<Typed> {
        let value = self.nested(|parser| parser.operand(&ty))?;
        Ok(Typed { ty, value })
    }

    fn operand(&mut self, ty: &Type) -> Result<Operand> {
        let members = |parser: &mut Self, close| parser.list(close, Self::typed);
        Ok(match self.next() {
            Token::Local(name) => Operand::Local(self.locals.id(name)),
            Token::Global(name) => {
                let id = self.global_id(name);
                self.module.globals[id].uses += 1;
                Operand::Global(id)
            }
            Token::Mark('[') => Operand::Members(members(self, ']')?),
            Token::Mark('{') => Operand::Members(members(self, '}')?),
            Token::Mark('<') if self.accept_mark('{') => {
                let fields = members(self, '}')?;
                self.expect_mark('>')?;
                Operand::Members(fields)
            }
            Token::Mark('<') => Operand::Members(members(self, '>')?),
            Token::Word("null" | "none" | "zeroinitializer") => Operand::Zero,
            Token::Word("undef" | "poison") => Operand::Undefined,
            Token::Word("dso_local_equivalent" | "no_cfi") => self.operand_of(ty.clone())?.value,
            Token::Word("c") => match self.next() {
                Token::Text(text) => Operand::Bytes(lexer::unescape(text)),
                found => return Err(unexpected("a string", found)),
            },
            Token::Word("splat") if matches!(ty, Type::Vector(..)) => {
                self.expect_mark('(')?;
                let element = self.typed()?;
                self.expect_mark(')')?;
                Operand::Members(ty.members().map(|_| element.clone()).collect())
            }
            Token::Word("blockaddress") => {
                let arguments = [
                    self.next(),
                    self.next(),
                    self.next(),
                    self.next(),
                    self.next(),
                ];
                let [
                    _,
                    Token::Global(function),
                    _,
                    Token::Local(label),
                    Token::Mark(')'),
                ] = arguments
                else {
                    return Err(unexpected("a function and a label", arguments[1]));
                };
                let function = self.global_id(function);
                Operand::Bits(smallvec![self.block_address(function, label)])
            }
            Token::Word(word) if starts_expression(word) => {
                Operand::Expression(Box::new(self.expression(word, true)?))
            }
            Token::Word(word) => Operand::Bits(literal(word, ty)?),
            found => return Err(unexpected("a value", found)),
        })
    }

    /// The number that stands for the address of a block. Those of one function are dense, so an
    /// indirect branch becomes a jump through a table.
    pub(super) fn block_address(&mut self, function: SymbolId, label: &'a str) -> u32 {
        let addresses = self.block_addresses.entry(function).or_default();
        let next = addresses.len() as u32 + 1;
        *addresses.entry(label).or_insert(next)
    }
}

/// The bits of a number of the given type.
pub fn literal(word: &str, ty: &Type) -> Result<Limbs> {
    let halves = |bits: u64| smallvec![bits as u32, (bits >> 32) as u32];
    let exact = word
        .strip_prefix("f0x")
        .and_then(|digits| u64::from_str_radix(digits, 16).ok());
    let limbs = match ty {
        Type::Int(bits) => integer(word, *bits),
        Type::Double => exact.or_else(|| double(word)).map(halves),
        Type::Float => {
            let bits = exact
                .map(|bits| bits as u32)
                .or_else(|| double(word).map(narrow));
            bits.map(|bits| smallvec![bits])
        }
        // Any use of the type is refused later, with a better message.
        Type::Foreign(..) => Some(Limbs::new()),
        _ => None,
    };
    limbs.ok_or_else(|| unexpected(format_args!("a value of type {ty}"), Token::Word(word)))
}

/// Bits above the width are zero.
fn integer(word: &str, bits: u32) -> Option<Limbs> {
    let (negative, digits) = match word {
        "true" => (false, "1"),
        "false" => (false, "0"),
        _ => word
            .strip_prefix('-')
            .map_or((false, word), |digits| (true, digits)),
    };
    let mut limbs: Limbs = smallvec![0; bits.div_ceil(32) as usize];
    for digit in digits.chars() {
        let digit = i64::from(digit.to_digit(10)?);
        let mut carry = if negative { -digit } else { digit };
        for limb in &mut limbs {
            carry += i64::from(*limb) * 10;
            *limb = carry as u32;
            carry >>= 32;
        }
    }
    *limbs.last_mut()? &= u32::MAX >> (bits.wrapping_neg() % 32);
    (!digits.is_empty()).then_some(limbs)
}

fn double(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok().map(f64::to_bits),
    }
}

/// LLVM writes a float as the double of the same value. A cast could change the bits of a NaN.
fn narrow(bits: u64) -> u32 {
    let value = f64::from_bits(bits);
    if value.is_nan() {
        (bits >> 32) as u32 & 0xff80_0000 | (bits >> 29) as u32 & 0x007f_ffff
    } else {
        (value as f32).to_bits()
    }
}
