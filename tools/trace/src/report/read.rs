//! Reading a trace an event at a time, so that its size does not matter.

use std::fmt;
use std::io::{self, BufReader, Read};

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::model::Model;
use crate::format::{self, Header};

/// Far more than a job can have, and few enough to draw.
const MOST_RANKS: u32 = 1 << 16;

#[derive(Deserialize)]
pub struct Event {
    pub ph: char,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub cat: String,
    pub pid: u32,
    #[serde(default)]
    pub tid: u32,
    #[serde(default)]
    pub ts: f64,
    #[serde(default)]
    pub dur: f64,
    #[serde(default)]
    pub id: u64,
    #[serde(default)]
    pub args: Map<String, Value>,
}

pub fn read(title: &str, trace: impl Read) -> io::Result<Model> {
    let mut model = Model::new(title);
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(trace));
    let outcome = (json.deserialize_map(Trace(&mut model))).and_then(|()| json.end());
    // A later version may differ in any way, so that is the better explanation.
    let cause = match (&model.header, outcome) {
        (_, Err(error)) if error.is_io() => return Err(error.into()),
        (Some(Header { version, .. }), _) if *version > format::VERSION => format!(
            "the trace has version {version}, and this moc reads up to version {}",
            format::VERSION
        ),
        (Some(_), Ok(())) => return Ok(model.finish()),
        (Some(_), Err(error)) => format!("the trace is damaged: {error}"),
        (None, Err(error)) => format!("not a trace from `moc run --trace`: {error}"),
        (None, Ok(())) => "not a trace from `moc run --trace`: it has no otherData".into(),
    };
    Err(io::Error::new(io::ErrorKind::InvalidData, cause))
}

struct Trace<'a>(&'a mut Model);

impl<'de> Visitor<'de> for Trace<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut has_events = false;
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "otherData" => {
                    let header: Header = map.next_value()?;
                    if header.format != format::NAME || header.version == 0 {
                        return Err(de::Error::custom("it is in another format"));
                    }
                    let ranks = self.0.header.insert(header).ranks;
                    if !(1..=MOST_RANKS).contains(&ranks) {
                        return Err(de::Error::custom(format!("it has {ranks} ranks")));
                    }
                }
                "traceEvents" => has_events = map.next_value_seed(Events(self.0)).map(|()| true)?,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        (has_events.then_some(())).ok_or_else(|| de::Error::missing_field("traceEvents"))
    }
}

struct Events<'a>(&'a mut Model);

impl<'de> DeserializeSeed<'de> for Events<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Events<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element()? {
            self.0.add(event).map_err(de::Error::custom)?;
        }
        Ok(())
    }
}
