//! The instruction table: one row for each of the SPU's 199 instructions.
//!
//! The decoder, the encoder, the assembler, the disassembler and the timing model all read it.

use crate::format::Field::{A, B, C, T};
use crate::format::Immediate::*;
use crate::format::Operand::*;
use crate::format::{Class, Format, Spec};

macro_rules! instructions {
    ($($op:ident $mnemonic:literal $format:ident $opcode:literal $class:ident
       [$($reads:ident)*] [$($writes:ident)?] [$($operand:expr),*];)*) => {
        /// An SPU operation, named after its mnemonic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Op {
            $(#[doc = concat!("`", $mnemonic, "`")] $op,)*
        }

        impl Op {
            /// Every operation, in the table's order.
            pub const ALL: &[Op] = &[$(Op::$op),*];

            /// The operation with exactly this mnemonic.
            pub fn from_mnemonic(mnemonic: &str) -> Option<Op> {
                match mnemonic {
                    $($mnemonic => Some(Op::$op),)*
                    _ => None,
                }
            }
        }

        const SPECS: &[Spec] = &[$(Spec {
            mnemonic: $mnemonic,
            format: Format::$format,
            opcode: $opcode,
            class: Class::$class,
            reads: &[$($reads),*],
            writes: &[$($writes)?],
            operands: &[$($operand),*],
        }),*];
    };
}

impl Op {
    /// This operation's row of the table.
    pub const fn spec(self) -> &'static Spec {
        &SPECS[self as usize]
    }
}

// Columns: name, mnemonic, format, opcode (the word's top 11 bits), class, registers read,
// register written, assembler operands.
instructions! {
    // Control and channels.
    Stop      "stop"      Rr    0x000 Branch    []      []  [Imm(StopCode)];
    Stopd     "stopd"     Rr    0x140 Branch    [A B T] []  [Rt, Ra, Rb];
    Lnop      "lnop"      Rr    0x001 Lnop      []      []  [];
    Nop       "nop"       Rr    0x201 Nop       []      []  [IgnoredRt];
    Sync      "sync"      Rr    0x002 Branch    []      []  [];
    Dsync     "dsync"     Rr    0x003 Branch    []      []  [];
    Mfspr     "mfspr"     Rr    0x00c Channel   []      [T] [Rt, Imm(Spr)];
    Mtspr     "mtspr"     Rr    0x10c Channel   [T]     []  [Imm(Spr), Rt];
    Rdch      "rdch"      Rr    0x00d Channel   []      [T] [Rt, Imm(Channel)];
    Rchcnt    "rchcnt"    Rr    0x00f Channel   []      [T] [Rt, Imm(Channel)];
    Wrch      "wrch"      Rr    0x10d Channel   [T]     []  [Imm(Channel), Rt];

    // Loads, stores and insertion controls.
    Lqd       "lqd"       Ri10  0x1a0 LoadStore [A]     [T] [Rt, Offset(Quadwords)];
    Lqx       "lqx"       Rr    0x1c4 LoadStore [A B]   [T] [Rt, Ra, Rb];
    Lqa       "lqa"       Ri16  0x184 LoadStore []      [T] [Rt, Imm(Absolute)];
    Lqr       "lqr"       Ri16  0x19c LoadStore []      [T] [Rt, Imm(Relative)];
    Stqd      "stqd"      Ri10  0x120 LoadStore [A T]   []  [Rt, Offset(Quadwords)];
    Stqx      "stqx"      Rr    0x144 LoadStore [A B T] []  [Rt, Ra, Rb];
    Stqa      "stqa"      Ri16  0x104 LoadStore [T]     []  [Rt, Imm(Absolute)];
    Stqr      "stqr"      Ri16  0x11c LoadStore [T]     []  [Rt, Imm(Relative)];
    Cbd       "cbd"       Ri7   0x1f4 Shuffle   [A]     [T] [Rt, Offset(U7)];
    Cbx       "cbx"       Rr    0x1d4 Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Chd       "chd"       Ri7   0x1f5 Shuffle   [A]     [T] [Rt, Offset(U7)];
    Chx       "chx"       Rr    0x1d5 Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Cwd       "cwd"       Ri7   0x1f6 Shuffle   [A]     [T] [Rt, Offset(U7)];
    Cwx       "cwx"       Rr    0x1d6 Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Cdd       "cdd"       Ri7   0x1f7 Shuffle   [A]     [T] [Rt, Offset(U7)];
    Cdx       "cdx"       Rr    0x1d7 Shuffle   [A B]   [T] [Rt, Ra, Rb];

    // Constants.
    Il        "il"        Ri16  0x204 Fixed     []      [T] [Rt, Imm(S16)];
    Ilh       "ilh"       Ri16  0x20c Fixed     []      [T] [Rt, Imm(U16)];
    Ilhu      "ilhu"      Ri16  0x208 Fixed     []      [T] [Rt, Imm(U16)];
    Ila       "ila"       Ri18  0x210 Fixed     []      [T] [Rt, Imm(U18)];
    Iohl      "iohl"      Ri16  0x304 Fixed     [T]     [T] [Rt, Imm(U16)];
    Fsmbi     "fsmbi"     Ri16  0x194 Shuffle   []      [T] [Rt, Imm(U16)];

    // Integer arithmetic.
    A         "a"         Rr    0x0c0 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Ai        "ai"        Ri10  0x0e0 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Ah        "ah"        Rr    0x0c8 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Ahi       "ahi"       Ri10  0x0e8 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Sf        "sf"        Rr    0x040 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Sfi       "sfi"       Ri10  0x060 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Sfh       "sfh"       Rr    0x048 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Sfhi      "sfhi"      Ri10  0x068 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Addx      "addx"      Rr    0x340 Fixed     [A B T] [T] [Rt, Ra, Rb];
    Cg        "cg"        Rr    0x0c2 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Cgx       "cgx"       Rr    0x342 Fixed     [A B T] [T] [Rt, Ra, Rb];
    Sfx       "sfx"       Rr    0x341 Fixed     [A B T] [T] [Rt, Ra, Rb];
    Bg        "bg"        Rr    0x042 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Bgx       "bgx"       Rr    0x343 Fixed     [A B T] [T] [Rt, Ra, Rb];
    Mpy       "mpy"       Rr    0x3c4 FloatInt  [A B]   [T] [Rt, Ra, Rb];
    Mpyu      "mpyu"      Rr    0x3cc FloatInt  [A B]   [T] [Rt, Ra, Rb];
    Mpyi      "mpyi"      Ri10  0x3a0 FloatInt  [A]     [T] [Rt, Ra, Imm(S10)];
    Mpyui     "mpyui"     Ri10  0x3a8 FloatInt  [A]     [T] [Rt, Ra, Imm(S10)];
    Mpya      "mpya"      Rrr   0x600 FloatInt  [A B C] [T] [Rt, Ra, Rb, Rc];
    Mpyh      "mpyh"      Rr    0x3c5 FloatInt  [A B]   [T] [Rt, Ra, Rb];
    Mpys      "mpys"      Rr    0x3c7 FloatInt  [A B]   [T] [Rt, Ra, Rb];
    Mpyhh     "mpyhh"     Rr    0x3c6 FloatInt  [A B]   [T] [Rt, Ra, Rb];
    Mpyhha    "mpyhha"    Rr    0x346 FloatInt  [A B T] [T] [Rt, Ra, Rb];
    Mpyhhu    "mpyhhu"    Rr    0x3ce FloatInt  [A B]   [T] [Rt, Ra, Rb];
    Mpyhhau   "mpyhhau"   Rr    0x34e FloatInt  [A B T] [T] [Rt, Ra, Rb];
    Clz       "clz"       Rr    0x2a5 Fixed     [A]     [T] [Rt, Ra];
    Cntb      "cntb"      Rr    0x2b4 Byte      [A]     [T] [Rt, Ra];
    Fsmb      "fsmb"      Rr    0x1b6 Shuffle   [A]     [T] [Rt, Ra];
    Fsmh      "fsmh"      Rr    0x1b5 Shuffle   [A]     [T] [Rt, Ra];
    Fsm       "fsm"       Rr    0x1b4 Shuffle   [A]     [T] [Rt, Ra];
    Gbb       "gbb"       Rr    0x1b2 Shuffle   [A]     [T] [Rt, Ra];
    Gbh       "gbh"       Rr    0x1b1 Shuffle   [A]     [T] [Rt, Ra];
    Gb        "gb"        Rr    0x1b0 Shuffle   [A]     [T] [Rt, Ra];
    Avgb      "avgb"      Rr    0x0d3 Byte      [A B]   [T] [Rt, Ra, Rb];
    Absdb     "absdb"     Rr    0x053 Byte      [A B]   [T] [Rt, Ra, Rb];
    Sumb      "sumb"      Rr    0x253 Byte      [A B]   [T] [Rt, Ra, Rb];
    Xsbh      "xsbh"      Rr    0x2b6 Fixed     [A]     [T] [Rt, Ra];
    Xshw      "xshw"      Rr    0x2ae Fixed     [A]     [T] [Rt, Ra];
    Xswd      "xswd"      Rr    0x2a6 Fixed     [A]     [T] [Rt, Ra];

    // Logic, select and shuffle.
    And       "and"       Rr    0x0c1 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Andc      "andc"      Rr    0x2c1 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Andbi     "andbi"     Ri10  0x0b0 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Andhi     "andhi"     Ri10  0x0a8 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Andi      "andi"      Ri10  0x0a0 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Or        "or"        Rr    0x041 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Orc       "orc"       Rr    0x2c9 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Orbi      "orbi"      Ri10  0x030 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Orhi      "orhi"      Ri10  0x028 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Ori       "ori"       Ri10  0x020 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Orx       "orx"       Rr    0x1f0 Branch    [A]     [T] [Rt, Ra];
    Xor       "xor"       Rr    0x241 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Xorbi     "xorbi"     Ri10  0x230 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Xorhi     "xorhi"     Ri10  0x228 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Xori      "xori"      Ri10  0x220 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Nand      "nand"      Rr    0x0c9 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Nor       "nor"       Rr    0x049 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Eqv       "eqv"       Rr    0x249 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Selb      "selb"      Rrr   0x400 Fixed     [A B C] [T] [Rt, Ra, Rb, Rc];
    Shufb     "shufb"     Rrr   0x580 Shuffle   [A B C] [T] [Rt, Ra, Rb, Rc];

    // Shifts and rotates.
    Shlh      "shlh"      Rr    0x05f WordShift [A B]   [T] [Rt, Ra, Rb];
    Shlhi     "shlhi"     Ri7   0x07f WordShift [A]     [T] [Rt, Ra, Imm(U7)];
    Shl       "shl"       Rr    0x05b WordShift [A B]   [T] [Rt, Ra, Rb];
    Shli      "shli"      Ri7   0x07b WordShift [A]     [T] [Rt, Ra, Imm(U7)];
    Shlqbi    "shlqbi"    Rr    0x1db Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Shlqbii   "shlqbii"   Ri7   0x1fb Shuffle   [A]     [T] [Rt, Ra, Imm(U7)];
    Shlqby    "shlqby"    Rr    0x1df Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Shlqbyi   "shlqbyi"   Ri7   0x1ff Shuffle   [A]     [T] [Rt, Ra, Imm(U7)];
    Shlqbybi  "shlqbybi"  Rr    0x1cf Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Roth      "roth"      Rr    0x05c WordShift [A B]   [T] [Rt, Ra, Rb];
    Rothi     "rothi"     Ri7   0x07c WordShift [A]     [T] [Rt, Ra, Imm(S7)];
    Rot       "rot"       Rr    0x058 WordShift [A B]   [T] [Rt, Ra, Rb];
    Roti      "roti"      Ri7   0x078 WordShift [A]     [T] [Rt, Ra, Imm(S7)];
    Rotqby    "rotqby"    Rr    0x1dc Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Rotqbyi   "rotqbyi"   Ri7   0x1fc Shuffle   [A]     [T] [Rt, Ra, Imm(S7)];
    Rotqbybi  "rotqbybi"  Rr    0x1cc Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Rotqbi    "rotqbi"    Rr    0x1d8 Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Rotqbii   "rotqbii"   Ri7   0x1f8 Shuffle   [A]     [T] [Rt, Ra, Imm(U7)];
    Rothm     "rothm"     Rr    0x05d WordShift [A B]   [T] [Rt, Ra, Rb];
    Rothmi    "rothmi"    Ri7   0x07d WordShift [A]     [T] [Rt, Ra, Imm(S7)];
    Rotm      "rotm"      Rr    0x059 WordShift [A B]   [T] [Rt, Ra, Rb];
    Rotmi     "rotmi"     Ri7   0x079 WordShift [A]     [T] [Rt, Ra, Imm(S7)];
    Rotqmby   "rotqmby"   Rr    0x1dd Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Rotqmbyi  "rotqmbyi"  Ri7   0x1fd Shuffle   [A]     [T] [Rt, Ra, Imm(S7)];
    Rotqmbybi "rotqmbybi" Rr    0x1cd Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Rotqmbi   "rotqmbi"   Rr    0x1d9 Shuffle   [A B]   [T] [Rt, Ra, Rb];
    Rotqmbii  "rotqmbii"  Ri7   0x1f9 Shuffle   [A]     [T] [Rt, Ra, Imm(S7)];
    Rotmah    "rotmah"    Rr    0x05e WordShift [A B]   [T] [Rt, Ra, Rb];
    Rotmahi   "rotmahi"   Ri7   0x07e WordShift [A]     [T] [Rt, Ra, Imm(S7)];
    Rotma     "rotma"     Rr    0x05a WordShift [A B]   [T] [Rt, Ra, Rb];
    Rotmai    "rotmai"    Ri7   0x07a WordShift [A]     [T] [Rt, Ra, Imm(S7)];

    // Compares and halts.
    Ceqb      "ceqb"      Rr    0x3d0 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Ceqbi     "ceqbi"     Ri10  0x3f0 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Ceqh      "ceqh"      Rr    0x3c8 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Ceqhi     "ceqhi"     Ri10  0x3e8 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Ceq       "ceq"       Rr    0x3c0 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Ceqi      "ceqi"      Ri10  0x3e0 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Cgtb      "cgtb"      Rr    0x250 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Cgtbi     "cgtbi"     Ri10  0x270 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Cgth      "cgth"      Rr    0x248 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Cgthi     "cgthi"     Ri10  0x268 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Cgt       "cgt"       Rr    0x240 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Cgti      "cgti"      Ri10  0x260 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Clgtb     "clgtb"     Rr    0x2d0 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Clgtbi    "clgtbi"    Ri10  0x2f0 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Clgth     "clgth"     Rr    0x2c8 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Clgthi    "clgthi"    Ri10  0x2e8 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Clgt      "clgt"      Rr    0x2c0 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Clgti     "clgti"     Ri10  0x2e0 Fixed     [A]     [T] [Rt, Ra, Imm(S10)];
    Heq       "heq"       Rr    0x3d8 Fixed     [A B]   []  [IgnoredRt, Ra, Rb];
    Heqi      "heqi"      Ri10  0x3f8 Fixed     [A]     []  [IgnoredRt, Ra, Imm(S10)];
    Hgt       "hgt"       Rr    0x258 Fixed     [A B]   []  [IgnoredRt, Ra, Rb];
    Hgti      "hgti"      Ri10  0x278 Fixed     [A]     []  [IgnoredRt, Ra, Imm(S10)];
    Hlgt      "hlgt"      Rr    0x2d8 Fixed     [A B]   []  [IgnoredRt, Ra, Rb];
    Hlgti     "hlgti"     Ri10  0x2f8 Fixed     [A]     []  [IgnoredRt, Ra, Imm(S10)];

    // Branches and hints.
    Br        "br"        Ri16  0x190 Branch    []      []  [Imm(Relative)];
    Bra       "bra"       Ri16  0x180 Branch    []      []  [Imm(Absolute)];
    Brsl      "brsl"      Ri16  0x198 Branch    []      [T] [Rt, Imm(Relative)];
    Brasl     "brasl"     Ri16  0x188 Branch    []      [T] [Rt, Imm(Absolute)];
    Bi        "bi"        Rr    0x1a8 Branch    [A]     []  [Ra];
    Iret      "iret"      Rr    0x1aa Branch    [A]     []  [IgnoredRa];
    Bisled    "bisled"    Rr    0x1ab Branch    [A]     [T] [Rt, Ra];
    Bisl      "bisl"      Rr    0x1a9 Branch    [A]     [T] [Rt, Ra];
    Brnz      "brnz"      Ri16  0x108 Branch    [T]     []  [Rt, Imm(Relative)];
    Brz       "brz"       Ri16  0x100 Branch    [T]     []  [Rt, Imm(Relative)];
    Brhnz     "brhnz"     Ri16  0x118 Branch    [T]     []  [Rt, Imm(Relative)];
    Brhz      "brhz"      Ri16  0x110 Branch    [T]     []  [Rt, Imm(Relative)];
    Biz       "biz"       Rr    0x128 Branch    [A T]   []  [Rt, Ra];
    Binz      "binz"      Rr    0x129 Branch    [A T]   []  [Rt, Ra];
    Bihz      "bihz"      Rr    0x12a Branch    [A T]   []  [Rt, Ra];
    Bihnz     "bihnz"     Rr    0x12b Branch    [A T]   []  [Rt, Ra];
    Hbr       "hbr"       HintRegister 0x1ac Hint      [A]     []  [HintedBranch, Ra];
    Hbra      "hbra"      Hint  0x080 Hint      []      []  [HintedBranch, Imm(Absolute)];
    Hbrr      "hbrr"      Hint  0x090 Hint      []      []  [HintedBranch, Imm(Relative)];

    // Single precision.
    Fa        "fa"        Rr    0x2c4 Single    [A B]   [T] [Rt, Ra, Rb];
    Fs        "fs"        Rr    0x2c5 Single    [A B]   [T] [Rt, Ra, Rb];
    Fm        "fm"        Rr    0x2c6 Single    [A B]   [T] [Rt, Ra, Rb];
    Fma       "fma"       Rrr   0x700 Single    [A B C] [T] [Rt, Ra, Rb, Rc];
    Fms       "fms"       Rrr   0x780 Single    [A B C] [T] [Rt, Ra, Rb, Rc];
    Fnms      "fnms"      Rrr   0x680 Single    [A B C] [T] [Rt, Ra, Rb, Rc];
    Frest     "frest"     Rr    0x1b8 Shuffle   [A]     [T] [Rt, Ra];
    Frsqest   "frsqest"   Rr    0x1b9 Shuffle   [A]     [T] [Rt, Ra];
    Fi        "fi"        Rr    0x3d4 FloatInt  [A B]   [T] [Rt, Ra, Rb];
    Csflt     "csflt"     Ri8   0x3b4 FloatInt  [A]     [T] [Rt, Ra, Imm(ScaleToFloat)];
    Cuflt     "cuflt"     Ri8   0x3b6 FloatInt  [A]     [T] [Rt, Ra, Imm(ScaleToFloat)];
    Cflts     "cflts"     Ri8   0x3b0 FloatInt  [A]     [T] [Rt, Ra, Imm(ScaleToInt)];
    Cfltu     "cfltu"     Ri8   0x3b2 FloatInt  [A]     [T] [Rt, Ra, Imm(ScaleToInt)];
    Fceq      "fceq"      Rr    0x3c2 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Fcmeq     "fcmeq"     Rr    0x3ca Fixed     [A B]   [T] [Rt, Ra, Rb];
    Fcgt      "fcgt"      Rr    0x2c2 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Fcmgt     "fcmgt"     Rr    0x2ca Fixed     [A B]   [T] [Rt, Ra, Rb];

    // Double precision and the status register.
    Dfa       "dfa"       Rr    0x2cc Double    [A B]   [T] [Rt, Ra, Rb];
    Dfs       "dfs"       Rr    0x2cd Double    [A B]   [T] [Rt, Ra, Rb];
    Dfm       "dfm"       Rr    0x2ce Double    [A B]   [T] [Rt, Ra, Rb];
    Dfma      "dfma"      Rr    0x35c Double    [A B T] [T] [Rt, Ra, Rb];
    Dfms      "dfms"      Rr    0x35d Double    [A B T] [T] [Rt, Ra, Rb];
    Dfnma     "dfnma"     Rr    0x35f Double    [A B T] [T] [Rt, Ra, Rb];
    Dfnms     "dfnms"     Rr    0x35e Double    [A B T] [T] [Rt, Ra, Rb];
    Frds      "frds"      Rr    0x3b9 Double    [A]     [T] [Rt, Ra];
    Fesd      "fesd"      Rr    0x3b8 Double    [A]     [T] [Rt, Ra];
    Dfceq     "dfceq"     Rr    0x3c3 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Dfcmeq    "dfcmeq"    Rr    0x3cb Fixed     [A B]   [T] [Rt, Ra, Rb];
    Dfcgt     "dfcgt"     Rr    0x2c3 Fixed     [A B]   [T] [Rt, Ra, Rb];
    Dfcmgt    "dfcmgt"    Rr    0x2cb Fixed     [A B]   [T] [Rt, Ra, Rb];
    Dftsv     "dftsv"     Ri7   0x3bf Fixed     [A]     [T] [Rt, Ra, Imm(U7)];
    Fscrrd    "fscrrd"    Rr    0x398 Double    []      [T] [Rt];
    Fscrwr    "fscrwr"    Rr    0x3ba FloatInt  [A]     []  [IgnoredRt, Ra];
}
