//! A line on the terminal that shows a long, silent simulation advancing.
//!
//! It is drawn after the cursor, which stays where it is, and erased before anything else prints.

use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use crate::machine::{Cycles, MachineSpec};

const FIRST_AFTER: Duration = Duration::from_secs(2);
const THEN_EVERY: Duration = Duration::from_millis(250);

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
const ERASE_REST: &str = "\x1b[K";

pub struct Progress {
    terminal: Option<File>,
    /// The moment and the cycle that the next rate is measured from.
    since: Option<(Instant, Cycles)>,
    shown: bool,
}

impl Progress {
    /// The PPU rank's stderr leads to the launcher, so the terminal is opened afresh.
    pub fn new(wanted: bool) -> Self {
        let wanted = wanted && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        let terminal = wanted.then(|| File::options().write(true).open("/dev/tty").ok());
        Self {
            terminal: terminal.flatten(),
            since: None,
            shown: false,
        }
    }

    /// Draws the line, if it is time to.
    pub fn show(&mut self, now: Cycles, spec: &MachineSpec) {
        let Some(terminal) = &mut self.terminal else {
            return;
        };
        let (moment, cycle) = *self.since.get_or_insert_with(|| (Instant::now(), now));
        let elapsed = moment.elapsed();
        if elapsed < if self.shown { THEN_EVERY } else { FIRST_AFTER } {
            return;
        }
        let rate = (now - cycle).0 as f64 / elapsed.as_secs_f64() / 1e6;
        let line = format!(
            "{SAVE_CURSOR}moc: {} million cycles, {:.3} s simulated, {rate:.0} million a second\
             {ERASE_REST}{RESTORE_CURSOR}",
            now.0 / 1_000_000,
            spec.seconds(now),
        );
        self.shown = terminal.write_all(line.as_bytes()).is_ok();
        self.since = Some((Instant::now(), now));
    }

    /// Erases the line, for something may be about to print.
    pub fn hide(&mut self) {
        self.since = None;
        if let Some(terminal) = self.terminal.as_mut().filter(|_| self.shown) {
            self.shown = terminal.write_all(ERASE_REST.as_bytes()).is_err();
        }
    }
}
