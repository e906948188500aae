//! Reads the tables in `abis/`.
//!
//! A line in square brackets begins a section, whose entries are words.
//!
//! | Section | Entry |
//! |---|---|
//! | `libraries` | a file name; the first is the library, and the others are links to it |
//! | `integers` | `NAME=VALUE` |
//! | `handles` | `NAME=VALUE` as Fortran has it, then `,SYMBOL` if C has an object's address |
//! | `sizes` | `TYPE=BYTES` of those objects |
//! | `sentinels` | `NAME=SYMBOL` of a variable of Fortran's, then `,OFFSET` within it |
//! | `objects` | `SYMBOL=BYTES` of zeros |
//! | `pointers` | `SYMBOL=VALUE`, as a C expression |
//! | `functions` | `SYMBOL=NAME`, where `moc-bindings` defines `moc_NAME` |
//!
//! A second value of a name is understood, and never returned.

use moc_calls::abi::{self, HandleType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    Standard,
    OpenMpi,
    Mpich,
}

/// A predefined handle.
pub struct Handle {
    pub name: &'static str,
    pub c_type: &'static str,
    pub standard: usize,
    pub fortran: i32,
    /// The symbol whose address it is in C, if it is not Fortran's number.
    pub object: Option<&'static str>,
}

/// A variable or a procedure of Fortran's, whose address has a special meaning.
pub struct Sentinel {
    pub symbol: String,
    pub offset: usize,
    pub standard: usize,
}

/// The datatypes that marked bounds before MPI 3. They get numbers that the standard leaves free,
/// and never reach the runtime.
pub const MARKERS: [(&str, usize); 2] = [("MPI_LB", 0x2fe), ("MPI_UB", 0x2ff)];

/// The handle types that Fortran has too.
pub fn handle_types() -> impl Iterator<Item = &'static HandleType> {
    (abi::HANDLE_TYPES.iter().copied()).filter(|it| !it.name.starts_with("MPI_T_"))
}

/// The standard's addresses with a special meaning.
pub fn addresses() -> impl Iterator<Item = (&'static str, usize)> {
    (abi::SENTINELS.iter().filter(|it| it.1.ends_with('*'))).map(|it| (it.0, it.2 as usize))
}

/// The common block in which MOC's Fortran has a sentinel.
pub fn common_block(sentinel: &str) -> String {
    sentinel.replacen("MPI", "MOC", 1)
}

/// The symbols that Fortran compilers make of a name, with gfortran's default first.
pub fn manglings(name: &str) -> [String; 4] {
    let lower = name.to_lowercase();
    [
        format!("{lower}_"),
        format!("{lower}__"),
        lower,
        name.to_uppercase(),
    ]
}

fn number(text: &str) -> i32 {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).map(|it| it as i32),
        None => text.parse(),
    }
    .unwrap_or_else(|_| panic!("{text} is not a number"))
}

/// The type and the standard's value of every predefined handle.
fn predefined() -> impl Iterator<Item = (&'static str, &'static str, usize)> {
    let named = handle_types().flat_map(|of| of.predefined.iter().map(|it| (it.0, of.name, it.1)));
    named.chain(MARKERS.map(|it| (it.0, abi::DATATYPE.name, it.1)))
}

impl Abi {
    pub const ALL: [Self; 3] = [Self::Standard, Self::OpenMpi, Self::Mpich];
    pub const PEERS: [Self; 2] = [Self::OpenMpi, Self::Mpich];

    pub fn name(self) -> &'static str {
        ["standard", "openmpi", "mpich"][self as usize]
    }

    fn words(self, section: &str) -> Vec<&'static str> {
        let table = match self {
            Self::Standard => include_str!("../abis/standard.txt"),
            Self::OpenMpi => include_str!("../abis/openmpi.txt"),
            Self::Mpich => include_str!("../abis/mpich.txt"),
        };
        let title = format!("[{section}]");
        let lines = table.lines().filter(|line| !line.starts_with('#'));
        (lines.skip_while(|line| *line != title).skip(1))
            .take_while(|line| !line.starts_with('['))
            .flat_map(str::split_whitespace)
            .collect()
    }

    /// The two sides of each entry of a section.
    pub fn entries(self, section: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
        let split = |word: &'static str| word.split_once('=').expect("an entry has a value");
        self.words(section).into_iter().map(split)
    }

    pub fn libraries(self) -> Vec<&'static str> {
        self.words("libraries")
    }

    /// The integer constants of a peer.
    pub fn integers(self) -> impl Iterator<Item = (&'static str, i32)> {
        self.entries("integers").map(|it| (it.0, number(it.1)))
    }

    /// The size of the objects of a handle type.
    pub fn object_size(self, c_type: &str) -> Option<i32> {
        (self.entries("sizes").find(|it| it.0 == c_type)).map(|it| number(it.1))
    }

    pub fn handles(self) -> Vec<Handle> {
        let handle = |(name, c_type, standard), fortran, object| Handle {
            name,
            c_type,
            standard,
            fortran,
            object,
        };
        if self == Self::Standard {
            return (predefined().map(|it| handle(it, it.2 as i32, None))).collect();
        }
        let read = |(name, value): (&str, &'static str)| {
            let known = predefined().find(|it| it.0 == name);
            let (fortran, object) = value.split_once(',').unzip();
            let fortran = number(fortran.unwrap_or(value));
            handle(known.expect("a standard handle"), fortran, object)
        };
        self.entries("handles").map(read).collect()
    }

    pub fn sentinels(self) -> Vec<Sentinel> {
        let sentinel = |symbol: &str, offset, standard| Sentinel {
            symbol: symbol.into(),
            offset,
            standard,
        };
        let mut all = vec![sentinel("mpi_conversion_fn_null_", 0, 0)];
        if self == Self::Standard {
            for (name, standard) in addresses() {
                all.extend(manglings(&common_block(name)).map(|it| sentinel(&it, 0, standard)));
            }
        }
        for (name, place) in self.entries("sentinels") {
            let (symbol, offset) = place.split_once(',').unwrap_or((place, "0"));
            let known = addresses().find(|it| it.0 == name);
            let standard = known.expect("a standard sentinel").1;
            all.push(sentinel(symbol, number(offset) as usize, standard));
        }
        all
    }

    /// The integers in a status.
    pub fn status_size(self) -> usize {
        [abi::MPI_F_STATUS_SIZE as usize, 6, 5][self as usize]
    }
}
