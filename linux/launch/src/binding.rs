//! Which CPUs each of a host's ranks may run on, by Open MPI's three steps.
//!
//! *Mapping* deals the ranks out to the objects of one level, and gives each a slot there: a core,
//! or several. *Ranking* numbers the slots. *Binding* widens each slot to the objects that hold it.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::str::FromStr;

use super::Error;
use super::topology::{Cpu, Level, Topology, objects};

/// The value of `--map-by`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MapBy {
    /// `None` is `slot`: each rank takes the next free one.
    pub level: Option<Level>,
    /// With `ppr:N`, an object gets this many ranks before the next one gets any.
    pub per_object: Option<NonZeroU32>,
    /// With `PE=N`, the number of cores in a slot.
    width: Option<NonZeroU32>,
}

/// The value of `--rank-by`: ranks are numbered round robin over these. `None` is over the slots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankBy(pub Option<Level>);

/// The value of `--bind-to`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BindTo {
    level: Level,
    /// With MPICH's `core:N`, the number of cores in a slot.
    width: Option<NonZeroU32>,
}

/// What the user has asked for. By default no rank is bound.
#[derive(Clone, Copy, Debug, Default)]
pub struct Binding {
    pub map_by: Option<MapBy>,
    pub rank_by: Option<RankBy>,
    pub bind_to: Option<BindTo>,
    /// Whether slots are made of hardware threads, and not of cores.
    pub counts_hwthreads: bool,
}

fn count(text: &str) -> Result<NonZeroU32, String> {
    (text.parse()).map_err(|_| format!("`{text}` is not a positive number"))
}

fn unsupported<T>(qualifier: &str) -> Result<T, String> {
    Err(format!("MOC does not support the qualifier `{qualifier}`"))
}

impl FromStr for MapBy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let mut words = text.split([':', ',']);
        let mut next = || words.next().unwrap_or_default();
        let mut map_by = Self::default();
        match next() {
            "" | "slot" => {}
            "ppr" => {
                (map_by.per_object, map_by.level) = (Some(count(next())?), Some(next().parse()?))
            }
            level => map_by.level = Some(level.parse()?),
        }
        for word in words {
            match word.strip_prefix("pe=") {
                Some(width) => map_by.width = Some(count(width)?),
                None if word == "oversubscribe" => {}
                None => return unsupported(word),
            }
        }
        Ok(map_by)
    }
}

impl FromStr for RankBy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match &*text.to_lowercase() {
            "slot" | "fill" => Ok(Self(None)),
            level => Ok(Self(Some(level.parse()?))),
        }
    }
}

impl FromStr for BindTo {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let mut words = text.split([':', ',']);
        let level = match words.next().unwrap_or_default() {
            "none" => Level::Node,
            level => level.parse()?,
        };
        let mut width = None;
        for word in words {
            match word.parse() {
                Ok(count) if level >= Level::Core => width = Some(count),
                _ if matches!(word, "overload-allowed" | "if-supported") => {}
                _ => return unsupported(word),
            }
        }
        Ok(Self { level, width })
    }
}

impl Binding {
    /// The CPUs of each of a host's `ranks` ranks, or no list at all if they are not to be bound.
    pub fn cpus(&self, topology: &Topology, ranks: u32) -> Result<Vec<Vec<usize>>, Error> {
        let level = self.bound_level(topology, ranks);
        if level == Level::Node {
            return Ok(Vec::new());
        }
        let mut slots = self.map(topology, ranks)?;
        if let Some(RankBy(level)) = self.rank_by {
            rank(&mut slots, level.unwrap_or(self.unit()));
        }
        let widen = |slot: Vec<Cpu>| {
            let is_near = |cpu: &&Cpu| slot.iter().any(|it| it.object(level) == cpu.object(level));
            topology
                .0
                .iter()
                .filter(is_near)
                .map(|cpu| cpu.number())
                .collect()
        };
        Ok(slots.into_iter().map(widen).collect())
    }

    /// What slots are made of.
    fn unit(&self) -> Level {
        let levels = [
            self.map_by.and_then(|it| it.level),
            self.bind_to.map(|it| it.level),
        ];
        match self.counts_hwthreads || levels.contains(&Some(Level::HwThread)) {
            true => Level::HwThread,
            false => Level::Core,
        }
    }

    /// Without `--bind-to`, a mapping binds to its own objects, unless ranks would share cores.
    fn bound_level(&self, topology: &Topology, ranks: u32) -> Level {
        match (self.bind_to, self.map_by.unwrap_or_default()) {
            (Some(bind_to), _) => bind_to.level,
            (_, MapBy { width: Some(_), .. }) => self.unit(),
            (
                _,
                MapBy {
                    level: Some(level), ..
                },
            ) if ranks <= topology.count(self.unit()) => level,
            _ => Level::Node,
        }
    }

    /// Gives each rank a slot. An object whose slots are all taken starts again with its first.
    fn map(&self, topology: &Topology, ranks: u32) -> Result<Vec<Vec<Cpu>>, Error> {
        let map_by = self.map_by.unwrap_or(MapBy {
            level: self.bind_to.map(|it| it.level),
            ..MapBy::default()
        });
        let width = map_by.width.or(self.bind_to.and_then(|it| it.width));
        let (unit, width) = (self.unit(), width.map_or(1, |it| it.get() as usize));
        let level = map_by.level.filter(|&level| level < unit || width == 1);
        let homes = objects(&topology.0, level.unwrap_or(Level::Node));
        let slot = |rank: usize| {
            let (home, turn) = match map_by.per_object.map(|it| it.get() as usize) {
                Some(each) => (rank / each, rank % each),
                None => (rank, rank / homes.len()),
            };
            let units = objects(homes[home % homes.len()], unit);
            if width > units.len() {
                return Err(Error::SlotTooWide(width, units.len()));
            }
            let taken = (turn * width..).take(width);
            Ok(taken
                .flat_map(|it| units[it % units.len()])
                .copied()
                .collect())
        };
        (0..ranks as usize).map(slot).collect()
    }
}

/// Orders slots so that consecutive ones lie in different objects of `level`.
fn rank(slots: &mut Vec<Vec<Cpu>>, level: Level) {
    slots.sort();
    let mut taken = HashMap::new();
    let with_turn = |slot: Vec<Cpu>| {
        let turn = taken.entry(slot[0].object(level)).or_insert(0);
        *turn += 1;
        (*turn, slot)
    };
    let mut turns: Vec<_> = slots.drain(..).map(with_turn).collect();
    turns.sort();
    slots.extend(turns.into_iter().map(|(_, slot)| slot));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The CPUs of each rank on two packages of two cores, where core *n* has CPUs *n* and *n* + 4.
    fn bound(map_by: &str, rank_by: &str, bind_to: &str, ranks: u32) -> String {
        fn given<T: FromStr<Err = String>>(text: &str) -> Option<T> {
            (!text.is_empty()).then(|| text.parse().unwrap())
        }
        let cpu = |number: usize| {
            let (package, core) = (number % 4 / 2, number % 4);
            Cpu([0, package, package, package, core, core, core, number])
        };
        let topology = Topology([0, 4, 1, 5, 2, 6, 3, 7].map(cpu).into());
        let binding = Binding {
            map_by: given(map_by),
            rank_by: given(rank_by),
            bind_to: given(bind_to),
            counts_hwthreads: false,
        };
        let digits = |cpus: &Vec<usize>| cpus.iter().map(usize::to_string).collect::<String>();
        match binding.cpus(&topology, ranks) {
            Ok(ranks) => ranks.iter().map(digits).collect::<Vec<_>>().join(" "),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn binding_alone_takes_the_objects_in_turn() {
        assert_eq!(bound("", "", "core", 5), "04 15 26 37 04");
        assert_eq!(bound("", "", "hwthread", 3), "0 4 1");
        assert_eq!(bound("", "", "socket", 2), "0415 2637");
        assert_eq!(bound("", "", "core:2", 2), "0415 2637");
    }

    #[test]
    fn mapping_chooses_the_slots() {
        assert_eq!(bound("socket", "", "core", 4), "04 26 15 37");
        assert_eq!(bound("ppr:2:socket", "", "core", 4), "04 15 26 37");
        assert_eq!(bound("core", "", "hwthread", 5), "0 1 2 3 4");
        assert_eq!(bound("slot:PE=2", "", "", 2), "0415 2637");
        assert_eq!(bound("numa", "", "", 3), "0415 2637 0415");
        assert!(bound("socket:PE=3", "", "", 1).contains("only 2"));
    }

    #[test]
    fn ranking_numbers_the_slots() {
        assert_eq!(bound("socket", "core", "core", 4), "04 15 26 37");
        assert_eq!(bound("ppr:2:socket", "socket", "core", 4), "04 26 15 37");
    }

    #[test]
    fn no_rank_is_bound_unless_that_is_asked_for() {
        assert_eq!(bound("", "", "", 2), "");
        assert_eq!(bound("core", "", "none", 2), "");
        assert_eq!(bound("ppr:2:node", "", "", 2), "");
        assert_eq!(bound("core:OVERSUBSCRIBE", "", "", 5), "");
    }
}
