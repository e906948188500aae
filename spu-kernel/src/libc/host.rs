//! The functions that the host performs: `<stdio.h>`, unbuffered files, the calendar, the
//! conversion of text to reals, and `<moc_spe.h>`.

use core::ffi::{c_char, c_int, c_long, c_uint, c_void};

use moc_spe_abi::assist::{C99, Library, Moc, Posix};

use super::errno;
use crate::assist;
use crate::spu::Quad;

/// A `FILE *`, which is the host's number for a stream.
pub type Stream = u32;
pub type Text = *const c_char;
pub type Buffer = *mut c_char;

/// Makes a call whose arguments are words, and returns the left half of its answer. The arguments
/// come first, so that a C function finds them in the right registers.
#[inline(never)]
unsafe extern "C" fn request(a: u32, b: u32, c: u32, d: u32, e: u32, stop: u16, number: u8) -> u64 {
    let answer = assist::call_numbered(stop, number, [a, b, c, d, e].map(Quad::preferred));
    if let [.., error @ 1..=u32::MAX] = answer.words() {
        errno::set(error.cast_signed());
    }
    answer.doubleword()
}

/// Performs `operation`, sets `errno` if it fails, and returns its 64-bit result.
#[inline(always)]
unsafe fn ask_wide<L: Library, const N: usize>(operation: L, arguments: [u32; N]) -> u64 {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let (stop, number) = (L::STOP, operation.number());
    request(
        argument(0),
        argument(1),
        argument(2),
        argument(3),
        argument(4),
        stop,
        number,
    )
}

/// Performs `operation`, sets `errno` if it fails, and returns its result.
#[inline(always)]
pub unsafe fn ask<L: Library, const N: usize>(operation: L, arguments: [u32; N]) -> u32 {
    (ask_wide(operation, arguments) >> 32) as u32
}

/// Defines C functions that pass their arguments to the host as they are.
macro_rules! assisted {
    ($($operation:path: $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            let _result = ask($operation, [$($argument as u32),*]);
            $(_result as $result)?
        }
    )*};
}

assisted! {
    C99::Fopen: fopen(path: Text, mode: Text) -> Stream;
    C99::Freopen: freopen(path: Text, mode: Text, stream: Stream) -> Stream;
    C99::Tmpfile: tmpfile() -> Stream;
    C99::Fclose: fclose(stream: Stream) -> c_int;
    C99::Fflush: fflush(stream: Stream) -> c_int;
    C99::Setbuf: setbuf(stream: Stream, buffer: Buffer);
    C99::Setvbuf: setvbuf(stream: Stream, buffer: Buffer, mode: c_int, size: usize) -> c_int;
    C99::Fileno: fileno(stream: Stream) -> c_int;
    C99::Remove: remove(path: Text) -> c_int;
    C99::Rename: rename(old: Text, new: Text) -> c_int;
    C99::Feof: feof(stream: Stream) -> c_int;
    C99::Ferror: ferror(stream: Stream) -> c_int;
    C99::Clearerr: clearerr(stream: Stream);
    C99::Ftell: ftell(stream: Stream) -> c_long;
    C99::Fseek: fseek(stream: Stream, offset: c_long, whence: c_int) -> c_int;
    C99::Fgetpos: fgetpos(stream: Stream, position: *mut c_long) -> c_int;
    C99::Fsetpos: fsetpos(stream: Stream, position: *const c_long) -> c_int;
    C99::Rewind: rewind(stream: Stream);
    C99::Fgetc: fgetc(stream: Stream) -> c_int;
    C99::Getc: getc(stream: Stream) -> c_int;
    C99::Getchar: getchar() -> c_int;
    C99::Ungetc: ungetc(byte: c_int, stream: Stream) -> c_int;
    C99::Fgets: fgets(buffer: Buffer, size: c_int, stream: Stream) -> Buffer;
    C99::Gets: gets(buffer: Buffer) -> Buffer;
    C99::Fread: fread(buffer: *mut c_void, size: usize, count: usize, stream: Stream) -> usize;
    C99::Fputc: fputc(byte: c_int, stream: Stream) -> c_int;
    C99::Putc: putc(byte: c_int, stream: Stream) -> c_int;
    C99::Putchar: putchar(byte: c_int) -> c_int;
    C99::Fputs: fputs(text: Text, stream: Stream) -> c_int;
    C99::Puts: puts(text: Text) -> c_int;
    C99::Fwrite: fwrite(data: *const c_void, size: usize, count: usize, stream: Stream) -> usize;

    Posix::Open: open(path: Text, flags: c_int, mode: c_uint) -> c_int;
    Posix::Close: close(file: c_int) -> c_int;
    Posix::Read: read(file: c_int, buffer: *mut c_void, size: usize) -> isize;
    Posix::Write: write(file: c_int, data: *const c_void, size: usize) -> isize;
    Posix::Lseek: lseek(file: c_int, offset: c_long, whence: c_int) -> c_long;
    Posix::Unlink: unlink(path: Text) -> c_int;
    Posix::Access: access(path: Text, mode: c_int) -> c_int;
    Posix::Gettimeofday: gettimeofday(time: *mut c_void, zone: *mut c_void) -> c_int;
    Posix::Nanosleep: nanosleep(duration: *const c_void, left: *mut c_void) -> c_int;

    Moc::Stat: stat(path: Text, status: *mut c_void) -> c_int;
    Moc::Fstat: fstat(file: c_int, status: *mut c_void) -> c_int;
    Moc::Mkdir: mkdir(path: Text, mode: c_uint) -> c_int;
    Moc::Rmdir: rmdir(path: Text) -> c_int;
    Moc::Getcwd: __moc_getcwd(buffer: Buffer, size: usize) -> c_int;
    Moc::Ftruncate: ftruncate(file: c_int, length: c_long) -> c_int;
    Moc::Fsync: fsync(file: c_int) -> c_int;
    Moc::Getpid: getpid() -> c_int;
    Moc::Mktime: mktime(tm: *mut c_void) -> c_long;
    Moc::Strftime: strftime(buffer: Buffer, size: usize, format: Text, tm: *const c_void) -> usize;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn perror(prefix: Text) {
    ask(C99::Perror, [prefix as u32, errno::get().cast_unsigned()]);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn tmpnam(buffer: Buffer) -> Buffer {
    static mut NAME: [c_char; 20] = [0; _];
    let buffer = if buffer.is_null() {
        (&raw mut NAME).cast()
    } else {
        buffer
    };
    ask(C99::Tmpnam, [buffer as u32]) as Buffer
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strerror(number: c_int) -> Buffer {
    const SIZE: usize = 64;
    static mut TEXT: [c_char; SIZE] = [0; _];
    let buffer: Buffer = (&raw mut TEXT).cast();
    ask(
        Moc::Strerror,
        [number.cast_unsigned(), buffer as u32, SIZE as u32],
    );
    buffer
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gethostname(buffer: Buffer, size: usize) -> c_int {
    ask(Moc::HostName, [buffer as u32, size as u32]);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtod(text: Text, end: *mut Buffer) -> f64 {
    f64::from_bits(ask_wide(Moc::Strtod, [text as u32, end as u32]))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtold(text: Text, end: *mut Buffer) -> f64 {
    strtod(text, end)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtof(text: Text, end: *mut Buffer) -> f32 {
    f32::from_bits(ask(Moc::Strtof, [text as u32, end as u32]))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn atof(text: Text) -> f64 {
    strtod(text, core::ptr::null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn moc_ls_base(rank: c_int) -> u64 {
    ask_wide(Moc::LsBase, [rank.cast_unsigned()])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn moc_ea_malloc(size: usize) -> u64 {
    ask_wide(Moc::EaAlloc, [size as u32])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn moc_ea_free(address: u64) {
    assist::call(Moc::EaFree, [Quad::preferred_doubleword(address)]);
}
