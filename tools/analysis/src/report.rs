//! What the analysis has found, as `--json` stores it and as it is printed.

use std::fmt;

use moc_calls::Role;
use serde::Serialize;

use crate::classes::{Class, Parameter};
use crate::location::Location;

#[derive(Debug, Serialize)]
pub struct Report {
    pub format: u32,
    pub sites: Vec<CallSite>,
    pub channels: Vec<Channel>,
    pub warnings: Vec<Finding>,
    /// What would be warnings, if no function were missing.
    pub notes: Vec<Finding>,
    /// The functions that the program needs and that no file defines.
    pub missing: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct CallSite {
    pub id: usize,
    #[serde(flatten)]
    pub location: Location,
    pub function: String,
    pub call: String,
    pub reachable: bool,
    #[serde(flatten)]
    pub class: Class,
    /// `None` if the call has no datatype, or that is not known.
    pub differentiable: Option<bool>,
    pub arguments: Vec<Argument>,
    pub channels: Vec<usize>,
}

#[derive(Debug, Serialize)]
pub struct Argument {
    #[serde(flatten)]
    pub parameter: Parameter,
    /// As the source has it.
    pub expression: Option<String>,
    /// All that it may be, if that is known and little.
    pub values: Option<Vec<Constant>>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Constant {
    Number(i64),
    /// A name from `mpi.h`, or a description of a handle that the program makes.
    Name(String),
}

#[derive(Debug, Default, Serialize)]
pub struct Channel {
    pub id: usize,
    pub sends: Vec<Member>,
    pub receives: Vec<Member>,
    pub probes: Vec<Member>,
}

/// A call site, as reached by one chain of calls.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Member {
    pub site: usize,
    #[serde(flatten)]
    pub location: Location,
    pub call: String,
    /// The calls that lead to it, innermost first.
    pub via: Vec<Location>,
    pub peers: Option<Vec<Constant>>,
    pub tags: Option<Vec<Constant>>,
    pub communicators: Option<Vec<Constant>>,
    pub datatypes: Option<Vec<Constant>>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Finding {
    pub kind: Fault,
    pub site: usize,
    #[serde(flatten)]
    pub location: Location,
    pub via: Vec<Location>,
    pub channel: usize,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    UnmatchedSend,
    UnmatchedReceive,
    TypeMismatch,
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let words: Vec<_> = items.into_iter().map(|it| it.to_string()).collect();
    words.join(separator)
}

pub(crate) fn alternatives(values: &Option<Vec<Constant>>) -> String {
    values.as_ref().map_or("?".into(), |it| joined(it, " or "))
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.values, &self.expression) {
            (None, Some(expression)) => write!(f, "{}={expression}", self.parameter.name),
            (values, _) => write!(f, "{}={}", self.parameter.name, alternatives(values)),
        }
    }
}

impl fmt::Display for CallSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}: {}({})",
            self.location,
            self.call,
            joined(&self.arguments, ", ")
        )?;
        let mut facts: Vec<String> = self.class.words().into_iter().map(Into::into).collect();
        let buffers = self.arguments.iter().map(|it| &it.parameter);
        let buffers: Vec<_> = buffers
            .filter(|it| it.role == Role::Buffer.name())
            .collect();
        facts.extend(
            buffers
                .iter()
                .map(|it| format!("{} is {}", it.name, it.access())),
        );
        facts.extend(match self.differentiable {
            Some(true) => Some("differentiable".into()),
            Some(false) => Some("not differentiable".into()),
            None => (!buffers.is_empty()).then(|| "may be differentiable".into()),
        });
        facts.extend(self.channels.iter().map(|id| format!("channel {id}")));
        facts.extend((!self.reachable).then(|| "never reached".into()));
        match facts.is_empty() {
            true => Ok(()),
            false => writeln!(f, "    {}", facts.join(", ")),
        }
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "channel {}", self.id)?;
        for (side, members) in [
            ("send", &self.sends),
            ("receive", &self.receives),
            ("probe", &self.probes),
        ] {
            // A wrapper may be reached in hundreds of ways that make no difference.
            let are_alike = |a: &Member, b: &Member| {
                (a.site, &a.tags, &a.datatypes, &a.communicators)
                    == (b.site, &b.tags, &b.datatypes, &b.communicators)
            };
            for alike in members.chunk_by(are_alike) {
                let it = &alike[0];
                write!(f, "    {side:7} {} {}", it.location, it.call)?;
                for (name, values) in [
                    ("tag ", &it.tags),
                    ("", &it.datatypes),
                    ("on ", &it.communicators),
                ] {
                    if values.is_some() {
                        write!(f, ", {name}{}", alternatives(values))?;
                    }
                }
                if !it.via.is_empty() {
                    write!(f, ", via {}", joined(&it.via, " < "))?;
                }
                match alike.len() {
                    1 => writeln!(f)?,
                    all => writeln!(f, ", and by {} more", all - 1)?,
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sites.iter().try_for_each(|it| it.fmt(f))?;
        self.channels
            .iter()
            .try_for_each(|it| write!(f, "\n{it}"))?;
        writeln!(f)?;
        for (level, findings) in [("warning", &self.warnings), ("note", &self.notes)] {
            for finding in findings {
                writeln!(f, "{}: {level}: {}", finding.location, finding.message)?;
                finding
                    .via
                    .iter()
                    .try_for_each(|it| writeln!(f, "    called from {it}"))?;
            }
        }
        if !self.missing.is_empty() {
            writeln!(
                f,
                "note: no file defines {}, so other code may send and receive too; name all of the \
                 program's files to get warnings",
                joined(&self.missing, ", ")
            )?;
        }
        let counts = [
            (self.sites.len(), "call site"),
            (self.channels.len(), "channel"),
            (self.warnings.len(), "warning"),
        ];
        let plural = |(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        writeln!(f, "{}", joined(counts.map(plural), ", "))
    }
}
