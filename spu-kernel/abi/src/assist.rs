//! Assisted calls: how an SPE asks the PPE for what it cannot do itself.
//!
//! The protocol is newlib's and libspe2's. The SPE executes `stop` with the code of a
//! [`Library`]. The next word holds `operation << 24 | address`, and at that address stand the
//! arguments, one in each quadword, scalars in the preferred slot. The host overwrites the first
//! quadword with the result (word 0, or words 0 and 1) and `errno` (word 3, zero for none), and
//! resumes the SPE after that word.
//!
//! Both ends take their numbers from this file.

/// The version of everything that an SPE executable and its host must agree on: the calls of
/// [`Moc`], the registers at entry, and the layout of the queues. Raise it when any changes.
pub const LAYOUT_VERSION: u32 = 3;

/// `stop` with this code plus *n* is `exit(n)`, for *n* up to 255.
pub const STOP_EXIT: u16 = 0x2000;

/// A numbered set of operations, served under one stop code.
pub trait Library: Copy {
    /// The code of the `stop` instruction.
    const STOP: u16;

    /// The operation's number within its library.
    fn number(self) -> u8;
}

macro_rules! library {
    ($(#[$doc:meta])* $name:ident = $stop:literal {
        $($(#[$operation_doc:meta])* $operation:ident = $number:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $name {
            $($(#[$operation_doc])* $operation = $number,)*
        }

        impl $name {
            /// The operation with this number, if there is one.
            pub fn from_number(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$operation),)*
                    _ => None,
                }
            }
        }

        impl Library for $name {
            const STOP: u16 = $stop;

            fn number(self) -> u8 {
                self as u8
            }
        }
    };
}

library! {
    /// The functions of `<stdio.h>`, with their C arguments. A stream is a small number: 1 for
    /// `stdin`, 2 for `stdout`, 3 for `stderr`. A `va_list` takes two quadwords.
    C99 = 0x2100 {
        Clearerr = 1,
        Fclose = 2,
        Feof = 3,
        Ferror = 4,
        Fflush = 5,
        Fgetc = 6,
        Fgetpos = 7,
        Fgets = 8,
        Fileno = 9,
        Fopen = 10,
        Fputc = 11,
        Fputs = 12,
        Fread = 13,
        Freopen = 14,
        Fseek = 15,
        Fsetpos = 16,
        Ftell = 17,
        Fwrite = 18,
        Getc = 19,
        Getchar = 20,
        Gets = 21,
        /// Takes `errno` as a second argument.
        Perror = 22,
        Putc = 23,
        Putchar = 24,
        Puts = 25,
        Remove = 26,
        Rename = 27,
        Rewind = 28,
        Setbuf = 29,
        Setvbuf = 30,
        Tmpfile = 32,
        Tmpnam = 33,
        Ungetc = 34,
        Vfprintf = 35,
        Vfscanf = 36,
        Vprintf = 37,
        Vscanf = 38,
        Vsnprintf = 39,
        Vsprintf = 40,
        Vsscanf = 41,
    }
}

library! {
    /// POSIX functions, with their C arguments and Linux's flags.
    Posix = 0x2101 {
        Close = 2,
        Gettimeofday = 7,
        Lseek = 9,
        Open = 15,
        Read = 16,
        Unlink = 24,
        Write = 27,
        Access = 29,
        Nanosleep = 32,
    }
}

library! {
    /// MOC's own calls. Their stop code lies in the range that libspe2 leaves to applications.
    Moc = 0x214d {
        /// `(segment, ...)`: the rank enters `MPI_Init`, and is resumed once it is connected.
        Join = 1,
        /// `()`: the rank has left `MPI_Finalize`.
        Finalized = 2,
        /// `(code)`: `MPI_Abort`. Does not return.
        Abort = 3,
        /// A fatal MPI error, as the four words of the first quadword. Does not return.
        Fail = 4,
        /// `(reason, ...)`: the kernel gives up, for a [`Fatal`] reason. Does not return.
        Die = 5,
        /// `(size)`: the 64-bit address of zeroed main storage, aligned to 128 bytes, or 0.
        EaAlloc = 6,
        /// `(address)`: frees what [`Moc::EaAlloc`] gave.
        EaFree = 7,
        /// `(rank)`: the 64-bit effective address of a rank's local store, or 0 if it has none.
        LsBase = 8,
        /// `(buffer, size)`: stores the host's name, and returns the length stored.
        HostName = 9,
        /// `()`: timebase ticks since the job began in words 0 and 1, their rate in word 2, and
        /// in word 3 for how many ticks the decrementer may stand in for this call.
        Timebase = 10,
        /// `(name, buffer, size)`: stores a variable's value, and returns its whole length, or -1.
        Getenv = 11,
        /// `(text, end)`: C's `strtod`.
        Strtod = 12,
        /// `(text, end)`: C's `strtof`.
        Strtof = 13,
        /// `(errno, buffer, size)`: stores the error's description.
        Strerror = 14,
        /// `(time, tm)`: POSIX's `gmtime_r`.
        Gmtime = 15,
        /// `(tm)`: C's `mktime`, in UTC.
        Mktime = 16,
        /// `(buffer, size, format, tm)`: C's `strftime`.
        Strftime = 17,
        /// `(size)`: `malloc` has returned null, which may explain a later failure.
        Refused = 18,
        /// `(buffer, size)`: stores the keys and values of `MPI_INFO_ENV`, and returns their whole length.
        DescribeStart = 24,
        /// `()`: `MPI_APPNUM`.
        Application = 25,
        /// `(entries, count)`: what the rank waits for, or has left behind. See [`moc_runtime::p2p::WaitEntry`].
        Report = 32,
        /// `(members, size, me, root, tree)`: stores the [`moc_runtime::types::Tree`] of a collective and returns
        /// 1, or returns 0 if it has none. `members` is zero if they are the job's first ranks.
        Tree = 33,
        /// `(path, stat)`: POSIX's `stat`, with the structure of `<sys/stat.h>`.
        Stat = 40,
        /// `(descriptor, stat)`: the same for `fstat`.
        Fstat = 41,
        /// `(path, mode)`: POSIX's `mkdir`.
        Mkdir = 42,
        /// `(path)`: POSIX's `rmdir`.
        Rmdir = 43,
        /// `(buffer, size)`: stores the working directory's path, and returns 0.
        Getcwd = 44,
        /// `(descriptor, length)`: POSIX's `ftruncate`.
        Ftruncate = 45,
        /// `(descriptor)`: POSIX's `fsync`.
        Fsync = 46,
        /// `()`: a number that no other rank on this host has.
        Getpid = 47,
        /// `()`: the 64-bit effective address of the caller's own local store.
        OwnLsBase = 128,
    }
}

library! {
    /// The methods of [`moc_runtime::mpi::FileSystem`]. Each takes `(descriptor or mode, offset or size, bytes,
    /// length)`, of which the second has 64 bits, and gives a result of 64 bits.
    File = 0x214e {
        Open = 1,
        Delete = 2,
        Close = 3,
        Read = 4,
        Write = 5,
        Size = 6,
        Resize = 7,
        Allocate = 8,
        Sync = 9,
    }
}

/// Why the kernel ends a program: the first argument of [`Moc::Die`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Fatal {
    /// `()`: the program called `abort`.
    Abort = 1,
    /// `(condition, file, line)`: an `assert` failed.
    Assertion = 2,
    /// `(size)`: an allocation that cannot fail found no room.
    OutOfLocalStore = 3,
    /// `()`: Rust code panicked.
    Panic = 4,
    /// `(pointer)`: `free` or `realloc` was given something other than a live allocation.
    BadFree = 5,
    /// `()`: an integer was divided by zero.
    DivisionByZero = 6,
    /// `(pointer)`: a far pointer leads to no allocation.
    BadPointer = 7,
    /// `(pointer)`: the program gave the MFC a far pointer for a local address.
    FarDma = 8,
    /// `(size)`: there is no main storage for a function's variables.
    OutOfMainStorage = 9,
    /// `(type, what)`: C++ threw an exception of this mangled type. `what` may be null.
    Thrown = 10,
    /// `()`: a recursion has filled the stack with frames that cannot go to main storage.
    StackFull = 11,
}

impl Fatal {
    /// The reason with this number, if there is one.
    pub fn from_number(number: u32) -> Option<Self> {
        use Fatal::*;
        [
            Abort,
            Assertion,
            OutOfLocalStore,
            Panic,
            BadFree,
            DivisionByZero,
            BadPointer,
            FarDma,
            OutOfMainStorage,
            Thrown,
            StackFull,
        ]
        .into_iter()
        .find(|&reason| reason as u32 == number)
    }
}
