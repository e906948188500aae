//! The channels through which an SPU talks to its MFC.

use std::fmt;

/// Which way a channel carries words, as the SPU sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// `rdch`
    Read,
    /// `wrch`
    Write,
}

macro_rules! channels {
    ($($variant:ident $number:literal $name:literal $direction:ident;)*) => {
        /// A channel that the Cell implements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Channel {
            $(#[doc = concat!("`", $name, "`")] $variant = $number,)*
        }

        impl Channel {
            /// Every channel, by number.
            pub const ALL: &[Channel] = &[$(Channel::$variant),*];

            /// The channel with this number, if there is one.
            pub const fn from_number(number: u8) -> Option<Channel> {
                match number {
                    $($number => Some(Channel::$variant),)*
                    _ => None,
                }
            }

            /// IBM's name for the channel, which the assembler accepts after a `$`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Channel::$variant => $name,)*
                }
            }

            /// Whether the SPU reads or writes it.
            pub const fn direction(self) -> Direction {
                match self {
                    $(Channel::$variant => Direction::$direction,)*
                }
            }
        }
    };
}

channels! {
    ReadEventStatus       0 "SPU_RdEventStat"     Read;
    WriteEventMask        1 "SPU_WrEventMask"     Write;
    WriteEventAck         2 "SPU_WrEventAck"      Write;
    ReadSignal1           3 "SPU_RdSigNotify1"    Read;
    ReadSignal2           4 "SPU_RdSigNotify2"    Read;
    WriteDecrementer      7 "SPU_WrDec"           Write;
    ReadDecrementer       8 "SPU_RdDec"           Read;
    WriteMultisourceSync  9 "MFC_WrMSSyncReq"     Write;
    ReadEventMask        11 "SPU_RdEventMask"     Read;
    ReadTagMask          12 "MFC_RdTagMask"       Read;
    ReadMachineStatus    13 "SPU_RdMachStat"      Read;
    WriteSrr0            14 "SPU_WrSRR0"          Write;
    ReadSrr0             15 "SPU_RdSRR0"          Read;
    LocalAddress         16 "MFC_LSA"             Write;
    EffectiveAddressHigh 17 "MFC_EAH"             Write;
    EffectiveAddressLow  18 "MFC_EAL"             Write;
    Size                 19 "MFC_Size"            Write;
    TagId                20 "MFC_TagID"           Write;
    Command              21 "MFC_Cmd"             Write;
    WriteTagMask         22 "MFC_WrTagMask"       Write;
    WriteTagUpdate       23 "MFC_WrTagUpdate"     Write;
    ReadTagStatus        24 "MFC_RdTagStat"       Read;
    ReadListStallStatus  25 "MFC_RdListStallStat" Read;
    WriteListStallAck    26 "MFC_WrListStallAck"  Write;
    ReadAtomicStatus     27 "MFC_RdAtomicStat"    Read;
    WriteOutMailbox      28 "SPU_WrOutMbox"       Write;
    ReadInMailbox        29 "SPU_RdInMbox"        Read;
    WriteInterruptMailbox 30 "SPU_WrOutIntrMbox"  Write;
}

impl Channel {
    /// The channel's number.
    pub const fn number(self) -> u8 {
        self as u8
    }

    /// The channel with this name, in any case.
    pub fn from_name(name: &str) -> Option<Channel> {
        let mut channels = Channel::ALL.iter().copied();
        channels.find(|channel| channel.name().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (channel {})", self.name(), self.number())
    }
}
