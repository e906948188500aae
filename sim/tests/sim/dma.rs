//! What DMA moves, in what order, and what it refuses.

use moc_sim::{Command, EffAddr, LsAddr, ProxyError, Signal, SignalMode, SpeId, Wake, opcode};

use crate::rig::{Rig, SPE, machine, noise, program, run, seeded};

const OTHER: SpeId = SpeId(5);

#[test]
fn data_goes_to_main_storage_and_another_local_store_under_any_seed() {
    let data = noise(16384);
    let code = program(
        "dma GET, 0x1010, $3, 16384, 1
         dma PUTF, 0x1010, $4, 16384, 1
         dma PUTF, 0x1016, $5, 2, 1
         await 2",
    );
    for seed in 0..20 {
        let mut cell = seeded(seed);
        let main = cell.allocate(20_000).unwrap();
        cell.write_main(main + 48, &data).unwrap();
        let far = cell.local_store_address(OTHER);
        cell.launch(SPE, &code, &[main.0 + 48, far.0 + 0x2000, main.0 + 6]);
        cell.finish();
        assert_eq!(cell.local_store(OTHER)[0x2000..][..16384], data);
        assert!(
            cell.local_store(OTHER)[0x6000..]
                .iter()
                .all(|&byte| byte == 0)
        );
        let mut head = [0; 10];
        cell.read_main(main, &mut head).unwrap();
        assert_eq!(head, [0, 0, 0, 0, 0, 0, data[6], data[7], 0, 0]);
    }
}

/// In how many of 40 seeds a receiver, once signalled, finds the message incomplete.
fn torn_messages(commands: &str) -> usize {
    let sender = program(commands);
    let receiver =
        program("rdch $3, $SPU_RdSigNotify2; lqa $4, 0x2000; lqa $5, 0x2070; and $4, $4, $5");
    let is_torn = |&seed: &u64| {
        let mut cell = seeded(seed);
        cell.patch_local_store(SPE, LsAddr(0x1000), &[0xff; 128]);
        let arguments = [
            cell.local_store_address(OTHER).0 + 0x2000,
            cell.signal_address(OTHER, Signal::Two).0,
        ];
        cell.launch(SPE, &sender, &arguments);
        cell.launch(OTHER, &receiver, &[]);
        assert_eq!(cell.finish().len(), 2);
        cell.scalar(OTHER, 4) != !0
    };
    (0..40).filter(is_torn).count()
}

#[test]
fn only_fences_and_barriers_order_commands() {
    let put = "dma PUT, 0x1000, $3, 128, 1";
    assert!(torn_messages(&format!("{put}; dma SNDSIG, 0x100c, $4, 4, 1")) > 5);
    assert!(torn_messages(&format!("{put}; dma SNDSIGF, 0x100c, $4, 4, 2")) > 5);
    assert_eq!(
        torn_messages(&format!("{put}; dma SNDSIGF, 0x100c, $4, 4, 1")),
        0
    );
    assert_eq!(
        torn_messages(&format!(
            "{put}; dma PUTB, 0, $3, 0, 1; dma SNDSIG, 0x100c, $4, 4, 1"
        )),
        0
    );
    assert_eq!(
        torn_messages(&format!(
            "{put}; dma BARRIER, 0, $3, 0, 3; dma SNDSIG, 0x100c, $4, 4, 2"
        )),
        0
    );
}

#[test]
fn a_seed_repeats_its_run_and_another_does_not() {
    let cycles = |seed| {
        let mut cell = seeded(seed);
        let main = cell.allocate(4096).unwrap();
        run(cell, "dma GET, 0x1000, $3, 4096, 0; await 1", &[main.0]).now()
    };
    assert_eq!(cycles(1), cycles(1));
    assert_ne!(cycles(1), cycles(2));
}

#[test]
fn a_list_gathers_and_stalls_until_it_is_acknowledged() {
    let mut cell = machine("cell");
    let main = cell.allocate(1024).unwrap();
    let data = noise(1024);
    cell.write_main(main, &data).unwrap();
    let element = |flags: u64, size: u64, offset: u64| {
        (flags << 63 | size << 32 | (main.0 + offset)).to_be_bytes()
    };
    let list = [
        element(0, 32, 512),
        element(0, 0, 0),
        element(1, 4, 24),
        element(0, 16, 64),
    ];
    cell.patch_local_store(SPE, LsAddr(0x800), list.as_flattened());
    let code = "dma GETL, 0x1000, $3, 32, 4
        rdch $10, $MFC_RdListStallStat
        lqa $11, 0x1000; lqa $12, 0x1030
        send $MFC_WrListStallAck, 4
        await 16";
    let cell = run(cell, code, &[0x800]);
    assert_eq!(cell.scalar(SPE, 10), 16);
    assert_eq!(cell.scalar(SPE, 11).to_be_bytes(), data[512..516]);
    assert_eq!(cell.scalar(SPE, 12), 0);
    assert_eq!(cell.local_store(SPE)[0x1028..0x102c], data[24..28]);
    assert_eq!(cell.local_store(SPE)[0x1030..0x1040], data[64..80]);
}

#[test]
fn the_reserved_bits_of_a_list_element_are_no_part_of_its_size() {
    for (opcode, size) in [("GETL", 0), ("GETL", 16), ("PUTL", 16), ("GETL", 16384)] {
        let mut cell = machine("cell");
        let main = cell.allocate(16384).unwrap();
        let element = 0xffff << 47 | size << 32 | main.0;
        cell.patch_local_store(SPE, LsAddr(0x800), &element.to_be_bytes());
        let code = format!("dma {opcode}, 0x1000, $3, 8, 0; await 1");
        let moved = run(cell, &code, &[0x800]).stats().spes.swap_remove(0).dma;
        assert_eq!(moved.get.bytes + moved.put.bytes, size, "{opcode}");
    }
}

#[test]
fn eight_spes_count_atomically() {
    let code = program(
        "il $5, 50
      1: dma GETLLAR, 0x1000, $3, 128, 0; rdch $6, $MFC_RdAtomicStat
         lqa $7, 0x1000; ai $7, $7, 1; stqa $7, 0x1000
         dma PUTLLC, 0x1000, $3, 128, 0; rdch $6, $MFC_RdAtomicStat
         brnz $6, 1b
         ai $5, $5, -1; brnz $5, 1b",
    );
    for mut cell in [machine("cell"), seeded(1)] {
        let line = cell.allocate(128).unwrap();
        (0..8).for_each(|spe| cell.launch(SpeId(spe), &code, &[line.0]));
        cell.finish();
        let mut count = [0; 4];
        cell.read_main(line, &mut count).unwrap();
        assert_eq!(u32::from_be_bytes(count), 400);
        assert!(
            cell.stats()
                .spes
                .iter()
                .any(|spe| spe.dma.failed_conditionals > 0)
        );
    }
}

#[test]
fn a_plain_put_takes_a_reservation_away_and_raises_its_event() {
    let mut cell = machine("cell");
    let line = cell.allocate(128).unwrap();
    let code = "send $SPU_WrEventMask, 0x400
        dma GETLLAR, 0x1000, $3, 128, 0; rdch $10, $MFC_RdAtomicStat
        dma PUT, 0x2000, $3, 16, 0
        rdch $11, $SPU_RdEventStat
        dma PUTLLC, 0x1000, $3, 128, 0; rdch $12, $MFC_RdAtomicStat
        dma PUTLLUC, 0x1000, $3, 128, 0; rdch $13, $MFC_RdAtomicStat";
    let cell = run(cell, code, &[line.0]);
    assert_eq!(
        [10, 11, 12, 13].map(|register| cell.scalar(SPE, register)),
        [4, 0x400, 1, 2]
    );
}

#[test]
fn an_illegal_command_names_its_rule() {
    for (command, offset, rule) in [
        ("GET, 0x1000, $3, 17, 0", 0, "the size must be"),
        ("GET, 0x1000, $3, 16400, 0", 0, "the size must be"),
        (
            "GET, 0x1008, $3, 16, 0",
            8,
            "the local address must be a multiple of 16",
        ),
        (
            "PUT, 0x1000, $3, 4, 0",
            2,
            "the effective address must be a multiple of 4",
        ),
        ("PUT, 0x1004, $3, 4, 0", 8, "agree in their low four bits"),
        ("GET, 0x1000, $3, 16, 32", 0, "the tag must be below 32"),
        (
            "GET, 0x1000, $3, 256, 0",
            0,
            "nothing is mapped at effective address 0x10000080",
        ),
        ("SNDSIG, 0x1000, $3, 16, 0", 0, "a signal has 4 bytes"),
        ("GETL, 0x1000, $3, 12, 0", 0, "a list's size"),
        (
            "0x99, 0x1000, $3, 16, 0",
            0,
            "(opcode 0x99): there is no such command",
        ),
    ] {
        let mut cell = machine("cell");
        let main = cell.allocate(128).unwrap();
        cell.launch(SPE, &program(&format!("dma {command}")), &[main.0 + offset]);
        let message = cell.fault();
        assert!(
            message.starts_with("illegal DMA") && message.contains(rule),
            "{message}"
        );
    }
}

#[test]
fn the_proxy_queue_has_eight_entries_and_wakes_the_ppu() {
    let mut cell = machine("cell");
    let main = cell.allocate(16384).unwrap();
    let data = noise(16384);
    cell.patch_local_store(SPE, LsAddr(0), &data);
    cell.watch(main + 16000, 1);
    let put = Command {
        opcode: opcode::PUT,
        local: LsAddr(0),
        effective: main,
        size: 16384,
        tag: 3,
    };
    let accepted = (0..20)
        .take_while(|_| cell.proxy_enqueue(SPE, put) != Err(ProxyError::Full))
        .count();
    assert_eq!(accepted, 8);
    assert_eq!(cell.proxy_idle_tags(SPE), !8);
    assert_eq!(
        [(); 2].map(|()| cell.run_until(None)),
        [Wake::Written, Wake::ProxyDone(SPE)]
    );
    cell.finish();
    assert_eq!(cell.proxy_idle_tags(SPE), !0);
    let mut copy = vec![0; 16384];
    cell.read_main(main, &mut copy).unwrap();
    assert_eq!(copy, data);
    let astray = Command {
        effective: EffAddr(0),
        ..put
    };
    assert!(matches!(
        cell.proxy_enqueue(SPE, astray),
        Err(ProxyError::Illegal(_))
    ));
}

#[test]
fn mapped_stores_land_before_a_later_signal_or_load() {
    let data = noise(1000);
    let code = program("rdch $3, $SPU_RdSigNotify2; lqa $4, 0x1010");
    for seed in 0..20 {
        let mut cell = seeded(seed);
        cell.set_signal_mode(SPE, Signal::Two, SignalMode::Or);
        cell.launch(SPE, &code, &[]);
        cell.write_mapped(SPE, LsAddr(0x1005), &data);
        cell.write_signal(SPE, Signal::Two, 1);
        let mut copy = vec![0; 1000];
        cell.read_mapped(SPE, LsAddr(0x1005), &mut copy);
        cell.finish();
        assert_eq!(copy, data);
        assert_eq!(cell.scalar(SPE, 4).to_be_bytes(), data[11..15]);
    }
}

#[test]
fn main_storage_is_finite_and_can_be_reused() {
    let mut cell = machine("ps3");
    for _ in 0..40 {
        let block = cell.allocate(200 << 20).unwrap();
        assert_eq!(cell.allocate(200 << 20), None);
        cell.allocate(1).unwrap();
        assert!(cell.free(block) && !cell.free(block));
    }
    assert_eq!(cell.allocate(u64::MAX), None);
}
