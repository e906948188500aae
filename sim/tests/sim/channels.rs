//! Mailboxes, signals, events, interrupts and the decrementer.

use moc_isa::Channel;
use moc_sim::{Bucket, Cycles, Signal, SignalMode, State, Wake};

use crate::rig::{Rig, SPE, machine, program, run};

#[test]
fn mailboxes_carry_words_both_ways_and_block() {
    let mut cell = machine("cell");
    cell.launch(
        SPE,
        &program("1: rdch $3, $SPU_RdInMbox; ai $3, $3, 100; wrch $SPU_WrOutMbox, $3; br 1b"),
        &[],
    );
    assert_eq!(cell.run_until(None), Wake::Idle);
    assert_eq!(cell.state(SPE), State::Blocked(Channel::ReadInMailbox));
    // One word waits in the outbound mailbox, one in a register, and four in the inbound mailbox.
    assert_eq!(
        (0..10)
            .take_while(|&word| cell.write_mailbox(SPE, word))
            .count(),
        6
    );
    assert_eq!(cell.run_until(None), Wake::Mailbox(SPE));
    let answers: Vec<_> = std::iter::from_fn(|| cell.read_mailbox(SPE)).collect();
    assert_eq!(answers, [100, 101, 102, 103, 104, 105]);
    let stats = cell.stats().spes.swap_remove(0);
    assert_eq!(stats.cycles, cell.now());
    assert!(stats.buckets[Bucket::ChannelMailbox] > stats.cycles.0 * 9 / 10);
}

#[test]
fn signals_overwrite_or_accumulate_and_clear_when_read() {
    let mut cell = machine("cell");
    cell.set_signal_mode(SPE, Signal::Two, SignalMode::Or);
    for signal in [Signal::One, Signal::Two] {
        cell.write_signal(SPE, signal, 1);
        cell.write_signal(SPE, signal, 4);
    }
    cell.finish();
    let cell = run(
        cell,
        "rdch $3, $ch3; rdch $4, $ch4; rchcnt $5, $ch4; rchcnt $6, $MFC_Cmd",
        &[],
    );
    assert_eq!(
        [3, 4, 5, 6].map(|register| cell.scalar(SPE, register)),
        [4, 5, 0, 16]
    );
}

#[test]
fn a_full_queue_blocks_its_channel() {
    let mut cell = machine("cell");
    let main = cell.allocate(16384).unwrap();
    let mut cell = run(
        cell,
        "il $4, 20; 1: dma PUT, 0, $3, 16384, 0; ai $4, $4, -1; brnz $4, 1b; await 1",
        &[main.0],
    );
    let stats = cell.stats().spes.swap_remove(0);
    assert!(
        stats.buckets[Bucket::ChannelQueueFull] > 1000 && stats.buckets[Bucket::ChannelDma] > 1000
    );
    assert_eq!((stats.dma.put.count, stats.dma.put.bytes), (20, 20 * 16384));
}

#[test]
fn an_unread_tag_status_stays_until_an_answer_replaces_it() {
    for condition in [1, 2] {
        // The status of tag 1 is left unread, and then tag 0 is asked for while it is busy.
        let request = format!(
            "send $MFC_WrTagMask, 2; send $MFC_WrTagUpdate, 0
             dma GET, 0x1000, $3, 16384, 0
             send $MFC_WrTagMask, 1; send $MFC_WrTagUpdate, {condition}
             rchcnt $10, $MFC_RdTagStat"
        );
        let drain = "1: rchcnt $4, $MFC_Cmd; ceqi $4, $4, 16; brz $4, 1b";
        for (reads, expected) in [
            (
                "rdch $11, $MFC_RdTagStat; rdch $12, $MFC_RdTagStat".into(),
                [1, 2, 1],
            ),
            (
                format!("{drain}; rdch $11, $MFC_RdTagStat; rchcnt $12, $MFC_RdTagStat"),
                [1, 1, 0],
            ),
        ] {
            let mut cell = machine("cell");
            let main = cell.allocate(16384).unwrap();
            let cell = run(cell, &format!("{request}; {reads}"), &[main.0]);
            assert_eq!(
                [10, 11, 12].map(|register| cell.scalar(SPE, register)),
                expected
            );
        }
    }
}

#[test]
fn the_tag_event_comes_only_when_the_status_channel_fills() {
    let code = "send $MFC_WrTagUpdate, 0; send $SPU_WrEventAck, 1; send $SPU_WrEventMask, 1
        send $MFC_WrTagUpdate, 0; rchcnt $10, $SPU_RdEventStat
        rdch $3, $MFC_RdTagStat
        send $MFC_WrTagUpdate, 0; rchcnt $11, $SPU_RdEventStat";
    let cell = run(machine("cell"), code, &[]);
    assert_eq!([10, 11].map(|register| cell.scalar(SPE, register)), [0, 1]);
}

#[test]
fn the_decrementer_counts_simulated_time_and_raises_its_event() {
    let code = "send $SPU_WrDec, 1000; send $SPU_WrEventMask, 0x20; rdch $3, $SPU_RdEventStat; rdch $4, $SPU_RdDec";
    let cell = run(machine("cell"), code, &[]);
    assert_eq!(
        [3, 4].map(|register| cell.scalar(SPE, register)),
        [0x20, !0]
    );
    assert!((40_040..40_060).contains(&cell.now().0), "{:?}", cell.now());
}

#[test]
fn an_event_interrupts_a_loop_and_iret_returns_to_it() {
    let mut cell = machine("cell");
    // The handler is copied to address 0.
    let code = program(
        "br main
         .balign 16
         handler: rdch $10, $SPU_RdSigNotify1; rdch $11, $SPU_RdEventStat; wrch $SPU_WrEventAck, $11; irete
         main: lqr $3, handler; stqa $3, 0; sync
         send $SPU_WrEventMask, 0x200
         ila $3, 1f; bie $3
      1: brz $10, 1b
         rdch $12, $SPU_RdMachStat",
    );
    cell.launch(SPE, &code, &[]);
    assert_eq!(cell.run_until(Some(Cycles(5000))), Wake::Time);
    cell.write_signal(SPE, Signal::One, 77);
    assert_eq!(cell.finish(), [0]);
    assert_eq!(
        [10, 11, 12].map(|register| cell.scalar(SPE, register)),
        [77, 0x200, 1]
    );
}

#[test]
fn bisled_branches_only_when_an_event_waits() {
    let code = "ila $3, 1f; bisled $4, $3; il $5, 1
        send $SPU_WrEventMask, 1; send $MFC_WrTagUpdate, 0
        bisled $4, $3; il $5, 2
     1:";
    assert_eq!(run(machine("cell"), code, &[]).scalar(SPE, 5), 1);
}

#[test]
fn an_illegal_instruction_is_named() {
    for (code, message) in [
        (".long 0x00800000", "illegal instruction 0x00800000"),
        ("dfceq $3, $4, $5", "only the machine `powerxcell` has it"),
        ("rdch $3, $ch40", "there is no such channel"),
        (
            "wrch $ch29, $3",
            "SPU_RdInMbox (channel 29) goes the other way",
        ),
        ("heqi $3, 0", "halted by `heqi $3,0`"),
        ("send $MFC_WrTagUpdate, 3", "not 3"),
    ] {
        let mut cell = machine("cell");
        cell.launch(SPE, &program(code), &[]);
        let fault = cell.fault();
        assert!(fault.contains(message), "{fault}");
    }
}
