//! The C interface, bound to the MFC fabric.

use moc_capi::engine::{Job, Machine, Report, Slot};
use moc_spe_abi::assist::Moc;

use crate::mfc::MfcFabric;
use crate::spu::Quad;
use crate::{assist, clock};

static MFC: Slot<MfcFabric> = Slot::empty();

moc_capi::bind!(Spe, [MFC]);

struct Spe;

/// Asks the host for something that ends the job.
fn end(operation: Moc, argument: Quad) -> ! {
    loop {
        // SAFETY: the argument holds no pointer.
        unsafe { assist::call(operation, [argument]) };
    }
}

/// Has the host store a text, and returns the length that it gives.
fn ask(operation: Moc, room: &mut [u8]) -> usize {
    let arguments = [
        room.as_mut_ptr().expose_provenance() as u32,
        room.len() as u32,
    ];
    // SAFETY: the host writes no more than the room's length.
    unsafe { assist::call(operation, arguments.map(Quad::preferred)) }.words()[0] as usize
}

impl Machine for Spe {
    fn join() -> Job {
        let fabric = MfcFabric::join();
        Job {
            hosts: &[0][..fabric.has_several_hosts().into()],
            ..MFC.fill(fabric)
        }
    }

    fn leave() {
        MFC.clear();
        // SAFETY: the call has no arguments, and only overwrites the quadword.
        unsafe { assist::call(Moc::Finalized, [Quad::ZERO]) };
    }

    fn abort(code: i32) -> ! {
        end(Moc::Abort, Quad::preferred(code.cast_unsigned()))
    }

    fn fail(report: &Report) -> ! {
        end(Moc::Fail, Quad::from_words(report.to_words()))
    }

    fn seconds() -> f64 {
        clock::seconds()
    }

    fn tick() -> f64 {
        clock::resolution()
    }

    fn host_name(room: &mut [u8]) -> usize {
        ask(Moc::HostName, room)
    }

    fn describe_start(room: &mut [u8]) -> usize {
        ask(Moc::DescribeStart, room)
    }

    fn application() -> i32 {
        // SAFETY: the call has no arguments, and only overwrites the quadword.
        unsafe { assist::call(Moc::Application, [Quad::ZERO]) }.word() as i32
    }
}
