//! Published experiments on real hardware, done again on the simulator.

use moc_sim::{Bucket, Command, Cycles, LsAddr, MachineSpec, Simulator, SpeId, Wake, opcode};

use crate::rig::{Rig, SPE, machine, program, run};

/// The loop of IBM's tutorial on static timing, with its dependencies but not its registers.
pub const IBM_LISTING: [&str; 17] = [
    "a $10, $40, $41",
    "lqx $11, $42, $43",
    "ila $12, 66051",
    "lqx $13, $42, $44",
    "ai $14, $45, -1",
    "fma $15, $13, $46, $11",
    "stqx $15, $47, $43",
    "lqx $16, $42, $48",
    "ai $17, $49, 16",
    "lqa $18, 0x1000",
    "lqx $19, $42, $50",
    "rotqby $20, $16, $10",
    "shufb $21, $20, $20, $12",
    "fm $22, $21, $46",
    "fma $23, $22, $18, $19",
    "stqx $23, $47, $50",
    "ai $24, $51, 16",
];
/// The cycle in which IBM's tool has each of them issue.
pub const IBM_CYCLES: [u64; 17] = [0, 0, 1, 1, 2, 7, 13, 14, 15, 15, 16, 20, 24, 28, 34, 40, 41];

/// The cycle in which each instruction of straight-line code issues.
pub fn issue_cycles(mut cell: Simulator, lines: &[&str]) -> Vec<u64> {
    cell.set_register(SPE, moc_isa::Reg::new(47), 0x2000 << 96);
    cell.launch(SPE, &program(&lines.join("\n")), &[]);
    let mut cycles = Vec::new();
    while cycles.len() < lines.len() {
        let cycle = cell.now().0;
        cell.spend(Cycles(1));
        cycles.resize(
            (cell.stats().spes[0].instructions as usize).min(lines.len()),
            cycle,
        );
    }
    cycles
}

/// Cycles an iteration of `body` and a branch back, which counts `$3` down. The branch is `2:`.
pub fn loop_cycles(name: &str, before: &str, body: &str) -> f64 {
    let code = format!("{before}\n.balign 16\n1: {body}\n2: brnz $3, 1b");
    let [short, long] = [100, 200].map(|count| run(machine(name), &code, &[count]).now());
    (long - short).0 as f64 / 100.0
}

/// cellmark's loop of twelve instructions, with `first` before them.
pub fn branch_loop(first: &str) -> f64 {
    let idle = "lnop; ".repeat(5);
    loop_cycles("ps3", "", &format!("{first}\n{idle} ai $3, $3, -1; {idle}"))
}

/// The Gflop/s of eight SPEs that do nothing but `operation`, on independent registers.
pub fn peak_rate(operation: impl Fn(u8) -> String, flops: f64) -> f64 {
    let code: String = (0..4000)
        .map(|index| operation(10 + (index % 100) as u8) + "\n")
        .collect();
    let cell = run(machine("cell"), &code, &[]);
    8.0 * 4000.0 * flops / MachineSpec::open("cell").unwrap().seconds(cell.now()) / 1e9
}

/// The other end of a stream of DMA.
#[derive(Clone, Copy)]
pub enum Far {
    Memory,
    Spe(usize),
}

/// The total GB/s of SPEs that each keep `depth` commands of `size` bytes in flight.
pub fn bandwidth(
    name: &str,
    command: &str,
    size: u64,
    depth: u32,
    streams: &[(usize, Far)],
) -> f64 {
    let rounds = ((1 << 20) / size / u64::from(depth)).min(100);
    let command = |tag| {
        format!(
            "await {}\ndma {command}, {}, $3, {size}, {tag}\n",
            1 << tag,
            0x1000 + tag * 0x4000
        )
    };
    let round: String = (0..depth).map(command).collect();
    let code = program(&format!(
        "1: {round}\nai $4, $4, -1; brnz $4, 1b; await 0xff"
    ));
    let mut cell = machine(name);
    for &(spe, far) in streams {
        let address = match far {
            Far::Memory => cell.allocate(size).unwrap(),
            Far::Spe(other) => cell.local_store_address(SpeId(other)) + 0x3_0000,
        };
        cell.launch(SpeId(spe), &code, &[address.0, rounds]);
    }
    cell.finish();
    let bytes = streams.len() as u64 * rounds * u64::from(depth) * size;
    bytes as f64 / MachineSpec::open(name).unwrap().seconds(cell.now()) / 1e9
}

/// Nanoseconds for each turn that two SPEs take at counting in one line.
pub fn atomic_hand_over() -> f64 {
    const TURNS: u64 = 1000;
    let code = program(
        "1: dma GETLLAR, 0x1000, $3, 128, 0; rdch $6, $MFC_RdAtomicStat
         lqa $7, 0x1000; andi $8, $7, 1; ceq $8, $8, $4; brz $8, 1b
         ai $7, $7, 1; stqa $7, 0x1000
         dma PUTLLC, 0x1000, $3, 128, 0; rdch $6, $MFC_RdAtomicStat
         brnz $6, 1b
         ai $5, $5, -1; brnz $5, 1b",
    );
    let mut cell = machine("ps3");
    let line = cell.allocate(128).unwrap();
    for spe in 0..2 {
        cell.launch(SpeId(spe), &code, &[line.0, spe as u64, TURNS / 2]);
    }
    cell.finish();
    MachineSpec::open("ps3").unwrap().seconds(cell.now()) * 1e9 / TURNS as f64
}

/// Nanoseconds from the write of a 16-byte command until its tag is seen to be idle.
pub fn small_dma(command: &str, far: Far) -> f64 {
    let mut cell = machine("cell");
    let address = match far {
        Far::Memory => cell.allocate(16).unwrap(),
        Far::Spe(other) => cell.local_store_address(SpeId(other)),
    };
    let stats = run(
        cell,
        &format!("dma {command}, 0x1000, $3, 16, 0; await 1"),
        &[address.0],
    )
    .stats();
    assert!(stats.spes[0].buckets[Bucket::ChannelDma] > 0);
    let dma = &stats.spes[0].dma;
    MachineSpec::open("cell")
        .unwrap()
        .seconds(dma.get.total_latency + dma.put.total_latency)
        * 1e9
}

/// The largest size at which the PPU is no slower by memcpy than by DMA, in one direction.
pub fn crossover(gets: bool) -> u32 {
    let mut cell = machine("cell");
    let main = cell.allocate(4096).unwrap();
    let memcpy_wins = |&size: &u32| {
        let mut bytes = vec![0; size as usize];
        let start = cell.now();
        if gets {
            cell.read_mapped(SPE, LsAddr(0), &mut bytes);
        } else {
            cell.write_mapped(SPE, LsAddr(0), &bytes);
        }
        let memcpy = cell.now() - start;
        cell.finish();

        let (start, opcode) = (cell.now(), if gets { opcode::PUT } else { opcode::GET });
        let command = Command {
            opcode,
            local: LsAddr(0),
            effective: main,
            size: size.next_multiple_of(16),
            tag: 0,
        };
        cell.proxy_enqueue(SPE, command).unwrap();
        assert_eq!(cell.run_until(None), Wake::ProxyDone(SPE));
        assert_eq!(cell.proxy_idle_tags(SPE), !0);
        memcpy <= cell.now() - start
    };
    (1..=4096).rfind(memcpy_wins).unwrap()
}
