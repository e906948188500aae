//! Deciding which statements are assembled: conditions, repetitions, macros and included files.

use std::collections::HashMap;
use std::rc::Rc;

use super::cursor::Cursor;
use super::macros::{self, Bindings, Macro};
use super::source::{self, Location, Statement};
use super::unit::Unit;
use super::{Error, Parsed};

/// These stop a runaway source. A local store holds 65,536 instructions.
const MAX_DEPTH: u32 = 400;
const MAX_STEPS: usize = 2_000_000;

/// What follows a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Next,
    LeaveMacro,
    End,
}

/// A mistake, which has its place once it has left its own statement.
enum Failure {
    Here(String),
    Placed(Error),
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Self {
        Self::Here(message.into())
    }
}

type Outcome = Result<Flow, Failure>;

pub(super) struct Expander<'a, 'b> {
    unit: &'a mut Unit<'b>,
    macros: HashMap<String, Rc<Macro>>,
    /// How many macros have been called: the value of `\@`.
    calls: u32,
    depth: u32,
    steps: usize,
    unresolved: Option<Location>,
}

impl<'a, 'b> Expander<'a, 'b> {
    pub fn new(unit: &'a mut Unit<'b>) -> Self {
        Self {
            unit,
            macros: HashMap::new(),
            calls: 0,
            depth: 0,
            steps: 0,
            unresolved: None,
        }
    }

    /// Makes one pass. Returns the first statement that needs another.
    pub fn run(mut self, statements: &[Statement]) -> Result<Option<Location>, Error> {
        self.sequence(statements)?;
        if let Some(last) = statements.last() {
            (self.unit.pad_sections()).map_err(|message| last.location.error(message))?;
        }
        Ok(self.unresolved)
    }

    fn sequence(&mut self, mut rest: &[Statement]) -> Result<Flow, Error> {
        while let Some(Statement { text, location }) = rest.split_off_first() {
            let flow = self
                .statement(text, &mut rest)
                .map_err(|failure| match failure {
                    Failure::Here(message) => location.error(message),
                    Failure::Placed(error) => error,
                })?;
            if self.unit.symbols.met_pending {
                self.unresolved.get_or_insert_with(|| location.clone());
            }
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn nested(&mut self, body: &[Statement]) -> Outcome {
        self.steps += 1 + body.len();
        if self.depth == MAX_DEPTH {
            return Err(format!("macros and blocks are nested over {MAX_DEPTH} deep").into());
        } else if self.steps > MAX_STEPS {
            return Err(format!("the source expands to over {MAX_STEPS} statements").into());
        }
        self.depth += 1;
        let flow = self.sequence(body).map_err(Failure::Placed);
        self.depth -= 1;
        flow
    }

    /// Carries out `text`. A directive that opens a block takes the block from `rest`.
    fn statement(&mut self, text: &str, rest: &mut &[Statement]) -> Outcome {
        let cursor = &mut Cursor::new(text);
        while let Some(label) = cursor.label() {
            self.unit.symbols.define_label(label, self.unit.here())?;
        }
        if cursor.peek().is_none() {
            return Ok(Flow::Next);
        }
        let word = cursor
            .name()
            .map_err(|_| cursor.expected("an instruction or a directive"))?;
        match word.to_lowercase().as_str() {
            _ if cursor.accept("=") => self.unit.assign(word, cursor)?,
            ".macro" => {
                let name = cursor.name()?.to_lowercase();
                let (body, _) = block(rest, |word| word == ".macro", &[".endm"])?;
                self.macros.insert(name, Rc::new(Macro::new(cursor, body)?));
            }
            ".purgem" => _ = self.macros.remove(&cursor.name()?.to_lowercase()),
            ".exitm" => return Ok(Flow::LeaveMacro),
            ".end" => return Ok(Flow::End),
            ".include" => {
                let name = cursor.text()?;
                let text = self.unit.read(&name)?;
                return self.nested(&source::split(&name, &String::from_utf8_lossy(&text)));
            }
            name if is_repetition(name) => return self.repeat(name, cursor, rest),
            name if is_condition(name) => return self.choose(name, *cursor, rest),
            name @ (".endm" | ".endr" | ".endif" | ".else" | ".elseif") => {
                return Err(format!("`{name}` is outside any block").into());
            }
            name if self.macros.contains_key(name) => return self.call(name, cursor),
            name if name.starts_with('.') => self.unit.directive(name, cursor)?,
            name => self.unit.instruction(name, cursor)?,
        }
        cursor.expect_end()?;
        Ok(Flow::Next)
    }

    fn call(&mut self, name: &str, cursor: &mut Cursor) -> Outcome {
        let called = self.macros[name].clone();
        let mut bindings = called
            .bind(cursor)
            .map_err(|why| format!("macro `{name}`: {why}"))?;
        bindings.push(("@".to_owned(), self.calls.to_string()));
        self.calls += 1;
        match self.nested(&macros::substitute(&called.body, &bindings)?)? {
            Flow::End => Ok(Flow::End),
            _ => Ok(Flow::Next),
        }
    }

    fn repeat(&mut self, name: &str, cursor: &mut Cursor, rest: &mut &[Statement]) -> Outcome {
        let (body, _) = block(rest, is_repetition, &[".endr"])?;
        let (mut count, mut rounds) = (1, Vec::<Bindings>::new());
        if name == ".rept" {
            count = self.unit.constant(cursor)?;
            rounds.push(Bindings::new());
        } else {
            let parameter = cursor.name()?;
            let mut bind = |text| rounds.push(vec![(parameter.to_owned(), text)]);
            while cursor.accept(",") || cursor.peek().is_some() {
                match (name, macros::argument(cursor)) {
                    (".irpc", text) => text.chars().map(String::from).for_each(&mut bind),
                    (_, text) => bind(text),
                }
            }
        }
        cursor.expect_end()?;
        for bindings in &rounds {
            let body = macros::substitute(body, bindings)?;
            for _ in 0..count {
                match self.nested(&body)? {
                    Flow::Next => {}
                    flow => return Ok(flow),
                }
            }
        }
        Ok(Flow::Next)
    }

    fn choose(&mut self, name: &str, cursor: Cursor, rest: &mut &[Statement]) -> Outcome {
        let mut holds = self.holds(name, cursor)?;
        let mut chosen = None;
        loop {
            let (body, closer) = block(rest, is_condition, &[".endif", ".else", ".elseif"])?;
            chosen = chosen.or(holds.then_some(body));
            match keyword(closer) {
                (word, _) if word == ".endif" => return self.nested(chosen.unwrap_or_default()),
                (word, _) if word == ".else" => holds = true,
                (_, cursor) => holds = chosen.is_none() && self.holds(".if", cursor)?,
            }
        }
    }

    fn holds(&mut self, name: &str, mut cursor: Cursor) -> Parsed<bool> {
        let cursor = &mut cursor;
        let holds = match name {
            ".ifdef" => self.unit.symbols.values.contains_key(cursor.name()?),
            ".ifndef" | ".ifnotdef" => !self.unit.symbols.values.contains_key(cursor.name()?),
            ".ifb" | ".ifnb" => cursor.take_rest().is_empty() == (name == ".ifb"),
            ".ifc" | ".ifnc" => {
                let (a, b) = cursor
                    .take_rest()
                    .split_once(',')
                    .ok_or("expected two strings")?;
                (a.trim() == b.trim()) == (name == ".ifc")
            }
            ".if" | ".ifne" => self.unit.constant(cursor)? != 0,
            ".ifeq" => self.unit.constant(cursor)? == 0,
            ".ifgt" => self.unit.constant(cursor)? > 0,
            ".ifge" => self.unit.constant(cursor)? >= 0,
            ".iflt" => self.unit.constant(cursor)? < 0,
            ".ifle" => self.unit.constant(cursor)? <= 0,
            _ => return Err(format!("unknown directive `{name}`")),
        };
        cursor.expect_end().map(|()| holds)
    }
}

fn is_repetition(word: &str) -> bool {
    matches!(word, ".rept" | ".irp" | ".irpc")
}

fn is_condition(word: &str) -> bool {
    word.starts_with(".if")
}

/// The first word of a statement after its labels, and what follows it.
fn keyword(statement: &Statement) -> (String, Cursor<'_>) {
    let mut cursor = Cursor::new(&statement.text);
    while cursor.label().is_some() {}
    (cursor.word().to_lowercase(), cursor)
}

/// Takes the statements before one of `closers`, and that one. An inner block starts with a word
/// that `opens`, and ends with the first of `closers`.
fn block<'a>(
    rest: &mut &'a [Statement],
    opens: fn(&str) -> bool,
    closers: &[&str],
) -> Parsed<(&'a [Statement], &'a Statement)> {
    let mut depth = 0;
    for (position, statement) in rest.iter().enumerate() {
        let (word, _) = keyword(statement);
        if depth == 0 && closers.contains(&word.as_str()) {
            if Cursor::new(&statement.text).label().is_some() {
                return Err(format!("the label before `{word}` needs a line of its own"));
            }
            let body = &rest[..position];
            *rest = &rest[position + 1..];
            return Ok((body, statement));
        }
        depth += i32::from(opens(&word)) - i32::from(word == closers[0]);
    }
    Err(format!("this block has no `{}`", closers[0]))
}
