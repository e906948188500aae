//! Relocations: the places in a section that wait for an address, and how each is filled in.
//!
//! The kinds and their numbers are those of the SPU ABI. Each one patches one big-endian word.

use super::SymbolId;

/// A word that needs the address of `symbol` plus `addend`. Its field holds 0 until then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the word is in its section.
    pub offset: u32,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i32,
}

/// Why an address cannot be put in a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RelocationError {
    #[error("{value} does not fit in the instruction's field, which holds {min} to {max}")]
    OutOfRange { value: i64, min: i64, max: i64 },
    #[error("it refers to the PPE's memory, which a stand-alone SPU program cannot know")]
    NeedsPpeImage,
}

/// Which values a field of some width accepts.
#[derive(Clone, Copy)]
enum Range {
    Signed,
    /// Signed or unsigned, as in a word address that wraps around the local store.
    Either,
    /// Any: the high bits are cut off.
    Truncated,
}

/// How a value gets into a word.
#[derive(Clone, Copy)]
struct Field {
    relative: bool,
    /// Low bits of the value that are dropped.
    shift: u32,
    width: u32,
    /// The field's lowest bit.
    at: u32,
    range: Range,
}

macro_rules! relocation_kinds {
    ($($(#[$doc:meta])* $name:ident = $number:literal:
       $relative:literal, $shift:literal, $width:literal, $at:literal, $range:ident;)*) => {
        /// Which field of the word takes the address, and in what form.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum RelocationKind {
            $($(#[$doc])* $name = $number,)*
        }

        impl RelocationKind {
            /// The kind with this `r_type`.
            pub fn from_elf(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)*
                    _ => None,
                }
            }

            fn field(self) -> Field {
                match self {
                    $(Self::$name => Field {
                        relative: $relative,
                        shift: $shift,
                        width: $width,
                        at: $at,
                        range: Range::$range,
                    },)*
                }
            }
        }
    };
}

// name = r_type: relative to the word itself, bits dropped, width, lowest bit, range.
relocation_kinds! {
    /// Patches nothing, but keeps the symbol in the program.
    None = 0: false, 0, 0, 0, Truncated;
    /// The quadword offset of `lqd` and `stqd`.
    Addr10 = 1: false, 4, 10, 14, Either;
    /// The word address of `lqa`, `stqa`, `bra`, `brasl` and `hbra`.
    Addr16 = 2: false, 2, 16, 7, Either;
    /// The high half, for `ilhu`: `symbol@h`.
    Addr16Hi = 3: false, 16, 16, 7, Truncated;
    /// The low half, for `iohl`: `symbol@l`.
    Addr16Lo = 4: false, 0, 16, 7, Truncated;
    /// The byte address of `ila`.
    Addr18 = 5: false, 0, 18, 7, Either;
    /// A pointer in data.
    Addr32 = 6: false, 0, 32, 0, Truncated;
    /// The word distance of `br`, `brsl`, `brz`, `lqr`, `stqr` and the like, and the target of `hbrr`.
    Rel16 = 7: true, 2, 16, 7, Either;
    /// A 7-bit immediate, as in `cwd` and `rotqbyi`.
    Addr7 = 8: false, 0, 7, 14, Truncated;
    /// The distance from `hbra` or `hbrr` to its branch. The top two bits go to bit 23.
    Rel9 = 9: true, 2, 9, 23, Signed;
    /// The distance from `hbr` to its branch. The top two bits go to bit 14.
    Rel9I = 10: true, 2, 9, 14, Signed;
    /// A 10-bit immediate, as in `ai`.
    Addr10I = 11: false, 0, 10, 14, Signed;
    /// The signed immediate of `il`.
    Addr16I = 12: false, 0, 16, 7, Signed;
    /// A distance in data.
    Rel32 = 13: true, 0, 32, 0, Truncated;
    /// The immediate of `ilh`, `ilhu`, `iohl` and `fsmbi`.
    Addr16X = 14: false, 0, 16, 7, Either;
    /// A 32-bit address in the PPE program that embeds this one.
    Ppu32 = 15: false, 0, 32, 0, Truncated;
    /// A 64-bit address in the PPE program that embeds this one.
    Ppu64 = 16: false, 0, 32, 0, Truncated;
    /// Marks the addition of the load address in position-independent code.
    AddPic = 17: false, 0, 0, 0, Truncated;
}

impl RelocationKind {
    /// The `r_type` of this kind.
    pub fn to_elf(self) -> u32 {
        self as u32
    }

    /// Whether the field holds the distance from the word itself.
    pub fn is_relative(self) -> bool {
        self.field().relative
    }

    /// The word at address `place`, with its field set so that it refers to `target`.
    pub fn apply(self, word: u32, place: u32, target: i64) -> Result<u32, RelocationError> {
        if matches!(self, Self::Ppu32 | Self::Ppu64) {
            return Err(RelocationError::NeedsPpeImage);
        }
        let field = self.field();
        let origin = if field.relative { place } else { 0 };
        let value = target.wrapping_sub(origin.into());
        field.check(value)?;

        let all_ones = ((1u64 << field.width) - 1) as u32;
        let spread = |bits: u32| match self {
            Self::Rel9 | Self::Rel9I => (bits & 0x7f) | (bits >> 7) << field.at,
            _ => bits << field.at,
        };
        Ok(word & !spread(all_ones) | spread((value >> field.shift) as u32 & all_ones))
    }
}

impl Field {
    fn check(self, value: i64) -> Result<(), RelocationError> {
        let span = 1i64 << (self.width + self.shift);
        let (min, max) = match self.range {
            Range::Signed => (-span / 2, span / 2 - 1),
            Range::Either => (-span, span - 1),
            Range::Truncated => return Ok(()),
        };
        if (min..=max).contains(&value) {
            Ok(())
        } else {
            Err(RelocationError::OutOfRange { value, min, max })
        }
    }
}
