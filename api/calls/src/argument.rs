//! An argument's syntax in the table: `name: what`, or just `what` if that is also the name.
//!
//! | `what` | Meaning |
//! |---|---|
//! | `kind`, `kind(parts)` | one of [`KINDS`] |
//! | `T` | a value of a C type that is not checked; `Comm` stands for `MPI_Comm` |
//! | `*T` | where the call writes a `T` |
//! | `?T`, `?T[]` | the same, but the program may pass null |
//! | `T[n]`, `*T[n]` | an array, read or written, whose length is the argument `n` |
//! | `T[]` | an array whose length only the body knows |
//!
//! A type `T|U` is `T`, and gives the call a large-count twin in which it is `U`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::Argument;

/// The kinds of argument and their C declarations, with `@` for the name.
const KINDS: &[(&str, &str)] = &[
    // A buffer that is read, and one that is written.
    ("data", "const void *@"),
    ("room", "void *@"),
    // The same, where the datatype's handle matters too.
    ("typed_data", "const void *@"),
    ("typed_room", "void *@"),
    // Items of another rank's window.
    ("target", "Aint @"),
    // A collective's buffers, with a block for each rank. Not every rank looks at them.
    ("blocks", "const void *@"),
    ("rooms", "void *@"),
    ("uneven_blocks", "const void *@"),
    ("uneven_rooms", "void *@"),
    // Blocks of different lengths, one after the other.
    ("parts", "const void *@"),
    ("count", "int|Count @"),
    ("counts", "const int|Count @[]"),
    ("displs", "const int|Aint @[]"),
    ("datatype", "Datatype @"),
    // A datatype whose handle matters too.
    ("oldtype", "Datatype @"),
    ("oldtypes", "const Datatype @[]"),
    ("datarep", "const char *@"),
    ("op", "Op @"),
    ("comm", "Comm @"),
    ("intracomm", "Comm @"),
    ("intercomm", "Comm @"),
    ("group", "Group @"),
    ("win", "Win @"),
    ("file", "File @"),
    ("session", "Session @"),
    ("ranges", "int @[][3]"),
    ("dest", "int @"),
    ("source", "int @"),
    ("root", "int @"),
    ("tag", "int @"),
    ("any_tag", "int @"),
    ("request", "Request *@"),
    ("requests", "Request @[]"),
    ("kept_requests", "const Request @[]"),
    // Not arrays, or GCC would warn that the addresses that stand for "none" are too short.
    ("status", "Status *@"),
    ("statuses", "Status *@"),
    ("weights", "const int *@"),
    ("weights_out", "int *@"),
    // A status that may not be `MPI_STATUS_IGNORE`.
    ("status_in", "const Status *@"),
    ("status_out", "Status *@"),
    // An info object or `MPI_INFO_NULL`. Of hints, which may be ignored, the body sees nothing.
    ("info", "Info @"),
    ("hints", "Info @"),
    ("info_object", "Info @"),
    ("info_key", "const char *@"),
    ("errhandler", "Errhandler @"),
    ("win_errhandler", "Errhandler @"),
    ("file_errhandler", "Errhandler @"),
    ("session_errhandler", "Errhandler @"),
    ("thread_level", "int @"),
    ("flag", "int *@"),
    ("string", "const char *@"),
    // What only the root of a collective looks at: a string, arrays, and lists of strings that end with null.
    ("root_string", "const char *@"),
    ("root_ints", "const int @[]"),
    ("root_infos", "const Info @[]"),
    ("words", "char *@[]"),
    ("word_lists", "char **@[]"),
    // Room for a string.
    ("text", "char *@"),
    // The same, whose size is another argument, in which the call leaves the size that it needs.
    ("label", "char *@"),
    // The value of a variable of the tools interface.
    ("value", "const void *@"),
    ("value_room", "void *@"),
    ("location", "const void *@"),
    // Where the call writes a pointer.
    ("address_out", "void *@"),
    ("...", "..."),
];

impl Argument {
    /// Reads an argument of a call, or of its large-count twin.
    pub(crate) fn parse(text: &'static str, is_large: bool) -> Self {
        let (name, what) = text.split_once(": ").unwrap_or((text, text));
        let (head, tail) = what.split_at(what.find(['(', '[']).unwrap_or(what.len()));
        let parts: Vec<_> = tail
            .split(['(', ')', '[', ']', ',', ' '])
            .filter(|it| !it.is_empty())
            .collect();
        let is_wide = head.contains('|');
        let (kind, template) = match (KINDS.iter().find(|it| it.0 == head), head.strip_prefix('*'))
        {
            (Some(&(kind, template)), _) => (kind, template.into()),
            _ if head.starts_with('?') && tail.is_empty() => {
                ("optional", format!("{} *@", &head[1..]))
            }
            _ if head.starts_with('?') => ("optional_array", format!("{} @[]", &head[1..])),
            (None, Some(c_type)) if !tail.is_empty() => ("array_out", format!("{c_type} @[]")),
            (None, Some(c_type)) if is_wide => ("wide_out", format!("{c_type} *@")),
            (None, Some(c_type)) => ("out", format!("{c_type} *@")),
            (None, None) if tail.is_empty() => {
                let c_type = head.trim_end_matches('*');
                let stars = &head[c_type.len()..];
                (
                    if is_wide { "wide" } else { "plain" },
                    format!("{c_type} {stars}@"),
                )
            }
            (None, None) if parts.is_empty() => ("open_array", format!("const {head} @[]")),
            (None, None) if is_wide => ("wide_array", format!("const {head} @[]")),
            (None, None) => ("array", format!("const {head} @[]")),
        };
        let words: Vec<_> = template
            .split(' ')
            .map(|word| c_type(word, is_large))
            .collect();
        Self {
            name,
            declaration: words.join(" ").replace('@', name),
            kind,
            parts,
        }
    }
}

/// Spells out a type as the table abbreviates it.
pub(crate) fn c_type(word: &str, is_large: bool) -> String {
    let (narrow, large) = word.split_once('|').unwrap_or((word, word));
    let word = if is_large { large } else { narrow };
    let prefix = if word.starts_with(char::is_uppercase) {
        "MPI_"
    } else {
        ""
    };
    format!("{prefix}{word}")
}
