//! Copying and filling, a quadword at a time at any alignment.
//!
//! Every quadword of the destination is one `shufb` of two neighbouring quadwords of the source.
//! Only the first and the last are merged with what they held, and no other is touched.
//!
//! In the large model the three main functions are resident, and hand far pointers on.

use core::ffi::c_int;

use crate::far;
use crate::spu::{self, Quad};

const QUAD: usize = size_of::<Quad>();

/// The quadword that holds the byte at `address`.
#[inline(always)]
pub fn containing(address: *const u8) -> *mut Quad {
    address
        .map_addr(|address| address & !(QUAD - 1))
        .cast_mut()
        .cast()
}

/// The 16 bytes from `address` on.
#[inline(always)]
pub unsafe fn load_unaligned(address: *const u8) -> Quad {
    let first = containing(address);
    spu::shufb(load(first, 0), load(first, 1), realignment(address.addr()))
}

/// Stores the first 1 to 16 bytes of a quadword.
#[inline(always)]
pub unsafe fn store_unaligned(address: *mut u8, value: Quad, size: usize) {
    let (
        Span {
            first,
            last,
            head,
            tail,
        },
        value,
    ) = (
        Span::new(address, size),
        spu::rotqby(value, address.addr().wrapping_neg() as u32),
    );
    let is_one = Quad::splat(u32::from(first == last).wrapping_neg());
    merge(first, value, spu::selb(head, head & tail, is_one));
    merge(last, value, spu::andc(tail, is_one));
}

/// The pattern that takes 16 bytes of two quadwords, from byte `offset % 16` on.
#[inline(always)]
fn realignment(offset: usize) -> Quad {
    spu::a(Quad::IDENTITY, Quad::splat_byte((offset % QUAD) as u8))
}

// These accesses are volatile because they reach beyond the objects that they are given.

#[inline(always)]
pub unsafe fn load(quads: *const Quad, index: isize) -> Quad {
    quads.wrapping_offset(index).read_volatile()
}

#[inline(always)]
unsafe fn store(quads: *mut Quad, index: isize, value: Quad) {
    quads.wrapping_offset(index).write_volatile(value);
}

/// Stores the bytes of `value` that `mask` chooses.
#[inline(always)]
unsafe fn merge(quad: *mut Quad, value: Quad, mask: Quad) {
    store(quad, 0, spu::selb(load(quad, 0), value, mask));
}

/// The quadwords that hold a run of one or more bytes.
struct Span {
    first: *mut Quad,
    last: *mut Quad,
    /// The bytes of `first` from the run's start on.
    head: Quad,
    /// The bytes of `last` up to the run's end.
    tail: Quad,
}

impl Span {
    #[inline(always)]
    fn new(start: *mut u8, size: usize) -> Self {
        let last = start.wrapping_add(size - 1);
        Self {
            first: containing(start),
            last: containing(last),
            head: spu::fsmb(0xffff >> (start.addr() % QUAD)),
            tail: spu::fsmb(0xffff_8000 >> (last.addr() % QUAD)),
        }
    }
}

/// Copies from the lowest address up, so `memmove` can use it when `to` lies below `from`.
#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".text.resident.memcpy")]
pub unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    if far::is_far(to) | far::is_far(from) {
        return far::memmove(to, from, size);
    } else if size == 0 {
        return to;
    }
    let Span {
        first,
        last,
        head,
        tail,
    } = Span::new(to, size);
    let start = from.wrapping_sub(to.addr() % QUAD);
    let (source, pattern) = (containing(start), realignment(start.addr()));
    let get = {
        #[inline(always)]
        |at| {
            let pair = source.wrapping_byte_add(at);
            spu::shufb(load(pair, 0), load(pair, 1), pattern)
        }
    };
    // The bytes beside the destination never change, not even for a moment: a DMA may be reading them.
    let (end, is_two) = (
        last.addr() - first.addr(),
        Quad::splat(u32::from(first != last).wrapping_neg()),
    );
    let new_first = spu::selb(load(first, 0), get(0), head & (tail | is_two));
    let new_last = spu::selb(load(last, 0), get(end), tail & (head | is_two));
    store(first, 0, new_first);
    if end <= QUAD {
        store(last, 0, new_last);
        return to;
    }
    let mut at = QUAD;
    if end > 16 * QUAD {
        at += copy_sixteens(
            first.wrapping_add(1),
            source.wrapping_add(1),
            pattern,
            end - QUAD,
        );
    }
    while at < end {
        // Beyond the last whole quadword, that is copied again.
        let most = end - QUAD;
        let [a, b, c, d] = [
            at,
            (at + QUAD).min(most),
            (at + 2 * QUAD).min(most),
            (at + 3 * QUAD).min(most),
        ];
        let values = [get(a), get(b), get(c), get(d)];
        store(first.wrapping_byte_add(a), 0, values[0]);
        store(first.wrapping_byte_add(b), 0, values[1]);
        store(first.wrapping_byte_add(c), 0, values[2]);
        store(first.wrapping_byte_add(d), 0, values[3]);
        at += 4 * QUAD;
    }
    store(last, 0, new_last);
    to
}

/// Copies up to `bytes` in runs of sixteen quadwords, which keep the odd pipe busy, and returns how
/// much that was.
#[inline(always)]
unsafe fn copy_sixteens(to: *mut Quad, from: *const Quad, pattern: Quad, bytes: usize) -> usize {
    let mut at = 0;
    while bytes - at >= 16 * QUAD {
        let (to, from) = (to.wrapping_byte_add(at), from.wrapping_byte_add(at));
        let mut held = load(from, 0);
        macro_rules! run {
            ($($index:literal $quad:ident)*) => {
                $(let $quad = load(from, $index + 1);)*
                $(let $quad = spu::shufb(core::mem::replace(&mut held, $quad), $quad, pattern);)*
                $(store(to, $index, $quad);)*
            };
        }
        run!(0 a 1 b 2 c 3 d 4 e 5 f 6 g 7 h 8 i 9 j 10 k 11 l 12 m 13 n 14 o 15 p);
        at += 16 * QUAD;
    }
    at
}

#[unsafe(no_mangle)]
#[unsafe(link_section = ".text.resident.memmove")]
unsafe extern "C" fn memmove(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    let distance = to.addr().wrapping_sub(from.addr());
    if distance >= size || far::is_far(to) | far::is_far(from) {
        return memcpy(to, from, size);
    }
    let Span {
        first,
        last: mut out,
        head,
        tail: mut mask,
    } = Span::new(to, size);
    let start = out.cast::<u8>().wrapping_sub(distance);
    let (mut source, pattern) = (containing(start), realignment(start.addr()));
    let mut held = load(source, 1);
    while out != first {
        let next = load(source, 0);
        merge(out, spu::shufb(next, held, pattern), mask);
        (held, mask) = (next, Quad::ONES);
        (out, source) = (out.wrapping_sub(1), source.wrapping_sub(1));
    }
    merge(
        first,
        spu::shufb(load(source, 0), held, pattern),
        mask & head,
    );
    to
}

#[unsafe(no_mangle)]
#[unsafe(link_section = ".text.resident.memset")]
unsafe extern "C" fn memset(to: *mut u8, byte: c_int, size: usize) -> *mut u8 {
    if far::is_far(to) {
        return far::memset(to, byte, size);
    } else if size == 0 {
        return to;
    }
    let Span {
        first,
        last,
        head,
        tail,
    } = Span::new(to, size);
    let filling = Quad::splat_byte(byte as u8);
    if first == last {
        merge(first, filling, head & tail);
        return to;
    }
    merge(first, filling, head);
    merge(last, filling, tail);
    let mut out = first.wrapping_add(1);
    while out.wrapping_add(4) <= last {
        store(out, 0, filling);
        store(out, 1, filling);
        store(out, 2, filling);
        store(out, 3, filling);
        out = out.wrapping_add(4);
    }
    while out != last {
        store(out, 0, filling);
        out = out.wrapping_add(1);
    }
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mempcpy(to: *mut u8, from: *const u8, size: usize) -> *mut u8 {
    memcpy(to, from, size).add(size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bcopy(from: *const u8, to: *mut u8, size: usize) {
    to.copy_from(from, size);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bzero(to: *mut u8, size: usize) {
    to.write_bytes(0, size);
}
