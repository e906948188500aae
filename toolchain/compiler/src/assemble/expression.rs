//! Expressions, with GNU's operators and their precedence, which is not C's.

use super::Parsed;
use super::cursor::Cursor;
use super::symbols::{Address, Value};
use super::unit::Unit;

const MAX_NESTING: u32 = 200;

/// An operator's spelling, precedence and meaning. It has no result for a division by zero.
type Operator = (&'static str, u8, fn(i64, i64) -> Option<i64>);

/// Longer spellings come first. A true comparison is -1, and a true `&&` or `||` is 1.
const OPERATORS: [Operator; 20] = [
    ("<<", 5, |a, b| Some(shift(a, b, u64::checked_shl))),
    (">>", 5, |a, b| Some(shift(a, b, u64::checked_shr))),
    ("==", 2, |a, b| Some(-i64::from(a == b))),
    ("!=", 2, |a, b| Some(-i64::from(a != b))),
    ("<>", 2, |a, b| Some(-i64::from(a != b))),
    ("<=", 2, |a, b| Some(-i64::from(a <= b))),
    (">=", 2, |a, b| Some(-i64::from(a >= b))),
    ("&&", 1, |a, b| Some(i64::from(a != 0 && b != 0))),
    ("||", 0, |a, b| Some(i64::from(a != 0 || b != 0))),
    ("*", 5, |a, b| Some(a.wrapping_mul(b))),
    ("/", 5, |a, b| (b != 0).then(|| a.wrapping_div(b))),
    ("%", 5, |a, b| (b != 0).then(|| a.wrapping_rem(b))),
    ("|", 4, |a, b| Some(a | b)),
    ("&", 4, |a, b| Some(a & b)),
    ("^", 4, |a, b| Some(a ^ b)),
    ("!", 4, |a, b| Some(a | !b)),
    ("+", 3, |a, b| Some(a.wrapping_add(b))),
    ("-", 3, |a, b| Some(a.wrapping_sub(b))),
    ("<", 2, |a, b| Some(-i64::from(a < b))),
    (">", 2, |a, b| Some(-i64::from(a > b))),
];

fn shift(value: i64, count: i64, direction: fn(u64, u32) -> Option<u64>) -> i64 {
    let shifted = u32::try_from(count)
        .ok()
        .and_then(|count| direction(value as u64, count));
    shifted.unwrap_or(0) as i64
}

impl Unit<'_> {
    pub fn expression(&mut self, cursor: &mut Cursor) -> Parsed<Value> {
        self.binary(cursor, 0, 0)
    }

    /// An expression that decides the layout, and so cannot wait for a later pass.
    pub fn constant(&mut self, cursor: &mut Cursor) -> Parsed<i64> {
        let start = *cursor;
        match self.expression(cursor)? {
            Value::Number(number) => Ok(number),
            _ => Err(start.expected("a number that is known by this line")),
        }
    }

    /// An expression that must give a number by the last pass. Until then it gives 0.
    pub fn number(&mut self, cursor: &mut Cursor) -> Parsed<i64> {
        let start = *cursor;
        match self.expression(cursor)? {
            Value::Number(number) => Ok(number),
            Value::Pending => Ok(0),
            Value::Address(_) => Err(start.expected("a number")),
        }
    }

    fn binary(&mut self, cursor: &mut Cursor, weakest: u8, depth: u32) -> Parsed<Value> {
        let mut left = self.unary(cursor, depth)?;
        while let Some(operator) = OPERATORS
            .iter()
            .find(|each| cursor.rest().starts_with(each.0))
            && operator.1 >= weakest
        {
            cursor.accept(operator.0);
            let right = self.binary(cursor, operator.1 + 1, depth + 1)?;
            left = combine(operator, left, right)?;
        }
        Ok(left)
    }

    fn unary(&mut self, cursor: &mut Cursor, depth: u32) -> Parsed<Value> {
        if depth > MAX_NESTING {
            return Err("the expression is nested too deeply".into());
        }
        match cursor.peek() {
            Some(sign @ ('+' | '-' | '~' | '!')) => {
                cursor.accept(sign.encode_utf8(&mut [0]));
                match (sign, self.unary(cursor, depth + 1)?) {
                    ('-', Value::Number(number)) => Ok(Value::Number(number.wrapping_neg())),
                    ('~', Value::Number(number)) => Ok(Value::Number(!number)),
                    ('!', Value::Number(number)) => Ok(Value::Number((number == 0).into())),
                    ('+', value) | (_, value @ Value::Pending) => Ok(value),
                    _ => Err(format!("`{sign}` cannot be applied to an address")),
                }
            }
            Some('(') => {
                cursor.accept("(");
                let value = self.binary(cursor, 0, depth + 1)?;
                cursor.expect(")").map(|()| value)
            }
            // A register's number, so that `.set` can name registers.
            Some('$') => {
                cursor.accept("$");
                self.unary(cursor, depth + 1)
            }
            Some('\'') => cursor.character().map(Value::Number),
            Some('0'..='9') => self.literal(cursor.word()),
            _ => match cursor.word() {
                "" => Err(cursor.expected("an expression")),
                "." => {
                    let home = Some(self.here());
                    Ok(Value::Address(Address {
                        symbol: None,
                        home,
                        addend: 0,
                    }))
                }
                name => Ok(self.symbols.value(name)),
            },
        }
    }

    fn literal(&mut self, word: &str) -> Parsed<Value> {
        if let Some(Ok(label)) = word.strip_suffix(['f', 'b']).map(str::parse) {
            return self.symbols.numeric(label, word.ends_with('f'));
        }
        let number = u64::try_from(integer(word)?);
        Ok(Value::Number(
            number.map_err(|_| format!("{word} does not fit in 64 bits"))? as i64,
        ))
    }
}

/// The value of a decimal, hexadecimal, binary or octal literal.
pub(super) fn integer(word: &str) -> Parsed<u128> {
    let (radix, digits) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &word[2..]),
        [b'0', b'b' | b'B', ..] => (2, &word[2..]),
        [b'0', ..] => (8, word),
        _ => (10, word),
    };
    u128::from_str_radix(digits, radix).map_err(|_| format!("`{word:.40}` is not a number"))
}

fn combine(&(spelling, _, apply): &Operator, left: Value, right: Value) -> Parsed<Value> {
    let numbers = |a, b| apply(a, b).ok_or("division by zero");
    match (spelling, left, right) {
        (_, Value::Pending, _) | (_, _, Value::Pending) => Ok(Value::Pending),
        (_, Value::Number(a), Value::Number(b)) => Ok(Value::Number(numbers(a, b)?)),
        ("+" | "-", Value::Address(address), Value::Number(number))
        | ("+", Value::Number(number), Value::Address(address)) => Ok(Value::Address(Address {
            addend: numbers(address.addend, number)?,
            ..address
        })),
        ("-" | "==" | "!=" | "<" | ">" | "<=" | ">=", Value::Address(a), Value::Address(b)) => {
            let offsets = |(section, _)| a.offset_in(section).zip(b.offset_in(section));
            let (a, b) = (a.home.and_then(offsets))
                .ok_or_else(|| format!("`{spelling}` needs two addresses in one section"))?;
            Ok(Value::Number(numbers(a, b)?))
        }
        _ => Err(format!("`{spelling}` cannot be applied to an address")),
    }
}
