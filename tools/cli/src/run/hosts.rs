//! `--hosts` and `--hostfile`: which hosts a job has, and how its ranks are divided among them.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use moc_launch::{Error, MAX_RANKS, Placement};

use crate::files;

#[derive(Args)]
#[command(next_help_heading = "For several hosts")]
#[group(skip)]
pub struct Options {
    /// Divide the ranks among these hosts; HOST:N takes up to N of them
    #[arg(short = 'H', long, alias = "host", value_name = "HOST[:N],...")]
    hosts: Option<String>,
    /// The same from a file, with a line `HOST`, `HOST:N` or `HOST slots=N` for each
    #[arg(
        long,
        short_alias = 'f',
        aliases = ["machinefile", "default-hostfile"],
        value_name = "FILE",
        conflicts_with = "hosts"
    )]
    pub hostfile: Option<PathBuf>,
    /// Cross between hosts with this MPI: openmpi, mpich, or the path of a moc-bridge
    #[arg(long, value_name = "MPI")]
    pub bridge: Option<PathBuf>,
    /// How MPICH's `mpiexec` is to reach other hosts.
    #[arg(long, hide = true, alias = "bootstrap")]
    launcher: Option<String>,
    #[arg(long, hide = true)]
    iface: Option<String>,
}

/// A host, and how many ranks it takes if that was said.
#[derive(Debug, PartialEq)]
struct Entry {
    name: String,
    slots: Option<u32>,
}

/// Hosts, each named once.
#[derive(Debug, Default)]
pub struct Hosts(Vec<Entry>);

impl Options {
    /// The variables that stand for the options of MPICH's `mpiexec`.
    pub fn for_hydra(&self) -> impl Iterator<Item = (&str, &String)> {
        let all = [
            ("HYDRA_LAUNCHER", &self.launcher),
            ("HYDRA_IFACE", &self.iface),
        ];
        (all.into_iter()).filter_map(|(name, value)| Some((name, value.as_ref()?)))
    }

    pub fn hosts(&self) -> Result<Option<Hosts>> {
        match (&self.hosts, &self.hostfile) {
            (Some(list), _) => Hosts::from_list(list).map(Some).context("--hosts"),
            (_, Some(file)) => (files::open_text(file)
                .and_then(io::read_to_string)
                .map_err(Into::into))
            .and_then(|text| Hosts::from_file(&text).map(Some))
            .with_context(|| file.display().to_string()),
            _ => Ok(None),
        }
    }
}

impl Hosts {
    /// Hosts that another launcher has chosen.
    pub fn unnamed(count: u32) -> Self {
        let entry = |number: u32| Entry {
            name: number.to_string(),
            slots: None,
        };
        Self((0..count).map(entry).collect())
    }

    pub fn localhost() -> Self {
        let name = "localhost".into();
        Self(vec![Entry { name, slots: None }])
    }

    /// The hosts of programs that each name their own, and have so many ranks.
    pub fn of_groups<'a>(groups: impl Iterator<Item = (&'a Options, u32)>) -> Result<Self> {
        let mut all = Self::default();
        for (options, ranks) in groups {
            let hosts = options
                .hosts()?
                .context("if programs name different hosts, each must name its own")?;
            for Entry { name, slots } in hosts.used_by(ranks)?.0 {
                let earlier = all.0.iter().rev().skip(1).any(|entry| entry.name == name);
                ensure!(
                    !earlier,
                    "the ranks of a host are consecutive, so the programs on {name} must be neighbours"
                );
                all.add_slots(&name, slots);
            }
        }
        Ok(all)
    }

    /// Gives every host this many slots.
    pub fn set_slots(&mut self, slots: u32) {
        (self.0.iter_mut()).for_each(|entry| entry.slots = Some(slots));
    }

    /// The sum of the slots that have been stated.
    pub fn slots(&self) -> u32 {
        let slots = self.0.iter().filter_map(|entry| entry.slots);
        slots.fold(0, u32::saturating_add)
    }

    pub fn from_list(list: &str) -> Result<Self> {
        let mut hosts = Self::default();
        (list.split(',')).try_for_each(|word| hosts.add(word.trim(), None))?;
        Ok(hosts)
    }

    fn from_file(text: &str) -> Result<Self> {
        let mut hosts = Self::default();
        for (line, number) in text.lines().zip(1..) {
            let line = line.split('#').next().unwrap_or(line);
            (hosts.add_line(line)).with_context(|| format!("line {number}"))?;
        }
        ensure!(!hosts.0.is_empty(), "it names no host");
        Ok(hosts)
    }

    fn add_line(&mut self, line: &str) -> Result<()> {
        let mut words = line.split_whitespace();
        let (Some(host), mut slots) = (words.next(), None) else {
            return Ok(());
        };
        for word in words {
            match word.split_once('=') {
                Some(("slots" | "cpu", count)) => slots = Some(count),
                Some(("max_slots" | "max-slots", count)) => slots = slots.or(Some(count)),
                _ => bail!("expected slots=N after the host, not `{word}`"),
            }
        }
        self.add(host, slots)
    }

    fn add(&mut self, word: &str, slots: Option<&str>) -> Result<()> {
        let (name, slots) = match word.split_once(':') {
            Some((name, count)) => (name, slots.or(Some(count))),
            None => (word, slots),
        };
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._@".contains(c);
        ensure!(
            name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_allowed),
            "`{name}` is not a host's name or IPv4 address"
        );
        let parse = |count: &str| {
            let slots = count.parse::<u32>().ok().filter(|&slots| slots > 0);
            slots.with_context(|| format!("{name} needs a positive number of slots, not `{count}`"))
        };
        self.add_slots(name, slots.map(parse).transpose()?);
        Ok(())
    }

    /// A host that is named again adds its slots, or one, as with other launchers.
    fn add_slots(&mut self, name: &str, slots: Option<u32>) {
        match self.0.iter_mut().find(|entry| entry.name == name) {
            Some(entry) => {
                entry.slots = Some(entry.slots.unwrap_or(1).saturating_add(slots.unwrap_or(1)));
            }
            None => self.0.push(Entry {
                name: name.into(),
                slots,
            }),
        }
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|entry| entry.name.as_str()).collect()
    }

    /// Whether the job needs no bridge.
    pub fn is_only_localhost(&self) -> bool {
        matches!(self.names()[..], ["localhost" | "127.0.0.1"])
    }

    /// The hosts that get any of `size` ranks, each with exactly that many slots.
    pub fn used_by(mut self, size: u32) -> Result<Self> {
        let counts = self.divide(size)?;
        for (entry, count) in self.0.iter_mut().zip(counts) {
            entry.slots = Some(count);
        }
        self.0.retain(|entry| entry.slots != Some(0));
        Ok(self)
    }

    /// What [`from_list`](Self::from_list) reads.
    pub fn to_list(&self) -> String {
        let word = |Entry { name, slots }: &Entry| match slots {
            Some(slots) => format!("{name}:{slots}"),
            None => name.clone(),
        };
        self.0.iter().map(word).collect::<Vec<_>>().join(",")
    }

    pub fn place(&self, size: u32) -> Result<Placement> {
        self.divide(size).map(Placement::new)
    }

    /// Hosts with slots fill up in order, and the others share the rest evenly.
    fn divide(&self, size: u32) -> Result<Vec<u32>> {
        ensure!(size <= MAX_RANKS, Error::TooManyRanks(size));
        let (mut rest, mut counts) = (size, Vec::new());
        for entry in &self.0 {
            counts.push(entry.slots.unwrap_or(0).min(rest));
            rest -= counts[counts.len() - 1];
        }
        let open: Vec<_> = (0..self.0.len())
            .filter(|&host| self.0[host].slots.is_none())
            .collect();
        for (done, &host) in open.iter().enumerate() {
            counts[host] = rest.div_ceil((open.len() - done) as u32);
            rest -= counts[host];
        }
        ensure!(
            rest == 0,
            "{size} ranks were asked for, but the hosts have slots for {}",
            size - rest
        );
        Ok(counts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn used(list: &str, size: u32) -> String {
        let hosts = Hosts::from_list(list).and_then(|hosts| hosts.used_by(size));
        hosts.map_or_else(|error| error.to_string(), |hosts| hosts.to_list())
    }

    #[test]
    fn slots_fill_first_and_the_rest_is_shared() {
        assert_eq!(used("a,b,c", 8), "a:3,b:3,c:2");
        assert_eq!(used("a,b,c", 2), "a:1,b:1");
        assert_eq!(used("a:4,b:4", 5), "a:4,b:1");
        assert_eq!(used("a,b:1,c", 6), "a:3,b:1,c:2");
        assert_eq!(used("a,b,a", 5), "a:2,b:3");
        assert!(used("a:1,b:2", 4).ends_with("have slots for 3"));
    }

    #[test]
    fn both_peers_hostfiles_are_read() {
        let text = "# rack 1\r\na slots=2 max_slots=8\r\n\r\nb:3 # new\n\tc";
        assert_eq!(Hosts::from_file(text).unwrap().to_list(), "a:2,b:3,c");
    }

    #[test]
    fn mistakes_name_their_line() {
        for (text, cause) in [
            ("a\nb slots=0", "line 2: b needs a positive"),
            ("a 4", "line 1: expected slots=N"),
            ("-oProxy=x", "is not a host's name"),
            ("# none", "names no host"),
        ] {
            let error = format!("{:#}", Hosts::from_file(text).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
