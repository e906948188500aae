//! Handles and integers, between this library's ABI and the standard one.

use std::marker::PhantomData;

use moc_calls::abi::{
    MPI_BUFFER_AUTOMATIC, MPI_ERR_ARG, MPI_ERR_ERRHANDLER, MPI_ERR_LASTCODE, MPI_ERR_OTHER,
    MPI_REQUEST_NULL, MPI_UNDEFINED,
};

use crate::Address;
use crate::abi::{self, Class, Kind, Pair, tables};
use crate::argument::elements;
use crate::language::Language;

pub trait Conversion: Copy {
    type Own: Copy;
    type Standard: Unwritten;

    fn import(self, own: Self::Own) -> Self::Standard;
    fn export(self, standard: Self::Standard) -> Self::Own;
}

/// A type with a value that no call writes, by which a result shows that it was left alone.
pub trait Unwritten: Copy + PartialEq {
    const UNWRITTEN: Self;
}

impl Unwritten for i32 {
    const UNWRITTEN: Self = Self::MIN + 1;
}

impl Unwritten for isize {
    const UNWRITTEN: Self = Self::MIN;
}

impl Unwritten for usize {
    const UNWRITTEN: Self = Self::MAX;
}

/// The handles of one kind, which the language `L` has as `H`.
pub struct Handles<L, H>(Kind, PhantomData<(L, H)>);

impl<L, H> Clone for Handles<L, H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L, H> Copy for Handles<L, H> {}

impl<L, H> Handles<L, H> {
    #[inline]
    pub fn of(kind: Kind) -> Self {
        Self(kind, PhantomData)
    }
}

impl<L: Language> Conversion for Handles<L, usize> {
    type Own = usize;
    type Standard = usize;

    #[inline]
    fn import(self, own: usize) -> usize {
        match self.0 {
            Kind::Request if own == L::handles().exported[MPI_REQUEST_NULL] => MPI_REQUEST_NULL,
            Kind::Request => own,
            kind => L::handles().imported[kind as usize].get(own),
        }
    }

    #[inline]
    fn export(self, standard: usize) -> usize {
        if self.0 == Kind::Request && standard != MPI_REQUEST_NULL {
            return standard;
        }
        L::handles()
            .exported
            .get(standard)
            .map_or(standard, |it| *it)
    }
}

impl<L: Language> Conversion for Handles<L, i32> {
    type Own = i32;
    type Standard = usize;

    #[inline]
    fn import(self, own: i32) -> usize {
        match self.0 {
            Kind::Request => Handles::<L, usize>::of(self.0).import(own as u32 as usize),
            kind => L::handles().imported[kind as usize].get_narrow(own as u32) as usize,
        }
    }

    #[inline]
    fn export(self, standard: usize) -> i32 {
        Handles::<L, usize>::of(self.0).export(standard) as i32
    }
}

/// A rank or a tag, by the table of what -4 to -1 become.
#[inline]
fn through(table: &[i32; 4], value: i32) -> i32 {
    if (-4..0).contains(&value) {
        std::hint::cold_path();
        return table[(value + 4) as usize];
    }
    value
}

impl Class {
    fn pairs(self) -> &'static [Pair] {
        abi::current().integers[self as usize]
    }

    /// Whether its values are sums of its constants.
    fn is_set(self) -> bool {
        matches!(self, Self::Assertion | Self::FileMode) && !self.pairs().is_empty()
    }

    #[inline(never)]
    fn search_import(self, own: i32) -> i32 {
        let (pairs, shift) = (self.pairs(), tables().error_shift);
        match self {
            Self::Error if own >= MPI_ERR_LASTCODE + shift => own.wrapping_sub(shift),
            Self::Error => (pairs.iter().find(|it| it.own == own)).map_or(own, |it| it.standard),
            _ if self.is_set() => {
                let has_others = pairs.iter().fold(own, |rest, it| rest & !it.own) != 0;
                let present = pairs.iter().filter(|it| own & it.own != 0);
                present.fold(i32::from(has_others) << 30, |set, it| set | it.standard)
            }
            _ => Pair::import(pairs, own),
        }
    }

    #[inline(never)]
    fn search_export(self, standard: i32) -> i32 {
        let (pairs, shift) = (self.pairs(), tables().error_shift);
        let found = Pair::export(pairs, standard);
        match self {
            Self::Error if standard >= MPI_ERR_LASTCODE => standard.wrapping_add(shift),
            // A class that the peer lacks.
            Self::Error if standard != 0 && moc_calls::abi::is_error_class(standard) => {
                let nearest = match standard {
                    MPI_ERR_ERRHANDLER => MPI_ERR_ARG,
                    _ => MPI_ERR_OTHER,
                };
                (found.or(Pair::export(pairs, nearest))).unwrap_or(standard)
            }
            _ if self.is_set() => {
                let present = pairs.iter().filter(|it| standard & it.standard != 0);
                present.fold(0, |set, it| set | it.own)
            }
            _ => found.unwrap_or(standard),
        }
    }
}

impl Conversion for Class {
    type Own = i32;
    type Standard = i32;

    #[inline]
    fn import(self, own: i32) -> i32 {
        match self {
            Self::Rank => through(&tables().imported[0], own),
            Self::Tag => through(&tables().imported[1], own),
            _ => self.search_import(own),
        }
    }

    #[inline]
    fn export(self, standard: i32) -> i32 {
        match self {
            Self::Rank => through(&tables().exported[0], standard),
            Self::Tag => through(&tables().exported[1], standard),
            _ => self.search_export(standard),
        }
    }
}

/// What a call returns.
#[inline]
pub fn export_code(code: i32) -> i32 {
    #[cold]
    #[inline(never)]
    extern "C" fn failure(code: i32) -> i32 {
        Class::Error.export(code)
    }
    if code == 0 { code } else { failure(code) }
}

/// Converts an array of error codes where it lies.
pub unsafe fn export_codes(codes: Address, count: i32) {
    // SAFETY: see the crate.
    for code in unsafe { elements::<i32>(codes, count.into()) } {
        *code = export_code(*code);
    }
}

macro_rules! conversions {
    ($($(#[$doc:meta])* $name:ident($own:ty, $standard:ty): $import:expr, $export:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Conversion for $name {
            type Own = $own;
            type Standard = $standard;

            #[inline]
            fn import(self, own: $own) -> $standard {
                $import(own)
            }

            #[inline]
            fn export(self, standard: $standard) -> $own {
                $export(standard)
            }
        }
    )*};
}

conversions! {
    /// A place in an array, which Fortran counts from 1.
    Index(i32, i32): |it| it - 1, |it| if it == MPI_UNDEFINED { it } else { it + 1 };
    /// The size of a string, in which Fortran counts no terminator. Zero only asks for the size.
    Capacity(i32, i32): |it: i32| it.saturating_add((it > 0).into()), |it: i32| (it - 1).max(0);
    /// An address as a default integer. Its low half serves for the differences of near ones.
    ShortAddress(i32, isize): |it| it as isize, |it| it as i32;
}

/// The offset of a file's view.
pub struct Displacement;

impl Displacement {
    /// Both peers have ROMIO's `MPI_DISPLACEMENT_CURRENT`.
    const CURRENT: i64 = -54278278;

    pub fn import(self, own: i64) -> i64 {
        match own {
            _ if abi::current().family == abi::Family::Standard => own,
            Self::CURRENT => -1,
            -1 => Self::CURRENT,
            _ => own,
        }
    }
}

/// The handle of a performance variable.
pub struct Variable;

impl Variable {
    pub fn import(self, own: Address) -> Address {
        own.map_addr(|it| match it {
            usize::MAX => moc_calls::abi::MPI_T_PVAR_ALL_HANDLES,
            _ => it,
        })
    }
}

/// The address of a buffer for buffered sends.
#[derive(Clone, Copy)]
pub struct Buffers(pub fn() -> usize);

impl Conversion for Buffers {
    type Own = usize;
    type Standard = usize;

    fn import(self, own: usize) -> usize {
        if own == self.0() {
            MPI_BUFFER_AUTOMATIC
        } else {
            own
        }
    }

    fn export(self, standard: usize) -> usize {
        if standard == MPI_BUFFER_AUTOMATIC {
            self.0()
        } else {
            standard
        }
    }
}
