//! Wording what the hardware says about a fault, in the simulator's words where it says enough.

use moc_isa::{Channel, Instruction, Op};
use moc_sim::Fault;

use super::kernel::{event, status};
use super::runner::Exit;
use crate::machine::{LOCAL_STORE_SIZE, LsAddr};

/// How far back a halt is looked for: the SPU may run on a little after one.
const HALT_SLIP: u32 = 32;

/// The MFC faults some time after the SPU has issued the command, and does not say which it was.
const DMA_ADVICE: &str = "`--machine ps3` names the command; the SPE had got as far as this";

/// The cause of a fault, and the instruction to blame. `word` reads the local store.
pub fn explain(exit: Exit, word: impl Fn(LsAddr) -> u32) -> (String, LsAddr) {
    let before = |count: u32| LsAddr((exit.npc & !3).wrapping_sub(4 * count) % LOCAL_STORE_SIZE);
    let dma = |rule: &str| (format!("illegal DMA: {rule}; {DMA_ADVICE}"), before(0));
    if exit.event & event::DMA_ALIGNMENT != 0 {
        dma("the MFC refuses its size or its alignment")
    } else if exit.event & event::INVALID_DMA != 0 {
        dma("the MFC refuses the command")
    } else if exit.event & event::DATA_STORAGE != 0 {
        dma("nothing that it may reach is mapped at its effective address")
    } else if exit.event & event::SPU_ERROR != 0 || exit.status & status::INVALID != 0 {
        // The SPU may have executed a `stop` that follows the instruction.
        let address = before(1 + u32::from(exit.status & status::STOPPED != 0));
        (illegal(word(address)).to_string(), address)
    } else if exit.status & status::HALTED != 0 {
        let halt = (1..=HALT_SLIP).map(before).find_map(|address| {
            let halt = Instruction::decode(word(address)).filter(|found| is_halt(found.op))?;
            Some((Fault::Halted(halt).to_string(), address))
        });
        halt.unwrap_or(("halted".into(), before(0)))
    } else if let Some(errno) = exit.error {
        (format!("spu_run failed: {}", errno.desc()), before(0))
    } else {
        (
            format!("stopped with the status {:#x}", exit.status),
            before(0),
        )
    }
}

fn is_halt(op: Op) -> bool {
    use Op::*;
    matches!(op, Heq | Heqi | Hgt | Hgti | Hlgt | Hlgti)
}

fn illegal(word: u32) -> Fault {
    match Instruction::decode(word) {
        Some(found) if found.op.needs_powerxcell() => Fault::NeedsPowerXCell(found),
        Some(found) if matches!(found.op, Op::Rdch | Op::Wrch) => match channel_of(word) {
            Some(channel) => Fault::WrongDirection(found, channel),
            None => Fault::NoSuchChannel(found),
        },
        _ => Fault::IllegalInstruction(word),
    }
}

/// The channel that an instruction reads or writes.
pub fn channel_of(word: u32) -> Option<Channel> {
    let access = Instruction::decode(word).filter(|found| matches!(found.op, Op::Rdch | Op::Wrch));
    Channel::from_number(access?.imm as u8)
}
