//! The map of the local store.
//!
//! From the bottom: the interrupt handler or an empty line, code, constants, variables with the
//! tables of constructors and destructors, and zeroed variables up to `_end`. The heap grows up
//! from there, and the stack down from `__stack`.
//!
//! The large model adds the stubs of overlays after the code, and the overlays' area and the cache
//! before `_end`. What it keeps in main storage has the addresses from [`FAR_START`] on.

use std::collections::{BTreeSet, HashMap};

use moc_isa::LOCAL_STORE_SIZE;

use super::far::{self, Plan};
use super::resolve::{Program, SectionRef};
use super::{LinkError, MINIMUM_STACK};
use crate::large::{BULK, FAR_START, LINE, OVERLAY_HEADER, OVERLAY_UNIT};
use crate::object::{MOVABLE_PREFIX, Section, SectionKind};

const QUADWORD: u64 = 16;

/// This many bytes at address 0 hold nothing but an interrupt handler. No function or variable
/// then equals `NULL`, and a call through a null pointer stops at once.
pub(super) const NULL_GUARD: u64 = 128;

/// Where the ABI's start-up code expects the stack to begin.
const STACK_TOP: u32 = LOCAL_STORE_SIZE - 16;

/// A smaller function or variable is not named as a cause of a program's size.
const NOTABLE_SIZE: u32 = 1024;

/// The priority of a constructor or destructor that has none: after all the others.
const NO_PRIORITY: u32 = 65536;

/// Output sections whose contents nothing refers to by name, so that all of them are kept.
const ROOTS: [&str; 5] = [".interrupt", ".init", ".fini", ".init_array", ".fini_array"];

/// A constructor in this section is kept, and runs, only if something refers to its entry. So the
/// kernel prepares at start-up for a call that a program links, and for no other.
const CONSTRUCTOR_IF_USED: &str = ".init_array.if_used";

/// The output sections that the linker fills itself, or leaves empty for the kernel.
pub(super) const STUBS: &str = ".stubs";
const OVERLAY_AREA: &str = ".overlays";
/// The functions whose frames can be moved.
const MOVABLE: &str = ".text.movable";
const CACHE: &str = ".cache";

/// Whether `section` takes room when the program runs.
pub(super) fn is_loaded(section: &Section) -> bool {
    destination(section).region != Region::NotLoaded
}

/// Whether `section` is kept although nothing refers to it.
pub(super) fn is_root(section: &Section) -> bool {
    section.retain
        || section.kind == SectionKind::Note
        || ROOTS.contains(&destination(section).name) && section.name != CONSTRUCTOR_IF_USED
}

/// Where an input section goes. Sections are laid out in this type's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Destination<'a> {
    region: Region,
    name: &'a str,
    /// Only constructors and destructors have one.
    priority: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Region {
    Interrupt,
    Code,
    Constants,
    Variables,
    Zeroed,
    Overlays,
    FarVariables,
    FarZeroed,
    NotLoaded,
}

/// Where a section goes that the plan takes out of the local store.
fn far_destination(id: SectionRef, section: &Section, plan: &Plan) -> Option<Destination<'static>> {
    let (region, name) = match section.kind {
        _ if plan.overlays.contains_key(&id) => (Region::Overlays, ".far.text"),
        _ if !plan.variables.contains(&id) => return None,
        SectionKind::Zeroed => (Region::FarZeroed, ".far.bss"),
        _ => (Region::FarVariables, ".far.data"),
    };
    Some(Destination {
        region,
        name,
        priority: None,
    })
}

fn destination(section: &Section) -> Destination<'_> {
    let own = section.name.as_str();
    let (region, usual) = match section.kind {
        _ if own == ".interrupt" => (Region::Interrupt, own),
        SectionKind::Text if own == ".init" || own == ".fini" => (Region::Code, own),
        SectionKind::Text if own.starts_with(MOVABLE_PREFIX) => (Region::Code, MOVABLE),
        SectionKind::Text => (Region::Code, ".text"),
        SectionKind::ReadOnly => (Region::Constants, ".rodata"),
        SectionKind::Data => (Region::Variables, ".data"),
        SectionKind::Zeroed => (Region::Zeroed, ".bss"),
        SectionKind::Note | SectionKind::Other => (Region::NotLoaded, own),
    };
    let (region, name, priority) = match call_table(own) {
        Some((table, priority)) if region != Region::NotLoaded => {
            (Region::Variables, table, Some(priority))
        }
        _ if own == crate::driver::ea::TABLE_SECTION => (Region::Variables, own, None),
        // A name that C can spell keeps its own section, for `__start_NAME` and `__stop_NAME`.
        _ if !own.contains('.') => (region, own, None),
        _ => (region, usual, None),
    };
    Destination {
        region,
        name,
        priority,
    }
}

/// The table of constructors or destructors that a section belongs to, and its priority there.
fn call_table(name: &str) -> Option<(&'static str, u32)> {
    if name == CONSTRUCTOR_IF_USED {
        return Some((".init_array", 0));
    }
    let name = name.strip_prefix('.')?;
    let (stem, number) = match name.split_once('.') {
        Some((stem, number)) => (stem, Some(number.parse::<u16>().ok()?)),
        None => (name, None),
    };
    // The older `.ctors` and `.dtors` count their priorities downwards.
    let (table, number) = match stem {
        "init_array" => (".init_array", number),
        "fini_array" => (".fini_array", number),
        "ctors" => (".init_array", number.map(|number| u16::MAX - number)),
        "dtors" => (".fini_array", number.map(|number| u16::MAX - number)),
        _ => return None,
    };
    Some((table, number.map_or(NO_PRIORITY, u32::from)))
}

/// Whether a section holds nameless constants, which may share an address with equal ones.
fn is_mergeable(section: &Section) -> bool {
    let named = |prefix| section.name.starts_with(prefix);
    section.kind == SectionKind::ReadOnly
        && section.relocations.is_empty()
        && (named(".rodata.cst16") || named(".rodata.str1."))
}

/// An address for which the linker has a name, if the program does not define that name itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Boundary<'a> {
    /// The first byte of an output section.
    Start(&'a str),
    /// The byte after an output section.
    End(&'a str),
    EndOfCode,
    EndOfData,
    EndOfProgram,
    StackTop,
    /// The first stub of a function whose frame can be moved. The others come before it.
    MovableStubs,
}

impl<'a> Boundary<'a> {
    pub fn named(symbol: &'a str) -> Option<Self> {
        Some(match symbol {
            "_etext" | "__etext" | "etext" => Self::EndOfCode,
            "_edata" | "edata" | "__bss_start" => Self::EndOfData,
            "_end" | "end" => Self::EndOfProgram,
            "__stack" => Self::StackTop,
            "__moc_movable_start" => Self::Start(MOVABLE),
            "__moc_movable_end" => Self::End(MOVABLE),
            "__moc_stubs_start" => Self::Start(STUBS),
            "__moc_stubs_end" => Self::End(STUBS),
            "__moc_movable_stubs" => Self::MovableStubs,
            "__moc_cache_start" => Self::Start(CACHE),
            "__moc_cache_end" => Self::End(CACHE),
            "__moc_overlays_start" => Self::Start(OVERLAY_AREA),
            "__moc_overlays_end" => Self::End(OVERLAY_AREA),
            "__init_array_start" => Self::Start(".init_array"),
            "__init_array_end" => Self::End(".init_array"),
            "__fini_array_start" => Self::Start(".fini_array"),
            "__fini_array_end" => Self::End(".fini_array"),
            _ => match symbol.strip_prefix("__start_") {
                Some(section) => Self::Start(section),
                None => Self::End(symbol.strip_prefix("__stop_")?),
            },
        })
    }
}

/// A section of the executable.
pub(super) struct Output<'a> {
    pub name: &'a str,
    pub kind: SectionKind,
    pub align: u32,
    region: Region,
    pub address: u64,
    /// The end of its last member.
    end: u64,
    pub members: Vec<SectionRef>,
}

impl Output<'_> {
    /// Its size in the executable. What is loaded is padded to whole quadwords, for DMA.
    pub fn size(&self) -> u64 {
        match self.region {
            Region::NotLoaded => self.end - self.address,
            _ => (self.end - self.address).next_multiple_of(QUADWORD),
        }
    }
}

/// Where an input section went.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// An index into [`Layout::outputs`].
    pub output: usize,
    pub address: u64,
}

/// The addresses of a program that fits in the local store.
pub(super) struct Layout<'a> {
    pub outputs: Vec<Output<'a>>,
    placements: HashMap<SectionRef, Placement>,
    pub plan: Plan,
}

impl<'a> Layout<'a> {
    pub fn new(
        program: &'a Program,
        live: &BTreeSet<SectionRef>,
        plan: Plan,
    ) -> Result<Self, LinkError> {
        let live = live.iter().map(|&id| (id, program.section(id)));
        let to = |id, section| far_destination(id, section, &plan).unwrap_or(destination(section));
        let mut inputs: Vec<_> = live.map(|(id, s)| (to(id, s), id, s)).collect();
        inputs.sort_by_key(|&(destination, ..)| destination);

        let mut layout = Self {
            outputs: Vec::new(),
            placements: HashMap::new(),
            plan,
        };
        let mut stubs = Some(far::STUB * layout.plan.overlays.len() as u32);
        let place = |to: Destination<'a>| (to.region, to.name);
        for group in inputs.chunk_by(|a, b| place(a.0) == place(b.0)) {
            let members: Vec<_> = group
                .iter()
                .map(|&(_, id, section)| (id, section))
                .collect();
            if let Some(size) = stubs.take_if(|_| group[0].0.region > Region::Code) {
                layout.reserve(STUBS, Region::Code, size, QUADWORD as u32);
            }
            layout.add_output(group[0].0, &members);
        }
        layout.reserve(
            OVERLAY_AREA,
            Region::Zeroed,
            layout.plan.overlay_bytes,
            OVERLAY_UNIT,
        );
        layout.reserve(CACHE, Region::Zeroed, layout.plan.cache_bytes, LINE);
        layout.check_size(program)?;
        Ok(layout)
    }

    /// Adds a section without members at the end of a region, unless it would be empty.
    fn reserve(&mut self, name: &'a str, region: Region, size: u32, align: u32) {
        let address = self.end_of(region).next_multiple_of(align.into());
        self.outputs.extend((size > 0).then_some(Output {
            name,
            kind: if region == Region::Code {
                SectionKind::Text
            } else {
                SectionKind::Zeroed
            },
            align,
            region,
            address,
            end: address + u64::from(size),
            members: Vec::new(),
        }));
    }

    fn add_output(&mut self, to: Destination<'a>, members: &[(SectionRef, &Section)]) {
        let aligns = members.iter().map(|(_, section)| section.align);
        let (align, address) = match to.region {
            Region::NotLoaded => (4, 0),
            Region::Interrupt => (QUADWORD as u32, 0),
            region => {
                let align = aligns.fold(QUADWORD as u32, u32::max);
                (align, self.end_of(region).next_multiple_of(align.into()))
            }
        };
        let mut output = Output {
            name: to.name,
            kind: match to.region {
                Region::Variables | Region::FarVariables => SectionKind::Data,
                _ => members[0].1.kind,
            },
            align,
            region: to.region,
            address,
            end: address,
            members: Vec::new(),
        };
        // A table must have no gaps, whatever alignment its pieces ask for.
        let packed = to.region == Region::NotLoaded || to.priority.is_some();
        let mut constants = HashMap::new();
        for &(id, section) in members {
            let mut append = || {
                let align = if packed { 4 } else { section.align.into() };
                // Arrays that a loop walks together then reach the ends of their lines together.
                let is_bulk =
                    to.region >= Region::FarVariables && section.size() >= BULK && !packed;
                let mut address = output.end.next_multiple_of(if is_bulk {
                    align.max(LINE.into())
                } else {
                    align
                });
                if to.region == Region::Overlays {
                    address = output.end + u64::from(OVERLAY_HEADER);
                    output.end += u64::from(far::overlay_size(section));
                } else {
                    output.end = address + section.bytes.len() as u64;
                }
                output.members.push(id);
                address
            };
            let address = if is_mergeable(section) {
                let contents = (&section.bytes, section.align);
                *constants.entry(contents).or_insert_with(append)
            } else {
                append()
            };
            let output = self.outputs.len();
            self.placements.insert(id, Placement { output, address });
        }
        self.outputs.push(output);
    }

    /// The first free quadword after `region` and all that lie below it.
    fn end_of(&self, region: Region) -> u64 {
        let below = self.outputs.iter().filter(|each| each.region <= region);
        let ends = below.map(|output| output.address + output.size());
        let is_far = region >= Region::Overlays;
        ends.fold(if is_far { FAR_START.into() } else { NULL_GUARD }, u64::max)
    }

    fn check_size(&self, program: &Program) -> Result<(), LinkError> {
        if self.end_of(Region::FarZeroed) > u64::from(u32::MAX - FAR_START) {
            return Err(LinkError::BeyondPointers);
        }
        let (code, end) = (self.end_of(Region::Code), self.end_of(Region::Zeroed));
        let needed = end + u64::from(MINIMUM_STACK);
        if needed <= LOCAL_STORE_SIZE.into() {
            return Ok(());
        }
        let placed = |symbol| program.home(symbol).and_then(|home| self.placement(home));
        let linked = program
            .definitions()
            .filter(|&(id, _)| placed(id).is_some_and(|it| it.address < FAR_START.into()));
        let sized =
            linked.filter(|(_, symbol)| symbol.size >= NOTABLE_SIZE && !symbol.is_private_label());
        let mut largest: Vec<_> = sized.map(|(_, s)| (s.name.clone(), s.size)).collect();
        largest.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
        largest.truncate(3);
        Err(LinkError::TooLarge {
            excess: needed - u64::from(LOCAL_STORE_SIZE),
            code,
            data: end - code,
            largest,
            is_large: self.plan.cache_bytes > 0,
        })
    }

    /// Where `section` went, unless it was dropped.
    pub fn placement(&self, section: SectionRef) -> Option<Placement> {
        self.placements.get(&section).copied()
    }

    /// The address of the stub that stands for `section`, if that is an overlay.
    pub fn stub(&self, section: SectionRef) -> Option<u32> {
        let number = self.plan.overlays.get(&section)?;
        Some(self.address_of(Boundary::Start(STUBS)) + number * far::STUB)
    }

    /// The address of `boundary`. A section that does not exist starts and ends at 0.
    pub fn address_of(&self, boundary: Boundary) -> u32 {
        let output = |name| self.outputs.iter().find(|output| output.name == name);
        (match boundary {
            Boundary::Start(name) => output(name).map_or(0, |output| output.address),
            Boundary::End(name) => output(name).map_or(0, |output| output.end),
            Boundary::EndOfCode => self.end_of(Region::Code),
            Boundary::EndOfData => self.end_of(Region::Variables),
            Boundary::EndOfProgram => self.end_of(Region::Zeroed),
            Boundary::MovableStubs => (self.address_of(Boundary::Start(STUBS))
                + far::STUB * self.plan.first_movable)
                .into(),
            Boundary::StackTop => STACK_TOP.into(),
        }) as u32
    }
}
