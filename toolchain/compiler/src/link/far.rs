//! The large model's share of a link: what stays in the local store, and how that is divided.
//!
//! The compiler gives the prefix `.far` to the sections that may leave. Variables go to main
//! storage, unless an instruction names their local address or they are among the smallest. If the
//! code does not fit beside the cache and the stack, each function becomes an overlay, and a stub
//! stands for it: the kernel loads it when that is called, anywhere in an area that they share.

use std::collections::{BTreeMap, BTreeSet};

use moc_isa::{Instruction, Op};

use super::layout::{self, NULL_GUARD};
use super::resolve::{Program, SectionRef};
use super::{LinkError, Sizes};
use crate::large::{
    FEWEST_SLOTS, LINE, LOCAL_END, MOST_SLOTS, OVERLAY_HEADER, OVERLAY_SIZE_BITS, OVERLAY_UNIT,
};
use crate::object::{
    FAR_PREFIX, LARGE_FRAME, MOVABLE_PREFIX, Place, RelocationKind, Section, SectionKind,
};

/// The kernel's routine to which the stub of an absent overlay branches, and its link register.
pub(super) const LOADER: &str = "__moc_overlay_call";
const LOADER_LINK: u8 = 78;
pub(super) const STUB: u32 = 8;

/// For the stack, and the queues and small objects of MPI.
const USUAL_STACK: u32 = 48 * 1024;
/// The cache has this much before any code is overlaid.
const USUAL_CACHE: u32 = 64 * 1024;
/// For the smallest of the variables that could leave.
const LOCAL_VARIABLES: u32 = 6 * 1024;
/// A function up to this size is hardly larger than its stub and would be slowed most by it.
const SHORT_FUNCTION: u32 = 96;
const LARGEST_OVERLAY: u32 = ((1 << OVERLAY_SIZE_BITS) - 1) * OVERLAY_UNIT;

/// What is not in the local store, and what is there in its place. The default is the small model's.
#[derive(Default)]
pub(super) struct Plan {
    pub variables: BTreeSet<SectionRef>,
    /// Each with the number of its stub.
    pub overlays: BTreeMap<SectionRef, u32>,
    /// The number from which on the stubs are those of functions with movable frames.
    pub first_movable: u32,
    pub cache_bytes: u32,
    pub overlay_bytes: u32,
}

/// The bytes that a function takes as an overlay.
pub(super) fn overlay_size(section: &Section) -> u32 {
    (OVERLAY_HEADER + section.size()).next_multiple_of(OVERLAY_UNIT)
}

impl Plan {
    pub fn new(
        program: &Program,
        live: &BTreeSet<SectionRef>,
        sizes: &Sizes,
    ) -> Result<Self, LinkError> {
        // With the most padding that it can need.
        let size = |id: &SectionRef| {
            let section = program.section(*id);
            section.size().next_multiple_of(section.align.min(16)) + section.align.max(16) - 16
        };
        let may_leave = |id: &&SectionRef| program.section(**id).name.starts_with(FAR_PREFIX);
        let mut movable: Vec<_> = live.iter().filter(may_leave).copied().collect();
        movable.sort_by_key(size);
        let (code, mut variables): (Vec<_>, Vec<_>) =
            (movable.iter()).partition(|&&id| program.section(id).kind == SectionKind::Text);

        let named_locally = named_locally(program, live);
        variables.retain(|id| !named_locally.contains(id));
        let kept = count_within(&variables, size, LOCAL_VARIABLES);
        let variables: BTreeSet<_> = variables.drain(kept..).collect();

        let stays =
            |id: &&SectionRef| !variables.contains(id) && layout::is_loaded(program.section(**id));
        let total = |ids: &mut dyn Iterator<Item = &SectionRef>| -> u64 {
            ids.map(|id| u64::from(size(id).next_multiple_of(8))).sum()
        };
        let code_bytes = total(&mut code.iter());
        // The cache is aligned to a line, and each output section to a quadword at least.
        let fixed = total(&mut live.iter().filter(stays)) - code_bytes
            + (NULL_GUARD + u64::from(LINE) + 512)
            + u64::from(
                sizes
                    .stack
                    .unwrap_or_else(|| USUAL_STACK.saturating_add(largest_frame(program))),
            );
        let room = u64::from(LOCAL_END).saturating_sub(fixed) as u32;
        let cache_of = |bytes: u32| (bytes / LINE).clamp(FEWEST_SLOTS, MOST_SLOTS) * LINE;
        let least_cache = cache_of(sizes.cache.unwrap_or(USUAL_CACHE.min(room / 2)));
        if sizes.overlays.is_none() && code_bytes + u64::from(least_cache) <= room.into() {
            return Ok(Self {
                variables,
                cache_bytes: cache_of(sizes.cache.unwrap_or(room - code_bytes as u32)),
                ..Self::default()
            });
        }

        let short = code.partition_point(|id| size(id) <= SHORT_FUNCTION);
        let short = &code[..if sizes.overlays.is_some() { 0 } else { short }];
        let (resident, overlays) = code.split_at(count_within(short, size, room / 16));
        let taken = total(&mut resident.iter()) as u32 + STUB * overlays.len() as u32;
        let room = room.saturating_sub(taken);
        let sized = overlays
            .iter()
            .map(|&id| (overlay_size(program.section(id)), id));
        let (largest, culprit) = sized.max().unzip();
        let largest = largest.unwrap_or(OVERLAY_UNIT);
        let cache_bytes = match sizes.cache {
            Some(_) => least_cache,
            None => least_cache.min(cache_of(room.saturating_sub(largest))),
        };
        let left = room.saturating_sub(cache_bytes) / OVERLAY_UNIT * OVERLAY_UNIT;
        if largest > left.min(LARGEST_OVERLAY) {
            let name = culprit.map_or("", |id| &program.section(id).name);
            return Err(LinkError::NoRoomForOverlay {
                function: name
                    .trim_start_matches(".far.text.")
                    .trim_start_matches(MOVABLE_PREFIX)
                    .to_owned(),
                size: largest,
                room: left.min(LARGEST_OVERLAY),
            });
        }
        let wanted = sizes.overlays.unwrap_or(left) / OVERLAY_UNIT * OVERLAY_UNIT;
        let is_movable = |&id: &SectionRef| program.section(id).name.starts_with(MOVABLE_PREFIX);
        let (movable, fixed): (Vec<_>, Vec<_>) = overlays.iter().copied().partition(is_movable);
        Ok(Self {
            variables,
            first_movable: fixed.len() as u32,
            overlays: fixed.into_iter().chain(movable).zip(0..).collect(),
            cache_bytes,
            overlay_bytes: wanted.clamp(largest, left),
        })
    }
}

fn largest_frame(program: &Program) -> u32 {
    let sizes = program.definitions().filter_map(|(_, it)| match it.place {
        Place::Absolute(size) if it.name == LARGE_FRAME => Some(size),
        _ => None,
    });
    sizes.max().unwrap_or(0)
}

/// How many of the first `sections` fit in `budget`.
fn count_within(sections: &[SectionRef], size: impl Fn(&SectionRef) -> u32, budget: u32) -> usize {
    let left = |left: &mut u32, id| left.checked_sub(size(id)).map(|rest| *left = rest);
    sections.iter().scan(budget, left).count()
}

/// The sections of which some instruction holds an address that is too short for main storage.
fn named_locally(program: &Program, live: &BTreeSet<SectionRef>) -> BTreeSet<SectionRef> {
    use RelocationKind::{Addr16Hi, Addr16Lo, Addr32};
    let targets = live.iter().flat_map(|&id| {
        let relocations = program.section(id).relocations.iter();
        let short = relocations.filter(|it| !matches!(it.kind, Addr32 | Addr16Hi | Addr16Lo));
        short.filter_map(move |it| program.target(id, it))
    });
    targets.collect()
}

/// A relative instruction in its absolute form. An overlay does not know where it will be.
pub(super) fn made_absolute(word: u32) -> Option<u32> {
    let instruction = Instruction::decode(word)?;
    let op = match instruction.op {
        Op::Br => Op::Bra,
        Op::Brsl => Op::Brasl,
        Op::Hbrr => Op::Hbra,
        Op::Lqr => Op::Lqa,
        Op::Stqr => Op::Stqa,
        _ => return None,
    };
    Instruction { op, ..instruction }.encode().ok()
}

/// Whether `code` starts with a call, and not with the hint for one.
pub(super) fn is_call(code: &[u8]) -> bool {
    let first = code
        .first_chunk()
        .and_then(|&it| Instruction::decode(u32::from_be_bytes(it)));
    first.is_some_and(|it| it.op == Op::Brsl)
}

/// The stub of the overlay that starts `distance` bytes into main storage.
pub(super) fn stub(loader: u32, distance: u32, size: u32) -> [u32; 2] {
    let call = Instruction {
        rt: moc_isa::Reg::new(LOADER_LINK),
        imm: loader.cast_signed(),
        ..Instruction::new(Op::Brasl)
    };
    [
        call.encode().expect("the loader is in the local store"),
        ((distance / OVERLAY_UNIT) << OVERLAY_SIZE_BITS) | (size / OVERLAY_UNIT),
    ]
}
