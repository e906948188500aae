//! The fast engine against the interpreter: whenever the PPU can look, everything must be the same.

use fastrand::Rng;
use moc_isa::{Class, Instruction, Op, Reg};
use moc_sim::{
    Cycles, EffAddr, Engine, LsAddr, MachineSpec, Options, Program, Signal, Simulator, SpeId, Wake,
    Watchpoint,
};

use crate::random::{self, DATA, DATA_BYTES, Habits};
use crate::rig::{Rig, SPE, program, rounds};

const MAIN_BYTES: usize = 1024;

/// Two machines that are treated alike, of which the first is interpreted.
struct Twins {
    cells: [Simulator; 2],
    main: EffAddr,
    spes: usize,
    /// What a failure says.
    name: String,
}

impl Twins {
    fn new(spec: &MachineSpec, options: Options, name: String) -> Twins {
        Twins::on_host(true, spec, options, name)
    }

    fn on_host(allows_avx512: bool, spec: &MachineSpec, options: Options, name: String) -> Twins {
        let mut cells = [Engine::Interpreter, Engine::Eager { allows_avx512 }]
            .map(|it| Simulator::with_engine(spec, options, it));
        let [main, _] = cells
            .each_mut()
            .map(|cell| cell.allocate(MAIN_BYTES as u64).unwrap());
        Twins {
            cells,
            main,
            spes: spec.spes as usize,
            name,
        }
    }

    fn both<T: PartialEq + std::fmt::Debug>(&mut self, action: impl Fn(&mut Simulator) -> T) -> T {
        let [expected, actual] = self.cells.each_mut().map(action);
        assert_eq!(
            actual,
            expected,
            "{}, cycle {}",
            self.name,
            self.cells[0].now().0
        );
        expected
    }

    /// Starts a program as [`random`] expects, with the next SPE as its partner.
    fn launch(&mut self, spe: SpeId, program: &Program, rng: &mut Rng) {
        let (data, main, partner) = (random::data(rng), self.main, SpeId((spe.0 + 1) % self.spes));
        let named = |names: &'static [&str]| {
            (program.functions().iter()).filter(|it| names.contains(&&*it.name))
        };
        let library: Vec<_> = named(&["sub0", "sub1", "helper"])
            .map(|it| it.range.clone())
            .collect();
        let watchpoints: Vec<_> = named(&["sub0", "sub2"])
            .map(|it| Watchpoint {
                address: it.range.start,
                pointer: Some(4),
            })
            .collect();
        self.both(|cell| {
            let store = cell.local_store_address(partner) + DATA.into();
            let signal = cell.signal_address(partner, Signal::One);
            cell.launch(
                spe,
                program,
                &[store.0, signal.0, main.0, 0, 0, spe.0 as u64],
            );
            cell.patch_local_store(spe, LsAddr(DATA), &data);
            cell.watch_calls(spe, watchpoints.clone(), &library);
        });
    }

    /// Runs to the next wake, and compares all that there is.
    fn run_until(&mut self, limit: Cycles) -> Wake {
        let (wake, _) = self.both(|cell| (cell.run_until(Some(limit)), cell.now()));
        for spe in (0..self.spes).map(SpeId) {
            self.both(|cell| (spe, cell.state(spe), cell.pc(spe)));
            for register in (0..128).map(Reg::new) {
                self.both(|cell| (spe, register, cell.register(spe, register).to_be_bytes()));
            }
            let [expected, actual] = self.cells.each_ref().map(|cell| cell.local_store(spe));
            assert!(
                actual == expected,
                "{}: the local stores of {spe:?} differ",
                self.name
            );
        }
        let main = self.main;
        self.both(|cell| {
            let mut bytes = [0; MAIN_BYTES];
            cell.read_main(main, &mut bytes).map(|()| bytes)
        })
        .unwrap();
        self.both(|cell| format!("{:?}", cell.take_observations(false)));
        if !matches!(wake, Wake::Mailbox(_) | Wake::Written) {
            self.both(|cell| format!("{:?}", cell.stats()));
        }
        wake
    }

    /// Runs for so many cycles, in stretches of random length. The programs must not end.
    fn run_for(&mut self, cycles: u64, rng: &mut Rng) {
        let end = self.cells[0].now().0 + cycles;
        let mut limit = 0;
        while limit < end {
            limit = self.cells[0].now().0 + 1 + (rng.u64(..cycles) >> rng.u32(..8));
            loop {
                match self.run_until(Cycles(limit)) {
                    Wake::Time => break,
                    Wake::Mailbox(spe) => _ = self.both(|cell| cell.read_mailbox(spe)),
                    Wake::Written => {}
                    other => panic!("{}: {other:?}", self.name),
                }
            }
        }
    }
}

fn machine(spes: u32) -> MachineSpec {
    MachineSpec {
        spes,
        ..MachineSpec::open("powerxcell").unwrap()
    }
}

/// A machine whose pipeline is the Cell's, or one with odd parameters.
fn random_machine(spes: u32, rng: &mut Rng) -> MachineSpec {
    let cell = MachineSpec {
        double_latency: 13,
        double_stall: 6,
        ..machine(spes)
    };
    if rng.bool() {
        return cell;
    }
    MachineSpec {
        branch_miss: rng.u32(..20),
        hint_latency: rng.u32(..40),
        hint_distance: rng.u32(..20),
        fetch_buffer: rng.u32(2..12),
        fetch_latency: rng.u32(..20),
        double_latency: rng.u32(1..60),
        double_stall: rng.u32(..3),
        ..cell
    }
}

/// Runs random programs on a number of SPEs.
fn compare_random_jobs(count: u64, spes: u32, cycles: u64, habits: impl Fn(&mut Rng) -> Habits) {
    for seed in rounds(count) {
        let rng = &mut Rng::with_seed(seed);
        let options = Options {
            seed: rng.bool().then_some(seed),
            profile: rng.bool(),
            trace: rng.bool(),
            ..Options::default()
        };
        let mut twins = Twins::on_host(
            seed % 2 == 0,
            &random_machine(spes, rng),
            options,
            format!("seed {seed}"),
        );
        if rng.bool() {
            let main = twins.main;
            twins.both(|cell| cell.watch(main, 16));
        }
        for spe in (0..twins.spes).map(SpeId) {
            let habits = habits(rng);
            twins.launch(spe, &program(&random::program(rng, habits)), rng);
        }
        twins.run_for(cycles, rng);
    }
}

#[test]
fn every_computation_agrees_on_awkward_operands() {
    for seed in rounds(1) {
        let rng = &mut Rng::with_seed(seed);
        // Only single precision is translated in two ways.
        let singles = random::computations().filter(|op| op.class() == Class::Single);
        let with_avx512 = singles.map(|op| (op, true));
        for (op, allows_avx512) in random::computations()
            .map(|op| (op, false))
            .chain(with_avx512)
        {
            // The operands come from memory or from copies in the host's registers, and may be the same.
            let mut code = format!("ila $7, {DATA}; ila $6, {}\n1:", DATA + DATA_BYTES - 64);
            for _ in 0..8 {
                let instruction = random::computation(op, 4, rng);
                let spill = ["", "clz $2, $2"][rng.usize(..2)];
                code += &format!(
                    "lqd $10, 0($7); lqd $11, 16($7); lqd $12, 32($7); lqd $13, 48($7); {spill}
                     .long {}; stqd {}, 0($7); ai $7, $7, 16
                     fscrrd $2; roti $9, $9, 1; a $9, $9, $2; fscrwr $14\n",
                    instruction.encode().unwrap(),
                    instruction.rt,
                );
            }
            code += "cgt $2, $6, $7; brnz $2, 1b";
            let mut twins = Twins::on_host(
                allows_avx512,
                &machine(1),
                Options::default(),
                format!("{op:?}, seed {seed}"),
            );
            twins.launch(SPE, &program(&code), rng);
            assert!(matches!(
                twins.run_until(Cycles(1 << 30)),
                Wake::Stopped { code: 0, .. }
            ));
        }
    }
}

#[test]
fn programs_that_only_compute_agree() {
    compare_random_jobs(30, 1, 600_000, |_| Habits {
        rewrites: None,
        communicates: None,
    });
}

#[test]
fn programs_that_rewrite_themselves_agree() {
    compare_random_jobs(15, 2, 600_000, |rng| Habits {
        rewrites: Some(1 << rng.u32(..9)),
        communicates: rng.bool().then_some(64),
    });
}

#[test]
fn jobs_that_communicate_agree() {
    compare_random_jobs(15, 4, 300_000, |rng| Habits {
        rewrites: rng.bool().then_some(64),
        communicates: Some(1 << rng.u32(3..9)),
    });
}

#[test]
fn jobs_that_run_on_several_threads_agree() {
    compare_random_jobs(2, 8, 2_000_000, |rng| Habits {
        rewrites: None,
        communicates: rng.bool().then_some(1 << 11),
    });
}

#[test]
fn a_machine_of_64_spes_agrees() {
    compare_random_jobs(1, 64, 30_000, |rng| Habits {
        rewrites: None,
        communicates: rng.bool().then_some(1 << 7),
    });
}

#[test]
fn a_long_watched_call_agrees_and_pays_for_its_library() {
    let code = program(
        "ila $1, 0x3ff00; il $20, 40
      1: brsl $0, sub0; brsl $0, helper; ai $20, $20, -1; brnz $20, 1b; stop
         .type sub0, @function
   sub0: lr $21, $0; ai $1, $1, -32; brsl $0, helper; ila $2, callback; bisl $0, $2
         ai $1, $1, 32; bi $21
         .type helper, @function
 helper: il $9, 1000
      2: ai $9, $9, -1; brnz $9, 2b; bi $0
         .type callback, @function
callback: il $9, 500
      3: ai $9, $9, -1; brnz $9, 3b; bi $0",
    );
    let options = Options {
        profile: true,
        trace: true,
        ..Options::default()
    };
    let mut twins = Twins::new(&machine(1), options, "a long call".into());
    twins.launch(SPE, &code, &mut Rng::with_seed(0));
    let wake = twins.run_until(Cycles(1 << 30));
    assert!(matches!(wake, Wake::Stopped { .. }));
    let functions = twins.cells[1].stats().spes.remove(0).functions;
    let instructions = |name| {
        let function = functions.iter().find(|it| it.name == name);
        function.map(|it| it.instructions / 40)
    };
    assert_eq!(
        ["sub0", "helper", "callback"].map(instructions),
        [7 + 2002, 2002, 1002].map(Some)
    );
}

#[test]
fn overlays_that_come_by_dma_take_effect_and_return() {
    let overlay = |step| {
        let add = Instruction {
            rt: Reg::new(9),
            ra: Reg::new(9),
            imm: step,
            ..Instruction::new(Op::Ai)
        };
        let back = Instruction::new(Op::Bi);
        [add, add, add, back].map(|it| it.encode().unwrap().to_be_bytes())
    };
    let code = program(
        "il $20, 20
      1: andi $2, $20, 1; shli $2, $2, 4; a $2, $2, $5; dma GET, 0x8000, $2, 16, 0; await 1
         il $21, 1000
      2: brasl $0, 0x8000; ai $21, $21, -1; brnz $21, 2b
         ai $20, $20, -1; brnz $20, 1b",
    );
    let mut twins = Twins::new(&machine(1), Options::default(), "overlays".into());
    let main = twins.main;
    twins
        .both(|cell| cell.write_main(main, [1, 100].map(overlay).as_flattened().as_flattened()))
        .unwrap();
    twins.launch(SPE, &code, &mut Rng::with_seed(0));
    assert!(matches!(
        twins.run_until(Cycles(1 << 30)),
        Wake::Stopped { .. }
    ));
    assert_eq!(twins.cells[1].scalar(SPE, 9), 10 * 1000 * 3 * (1 + 100));
}

#[test]
fn an_interrupt_comes_at_the_same_instruction_of_a_hot_loop() {
    let code = program(
        "br main
         .balign 16
         handler: rdch $10, $SPU_RdEventStat; wrch $SPU_WrEventAck, $10; rdch $10, $SPU_RdSigNotify1; a $9, $9, $30
         irete
         .balign 16
         main: lqr $11, handler; stqa $11, 0; lqr $11, handler + 16; stqa $11, 16; sync
         send $SPU_WrEventMask, 0x200; ila $11, 1f; bie $11
      1: ai $30, $30, 1; mpy $31, $30, $30; stqa $31, 0x20000; andi $2, $31, 0x1f0; brnz $2, 1b
         andi $2, $30, 0x1ff; brnz $2, 1b
         dma SNDSIG, 0x2000c, $4, 4, 0; br 1b",
    );
    let rng = &mut Rng::with_seed(0);
    let mut twins = Twins::new(&machine(3), Options::default(), "interrupts".into());
    for spe in (0..3).map(SpeId) {
        twins.launch(spe, &code, rng);
        twins.both(|cell| cell.spend(Cycles(3001)));
    }
    twins.run_for(1_000_000, rng);
    assert_ne!(twins.cells[1].scalar(SPE, 9), 0);
}

#[test]
fn a_fault_in_hot_code_comes_at_the_same_cycle() {
    let recursion =
        "ilhu $1, 3; ila $2, 0x2f000; rotqmbyi $2, $2, -4; shlqbyi $1, $1, 12; or $1, $1, $2";
    for (code, message) in [
        (
            "ila $9, 5000; 1: ai $9, $9, -1; heqi $9, 0; br 1b".into(),
            "halted",
        ),
        (
            format!("{recursion}; 1: stqd $9, -32($1); ai $1, $1, -32; br 1b"),
            "stack",
        ),
        (
            "ila $7, 0x20000; ilhu $9, 0x80; 1: stqd $9, 0($7); ai $7, $7, -16; br 1b".into(),
            "illegal",
        ),
    ] {
        let rng = &mut Rng::with_seed(0);
        let mut twins = Twins::new(&machine(2), Options::default(), code.clone());
        let bystander = random::program(
            rng,
            Habits {
                rewrites: None,
                communicates: None,
            },
        );
        twins.launch(SpeId(1), &program(&bystander), rng);
        twins.launch(SPE, &program(&code), rng);
        twins.both(|cell| cell.guard_stack(SPE));
        let Wake::Fault { fault, .. } = twins.run_until(Cycles(10_000_000)) else {
            panic!("no fault in {code}");
        };
        assert!(fault.to_string().contains(message), "{fault}");
    }
}
