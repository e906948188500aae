//! The three ABIs, and the tables of the one that this library has.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use moc_calls::abi::MPI_ERR_LASTCODE;

use crate::map::Map;
use crate::standard;

include!(concat!(env!("OUT_DIR"), "/abis.rs"));

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Standard,
    OpenMpi,
    Mpich,
}

impl Family {
    pub fn name(self) -> &'static str {
        ["the standard ABI", "Open MPI", "MPICH"][self as usize]
    }
}

pub struct Abi {
    pub family: Family,
    handles: &'static [Predefined],
    /// Fortran's: a symbol, an offset from it, and the standard's value.
    sentinels: &'static [(&'static CStr, usize, usize)],
    /// For each [`Class`].
    pub integers: [&'static [Pair]; Class::COUNT],
}

struct Predefined {
    kind: Kind,
    standard: usize,
    fortran: i32,
    /// The symbol whose address it is in C, if it is not Fortran's number.
    object: Option<&'static CStr>,
}

/// A constant in this library's ABI and in the standard one.
pub struct Pair {
    pub own: i32,
    pub standard: i32,
}

/// The standard's predefined handles are below this.
pub const PREDEFINED: usize = 1024;

/// One language's predefined handles. Every other handle is the same number in all ABIs.
pub struct HandleTables {
    pub imported: [Map; Kind::COUNT],
    pub exported: [usize; PREDEFINED],
}

pub struct Tables {
    /// The addresses of the standard ABI's functions.
    pub functions: standard::Functions,
    pub c: HandleTables,
    pub fortran: HandleTables,
    pub sentinels: Map,
    /// The standard's meaning of the ranks and of the tags from -4 to -1, and the way back.
    pub imported: [[i32; 4]; 2],
    pub exported: [[i32; 4]; 2],
    /// What is added to a code that follows the standard's `MPI_ERR_LASTCODE`.
    pub error_shift: i32,
    abi: Option<&'static Abi>,
}

static mut TABLES: MaybeUninit<Tables> = MaybeUninit::zeroed();

#[inline]
pub fn tables() -> &'static Tables {
    // SAFETY: all zeros are valid tables, and only `start` writes them, before any call is made.
    unsafe { &*(&raw const TABLES).cast() }
}

#[inline]
pub fn current() -> &'static Abi {
    tables().abi.unwrap_or(&STANDARD)
}

/// The address that the program knows a symbol by, which may be that of its own copy.
fn address_of(symbol: &CStr) -> usize {
    // SAFETY: the name is a C string.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) }.addr()
}

impl Abi {
    /// The address of Fortran's sentinel for one of the standard's.
    pub fn sentinel(&self, standard: usize) -> usize {
        let found = self.sentinels.iter().find(|it| it.2 == standard);
        found.map_or(standard, |it| address_of(it.0) + it.1)
    }
}

impl HandleTables {
    fn fill(&mut self, abi: &Abi, value: impl Fn(&Predefined) -> usize) {
        let mut entries = [const { Vec::new() }; Kind::COUNT];
        // A handle that the ABI lacks stays what it is, and of two values the first is returned.
        self.exported = std::array::from_fn(|it| it);
        for handle in abi.handles.iter().rev() {
            let own = value(handle);
            entries[handle.kind as usize].push((own, handle.standard));
            self.exported[handle.standard] = own;
        }
        for (map, entries) in self.imported.iter_mut().zip(entries) {
            map.fill(&entries);
        }
    }
}

/// # Safety
/// The library is being loaded.
unsafe fn start(abi: &'static Abi) {
    // SAFETY: no call has been made yet, so nothing refers to the tables.
    let tables: &mut Tables = unsafe { &mut *(&raw mut TABLES).cast() };
    tables.functions = standard::load(abi.family);
    tables.abi = Some(abi);
    let number = |it: &Predefined| it.fortran as u32 as usize;
    tables.fortran.fill(abi, number);
    if abi.family != Family::Standard {
        (tables.c).fill(abi, |it| it.object.map_or(number(it), address_of));
    }
    let sentinels = (abi.sentinels.iter()).map(|it| (address_of(it.0) + it.1, it.2));
    tables.sentinels.fill(&Vec::from_iter(sentinels));

    for (row, class) in [Class::Rank, Class::Tag].into_iter().enumerate() {
        let pairs = abi.integers[class as usize];
        let values = [-4, -3, -2, -1];
        tables.imported[row] = values.map(|it| Pair::import(pairs, it));
        tables.exported[row] = values.map(|it| Pair::export(pairs, it).unwrap_or(it));
    }
    let last_code = Pair::export(abi.integers[Class::Error as usize], MPI_ERR_LASTCODE);
    tables.error_shift = last_code.map_or(0, |it| it - MPI_ERR_LASTCODE);
}

impl Pair {
    /// A value that only the standard has a meaning for becomes one that no call takes.
    pub fn import(pairs: &[Self], own: i32) -> i32 {
        match pairs.iter().find(|it| it.own == own) {
            Some(pair) => pair.standard,
            None if Self::export(pairs, own).is_some() => i32::MIN,
            None => own,
        }
    }

    pub fn export(pairs: &[Self], standard: i32) -> Option<i32> {
        (pairs.iter().find(|it| it.standard == standard)).map(|it| it.own)
    }
}

macro_rules! constructors {
    ($($name:ident: $abi:ident),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            // SAFETY: the library's constructor is the only caller.
            unsafe { start(&$abi) }
        }
    )*};
}

constructors!(moc_start_standard: STANDARD, moc_start_openmpi: OPENMPI, moc_start_mpich: MPICH);
