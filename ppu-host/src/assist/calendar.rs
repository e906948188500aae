//! Calendar arithmetic for an SPE, whose time zone is UTC. Its `time_t` has 32 bits, and its
//! `struct tm` is the nine `int`s of the C standard.

use super::store::{CallError, CallResult, Store};

/// The fields of an SPE's `struct tm`, in order.
fn fields(tm: &mut libc::tm) -> [&mut i32; 9] {
    let libc::tm {
        tm_sec,
        tm_min,
        tm_hour,
        tm_mday,
        tm_mon,
        tm_year,
        tm_wday,
        tm_yday,
        tm_isdst,
        ..
    } = tm;
    [
        tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst,
    ]
}

fn broken_down(time: i32) -> libc::tm {
    // SAFETY: a `tm` of zeros is valid, and both pointers refer to live values.
    unsafe {
        let mut tm = std::mem::zeroed();
        libc::gmtime_r(&time.into(), &mut tm);
        tm
    }
}

fn load(store: &mut Store, address: u32) -> CallResult<libc::tm> {
    let mut tm = broken_down(0);
    for (offset, field) in (0..).step_by(4).zip(fields(&mut tm)) {
        *field = store.word(address + offset)?.cast_signed();
    }
    Ok(tm)
}

pub fn gmtime(store: &mut Store, time: i32, address: u32) -> CallResult<u32> {
    let words = fields(&mut broken_down(time)).map(|field| field.cast_unsigned());
    store.write_words(address, &words).map(|()| address)
}

pub fn mktime(store: &mut Store, address: u32) -> CallResult<i32> {
    let mut tm = load(store, address)?;
    // SAFETY: the pointer refers to a live `tm`.
    let time = unsafe { libc::timegm(&mut tm) };
    let time = i32::try_from(time).map_err(|_| CallError::errno(libc::EOVERFLOW))?;
    gmtime(store, time, address).map(|_| time)
}

pub fn strftime(store: &mut Store, [buffer, size, format, tm]: [u32; 4]) -> CallResult<u32> {
    let (format, tm) = (store.c_string(format)?, load(store, tm)?);
    let mut text = vec![0_u8; (size as usize).min(store.room_at(buffer))];
    // SAFETY: the length is the buffer's, the format is a C string, and `tm_zone` is the C
    // library's own.
    let length =
        unsafe { libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &tm) };
    store.write_text(buffer, size, &text[..length])
}
