//! Stands in for `native/mapping.rs` in the crate's tests.

use std::fs::File;
use std::io;
use std::rc::Rc;

use loom::cell::UnsafeCell;
use moc_runtime::{Geometry, Quad, Rank};

use super::header::{DOORBELL, PLEA, PROCESS, SLEEP, STUCK_RANKS};
use super::shim::{LINE, Memory, REGIONS, Region};
use super::slate::Half;

/// No model has more messages outstanding at once.
const STATUS_ENTRIES: u32 = 2;

/// Every rank's region.
#[derive(Clone, Copy)]
pub struct Regions;

impl Regions {
    pub fn map(_file: Option<&File>, _ranks: u32, _region_bytes: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Begins an execution with fresh regions.
    pub fn model(geometry: Geometry, ranks: u32) -> Self {
        let region = |_| {
            let statuses = geometry.status_array();
            let mut doublewords = vec![DOORBELL.0];
            doublewords
                .extend((statuses.0..statuses.plus(STATUS_ENTRIES * Quad::BYTES).0).step_by(8));
            let slate = (geometry.region_bytes(ranks) + LINE as u32) as i32;
            doublewords.extend((slate..slate + 2 * Half::BYTES as i32).step_by(8));
            let mut lines = Vec::new();
            for lane in 0..ranks {
                let [start, end] =
                    [lane, lane + 1].map(|lanes| geometry.region_bytes(lanes) as i32);
                let bodies = end - geometry.body_bytes as i32;
                doublewords.extend((start..bodies).step_by(8));
                lines.extend((bodies..end).step_by(LINE));
            }
            Rc::new(Memory {
                words: [SLEEP, PROCESS, PLEA, STUCK_RANKS]
                    .map(|at| (at.0, Default::default()))
                    .into(),
                doublewords: doublewords
                    .into_iter()
                    .map(|at| (at, Default::default()))
                    .collect(),
                lines: lines
                    .into_iter()
                    .map(|at| (at, UnsafeCell::new([0; LINE])))
                    .collect(),
            })
        };
        REGIONS.set((0..ranks).map(region).collect());
        Self
    }

    pub fn of(self, rank: Rank) -> Region {
        Region(rank.0 as usize)
    }
}
