//! Finding that native ranks are deadlocked, at no cost to ranks that are not.
//!
//! A rank that has slept for a while, and has found nothing to do since, marks itself as stuck.
//! Whoever publishes anything to it clears the mark before going on. So if all ranks bear the mark
//! at one moment, none will ever be woken. A rank that computes, reads or is stopped outside the
//! library bears none, however long it takes.
//!
//! The last rank to get stuck reads all marks twice. They are numbered, so two equal readings show
//! such a moment. It then summons every rank to write its testimony, and prints the report.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use moc_diagnosis::{CallSite, Deadlock, Witness};
use moc_runtime::{Fact, Rank};

use super::header::{SLEEP, STUCK_RANKS, TESTIMONY, TESTIMONY_BYTES, TESTIMONY_LENGTH};
use super::mapping::Regions;
use super::shim::{self, Ordering, Region};
use super::sleep::{ASLEEP, FIRST_MARK, SUMMONED};

/// How long ranks get to testify. One that a signal has stopped never does.
const HEARING: Duration = Duration::from_millis(700);
/// How many different call sites are looked up, since each takes a process.
const SITES_DESCRIBED: usize = 16;

// ORDER(marks): all ranks see the marks and the count change in one order.
const ORDER: Ordering = Ordering::SeqCst;

/// A rank's part in finding a deadlock.
#[derive(Default)]
pub struct Watch {
    /// How often this rank has been stuck.
    marks: u32,
    is_reporter: bool,
    /// Whether another of the rank's threads may yet call the library.
    pub may_have_threads: bool,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Testimony {
    facts: Vec<[u32; 5]>,
    site: Option<CallSite>,
    /// In place of a site.
    situation: String,
}

impl Watch {
    /// Marks this rank as stuck, if it still sleeps. Summons all ranks if all are.
    #[cold]
    pub fn get_stuck(&mut self, regions: Regions, me: Rank, size: u32) {
        if self.may_have_threads && !is_only_thread() {
            return;
        }
        let word = |rank| regions.of(Rank(rank)).word(SLEEP);
        let mark = FIRST_MARK + self.marks + 1;
        if word(me.0)
            .compare_exchange(ASLEEP, mark, ORDER, ORDER)
            .is_err()
        {
            return;
        }
        // Until every rank has been stuck once, there is no need to touch their regions.
        let is_new = u32::from(self.marks == 0);
        self.marks += 1;
        if regions
            .of(Rank(0))
            .word(STUCK_RANKS)
            .fetch_add(is_new, ORDER)
            + is_new
            < size
        {
            return;
        }
        let read = || {
            (0..size)
                .map(|rank| word(rank).load(ORDER))
                .collect::<Vec<_>>()
        };
        let marks = read();
        self.is_reporter = marks.iter().all(|&mark| mark > FIRST_MARK)
            && marks == read()
            && word(0)
                .compare_exchange(marks[0], SUMMONED, ORDER, ORDER)
                .is_ok();
        if self.is_reporter {
            summon(regions, 0..size);
        }
    }

    /// Writes this rank's testimony. The job then ends, by the hand of the rank that reports.
    pub fn testify(&self, regions: Regions, me: Rank, size: u32, facts: &[Fact]) -> ! {
        moc_launch::flush_output();
        depose(regions.of(me), facts, CallSite::current(), "");
        if !self.is_reporter {
            loop {
                std::thread::park();
            }
        }
        eprintln!("moc: {}", Deadlock(hear_all(regions, 0..size)));
        moc_launch::fail(1)
    }
}

/// Leaves a rank's testimony in its region.
pub fn depose(own: Region, facts: &[Fact], site: Option<CallSite>, situation: &str) {
    let testimony = Testimony {
        facts: facts.iter().map(Fact::to_words).collect(),
        site,
        situation: situation.into(),
    };
    let text = serde_json::to_vec(&testimony).unwrap_or_default();
    let length = text.len().min(TESTIMONY_BYTES as usize);
    // SAFETY: the text fits, and no rank reads it before its length is published.
    unsafe { own.write(TESTIMONY, text.as_ptr(), length) };
    // ORDER(testimony): releases the text to the load in `hear`.
    own.word(TESTIMONY_LENGTH)
        .store(length as u32, Ordering::Release);
}

/// The sum of these ranks' marks, if each bears one.
pub fn sum_of_marks(regions: Regions, ranks: Range<u32>) -> Option<u64> {
    let marks = ranks.map(|rank| regions.of(Rank(rank)).word(SLEEP).load(ORDER));
    marks
        .map(|mark| (mark > FIRST_MARK).then_some(u64::from(mark)))
        .sum()
}

/// Wakes these ranks to testify.
pub fn summon(regions: Regions, ranks: Range<u32>) {
    for word in ranks.map(|rank| regions.of(Rank(rank)).word(SLEEP)) {
        word.store(SUMMONED, ORDER);
        shim::wake(word);
    }
}

/// What these ranks say, once they have been summoned.
pub fn hear_all(regions: Regions, ranks: Range<u32>) -> Vec<Witness> {
    let (deadline, mut sites) = (Instant::now() + HEARING, HashMap::new());
    let witnesses = ranks.map(|rank| match hear(regions, Rank(rank), deadline) {
        Some(Testimony {
            facts,
            site,
            situation,
        }) => Witness {
            facts: facts.into_iter().filter_map(Fact::from_words).collect(),
            situation: (site
                .filter(|site| sites.len() < SITES_DESCRIBED || sites.contains_key(site)))
            .map(|site| {
                sites
                    .entry(site)
                    .or_insert_with_key(CallSite::describe)
                    .clone()
            })
            .unwrap_or(situation),
        },
        None => Witness {
            facts: Vec::new(),
            situation: "waits in a call, but does not answer".into(),
        },
    });
    witnesses.collect()
}

/// If so, no other can appear while this one waits.
fn is_only_thread() -> bool {
    std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1)
}

fn hear(regions: Regions, rank: Rank, deadline: Instant) -> Option<Testimony> {
    let region = regions.of(rank);
    loop {
        // ORDER(testimony): acquires the text from the store in `depose`.
        match region
            .word(TESTIMONY_LENGTH)
            .load(Ordering::Acquire)
            .min(TESTIMONY_BYTES)
        {
            0 if Instant::now() > deadline => return None,
            0 => std::thread::sleep(Duration::from_millis(1)),
            length => {
                let mut text = vec![0; length as usize];
                // SAFETY: the text has that length, and is complete.
                unsafe { region.read(TESTIMONY, text.as_mut_ptr(), text.len()) };
                return serde_json::from_slice(&text).ok();
            }
        }
    }
}
