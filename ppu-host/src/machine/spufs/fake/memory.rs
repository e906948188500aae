//! Mappings. Their bytes pass through the routines that touch a real local store, so that those
//! run wherever the tests do.

use libc::{O_ACCMODE, O_RDWR};

use super::State;
use super::files::{Kind, Open};
use crate::machine::spufs::kernel::{Errno, Fd, PROBLEM_STATE_SIZE, Result, signal_offset};
use crate::machine::spufs::mapped::{self, Quadword};
use crate::machine::{EffAddr, LOCAL_STORE_SIZE, LsAddr, Signal, SpeId};

/// Room for `length` bytes that are aligned as `address` is, and their offset in it.
fn scratch(address: EffAddr, length: usize) -> (Vec<Quadword>, usize) {
    let skew = (address.0 % 16) as usize;
    (
        vec![Quadword::default(); (skew + length).div_ceil(16)],
        skew,
    )
}

impl State {
    pub fn map(&mut self, file: Option<Fd>, bytes: u64) -> Result<EffAddr> {
        let Some(file) = file else {
            return self.simulator.allocate(bytes).ok_or(Errno::ENOMEM);
        };
        let Open::File(file) = *self.files.get(&file).ok_or(Errno::EBADF)? else {
            return Err(Errno::ENODEV);
        };
        let (start, size) = match file.kind {
            _ if file.flags & O_ACCMODE != O_RDWR => return Err(Errno::EACCES),
            Kind::Store => (
                self.simulator.local_store_address(file.spe),
                LOCAL_STORE_SIZE.into(),
            ),
            Kind::ProblemState => {
                let signal = self.simulator.signal_address(file.spe, Signal::One);
                (
                    EffAddr(signal.0 - signal_offset(Signal::One)),
                    PROBLEM_STATE_SIZE,
                )
            }
            _ => return Err(Errno::ENODEV),
        };
        assert!(bytes <= size, "the rest of the mapping would raise SIGBUS");
        Ok(start)
    }

    /// The local store that an address is in, if any, and whether its SPE is running.
    fn locate(&self, address: EffAddr) -> Option<(SpeId, LsAddr, bool)> {
        self.contexts
            .iter()
            .enumerate()
            .find_map(|(number, context)| {
                let offset = address - self.simulator.local_store_address(SpeId(number));
                let place = (SpeId(number), LsAddr(offset as u32), context.is_running());
                (offset < LOCAL_STORE_SIZE.into()).then_some(place)
            })
    }

    pub fn load(&mut self, address: EffAddr, bytes: &mut [u8]) {
        let (mut room, skew) = scratch(address, bytes.len());
        let copy = &mut bytemuck::cast_slice_mut(&mut room)[skew..][..bytes.len()];
        match self.locate(address) {
            _ if copy.is_empty() => {}
            Some((spe, from, _)) => self.simulator.read_mapped(spe, from, copy),
            None => self.simulator.read_main(address, copy).expect("SIGSEGV"),
        }
        // SAFETY: the room is whole quadwords.
        unsafe { mapped::load(room.as_ptr().cast::<u8>().add(skew), bytes) };
    }

    pub fn hold_store(&mut self, address: EffAddr, bytes: &[u8]) {
        let (mut room, skew) = scratch(address, bytes.len());
        let copy = &mut bytemuck::cast_slice_mut(&mut room)[skew..][..bytes.len()];
        // SAFETY: the lengths are the same.
        unsafe { mapped::store(copy.as_mut_ptr(), bytes) };
        self.held_stores.push((address, copy.to_vec()));
    }

    pub fn release_stores(&mut self) {
        while let Some((address, bytes)) = self.held_stores.pop() {
            match self.locate(address) {
                _ if bytes.is_empty() => {}
                Some((spe, to, true)) => self.simulator.write_mapped(spe, to, &bytes),
                Some((spe, to, false)) => self.simulator.patch_local_store(spe, to, &bytes),
                None => self.simulator.write_main(address, &bytes).expect("SIGSEGV"),
            }
        }
    }
}
