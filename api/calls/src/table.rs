//! Reads the table of calls, which is `table.txt`.
//!
//! A line in square brackets begins an area, and an indented line continues the one before. A row
//! is `Name(arguments)`, as [`crate::argument`] describes them, and any of:
//!
//! | Word | Meaning |
//! |---|---|
//! | `moc`, `moc-only` | `moc.h` has the call too, or alone |
//! | `anytime` | it needs no `MPI_Init`, and any thread may make it without the lock |
//! | `collective` | the row also stands for `Iname` and `Name_init` |
//! | `-> T` | it returns a `T` and no error code |
//! | `= body` | its body is not named after it |

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use crate::argument::c_type;
use crate::{Argument, Call, Faces, Form};

const TABLE: &str = include_str!("../table.txt");

/// Every call that the library exports, in the order of the headers and the manual.
pub fn calls() -> impl Iterator<Item = Call> {
    rows(TABLE).flat_map(Row::calls)
}

struct Row {
    area: &'static str,
    name: &'static str,
    arguments: Vec<&'static str>,
    words: Vec<&'static str>,
}

fn rows(table: &'static str) -> impl Iterator<Item = Row> {
    let mut area = "";
    let lines = split_outside_parentheses(table, '\n');
    lines
        .filter(|line| !line.starts_with('#'))
        .filter_map(move |line| {
            if line.starts_with('[') {
                area = line.trim_matches(['[', ']']);
            }
            let (name, rest) = line.split_once('(')?;
            let (arguments, words) = rest.rsplit_once(')')?;
            let arguments = split_outside_parentheses(arguments, ',').filter(|&it| it != "void");
            let words = words.split_whitespace().collect();
            Some(Row {
                area,
                name,
                arguments: arguments.collect(),
                words,
            })
        })
}

fn split_outside_parentheses(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let splits_here = move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0 && character == separator
    };
    text.split(splits_here)
        .map(str::trim)
        .filter(|it| !it.is_empty())
}

impl Row {
    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    fn word_after(&self, sign: &str) -> Option<&'static str> {
        self.words
            .iter()
            .copied()
            .skip_while(|&word| word != sign)
            .nth(1)
    }

    fn calls(self) -> Vec<Call> {
        let forms = match self.has("collective") {
            true => vec![Form::Blocking, Form::Immediate, Form::Persistent],
            false => vec![Form::Plain],
        };
        let mut calls = Vec::new();
        for form in forms {
            let [narrow, large] = [false, true].map(|is_large| self.call(form, is_large));
            let mut pairs = narrow.arguments.iter().zip(&large.arguments);
            let differ = pairs.any(|(narrow, large)| narrow.declaration != large.declaration);
            calls.push(narrow);
            calls.extend((differ && !self.has("moc-only")).then_some(large));
        }
        calls
    }

    fn call(&self, form: Form, is_large: bool) -> Call {
        let lowercase = self.name.to_lowercase();
        let (name, more_arguments): (String, &[&str]) = match form {
            Form::Immediate => (format!("I{lowercase}"), &["request: *Request"]),
            Form::Persistent => (
                format!("{}_init", self.name),
                &["info: hints", "request: *Request"],
            ),
            _ => (self.name.into(), &[]),
        };
        let faces = match form {
            _ if self.has("moc-only") => Faces::Moc,
            Form::Plain | Form::Blocking if self.has("moc") && !is_large => Faces::Both,
            _ => Faces::Mpi,
        };
        let body = self.word_after("=").map_or(lowercase, String::from);
        let returns = self.word_after("->").map(|word| c_type(word, is_large));
        let arguments = self.arguments.iter().chain(more_arguments);
        Call {
            name: if is_large { name + "_c" } else { name },
            area: self.area,
            arguments: arguments
                .map(|text| Argument::parse(text, is_large))
                .collect(),
            faces,
            form,
            any_time: self.has("anytime") || returns.is_some(),
            returns,
            is_large,
            body,
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeSet;

    use super::*;
    use crate::CallId;

    #[test]
    fn the_table_has_each_of_the_abis_functions_once() {
        let ids: Vec<_> = calls()
            .filter(|it| it.faces != Faces::Moc)
            .map(|it| CallId::of(&it.name))
            .collect();
        assert_eq!(ids.len(), 662);
        assert_eq!(BTreeSet::from_iter(&ids).len(), ids.len());
    }

    #[test]
    fn a_collective_has_six_forms() {
        let call = CallId::of("Bcast_init_c").call().unwrap();
        assert_eq!(
            call.prototype("MPI_"),
            "int MPI_Bcast_init_c(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, \
             MPI_Comm comm, MPI_Info info, MPI_Request *request)"
        );
        assert_eq!(calls().filter(|it| it.body.ends_with("bcast")).count(), 6);
    }
}
