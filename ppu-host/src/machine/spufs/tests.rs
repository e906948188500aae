//! The kernel's rules as the fake keeps them, and the parts of the back end that no MPI program
//! reaches. `tests/jobs/spufs.rs` runs whole jobs.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use libc::{O_NONBLOCK, O_RDONLY, O_RDWR, O_WRONLY};
use moc_isa::{Channel, Instruction, Op};

use super::fake::FakeKernel;
use super::handles::{File, Mapping};
use super::kernel::{Errno, Kernel, ProxyCommand};
use super::{RealCell, Spufs, SpufsError};
use crate::machine::{
    Command, Cycles, Entry, Event, LsAddr, Machine, MachineSpec, Program, ProxyError, SpeId, opcode,
};

const SPE: SpeId = SpeId(0);

fn fake() -> FakeKernel {
    FakeKernel::new(MachineSpec::open("ps3").unwrap(), None)
}

fn console() -> Arc<dyn Kernel> {
    Arc::new(fake())
}

fn claim(kernel: &Arc<dyn Kernel>, count: u32) -> Result<RealCell, SpufsError> {
    let spufs = Spufs::of(Arc::clone(kernel))?;
    let mut spec = MachineSpec::open("cell").unwrap();
    spufs.describe(&mut spec)?;
    spufs.claim(spec, count)
}

/// A machine whose one SPE runs these instructions, each with its immediate.
fn running(program: &[(Op, i32)]) -> RealCell {
    running_on(fake(), program)
}

/// The same, but a signal reaches the SPE's thread just as the SPE first stops or faults.
fn signalled(program: &[(Op, i32)]) -> RealCell {
    let kernel = fake();
    kernel.signal_at_next_exit();
    running_on(kernel, program)
}

fn running_on(kernel: FakeKernel, program: &[(Op, i32)]) -> RealCell {
    let kernel: Arc<dyn Kernel> = Arc::new(kernel);
    let encode = |&(op, imm)| {
        Instruction {
            imm,
            ..Instruction::new(op)
        }
        .encode()
        .unwrap()
    };
    let words: Vec<_> = program.iter().map(encode).collect();
    let mut cell = claim(&kernel, 1).unwrap();
    let entry = Entry {
        arguments: [0; 4],
        tracks_stack: false,
    };
    cell.load(SPE, &Program::from_words(&words));
    cell.start(SPE, LsAddr(0), &entry);
    cell
}

const AWAIT_SIGNAL: (Op, i32) = (Op::Rdch, Channel::ReadSignal1 as i32);

#[test]
fn the_size_and_the_clock_are_the_hardwares() {
    let cell = claim(&console(), 0).unwrap();
    let spec = cell.spec();
    assert_eq!(
        (spec.spes, spec.clock_khz, spec.timebase_divider),
        (6, 3_192_000, 40)
    );
}

#[test]
fn a_job_does_not_share_spes() {
    let kernel = console();
    for name in ["/spu/a", "/spu/b"] {
        kernel.spu_create(Path::new(name), 0).unwrap();
    }
    let refusal = claim(&kernel, 5).err().unwrap().to_string();
    assert!(
        refusal.contains("other programs use 2 of the 6"),
        "{refusal}"
    );
    claim(&kernel, 4).unwrap();
    assert_eq!(super::probe::contexts(&kernel), 2);
}

#[test]
fn contexts_are_made_only_where_the_kernel_allows() {
    let kernel = console();
    let create = |path: &str, flags| kernel.spu_create(Path::new(path), flags).err();
    assert_eq!(create("/spu/first", 0), None);
    assert_eq!(create("/spu/first", 0), Some(Errno::EEXIST));
    assert_eq!(create("/spu/first/two", 0), Some(Errno::EINVAL));
    assert_eq!(create("/spu/none/one", 0), Some(Errno::ENOENT));
    assert_eq!(create("/home/one", 0), Some(Errno::EINVAL));
    assert_eq!(create("/spu/one", 0x40), Some(Errno::EINVAL));
}

#[test]
fn files_keep_their_modes_and_sizes() {
    let kernel = console();
    kernel.spu_create(Path::new("/spu/one"), 0).unwrap();
    let open = |name, flags| File::open(&kernel, &Path::new("/spu/one").join(name), flags);
    assert_eq!(open("wbox", O_RDONLY).err(), Some(Errno::EACCES));
    assert_eq!(open("mailbox", O_RDONLY).err(), Some(Errno::ENOENT));
    let (outbox, store) = (
        open("mbox", O_RDONLY).unwrap(),
        open("mem", O_RDONLY).unwrap(),
    );
    assert_eq!(outbox.read(&mut [0; 3]), Err(Errno::EINVAL));
    assert_eq!(outbox.read_word(), Err(Errno::EAGAIN));
    assert_eq!(
        Mapping::new(&kernel, Some(&store), 16).err(),
        Some(Errno::EACCES)
    );
    assert_eq!(
        open("signal2", O_WRONLY).unwrap().write(&[1]),
        Err(Errno::EINVAL)
    );

    let mfc = open("mfc", O_RDWR | O_NONBLOCK).unwrap();
    assert_eq!(mfc.write(&[0; 16]), Err(Errno::EINVAL));
    let legal = ProxyCommand::from(Command {
        opcode: opcode::GET,
        size: 16,
        ..Command::default()
    });
    for illegal in [
        ProxyCommand { tag: 16, ..legal },
        ProxyCommand { size: 3, ..legal },
        ProxyCommand {
            size: 16400,
            ..legal
        },
        ProxyCommand { local: 8, ..legal },
        ProxyCommand { class: 1, ..legal },
        ProxyCommand {
            opcode: opcode::GETL.into(),
            ..legal
        },
    ] {
        assert_eq!(mfc.write(bytemuck::bytes_of(&illegal)), Err(Errno::EIO));
    }
}

#[test]
fn mailboxes_carry_words_both_ways() {
    let read = (Op::Rdch, Channel::ReadInMailbox as i32);
    let write = |channel: Channel| (Op::Wrch, channel as i32);
    let mut cell = running(&[
        AWAIT_SIGNAL,
        read,
        write(Channel::WriteOutMailbox),
        read,
        write(Channel::WriteInterruptMailbox),
        AWAIT_SIGNAL,
    ]);
    let taken = [1, 2, 3, 4, 5].map(|word| cell.write_mailbox(SPE, word));
    assert_eq!(taken, [true, true, true, true, false]);
    assert_eq!(cell.read_mailbox(SPE), None);
    cell.write_signal(SPE, moc_sim::Signal::One, 1);
    assert!(matches!(cell.next_event(None), Event::Mailbox(SPE)));
    // A mailbox that stays full is reported once.
    assert!(matches!(cell.next_event(None), Event::Stuck));
    assert_eq!(cell.read_mailbox(SPE), Some(1));
    assert_eq!(cell.read_interrupt_mailbox(SPE), Some(2));
}

#[test]
fn the_proxy_queue_fills_and_drains_after_the_registers_are_read() {
    let mut cell = running(&[AWAIT_SIGNAL]);
    assert!(matches!(cell.next_event(None), Event::Stuck));
    let effective = cell.allocate(16384).unwrap();
    cell.write_main(effective + 16380, b"last").unwrap();
    let get = |tag| Command {
        opcode: opcode::GET,
        local: LsAddr(0x4000),
        effective,
        size: 16384,
        tag,
    };
    let refused = (0..=15)
        .cycle()
        .take(200)
        .map(|tag| cell.proxy_enqueue(SPE, get(tag)));
    assert_eq!(
        refused.filter_map(Result::err).next(),
        Some(ProxyError::Full)
    );
    while cell.proxy_idle_tags(SPE) != !0 {
        cell.next_event(Some(cell.now() + Cycles(1000)));
    }
    let mut word = [0; 4];
    cell.read_mapped(SPE, LsAddr(0x7ffc), &mut word);
    assert_eq!(&word, b"last");

    assert!(cell.proxy_enqueue(SPE, get(16)).is_err());
    assert!(matches!(cell.next_event(None), Event::Fault { .. }));
}

#[test]
fn a_breakpoint_is_a_stop_like_any_other() {
    let mut cell = running(&[(Op::Stop, 0x3fff)]);
    let event = cell.next_event(None);
    assert!(
        matches!(
            event,
            Event::Stopped {
                code: 0x3fff,
                next: LsAddr(4),
                ..
            }
        ),
        "{event:?}"
    );
}

#[test]
fn a_system_call_is_served_by_the_kernel_even_if_a_signal_comes() {
    for start in [running, signalled] {
        // The word after the stop is the address of the call's block.
        let mut cell = start(&[(Op::Stop, 0x2104), (Op::Stop, 0x100), (Op::Stop, 7)]);
        let event = cell.next_event(None);
        assert!(matches!(event, Event::Stopped { code: 7, .. }), "{event:?}");
        let mut result = [0; 8];
        cell.read_store(SPE, LsAddr(0x100), &mut result);
        assert_eq!(i64::from_be_bytes(result), -i64::from(libc::ENOSYS));
    }
}

#[test]
fn no_two_mappings_share_a_high_word() {
    let mut cell = claim(&console(), 2).unwrap();
    let main = cell.allocate(16).unwrap();
    let addresses = [main, cell.store_address(SPE), cell.store_address(SpeId(1))];
    let [main, first, second] = addresses.map(|address| address.0 >> 32);
    assert!(0 < main && main < first && first < second);
}

#[test]
fn a_sleeper_is_not_stuck() {
    let mut cell = running(&[(Op::Stop, 1), (Op::Stop, 2)]);
    assert!(matches!(
        cell.next_event(None),
        Event::Stopped { code: 1, .. }
    ));
    let start = cell.now();
    cell.resume(SPE, LsAddr(4), Duration::from_millis(100));
    assert!(matches!(
        cell.next_event(None),
        Event::Stopped { code: 2, .. }
    ));
    assert!(cell.spec().seconds(cell.now() - start) >= 0.1);
}

/// Checks that `program` ends in a fault whose cause has `words`, whether or not the SPU reaches a
/// `stop` as well, and whether or not a signal is pending. Returns where each fault was placed.
fn faults(program: &[(Op, i32)], words: &str) -> Vec<LsAddr> {
    let mut places = Vec::new();
    for next in [AWAIT_SIGNAL, (Op::Stop, 0x2000), (Op::Stop, 0x3fff)] {
        for start in [running, signalled] {
            let mut cell = start(&[program, &[next]].concat());
            let event = cell.next_event(None);
            assert!(
                matches!(&event, Event::Fault { cause, .. } if cause.contains(words)),
                "{event:?}, before {next:?}"
            );
            places.push(cell.context(SPE).pc);
        }
    }
    places
}

#[test]
fn faults_are_worded_as_the_simulator_words_them() {
    for (instruction, words) in [
        ((Op::Heqi, 0), "halted by `heqi"),
        ((Op::Rdch, 5), "there is no such channel"),
        ((Op::Rdch, Channel::Command as i32), "goes the other way"),
        ((Op::Dfceq, 0), "only the machine `powerxcell` has it"),
    ] {
        assert_eq!(faults(&[(Op::Lnop, 0), instruction], words), [LsAddr(4); 6]);
    }
}

#[test]
fn a_fault_of_the_mfc_is_read_from_the_event_word() {
    let issue = (Op::Wrch, Channel::Command as i32);
    faults(&[(Op::Il, 0xff), issue], "the MFC refuses the command");
}
