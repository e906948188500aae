//! What a trace shows of a call's arguments, found from their kinds in the table of calls.

use std::sync::LazyLock;

use moc_calls::{Call, abi};
use moc_runtime::types::Element;
use rustc_hash::FxHashMap;

use crate::event::{Arguments, Event};

/// A call's arguments as they were passed, natively or on an SPE.
pub trait Operands {
    /// An `int`, an address or a handle. `None` is past the last.
    fn word(&self, position: usize) -> Option<i64>;
    /// An `MPI_Count`.
    fn count(&self, position: usize) -> Option<i64>;
    /// The string that [`CallInfo::pointer`] points at.
    fn text(&self, position: usize) -> Option<String>;
    /// The handle that it points at.
    fn handle(&self, position: usize) -> Option<u64>;
    fn size_of(&self, element: Element) -> usize;
}

/// The positions of a buffer's arguments.
struct Buffer {
    address: usize,
    count: usize,
    is_large: bool,
    datatype: usize,
}

/// The argument through which a call changes a communicator's name.
#[derive(Clone, Copy)]
enum Naming {
    Sets(usize),
    Frees(usize),
}

/// Where a call has the arguments that matter.
pub struct CallInfo {
    peer: Option<usize>,
    tag: Option<usize>,
    comm: Option<usize>,
    /// The first that is not `MPI_IN_PLACE` counts.
    buffers: Vec<Buffer>,
    naming: Option<Naming>,
}

static ELEMENTS: LazyLock<FxHashMap<i64, Element>> = LazyLock::new(|| {
    let element = |name| Element::ALL.iter().find(|it| format!("{it:?}") == name);
    (abi::DATATYPES.iter())
        .filter_map(|it| Some((it.handle as i64, *element(it.element)?)))
        .collect()
});

impl CallInfo {
    pub fn of(call: &Call) -> Self {
        let arguments = &call.arguments;
        let of_kind = |kinds: &[&str]| arguments.iter().position(|it| kinds.contains(&it.kind));
        let part = |parts: &[&str], kind| {
            (arguments.iter()).position(|it| it.kind == kind && parts.contains(&it.name))
        };
        let buffer = |(address, argument): (usize, &moc_calls::Argument)| {
            let count = part(&argument.parts, "count")?;
            Some(Buffer {
                address,
                count,
                is_large: arguments[count].declaration.starts_with("MPI_Count"),
                datatype: part(&argument.parts, "datatype")?,
            })
        };
        let mut buffers: Vec<_> = arguments.iter().enumerate().filter_map(buffer).collect();
        // Only the root of a scatter has a buffer to send.
        if call.body == "scatter" {
            buffers.reverse();
        }
        Self {
            peer: of_kind(&["dest", "source", "root"])
                .or(arguments.iter().position(|it| it.name == "target_rank")),
            tag: of_kind(&["tag", "any_tag"]),
            comm: of_kind(&["comm", "intracomm", "intercomm"]),
            buffers,
            naming: match call.body.as_str() {
                "comm_set_name" => of_kind(&["string"]).map(Naming::Sets),
                "comm_free" | "comm_disconnect" => of_kind(&["out"]).map(Naming::Frees),
                _ => None,
            },
        }
    }

    /// The one argument, if any, whose target is looked at.
    pub fn pointer(&self) -> Option<usize> {
        (self.naming).map(|(Naming::Sets(position) | Naming::Frees(position))| position)
    }

    pub fn arguments(&self, operands: &impl Operands) -> Arguments {
        let word = |position: Option<usize>| operands.word(position?);
        let is_used = |it: &&Buffer| operands.word(it.address) != Some(abi::MPI_IN_PLACE as i64);
        let bytes = self.buffers.iter().find(is_used).and_then(|buffer| {
            let count = match buffer.is_large {
                true => operands.count(buffer.count)?,
                false => operands.word(buffer.count)?,
            };
            let element = ELEMENTS.get(&operands.word(buffer.datatype)?)?;
            (u64::try_from(count).ok()?).checked_mul(operands.size_of(*element) as u64)
        });
        Arguments {
            peer: word(self.peer).map(|peer| peer as i32),
            tag: word(self.tag).map(|tag| tag as i32),
            comm: word(self.comm).map(|comm| comm as u64),
            bytes,
        }
    }

    /// What the call does to a communicator's name.
    pub fn naming(&self, operands: &impl Operands) -> Option<Event> {
        let (comm, name) = match self.naming? {
            Naming::Sets(name) => (operands.word(self.comm?)? as u64, operands.text(name)),
            Naming::Frees(comm) => (operands.handle(comm)?, None),
        };
        Some(Event::Named { comm, name })
    }
}
