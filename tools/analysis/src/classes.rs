//! The table of calls as `moc calls` shows it.

use std::fmt;

use moc_calls::{Argument, Call, Role};
use serde::Serialize;

use crate::FORMAT;

/// What kind of call it is.
#[derive(Clone, Debug, Serialize)]
pub struct Class {
    pub point_to_point: bool,
    pub sends: bool,
    pub receives: bool,
    pub probes: bool,
    pub collective: bool,
    pub reduction: bool,
    pub non_blocking: bool,
    pub persistent: bool,
    pub makes_communicator: bool,
    pub frees_communicator: bool,
    /// Every call is. The format has the field.
    pub supported: bool,
}

impl Class {
    pub(crate) fn of(call: &Call) -> Self {
        Self {
            point_to_point: call.is_point_to_point(),
            sends: call.sends(),
            receives: call.receives(),
            probes: call.probes(),
            collective: call.is_collective(),
            reduction: call.is_reduction(),
            non_blocking: call.is_non_blocking(),
            persistent: call.is_persistent(),
            makes_communicator: call.makes_communicator(),
            frees_communicator: call.frees_communicator(),
            supported: true,
        }
    }

    pub(crate) fn words(&self) -> Vec<&'static str> {
        let words = [
            (self.point_to_point, "point-to-point"),
            (self.sends, "send"),
            (self.receives, "receive"),
            (self.probes, "probe"),
            (self.collective, "collective"),
            (self.reduction, "reduction"),
            (self.non_blocking, "non-blocking"),
            (self.persistent, "persistent"),
            (self.makes_communicator, "makes a communicator"),
            (self.frees_communicator, "frees a communicator"),
        ];
        words.iter().filter(|it| it.0).map(|it| it.1).collect()
    }
}

/// What an argument is for, and what the call does with it.
#[derive(Clone, Debug, Serialize)]
pub struct Parameter {
    pub name: &'static str,
    pub role: &'static str,
    pub read: bool,
    pub written: bool,
}

impl Parameter {
    pub(crate) fn of(call: &Call, argument: &Argument) -> Self {
        Self {
            name: argument.name,
            role: argument.role().name(),
            read: call.access(argument).reads(),
            written: call.access(argument).writes(),
        }
    }

    pub(crate) fn access(&self) -> &'static str {
        match (self.read, self.written) {
            (true, true) => "read and written",
            (true, false) => "read",
            (false, _) => "written",
        }
    }
}

#[derive(Serialize)]
struct Entry {
    name: String,
    area: &'static str,
    prototype: String,
    #[serde(flatten)]
    class: Class,
    arguments: Vec<Parameter>,
}

/// Every `MPI_` and `MOC_` call, classified.
#[derive(Serialize)]
pub struct Catalogue {
    format: u32,
    calls: Vec<Entry>,
}

impl Catalogue {
    /// The calls with these names, in any case and with or without a prefix, or else all calls.
    /// The error is a name that no call has.
    pub fn new(names: &[String]) -> Result<Self, &str> {
        let mut calls = Vec::new();
        for call in moc_calls::calls() {
            for prefix in call.prefixes().iter().filter(|&&it| it != "PMPI_") {
                calls.push(Entry {
                    name: format!("{prefix}{}", call.name),
                    area: call.area,
                    prototype: call.prototype(prefix),
                    class: Class::of(&call),
                    arguments: call
                        .arguments
                        .iter()
                        .map(|it| Parameter::of(&call, it))
                        .collect(),
                });
            }
        }
        let is_named = |entry: &Entry, name: &str| {
            let forms = [&entry.name, &entry.name[4..], &format!("P{}", entry.name)];
            forms.iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        if let Some(name) = names
            .iter()
            .find(|name| !calls.iter().any(|it| is_named(it, name)))
        {
            return Err(name);
        }
        calls.retain(|it| names.is_empty() || names.iter().any(|name| is_named(it, name)));
        Ok(Self {
            format: FORMAT,
            calls,
        })
    }
}

impl fmt::Display for Catalogue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for entry in &self.calls {
            match entry.class.words().join(", ").as_str() {
                "" => writeln!(f, "{}", entry.name)?,
                words => writeln!(f, "{}: {words}", entry.name)?,
            }
            for it in &entry.arguments {
                let role = if it.role == Role::Other.name() {
                    ""
                } else {
                    it.role
                };
                writeln!(f, "    {:24} {role:13} {}", it.name, it.access())?;
            }
        }
        Ok(())
    }
}
