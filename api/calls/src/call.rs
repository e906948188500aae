//! What the table says about a call and its arguments.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// One function of the C interface.
#[derive(Clone, Debug)]
pub struct Call {
    /// The name without its prefix, such as `Comm_rank` or `Ibcast_c`.
    pub name: String,
    /// The heading that the manual lists it under.
    pub area: &'static str,
    pub arguments: Vec<Argument>,
    pub faces: Faces,
    pub form: Form,
    /// The C type of its result, unless that is an error code. Such a call cannot fail.
    pub returns: Option<String>,
    /// Whether it is also allowed before `MPI_Init` and after `MPI_Finalize`.
    pub any_time: bool,
    /// Whether it is the twin, named `_c`, of a call that takes narrower counts.
    pub is_large: bool,
    /// The method that does the work: one of the runtime's `mpi` layer, or else of `moc-capi`.
    pub body: String,
}

impl Call {
    /// The prefixes of the symbols that the library exports for this call.
    pub fn prefixes(&self) -> &'static [&'static str] {
        match self.faces {
            Faces::Mpi => &["MPI_", "PMPI_"],
            Faces::Moc => &["MOC_"],
            Faces::Both => &["MPI_", "PMPI_", "MOC_"],
        }
    }

    /// The call's C prototype under one of its prefixes, without the semicolon.
    pub fn prototype(&self, prefix: &str) -> String {
        let arguments: Vec<_> = self
            .arguments
            .iter()
            .map(|it| it.declaration.as_str())
            .collect();
        let list = if arguments.is_empty() {
            "void".into()
        } else {
            arguments.join(", ")
        };
        format!(
            "{} {prefix}{}({list})",
            self.returns.as_deref().unwrap_or("int"),
            self.name
        )
    }
}

/// Which of the two interfaces have a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Faces {
    Mpi,
    Moc,
    Both,
}

/// How a call relates to its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The body does it all.
    Plain,
    /// The body describes a collective, and the call runs it.
    Blocking,
    /// The body describes a collective, and the call starts it.
    Immediate,
    /// The body describes a collective, and the call keeps it for `MPI_Start`.
    Persistent,
}

/// One argument of a call.
#[derive(Clone, Debug)]
pub struct Argument {
    /// Its name in the MPI standard.
    pub name: &'static str,
    /// As it stands in a C prototype.
    pub declaration: String,
    /// What it means, which is also the name of the function of `moc-capi` that checks it.
    pub kind: &'static str,
    /// The other arguments that it needs, such as a buffer's count and datatype. They reach the
    /// body only as part of this one.
    pub parts: Vec<&'static str>,
}

/// Names a call in four bytes, for a rank that has no room for strings.
///
/// It is a hash of the name and not a row number, so a program that was linked before the table
/// grew is still understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct CallId(pub u32);

impl CallId {
    /// In place of a call: the rank was performing another's operation on its window.
    pub const SERVING_WINDOW: Self = Self(1);

    /// The ID of the call that has this name without its prefix.
    pub const fn of(name: &str) -> Self {
        Self(hash(name.as_bytes()))
    }

    /// The `MPI_` call that has this ID.
    pub fn call(self) -> Option<Call> {
        crate::calls().find(|call| call.faces != Faces::Moc && Self::of(&call.name) == self)
    }
}

/// The 32-bit FNV-1a hash.
pub const fn hash(mut bytes: &[u8]) -> u32 {
    let mut hash: u32 = 0x811c_9dc5;
    while let [byte, rest @ ..] = bytes {
        (hash, bytes) = ((hash ^ *byte as u32).wrapping_mul(0x0100_0193), rest);
    }
    hash
}
