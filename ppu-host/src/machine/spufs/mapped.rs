//! Copying to and from memory that an SPE also reaches.
//!
//! A mapped local store is uncached, so it takes only aligned accesses, and `memcpy`'s `dcbz`
//! faults there. The protocol also needs each quadword to be moved in one piece. On a PPU only
//! AltiVec does that.

const QUAD: usize = 16;

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(16))]
pub struct Quadword([u8; QUAD]);

/// # Safety
///
/// Both are valid and aligned.
#[inline(always)]
unsafe fn move_quadword(from: *const Quadword, to: *mut Quadword) {
    #[cfg(all(target_arch = "powerpc64", target_endian = "big"))]
    // SAFETY: as the caller promises.
    unsafe {
        std::arch::asm!("lvx 0, 0, {from}", "stvx 0, 0, {to}",
            from = in(reg) from, to = in(reg) to, out("v0") _, options(nostack, preserves_flags));
    }
    #[cfg(not(all(target_arch = "powerpc64", target_endian = "big")))]
    // SAFETY: as the caller promises.
    unsafe {
        to.write_volatile(from.read_volatile());
    }
}

/// Fills `bytes` from `from`, by reading every quadword that they touch.
///
/// # Safety
///
/// Those quadwords can be read.
pub unsafe fn load(from: *const u8, mut bytes: &mut [u8]) {
    let mut skew = from.addr() % QUAD;
    let mut from = from.wrapping_sub(skew).cast::<Quadword>();
    while !bytes.is_empty() {
        let mut quadword = Quadword::default();
        // SAFETY: the quadword is aligned, and holds one of the bytes.
        unsafe { move_quadword(from, &mut quadword) };
        let (piece, rest) = bytes.split_at_mut(bytes.len().min(QUAD - skew));
        piece.copy_from_slice(&quadword.0[skew..][..piece.len()]);
        (from, skew, bytes) = (from.wrapping_add(1), 0, rest);
    }
}

/// Writes `bytes` to `to`, and nothing beside them.
///
/// # Safety
///
/// That many bytes can be written there.
pub unsafe fn store(to: *mut u8, bytes: &[u8]) {
    let (head, rest) = bytes.split_at(bytes.len().min(to.addr().wrapping_neg() % QUAD));
    let (quadwords, tail) = rest.as_chunks();
    let edges = (0..head.len()).chain(bytes.len() - tail.len()..bytes.len());
    // SAFETY: every offset is that of some of the bytes, and the quadwords' are aligned.
    unsafe {
        for (index, &quadword) in quadwords.iter().enumerate() {
            move_quadword(
                &Quadword(quadword),
                to.add(head.len() + index * QUAD).cast(),
            );
        }
        edges.for_each(|offset| to.add(offset).write_volatile(bytes[offset]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_alignment_moves_its_bytes_and_no_others() {
        for (start, length) in (0..32).flat_map(|start| (0..64).map(move |n| (start, n))) {
            let bytes: Vec<u8> = (1..=length).collect();
            let mut memory = [Quadword::default(); 8];
            let place = memory.as_mut_ptr().cast::<u8>().wrapping_add(start);
            let mut copy = vec![0; bytes.len()];
            // SAFETY: the place is well inside `memory`.
            unsafe {
                store(place, &bytes);
                load(place, &mut copy);
            }
            let mut expected = [0; 8 * QUAD];
            expected[start..][..bytes.len()].copy_from_slice(&bytes);
            assert_eq!(bytemuck::bytes_of(&memory), expected);
            assert_eq!(copy, bytes);
        }
    }
}
