//! Enough of the PS3's GameOS for its SPU programs to print and exit. They pass values through
//! the mailboxes, where newlib's leave them in the local store.

use std::time::Duration;

use super::files::Descriptor;
use super::format::VaList;
use super::{Host, Outcome, exit_status, printf};
use crate::machine::LsAddr;

const STOP_YIELD: u16 = 0x100;
const STOP_GROUP_EXIT: u16 = 0x101;
const STOP_THREAD_EXIT: u16 = 0x102;
/// What `spu_printf` writes to the interrupt mailbox: an event for port 1.
const PRINTF_EVENT: u32 = 0x0100_0000;

/// Serves a stop, if its code is one of GameOS's.
pub fn serve_stop(host: &mut Host, code: u16, next: LsAddr) -> Option<Outcome> {
    let (machine, spe) = (&mut *host.store.machine, host.store.spe);
    match code {
        STOP_YIELD => {
            machine.resume(spe, next, Duration::ZERO);
            Some(Outcome::Resumed)
        }
        STOP_GROUP_EXIT | STOP_THREAD_EXIT => {
            let status = machine.read_mailbox(spe)?;
            Some(Outcome::Exit(exit_status(status)))
        }
        _ => None,
    }
}

/// Serves `spu_printf`, if that is why the SPE wrote a mailbox. The outbound mailbox then holds
/// the address of the format's address, which the arguments follow.
pub fn serve_mailbox(host: &mut Host) -> Result<(), String> {
    let spe = host.store.spe;
    if host.store.machine.read_interrupt_mailbox(spe) != Some(PRINTF_EVENT) {
        return Ok(());
    }
    let Some(block) = host.store.machine.read_mailbox(spe) else {
        return Ok(());
    };
    let _locale = super::locale::CLocale::enter();
    let printed = host.store.word(block).and_then(|format| {
        let text = printf::format(&mut host.store, format, VaList::new(block + 16, 0))?;
        host.write(Descriptor::OUTPUT, &text)
    });
    let length = printed.map_err(|error| format!("spu_printf {error}"))?;
    // The first answer says that the event was delivered; the second is printf's result.
    for answer in [0, length] {
        host.store.machine.write_mailbox(spe, answer);
    }
    Ok(())
}
