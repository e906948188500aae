//! The kernel's view of this host: which hardware threads share a core, a cache or a package.

use std::fs;
use std::path::Path;
use std::str::FromStr;

use nix::sched::{CpuSet, sched_getaffinity};
use nix::unistd::Pid;

use super::{Attempt, Error};

/// A kind of part of a host, from the largest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Node,
    Package,
    Numa,
    L3Cache,
    L2Cache,
    L1Cache,
    Core,
    HwThread,
}

impl FromStr for Level {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name {
            "node" | "board" => Self::Node,
            "package" | "socket" => Self::Package,
            "numa" => Self::Numa,
            "l3cache" => Self::L3Cache,
            "l2cache" => Self::L2Cache,
            "l1cache" => Self::L1Cache,
            "core" => Self::Core,
            "hwthread" => Self::HwThread,
            _ => Err(format!(
                "`{name}` is not hwthread, core, l1cache, l2cache, l3cache, numa, socket or node"
            ))?,
        })
    }
}

/// A hardware thread: for each [`Level`], a number that identifies the object that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cpu(pub [usize; Level::HwThread as usize + 1]);

impl Cpu {
    pub fn object(self, level: Level) -> usize {
        self.0[level as usize]
    }

    /// The number by which the kernel knows it.
    pub fn number(self) -> usize {
        self.object(Level::HwThread)
    }

    /// Where `/sys` is silent, a CPU is a core of its own, and all share one package.
    fn read(number: usize) -> Self {
        let directory = format!("/sys/devices/system/cpu/cpu{number}");
        let directory = Path::new(&directory);
        // In a list of CPUs such as `4-7,12-15`, the first identifies the object.
        let first = |file: &str| {
            let text = fs::read_to_string(directory.join(file)).ok()?;
            text.split(['-', ',', '\n']).next()?.parse::<usize>().ok()
        };
        let cache = |level| {
            let mut caches = (0..).map_while(|index| first(&format!("cache/index{index}/level")));
            let index = caches.position(|found| found == level)?;
            first(&format!("cache/index{index}/shared_cpu_list"))
        };
        let numa = fs::read_dir(directory)
            .into_iter()
            .flatten()
            .flatten()
            .find_map(|entry| {
                entry
                    .file_name()
                    .to_str()?
                    .strip_prefix("node")?
                    .parse()
                    .ok()
            });
        let package = first("topology/core_siblings_list").unwrap_or(0);
        let core = first("topology/thread_siblings_list").unwrap_or(number);
        Self([
            0,
            package,
            numa.unwrap_or(0),
            cache(3).unwrap_or(package),
            cache(2).unwrap_or(core),
            cache(1).unwrap_or(core),
            core,
            number,
        ])
    }
}

/// The CPUs that a job may use, sorted so that those of one object are neighbours.
#[derive(Debug)]
pub struct Topology(pub(crate) Vec<Cpu>);

impl Topology {
    /// Those that this process may run on, as `taskset` or a batch system has chosen them.
    pub fn allowed() -> Result<Self, Error> {
        let allowed = sched_getaffinity(Pid::from_raw(0)).attempt("list the job's CPUs")?;
        let numbers = (0..CpuSet::count()).filter(|&cpu| allowed.is_set(cpu) == Ok(true));
        let mut cpus: Vec<_> = numbers.map(Cpu::read).collect();
        cpus.sort();
        Ok(Self(cpus))
    }

    /// How many objects of this level the job has.
    pub fn count(&self, level: Level) -> u32 {
        objects(&self.0, level).len() as u32
    }
}

/// Divides sorted CPUs into the objects of a level.
pub(crate) fn objects(cpus: &[Cpu], level: Level) -> Vec<&[Cpu]> {
    let are_together = |a: &Cpu, b: &Cpu| a.object(level) == b.object(level);
    cpus.chunk_by(are_together).collect()
}
