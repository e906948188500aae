//! Handing the program's calls to whatever observes the process.

use std::sync::LazyLock;

use moc_capi::observe::{Called, Observer};
use moc_trace::rank::process::Observers;

pub struct Process(pub Observers);

pub static PROCESS: LazyLock<Option<Process>> = LazyLock::new(|| {
    let synchronise = || _ = crate::ppu().map(|fabric| fabric.catch_up());
    Observers::start(synchronise).map(Process)
});

impl Observer for Process {
    unsafe fn enter(&self, call: Called, arguments: &[i64]) {
        // SAFETY: they are a program's arguments, and the standard binds it to pass valid pointers.
        unsafe { self.0.enter(call.id, call.is_moc, arguments) }
    }

    fn exit(&self) {
        self.0.exit();
    }
}
