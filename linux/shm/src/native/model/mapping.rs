//! Stands in for `native/mapping.rs` in the crate's tests.

use std::fs::File;
use std::io;
use std::rc::Rc;

use loom::cell::UnsafeCell;
use moc_runtime::{Geometry, Offset, Quad, Rank};

use super::header::{BOARD, DOORBELL, PLEA, PROCESS, SLEEP, STUCK_RANKS};
use super::pair::Pair;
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

    /// Begins an execution with fresh regions, and the first two ranks' pair at its place.
    pub fn model(geometry: Geometry, ranks: u32, pair: Offset) -> Self {
        let region = |_| {
            let statuses = geometry.status_array();
            let mut doublewords = vec![DOORBELL.0];
            doublewords
                .extend((statuses.0..statuses.plus(STATUS_ENTRIES * Quad::BYTES).0).step_by(8));
            doublewords.extend((pair.0..pair.plus(2 * Half::BYTES).0).step_by(8));
            doublewords.extend((BOARD.0..BOARD.plus(ranks * Half::BYTES).0).step_by(8));
            let parcels = [false, true].map(|it| pair.plus(Pair::parcel_place(it)));
            let mut lines = parcels.map(|at| at.0 + LINE as i32).to_vec();
            for lane in 0..ranks {
                let [start, end] =
                    [lane, lane + 1].map(|lanes| geometry.region_bytes(lanes) as i32);
                let bodies = end - geometry.body_bytes as i32;
                doublewords.extend((start..bodies).step_by(8));
                lines.extend((bodies..end).step_by(LINE));
            }
            Rc::new(Memory {
                words: [SLEEP, PROCESS, PLEA, STUCK_RANKS, parcels[0], parcels[1]]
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
