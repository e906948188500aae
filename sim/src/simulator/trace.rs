//! Handing over what [`Options::trace`](crate::Options::trace) has recorded.

use std::ops::Range;

use super::Simulator;
use crate::mfc::EntryId;
use crate::mfc::entry::Entry;
use crate::{Cycles, LsAddr, Observation, SpeId, Watchpoint};

impl Simulator {
    /// Chooses the functions of an SPE whose calls are observed. The profile charges such a call
    /// with all that runs in `library` until it returns.
    pub fn watch_calls(
        &mut self,
        spe: SpeId,
        watchpoints: Vec<Watchpoint>,
        library: &[Range<LsAddr>],
    ) {
        self.spes[spe.0].watch_calls(watchpoints, library);
    }

    /// What has happened since this was last called, in the order of time but for the bus. An SPU
    /// may have run ahead of the PPU's time, and what it did there is kept back unless `is_last`.
    pub fn take_observations(&mut self, is_last: bool) -> Vec<(Cycles, Observation)> {
        let until = if is_last { Cycles::NEVER } else { self.now };
        let mut observations = Vec::new();
        for (number, spe) in self.spes.iter_mut().enumerate() {
            let deeds = spe.diary().into_iter();
            let deeds = deeds.flat_map(|diary| diary.deeds.extract_if(.., |it| it.0 <= until));
            let observed = |(time, deed)| (time, Observation::Spe(SpeId(number), deed));
            observations.extend(deeds.map(observed));
        }
        observations.sort_by_key(|&(time, _)| time);
        if let Some(meter) = &mut self.bus_meter {
            match is_last {
                true => meter.finish(),
                false => meter.advance(self.now),
            }
            let readings = meter.readings.drain(..);
            observations.extend(readings.map(|(time, rate)| (time, Observation::Bus(rate))));
        }
        observations
    }

    pub(super) fn note_ended(&mut self, id: SpeId, slot: EntryId, entry: &Entry) {
        let spe = &mut self.spes[id.0];
        if spe.diary().is_none() {
            return;
        }
        let size = entry.bytes.min(4);
        let far = self.memory.locate(entry.far_address(), size).ok();
        let left = spe.mfc.held();
        if let Some(diary) = spe.diary() {
            let far = far.and_then(|place| place.spe());
            diary.ended(self.now, slot.number(), entry, far, left);
        }
    }
}
