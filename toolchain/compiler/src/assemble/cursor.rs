//! Reading the words, numbers and strings of one statement.

use super::Parsed;

/// What is left of a statement. Every method skips blanks first.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(&'a str);

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || "_.$".contains(c)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text)
    }

    pub fn rest(self) -> &'a str {
        self.0.trim_start()
    }

    pub fn peek(self) -> Option<char> {
        self.rest().chars().next()
    }

    /// Takes everything.
    pub fn take_rest(&mut self) -> &'a str {
        std::mem::take(&mut self.0).trim()
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken;
        (taken, self.0) = rest.split_at(rest.find(|c| !wanted(c)).unwrap_or(rest.len()));
        taken
    }

    /// Takes `text`, if it comes next.
    pub fn accept(&mut self, text: &str) -> bool {
        self.rest()
            .strip_prefix(text)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    pub fn expect_end(self) -> Parsed<()> {
        self.peek()
            .map_or(Ok(()), |_| Err(self.expected("the end of the statement")))
    }

    pub fn expected(self, what: &str) -> String {
        match self.rest().trim_end() {
            "" => format!("expected {what}, found nothing"),
            rest => format!("expected {what}, found `{rest:.40}`"),
        }
    }

    /// Takes a name or a number, or nothing.
    pub fn word(&mut self) -> &'a str {
        self.take_while(is_name_char)
    }

    pub fn name(&mut self) -> Parsed<&'a str> {
        match self.peek() {
            Some(first) if is_name_char(first) && !first.is_ascii_digit() => Ok(self.word()),
            _ => Err(self.expected("a name")),
        }
    }

    /// Takes `name:`, if it comes next.
    pub fn label(&mut self) -> Option<&'a str> {
        let mut ahead = *self;
        let name = ahead.word();
        (!name.is_empty() && ahead.accept(":")).then(|| {
            *self = ahead;
            name
        })
    }

    /// Takes items that commas separate, to the end of the statement.
    pub fn list(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let mut more = self.peek().is_some();
        while more {
            item(self)?;
            more = self.accept(",");
        }
        Ok(())
    }

    /// Takes a string in double quotes.
    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        self.expect("\"")?;
        let mut bytes = Vec::new();
        loop {
            match self.next_char().ok_or("the string has no closing quote")? {
                '"' => return Ok(bytes),
                '\\' => bytes.push(self.escape()?),
                other => bytes.extend(other.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
    }

    /// Takes a string that names something.
    pub fn text(&mut self) -> Parsed<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// Takes `'c`, with or without a closing quote.
    pub fn character(&mut self) -> Parsed<i64> {
        self.expect("'")?;
        let value = match self.next_char().ok_or("expected a character after `'`")? {
            '\\' => self.escape()?.into(),
            other => u32::from(other).into(),
        };
        self.0 = self.0.strip_prefix('\'').unwrap_or(self.0);
        Ok(value)
    }

    fn next_char(&mut self) -> Option<char> {
        let mut chars = self.0.chars();
        let next = chars.next();
        self.0 = chars.as_str();
        next
    }

    /// The byte that the text after a backslash stands for.
    fn escape(&mut self) -> Parsed<u8> {
        if self.0.starts_with(|c: char| c.is_digit(8)) {
            return Ok(self.digits(8, 3));
        }
        Ok(
            match self.next_char().ok_or("nothing follows the backslash")? {
                'b' => 8,
                'f' => 12,
                'n' => b'\n',
                'r' => b'\r',
                't' => b'\t',
                'v' => 11,
                'x' | 'X' => self.digits(16, usize::MAX),
                other => other as u8,
            },
        )
    }

    fn digits(&mut self, radix: u32, most: usize) -> u8 {
        let mut value = 0u8;
        for digit in self.0.chars().map_while(|c| c.to_digit(radix)).take(most) {
            value = value.wrapping_mul(radix as u8).wrapping_add(digit as u8);
            self.next_char();
        }
        value
    }
}
