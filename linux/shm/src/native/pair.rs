//! What two ranks that are at hand share besides their queues. It lies in the lower one's region.
//!
//! ```text
//! slate | tray | tray | parcel | parcel
//! ```
//!
//! All three rest on one fact: a core that has just read a line from another can write it for
//! free. Memory that goes back and forth so moves once for each use, where a queue's moves twice.

use std::time::Instant;

use moc_runtime::{Address, EAGER_BYTES, Offset};

use super::header::LINE_BYTES;
use super::parcel::Parcel;
use super::race::{Race, Way};
use super::shim::Region;
use super::slate::Half;

/// Two fit a core's own cache, beside the buffers that they are filled from and emptied into.
pub const TRAY_BYTES: u32 = 128 * 1024;

/// Marks the address of an offer whose payload is in a parcel. No process has such an address.
const IN_PARCEL: u64 = u64::MAX << 32;

/// One rank's view of a pair.
pub struct Pair {
    region: Region,
    start: Offset,
    is_higher: bool,
    /// Whether this rank's next memo is the second of its half.
    pub is_second_memo: bool,
    /// How many of the parcels it holds, and which has come last. Each starts with one.
    parcels_held: u8,
    is_second_parcel: bool,
    /// Only the lower rank runs it. To choose single copies for both, it keeps the parcels.
    race: Race,
}

impl Pair {
    const TRAYS: u32 = LINE_BYTES;
    const PARCELS: u32 = Self::TRAYS + 2 * TRAY_BYTES;
    pub const BYTES: u32 = Self::PARCELS + 2 * Parcel::BYTES;

    pub fn new(region: Region, start: Offset, is_higher: bool) -> Self {
        Self {
            region,
            start,
            is_higher,
            is_second_memo: false,
            parcels_held: 1,
            is_second_parcel: is_higher,
            race: Race::NEW,
        }
    }

    /// This rank's half of the slate, or the other's.
    #[inline]
    pub fn half(&self, is_own: bool) -> Half {
        Half::new(self.region, self.start, (self.is_higher == is_own).into())
    }

    pub fn trays(&self) -> [*mut u8; 2] {
        [0, TRAY_BYTES].map(|tray| self.region.at(self.start.plus(Self::TRAYS + tray)))
    }

    /// Where a parcel is, from the start of a pair.
    pub const fn parcel_place(is_second: bool) -> u32 {
        Self::PARCELS + is_second as u32 * Parcel::BYTES
    }

    /// Gives up the parcel that has come last, if it holds one and a single copy is not a better
    /// choice, and returns an address for it.
    #[inline]
    pub fn wrap(&mut self, bytes: usize, may_pull: bool) -> Option<Address> {
        if bytes > Parcel::CAPACITY as usize || may_pull && self.race.way() == Way::SingleCopy {
            return None;
        }
        self.parcels_held = self.parcels_held.checked_sub(1)?;
        let is_second = self.is_second_parcel;
        self.is_second_parcel = !is_second;
        Some(Address(
            IN_PARCEL | (bytes as u64) << 1 | u64::from(is_second),
        ))
    }

    /// The parcel at this address, if it is that of one.
    #[inline]
    pub fn parcel(&self, Address(address): Address) -> Option<Parcel> {
        let at = self.start.plus(Self::parcel_place(address & 1 != 0));
        (address >= IN_PARCEL).then(|| Parcel::new(self.region, at, address as u32 >> 1))
    }

    /// Notes how a payload has come.
    #[inline]
    pub fn record(&mut self, way: Way, bytes: usize) {
        if !self.is_higher && (EAGER_BYTES + 1..=Parcel::CAPACITY as usize).contains(&bytes) {
            self.race.record(way, bytes, Instant::now);
        }
    }

    /// Holds the parcel at this address from now on.
    pub fn keep(&mut self, Address(address): Address) {
        self.parcels_held += 1;
        self.is_second_parcel = address & 1 != 0;
    }
}
