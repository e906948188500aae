//! Reading a machine's description.
//!
//! A file names a built-in machine as its `base`, and gives the parameters that differ: as bare
//! numbers, or as tables of a `value` and its `source` or `estimate`.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{MachineSpec, PARAMETERS, Parameter, Provenance};

/// The first of these gives every parameter, and is the base of a file that names none.
const BUILT_IN: [(&str, &str); 3] = [
    ("cell", include_str!("../../machines/cell.toml")),
    ("ps3", include_str!("../../machines/ps3.toml")),
    ("powerxcell", include_str!("../../machines/powerxcell.toml")),
];

const FORMAT_VERSION: u32 = 1;
const LARGEST_FILE: u64 = 1 << 20;

/// Why a machine could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    /// The name is neither a machine's nor a file's.
    #[error("there is no machine `{0}`: choose {names}, or give a TOML file", names = names())]
    Unknown(String),
    /// The file could not be read.
    #[error("cannot read the machine file {path}: {source}")]
    Read {
        /// The file.
        path: String,
        /// The cause.
        source: io::Error,
    },
    /// The file has a mistake.
    #[error("{path}:{line}: {message}")]
    Invalid {
        /// The file.
        path: String,
        /// The line, from 1.
        line: usize,
        /// The mistake.
        message: String,
    },
}

/// A mistake, and the bytes of the file where it is.
type Mistake = (Range<usize>, String);

fn names() -> String {
    BUILT_IN.map(|(name, _)| name).join(", ")
}

fn built_in(name: &str) -> Option<&'static str> {
    let found = BUILT_IN.iter().find(|(known, _)| *known == name);
    found.map(|&(_, text)| text)
}

impl MachineSpec {
    /// The built-in machine of this name, or else the one in the file at this path.
    pub fn open(name: &str) -> Result<MachineSpec, SpecError> {
        if let Some(text) = built_in(name) {
            return MachineSpec::parse(name, text);
        }
        let mut bytes = Vec::new();
        match File::open(name).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes)) {
            Ok(_) => MachineSpec::parse(name, &String::from_utf8_lossy(&bytes)),
            Err(_) if !name.contains(['.', '/']) => Err(SpecError::Unknown(name.into())),
            Err(source) => Err(SpecError::Read {
                path: name.into(),
                source,
            }),
        }
    }

    /// The machine that `text` describes.
    pub fn parse(name: &str, text: &str) -> Result<MachineSpec, SpecError> {
        let mut spec = MachineSpec {
            name: name.into(),
            ..MachineSpec::blank()
        };
        let applied = spec.apply(BUILT_IN[0].1).and_then(|()| spec.apply(text));
        applied
            .map(|()| spec)
            .map_err(|(place, message)| SpecError::Invalid {
                path: name.into(),
                line: 1 + text
                    .bytes()
                    .take(place.start)
                    .filter(|&byte| byte == b'\n')
                    .count(),
                message,
            })
    }

    fn apply(&mut self, text: &str) -> Result<(), Mistake> {
        if text.contains('\0') {
            return Err((0..0, "this is not UTF-8 text; save it as UTF-8".into()));
        }
        let table = DeTable::parse(text).map_err(|error| {
            let place = error.span().unwrap_or_default();
            let start = text[..place.start]
                .rfind('\n')
                .map_or(0, |newline| newline + 1);
            let line: String = text[start..]
                .split(['\r', '\n'])
                .next()
                .unwrap_or("")
                .chars()
                .take(60)
                .collect();
            (
                place,
                format!("{}, in `{}`", error.message().trim_end(), line.trim()),
            )
        })?;
        let mut entries: Vec<_> = table.get_ref().iter().collect();
        entries.sort_by_key(|(key, _)| (key.get_ref() != "base", key.span().start));
        for (key, value) in entries {
            match key.get_ref().as_ref() {
                "base" => {
                    let base = value.get_ref().as_str().and_then(built_in);
                    let wrong = || (value.span(), format!("`base` must be one of {}", names()));
                    self.apply(base.ok_or_else(wrong)?)?;
                }
                "version" if number(value.get_ref()) == Some(FORMAT_VERSION) => {}
                "version" => {
                    let message = format!("this MOC reads only `version = {FORMAT_VERSION}`");
                    return Err((value.span(), message));
                }
                name => match PARAMETERS.iter().find(|parameter| parameter.key == name) {
                    Some(parameter) => self.set(parameter, value, text)?,
                    None => return Err((key.span(), unknown_key(name))),
                },
            }
        }
        Ok(())
    }

    fn set(
        &mut self,
        parameter: &Parameter,
        mut value: &Spanned<DeValue>,
        text: &str,
    ) -> Result<(), Mistake> {
        let Parameter { key, range, field } = parameter;
        self.provenance.remove(key);
        if let Some(table) = value.get_ref().as_table() {
            for (label, note) in table {
                let provenance = match (label.get_ref().as_ref(), note.get_ref().as_str()) {
                    ("value", _) => continue,
                    ("source", Some(note)) => Provenance::Source(note.into()),
                    ("estimate", Some(note)) => Provenance::Estimate(note.into()),
                    (other, _) => {
                        let expected = "a `value`, and a string as `source` or `estimate`";
                        return Err((
                            label.span(),
                            format!("`{key}` takes {expected}, not this `{other}`"),
                        ));
                    }
                };
                self.provenance.insert(key, provenance);
            }
            value = table
                .get("value")
                .ok_or_else(|| (value.span(), format!("`{key}` has no `value`")))?;
        }
        *field(self) = number(value.get_ref())
            .filter(|number| range.contains(number))
            .ok_or_else(|| {
                let (least, most, given) = (range.start(), range.end(), &text[value.span()]);
                (
                    value.span(),
                    format!("`{key}` must be a whole number from {least} to {most}, not {given}"),
                )
            })?;
        Ok(())
    }
}

fn number(value: &DeValue) -> Option<u32> {
    let integer = value.as_integer()?;
    u32::from_str_radix(integer.as_str(), integer.radix()).ok()
}

fn unknown_key(name: &str) -> String {
    let lower = name.to_lowercase();
    let likeness = |key: &&str| (1000.0 * strsim::jaro_winkler(&lower, key)) as u32;
    let closest = PARAMETERS
        .iter()
        .map(|parameter| parameter.key)
        .max_by_key(likeness);
    match closest.filter(|key| likeness(key) > 800) {
        Some(key) => format!("a machine has no parameter `{name}`; did you mean `{key}`?"),
        None => format!("a machine has no parameter `{name}`"),
    }
}
