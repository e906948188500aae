//! Pseudo-random numbers. A seed gives the same sequence as with the GNU C library, so a program
//! prints the same on an SPE as on the host.

use core::ffi::{c_int, c_uint};

/// The additive generator `r[i] = r[i - 31] + r[i - 3]`.
struct Additive {
    is_seeded: bool,
    /// The place of `r[i - 3]`.
    rear: usize,
    terms: [u32; Self::LONG_LAG],
}

impl Additive {
    const LONG_LAG: usize = 31;
    const SHORT_LAG: usize = 3;

    /// Fills the terms from the generator of Park and Miller, and discards ten rounds.
    #[inline(never)]
    fn seed(&mut self, seed: u32) {
        let mut term = seed.max(1).cast_signed();
        for slot in &mut self.terms {
            *slot = term.cast_unsigned();
            // Schrage's way to `16807 * term % (2^31 - 1)` without overflow.
            term = 16807 * (term % 127_773) - 2836 * (term / 127_773);
            term += if term < 0 { i32::MAX } else { 0 };
        }
        (self.is_seeded, self.rear) = (true, 0);
        for _ in 0..10 * Self::LONG_LAG {
            self.next();
        }
    }

    fn next(&mut self) -> i32 {
        let wrap = |place| {
            if place < Self::LONG_LAG {
                place
            } else {
                place - Self::LONG_LAG
            }
        };
        let (rear, front) = (self.rear, wrap(self.rear + Self::SHORT_LAG));
        self.terms[front] = self.terms[front].wrapping_add(self.terms[rear]);
        self.rear = wrap(rear + 1);
        (self.terms[front] >> 1).cast_signed()
    }
}

static mut ADDITIVE: Additive = Additive {
    is_seeded: false,
    rear: 0,
    terms: [0; _],
};

#[unsafe(no_mangle)]
unsafe extern "C" fn srand(seed: c_uint) {
    let generator = &raw mut ADDITIVE;
    (*generator).seed(seed);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rand() -> c_int {
    let generator = &raw mut ADDITIVE;
    if !(*generator).is_seeded {
        (*generator).seed(1);
    }
    (*generator).next()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn srandom(seed: c_uint) {
    srand(seed);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn random() -> i32 {
    rand()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn rand_r(state: *mut c_uint) -> c_int {
    let mut result = 0;
    for bits in [11, 10, 10] {
        *state = (*state).wrapping_mul(1_103_515_245).wrapping_add(12345);
        result = result << bits | *state >> 16 & ((1 << bits) - 1);
    }
    result.cast_signed()
}

/// POSIX's 48-bit state, least significant part first.
type State48 = [u16; 3];

static mut STATE_48: State48 = [0; 3];

/// Advances POSIX's linear congruential generator, and returns its 48 bits.
fn step(state: &mut State48) -> u64 {
    let old = state
        .iter()
        .rev()
        .fold(0, |all, &part| all << 16 | u64::from(part));
    let new = old.wrapping_mul(0x5_deec_e66d).wrapping_add(0xb) & ((1 << 48) - 1);
    *state = [new as u16, (new >> 16) as u16, (new >> 32) as u16];
    new
}

#[unsafe(no_mangle)]
unsafe extern "C" fn srand48(seed: i32) {
    STATE_48 = [0x330e, seed as u16, (seed >> 16) as u16];
}

/// Defines a function on the caller's state, and its twin on the library's.
macro_rules! generators_48 {
    ($($own:ident, $shared:ident -> $type:ty = $result:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $own(state: *mut State48) -> $type {
            $result(step(&mut *state))
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $shared() -> $type {
            $own(&raw mut STATE_48)
        }
    )*};
}

generators_48! {
    erand48, drand48 -> f64 = |bits: u64| f64::from_bits(1.0_f64.to_bits() | bits << 4) - 1.0;
    nrand48, lrand48 -> i32 = |bits: u64| (bits >> 17) as i32;
    jrand48, mrand48 -> i32 = |bits: u64| (bits >> 16) as i32;
}
