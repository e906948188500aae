//! What the simulator and `libspe2.so.2` agree on. The library gets its numbers from [`c_header`].
//!
//! They share one file. It begins with big-endian words: the [`Field`]s, each context's status, and
//! the slots. Then comes a window for each context: its local store, and addresses for its problem
//! state. A thread claims a free slot, fills it, marks it as posted and rings the doorbell. The
//! simulator puts the results in the place of the arguments, at once or when there are any.

use std::fmt::Write;

use moc_spe_abi::assist::{C99, Library, Moc, STOP_EXIT};

/// The environment variable with the file's descriptor.
pub const VARIABLE: &str = "__MOC_LIBSPE";

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*
        const CONSTANTS: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

macro_rules! numbered {
    ($($(#[$doc:meta])* $name:ident { $($(#[$each_doc:meta])* $each:ident,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum $name {
                $($(#[$each_doc])* $each,)*
            }

            impl $name {
                #[allow(dead_code, reason = "some numbers are only written")]
                pub fn from_number(number: u32) -> Option<Self> {
                    [$(Self::$each),*].get(number as usize).copied()
                }
            }
        )*
        const ENUMS: &[(&str, &[&str])] = &[$((stringify!($name), &[$(stringify!($each)),*])),*];
    };
}

constants! {
    /// How many contexts can exist at once.
    CONTEXTS = 256;
    /// The index of the first context's status: `SPU_Mbox_Stat`, with the two fields below.
    STATUS_START = 64;
    /// Is set if a tag group that has been used, and not read since, has no proxy command.
    STATUS_TAG_GROUP = 1 << 24;
    /// Where the room in the proxy queue is.
    STATUS_ROOM_SHIFT = 25;
    /// The index of the first slot: a [`SlotState`], an [`Operation`], a context and the arguments.
    SLOTS_START = 1024;
    SLOTS = 1024;
    SLOT_WORDS = 32;
    EXIT_STOP = STOP_EXIT as u32;
    C99_STOP = C99::STOP as u32;
    MOC_STOP = Moc::STOP as u32;
    /// The first window is the words'.
    WINDOW_BITS = 19;
}

numbered! {
    /// The first words of the file.
    Field {
        /// It counts the requests.
        Doorbell,
        /// Whether the simulator needs a `FUTEX_WAKE` on the doorbell.
        Asleep,
        /// No slot from this one on has ever been claimed.
        SlotsUsed,
        /// It counts the changes that `spe_event_wait` looks for.
        Changes,
        /// It counts the times that a thread has found a mailbox not ready.
        Polls,
        /// The clock by which a wait runs out.
        Milliseconds,
        Spes,
        IsPowerXCell,
    }

    SlotState {
        Free,
        Claimed,
        Posted,
        /// Posted, and its thread needs a `FUTEX_WAKE`.
        Sleeping,
        Answered,
        /// Its thread has been cancelled.
        Abandoned,
    }

    /// Each has its arguments and its results, which follow an `errno`. An address is two words.
    Operation {
        /// `(file's address, whether each signal register ORs) -> context`
        Create,
        Destroy,
        /// `(address, size) -> entry`: loads an ELF image.
        Load,
        /// The program has asked for the local store's address.
        Expose,
        /// `(pc, whether registers follow, $3 to $6) -> (Ending, code, pc)`
        Run,
        /// `(Patience) -> (count, word)`
        ReadMailbox,
        /// The same.
        ReadInterruptMailbox,
        /// `(Patience, word) -> count`
        WriteMailbox,
        /// `(0 or 1, word)`
        Signal,
        /// `(opcode, local address, address, size, tag)`: waits for room in the proxy queue.
        Enqueue,
        /// `(Patience, mask) -> idle tags`. A mask of zero is the groups used and not read since.
        ReadTags,
        /// `(changes, whether there is a deadline, deadline) -> whether it has come`: waits until
        /// [`Field::Changes`] is another number.
        AwaitChange,
        /// Counts a change.
        Announce,
    }

    /// What a request waits for. One that waits briefly lets the SPE catch up with the PPU.
    Patience {
        Nothing,
        Briefly,
        Any,
        All,
    }

    /// Why a run has ended.
    Ending {
        Stop,
        Halt,
        InvalidInstruction,
        InvalidChannel,
        DmaAlignment,
        InvalidDma,
        DmaStorage,
    }
}

/// The header that the library is compiled with. `Operation::ReadTags` is `OPERATION_READ_TAGS`.
pub fn c_header() -> String {
    let shout = |name: &str| {
        let parts = name
            .chars()
            .flat_map(|it| [it.is_uppercase().then_some('_'), Some(it)]);
        String::from_iter(parts.flatten().skip(1)).to_uppercase()
    };
    let mut text = format!("#define VARIABLE \"{VARIABLE}\"\n");
    for (name, value) in CONSTANTS {
        _ = writeln!(text, "#define {name} {value}u");
    }
    for (name, members) in ENUMS {
        let members = Vec::from_iter(members.iter().map(|it| shout(&format!("{name}{it}"))));
        _ = writeln!(
            text,
            "enum {} {{ {} }};",
            shout(name).to_lowercase(),
            members.join(", ")
        );
    }
    for number in 0..=u8::MAX {
        let c99 = C99::from_number(number).map(|it| format!("C99{it:?}"));
        let moc = Moc::from_number(number).map(|it| format!("Moc{it:?}"));
        for name in c99.into_iter().chain(moc) {
            _ = writeln!(text, "#define {} {number}", shout(&name));
        }
    }
    text
}
