//! The SPE's end of the assisted calls that [`moc_spe_abi::assist`] describes.

use moc_spe_abi::assist::{Fatal, Library, Moc};

use crate::far;
use crate::spu::{self, Quad};

/// The instruction `bi $0`, which returns.
const RETURN: u32 = 0x3500_0000;

/// The instruction `stop` carries its code, and the next word the address of the arguments, so
/// each call writes the code that it runs.
static mut TRAMPOLINE: Quad = Quad::ZERO;

/// Executes `stop code` with `message` in the word after it.
#[inline(never)]
pub fn stop(code: u16, message: u32) {
    // The host looks into the cache.
    if far::is_large() {
        far::settle();
    }
    let trampoline = &raw mut TRAMPOLINE;
    // SAFETY: the SPU has one thread. The quadword is a function that changes no register, since
    // the host resumes after `message`; `sync` makes the SPU fetch it afresh.
    unsafe {
        trampoline.write_volatile(Quad::from_words([code.into(), message, RETURN, 0]));
        spu::sync();
        core::mem::transmute::<*mut Quad, extern "C" fn()>(trampoline)();
    }
}

/// Asks the host for `operation`, and returns its answer: the result from word 0 on, and `errno`
/// in word 3.
///
/// # Safety
///
/// The host reads and writes through the pointers among `arguments`, as `operation` says.
#[inline(always)]
pub unsafe fn call<L: Library, const N: usize>(operation: L, arguments: [Quad; N]) -> Quad {
    // SAFETY: the contract is the same.
    unsafe { call_numbered(L::STOP, operation.number(), arguments) }
}

/// [`call`], for an operation that is known by its library's stop code and its number.
///
/// # Safety
///
/// As for [`call`].
#[inline(always)]
pub unsafe fn call_numbered<const N: usize>(
    code: u16,
    number: u8,
    mut arguments: [Quad; N],
) -> Quad {
    let block = arguments.as_mut_ptr().expose_provenance() as u32;
    stop(code, u32::from(number) << 24 | block);
    arguments[0]
}

/// Ends the job, for a reason that the host puts into words.
#[inline(always)]
pub fn die(reason: Fatal, a: u32, b: u32, c: u32) -> ! {
    /// This seems to return, so its caller saves a link, and the host can name every caller.
    #[cold]
    #[inline(never)]
    fn report(reason: Fatal, a: u32, b: u32, c: u32) {
        // SAFETY: the host only reads, and checks each address.
        unsafe { call(Moc::Die, [reason as u32, a, b, c].map(Quad::preferred)) };
    }
    loop {
        report(reason, a, b, c);
    }
}
