//! The tools interface. Its calls return their errors, and may be made before `MPI_Init`.
//!
//! | Category | Has |
//! |---|---|
//! | `tunables` | a [control] variable for each row of their table |
//! | `messages` | the [performance] variables and the [events] of a rank's messages |
//! | `ppu` | the performance variables of the PPU's transfers |

mod control;
pub mod events;
mod performance;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ops::Range;

use moc_calls::abi;

use super::Process;
use crate::mpi::base::argument::{Text, fill};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::{Handle, Handled, Kind, Table};
use crate::mpi::base::machine::{Engine, Machine};
use crate::p2p::{Transport, transport};
use crate::tunables::Tunables;

/// What the interface's handles stand for.
enum Object {
    /// A row of the table of tunables.
    Control(usize),
    Session,
    Performance(performance::Meter),
    Registration(events::Registration),
}

impl Handled for Object {
    const KIND: Kind = Kind::Tool;
}

#[derive(Default)]
pub struct Tools {
    /// How many more times it has been initialised than finalised.
    users: usize,
    objects: Table<Object>,
    /// Whether a thread is calling the callbacks of events.
    is_delivering: bool,
}

const NO_HANDLE: Handle = Handle(0);

/// The categories: a name, a description, and the numbers of its control variables, performance variables
/// and events.
const CATEGORIES: &[(&str, &str, [Range<usize>; 3])] = &[
    (
        "tunables",
        "The settings that choose among protocols and algorithms",
        [0..Tunables::TABLE.len(), 0..0, 0..0],
    ),
    (
        "messages",
        "The messages of this rank",
        [0..0, 0..performance::OF_MESSAGES, 0..events::KINDS.len()],
    ),
    #[cfg(not(spu))]
    (
        "ppu",
        "How the PPU rank moves payloads",
        [
            0..0,
            performance::OF_MESSAGES..performance::VARIABLES.len(),
            0..0,
        ],
    ),
];

fn fail<T>(code: i32) -> Outcome<T> {
    Err(Error::code_of_tools(code))
}

/// The row of a table that has this index.
fn row<T>(table: &[T], index: i32) -> Outcome<&T> {
    table
        .get(index as usize)
        .map_or_else(|| fail(abi::MPI_T_ERR_INVALID_INDEX), Ok)
}

fn index_of<'a>(mut names: impl Iterator<Item = &'a str>, name: &[u8]) -> Outcome<usize> {
    names
        .position(|it| it.as_bytes() == name)
        .map_or_else(|| fail(abi::MPI_T_ERR_INVALID_NAME), Ok)
}

fn text(text: &'static str) -> Text {
    text.as_bytes().into()
}

impl<M: Machine> Process<M> {
    /// Fails unless the interface is initialised.
    fn with_tools<R>(&self, work: impl FnOnce(&mut Tools) -> Outcome<R>) -> Outcome<R> {
        self.shared()
            .tools
            .as_deref_mut()
            .map_or_else(|| fail(abi::MPI_T_ERR_NOT_INITIALIZED), work)
    }

    fn require_tools(&self) -> Outcome {
        self.with_tools(|_| Ok(()))
    }

    /// Does something under the engine's lock, while there is an engine. The caller holds no lock.
    fn with_engine<R>(&self, work: impl FnOnce(&Engine<M>) -> R) -> Option<R> {
        let engine = &self.running()?.engine;
        engine.lock();
        let result = work(engine);
        // SAFETY: this thread has just taken the lock.
        unsafe { engine.unlock() };
        Some(result)
    }

    /// Has the engine watch what the handles need, and returns whether that includes events.
    pub fn update_monitor(&self) -> bool {
        let needs = |tools: &mut Tools| {
            let any = |test: fn(&Object) -> bool| tools.objects.find(test).is_some();
            Ok((
                any(|it| matches!(it, Object::Performance(it) if it.needs_monitor())),
                any(|it| matches!(it, Object::Registration(_))),
            ))
        };
        let (counts, logs) = self.with_tools(needs).unwrap_or_default();
        let clock: fn() -> f64 = || M::seconds(None);
        self.with_engine(|engine| {
            transport!(engine.set_monitor(counts || logs, logs.then_some(clock)))
        });
        logs
    }

    pub fn t_init_thread(&self, required: i32) -> Outcome<i32> {
        self.shared().tools.get_or_insert_with(Box::default).users += 1;
        Ok(required)
    }

    pub fn t_finalize(&self) -> Outcome {
        let is_last = self.with_tools(|tools| {
            tools.users -= 1;
            Ok(tools.users == 0)
        })?;
        if is_last {
            self.shared().tools = None;
            self.update_monitor();
        }
        Ok(())
    }

    pub fn t_category_changed(&self) -> Outcome<i32> {
        self.require_tools().map(|()| 0)
    }

    pub fn t_category_get_num(&self) -> Outcome<usize> {
        self.require_tools().map(|()| CATEGORIES.len())
    }

    pub fn t_category_get_index(&self, name: &[u8]) -> Outcome<usize> {
        self.require_tools()
            .and(index_of(CATEGORIES.iter().map(|it| it.0), name))
    }

    pub fn t_category_get_info(&self, index: i32) -> Outcome<(Text, Text, usize, usize, usize)> {
        let (name, description, members) =
            self.require_tools().and_then(|()| row(CATEGORIES, index))?;
        Ok((
            text(name),
            text(description),
            members[0].len(),
            members[1].len(),
            0,
        ))
    }

    fn members(&self, index: i32, kind: usize) -> Outcome<Vec<i32>> {
        let (.., members) = self.require_tools().and_then(|()| row(CATEGORIES, index))?;
        Ok(members
            .get(kind)
            .cloned()
            .unwrap_or_default()
            .map(|it| it as i32)
            .collect())
    }

    pub fn t_category_get_num_events(&self, index: i32) -> Outcome<usize> {
        Ok(self.members(index, 2)?.len())
    }

    pub fn t_category_get_cvars(&self, index: i32, room: &[Cell<i32>]) -> Outcome {
        self.members(index, 0).map(|it| fill(room, it))
    }

    pub fn t_category_get_pvars(&self, index: i32, room: &[Cell<i32>]) -> Outcome {
        self.members(index, 1).map(|it| fill(room, it))
    }

    pub fn t_category_get_events(&self, index: i32, room: &[Cell<i32>]) -> Outcome {
        self.members(index, 2).map(|it| fill(room, it))
    }

    /// No category is within another.
    pub fn t_category_get_categories(&self, index: i32, _room: &[Cell<i32>]) -> Outcome {
        self.members(index, 3).map(drop)
    }
}
