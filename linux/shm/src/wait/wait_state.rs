//! What each rank of a deadlocked job waits for, on its way to the process that prints the report.

use std::cell::UnsafeCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use moc_diagnosis::{CallSite, WaitState};
use moc_runtime::p2p::WaitEntry;
use serde::{Deserialize, Serialize};

use crate::shim::{self, AtomicU32, Ordering};

const TEXT_BYTES: usize = 2048;
/// How long ranks get to answer. One that a signal has stopped never does.
const TIME_TO_ANSWER: Duration = Duration::from_millis(700);
/// How many different call sites are looked up, since each takes a while.
const SITES_DESCRIBED: usize = 16;

#[derive(Serialize, Deserialize)]
pub struct DumpedState {
    entries: Vec<[u32; 5]>,
    site: Option<CallSite>,
    /// In place of a site.
    situation: String,
}

impl DumpedState {
    pub fn new(entries: &[WaitEntry], site: Option<CallSite>, situation: &str) -> Self {
        let entries = entries.iter().map(WaitEntry::to_words).collect();
        Self {
            entries,
            site,
            situation: situation.into(),
        }
    }
}

/// The place for one rank's wait state, in shared memory.
#[repr(C)]
pub struct Dump {
    /// Zero until the text is complete.
    length: AtomicU32,
    text: UnsafeCell<[u8; TEXT_BYTES]>,
}

impl Dump {
    /// As the rank. Only its first state is kept, since that may be being read.
    pub fn write(&self, state: &DumpedState) {
        // ORDER: relaxed, since only this rank writes it.
        if self.length.load(Ordering::Relaxed) != 0 {
            return;
        }
        let text = serde_json::to_vec(state).unwrap_or_default();
        let length = text.len().min(TEXT_BYTES);
        // SAFETY: that much fits, and nobody reads it before its length is published.
        unsafe { shim::shared_bytes_mut(self.text.get().cast(), length) }
            .copy_from_slice(&text[..length]);
        // ORDER(dump): releases the text to the load in `read`.
        self.length.store(length as u32, Ordering::Release);
    }

    /// The text, once it is there.
    pub fn read(&self) -> Option<&[u8]> {
        // ORDER(dump): acquires the text from the store in `write`.
        let length = TEXT_BYTES.min(self.length.load(Ordering::Acquire) as usize);
        // SAFETY: the text has that length, and never changes again.
        (length > 0).then(|| unsafe { shim::shared_bytes(self.text.get().cast(), length) })
    }

    fn wait(&self, deadline: Instant) -> Option<DumpedState> {
        while self.read().is_none() && shim::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
        serde_json::from_slice(self.read()?).ok()
    }
}

/// Waits for the dumps that have been requested.
pub fn collect<'a>(dumps: impl Iterator<Item = &'a Dump>) -> Vec<WaitState> {
    let (deadline, mut sites) = (shim::now() + TIME_TO_ANSWER, HashMap::new());
    let state = |dump: &Dump| {
        let silent = || DumpedState::new(&[], None, "waits in a call, but does not answer");
        let DumpedState {
            entries,
            site,
            situation,
        } = dump.wait(deadline).unwrap_or_else(silent);
        let site = site.filter(|site| sites.len() < SITES_DESCRIBED || sites.contains_key(site));
        let describe = |site| {
            sites
                .entry(site)
                .or_insert_with_key(CallSite::describe)
                .clone()
        };
        WaitState {
            entries: entries
                .into_iter()
                .filter_map(WaitEntry::from_words)
                .collect(),
            situation: site.map_or(situation, describe),
        }
    };
    dumps.map(state).collect()
}
