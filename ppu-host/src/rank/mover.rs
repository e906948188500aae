//! How the PPU moves a payload to or from a local store: by memcpy if it is small, else by DMA.
//!
//! A mapped local store is uncached. Each load is a round trip over the bus while stores are
//! posted, so memcpy loses to DMA's fixed cost much sooner for a get than for a put. The two
//! thresholds are settings of the machine: 156 and 2210 bytes on a Cell.

use moc_runtime::fabric::Quad;
use moc_runtime::wire::head_and_tail;

use crate::machine::{Command, EffAddr, LOCAL_STORE_SIZE, LsAddr, ProxyError, SpeId, opcode};
use crate::{CellError, CellJob};

const QUAD: usize = Quad::BYTES as usize;
const LARGEST_TRANSFER: usize = 16 * 1024;
const PROXY_TAG: u8 = 0;

/// Moves payloads, and counts them.
pub(crate) struct Mover {
    /// Main storage that mirrors each local store's addresses, so that both ends of every DMA are
    /// aligned alike, wherever the host has put the program's buffer.
    staging: EffAddr,
}

impl Mover {
    pub fn new(job: &mut CellJob) -> Result<Self, CellError> {
        Ok(Self {
            staging: job.allocate(u64::from(LOCAL_STORE_SIZE) * job.spec().spes.len() as u64)?,
        })
    }

    fn mirror(&self, spe: SpeId, at: LsAddr) -> EffAddr {
        self.staging + (spe.0 as u64 * u64::from(LOCAL_STORE_SIZE) + u64::from(at.0))
    }

    /// Whether no DMA to or from a local store is under way.
    pub fn is_idle(job: &mut CellJob, spe: SpeId) -> bool {
        job.machine().proxy_idle_tags(spe) & 1 << PROXY_TAG != 0
    }

    /// Fetches a payload that an SPE's RTS names, as the SPE holds it.
    pub fn fetch(
        &self,
        job: &mut CellJob,
        spe: SpeId,
        from: EffAddr,
        payload: &mut [u8],
    ) -> Result<(), CellError> {
        let start = from.0.wrapping_sub(job.machine().store_address(spe).0);
        if start < LOCAL_STORE_SIZE.into() {
            return self.get(job, spe, LsAddr(start as u32), payload);
        }
        // A buffered send's copy that has spilled to main storage needs no DMA.
        job.counts.get.memcpy += 1;
        Ok(job.machine().read_main(from, payload)?)
    }

    /// Fills `payload` from a local store.
    fn get(
        &self,
        job: &mut CellJob,
        spe: SpeId,
        from: LsAddr,
        payload: &mut [u8],
    ) -> Result<(), CellError> {
        if payload.len() <= job.machine().spec().memcpy_get_limit as usize {
            job.counts.get.memcpy += 1;
            job.machine().read_mapped(spe, from, payload);
            return Ok(());
        }
        job.counts.get.dma += 1;
        let skew = from.0 as usize % QUAD;
        let bytes = (skew + payload.len()).next_multiple_of(QUAD);
        // Commands are named from the SPE's side: it puts what the PPU gets.
        self.transfer(job, spe, opcode::PUT, LsAddr(from.0 - skew as u32), bytes)?;
        while !Self::is_idle(job, spe) {
            job.wait()?;
        }
        Ok(job.machine().read_main(self.mirror(spe, from), payload)?)
    }

    /// Starts to write the whole quadwords of `payload` to a buffer in a local store, and the bytes before
    /// and after them to the starts of two quadwords at `ends_at`, for the SPE to merge.
    pub fn put(
        &self,
        job: &mut CellJob,
        spe: SpeId,
        to: LsAddr,
        ends_at: LsAddr,
        payload: &[u8],
    ) -> Result<(), CellError> {
        if to.0 >= LOCAL_STORE_SIZE {
            return Self::leave_in_main_storage(job, spe, to.0 as usize % QUAD, ends_at, payload);
        }
        let (head, tail) = head_and_tail(to.0 as usize, payload.len());
        let (to, middle) = (to + head as u32, &payload[head..payload.len() - tail]);
        if head | tail != 0 {
            let mut quads = [0; 2 * QUAD];
            quads[..head].copy_from_slice(&payload[..head]);
            quads[QUAD..][..tail].copy_from_slice(&payload[payload.len() - tail..]);
            job.machine().write_mapped(spe, ends_at, &quads);
        }
        if payload.len() <= job.machine().spec().memcpy_put_limit as usize {
            Self::put_by_memcpy(job, spe, to, middle);
            return Ok(());
        }
        job.counts.put.dma += 1;
        job.machine().write_main(self.mirror(spe, to), middle)?;
        self.transfer(job, spe, opcode::GET, to, middle.len())
    }

    /// A buffer behind an SPE's software cache is the SPE's own to fill. It finds the payload `skew`
    /// bytes into a block whose address is at `address_at`, and frees that.
    fn leave_in_main_storage(
        job: &mut CellJob,
        spe: SpeId,
        skew: usize,
        address_at: LsAddr,
        payload: &[u8],
    ) -> Result<(), CellError> {
        job.counts.put.memcpy += 1;
        let block = job.allocate((skew + payload.len()) as u64)?;
        job.machine().write_main(block + skew as u64, payload)?;
        let address = u128::from(block.0) << 64;
        job.machine()
            .write_mapped(spe, address_at, &address.to_be_bytes());
        Ok(())
    }

    /// Writes whole quadwords through the mapping.
    pub fn put_by_memcpy(job: &mut CellJob, spe: SpeId, to: LsAddr, quads: &[u8]) {
        job.counts.put.memcpy += 1;
        job.machine().write_mapped(spe, to, quads);
    }

    /// Starts to move whole quadwords between a local store and the staging area.
    fn transfer(
        &self,
        job: &mut CellJob,
        spe: SpeId,
        opcode: u8,
        start: LsAddr,
        bytes: usize,
    ) -> Result<(), CellError> {
        for done in (0..bytes).step_by(LARGEST_TRANSFER) {
            let (local, size) = (
                start + done as u32,
                LARGEST_TRANSFER.min(bytes - done) as u32,
            );
            let effective = self.mirror(spe, local);
            let command = Command {
                opcode,
                local,
                effective,
                size,
                tag: PROXY_TAG,
            };
            while let Err(error) = job.machine().proxy_enqueue(spe, command) {
                match error {
                    ProxyError::Full => job.wait()?,
                    illegal => {
                        return Err(job.rank_error(spe, illegal.to_string(), CellError::FAILURE));
                    }
                }
            }
        }
        Ok(())
    }
}
