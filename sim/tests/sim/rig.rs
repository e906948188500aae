//! Assembling small programs and running them.

use moc_compiler::link;
use moc_compiler::object::Module;
use moc_isa::Reg;
use moc_sim::{Cycles, MachineSpec, Options, Program, Simulator, SpeId, Wake};

pub const SPE: SpeId = SpeId(0);
/// Far longer than any test runs.
pub const PATIENCE: Cycles = Cycles(100_000_000);

/// Macros for the programs. They use `$70` alone.
const PRELUDE: &str = r"
    .macro send channel, value
        ila $70, \value
        wrch \channel, $70
    .endm
    # The effective address is a register.
    .macro dma opcode, local, effective, size, tag
        send $MFC_LSA, \local
        wrch $MFC_EAL, \effective
        send $MFC_Size, \size
        send $MFC_TagID, \tag
        send $MFC_Cmd, \opcode
    .endm
    .macro await tags
        send $MFC_WrTagMask, \tags
        send $MFC_WrTagUpdate, 2
        rdch $70, $MFC_RdTagStat
    .endm
    .set PUT, 0x20; .set PUTB, 0x21; .set PUTF, 0x22; .set PUTL, 0x24
    .set GET, 0x40; .set GETF, 0x42; .set GETL, 0x44; .set SNDSIG, 0xa0; .set SNDSIGF, 0xa2
    .set BARRIER, 0xc0; .set GETLLAR, 0xd0; .set PUTLLC, 0xb4; .set PUTLLUC, 0xb0
    .text
    .balign 16
    .global _start
_start:
";

/// The executable of `code`, followed by `stop 0`.
pub fn executable(code: &str) -> Vec<u8> {
    let object = moc_compiler::assemble::assemble(&format!("{PRELUDE}{code}\n.text\nstop 0\n"));
    let module = Module {
        name: "test".into(),
        object: object.unwrap_or_else(|error| panic!("{error}")),
    };
    link::link(vec![module], Vec::new(), &link::Options::default())
        .unwrap()
        .to_elf()
}

pub fn program(code: &str) -> Program {
    Program::parse(&executable(code)).unwrap()
}

pub fn machine(name: &str) -> Simulator {
    Simulator::new(&MachineSpec::open(name).unwrap(), Options::default())
}

pub fn cell_with(options: Options) -> Simulator {
    Simulator::new(&MachineSpec::open("cell").unwrap(), options)
}

pub fn seeded(seed: u64) -> Simulator {
    cell_with(Options {
        seed: Some(seed),
        ..Options::default()
    })
}

/// What tests do to a simulator.
pub trait Rig {
    /// Starts `program` with `arguments` in the preferred slots of `$3` onwards.
    fn launch(&mut self, spe: SpeId, program: &Program, arguments: &[u64]);
    /// Runs until nothing more happens, and gives the stop codes. A fault is a failure.
    fn finish(&mut self) -> Vec<u16>;
    /// Runs until an SPE faults, and gives the message.
    fn fault(&mut self) -> String;
    fn scalar(&self, spe: SpeId, register: u8) -> u32;
}

impl Rig for Simulator {
    fn launch(&mut self, spe: SpeId, program: &Program, arguments: &[u64]) {
        self.load(spe, program);
        for (number, &value) in (3..).zip(arguments) {
            self.set_register(spe, Reg::new(number), u128::from(value) << 96);
        }
        self.start(spe, program.entry());
    }

    fn finish(&mut self) -> Vec<u16> {
        let mut codes = Vec::new();
        loop {
            match self.run_until(Some(PATIENCE)) {
                Wake::Stopped { code, .. } => codes.push(code),
                Wake::Idle => return codes,
                Wake::Fault { fault, .. } => panic!("{fault}"),
                Wake::Time => panic!("the program does not end"),
                _ => {}
            }
        }
    }

    fn fault(&mut self) -> String {
        match self.run_until(Some(PATIENCE)) {
            Wake::Fault { fault, .. } => fault.to_string(),
            other => panic!("expected a fault, not {other:?}"),
        }
    }

    fn scalar(&self, spe: SpeId, register: u8) -> u32 {
        (self.register(spe, Reg::new(register)) >> 96) as u32
    }
}

/// Runs `code` on one SPE until it stops.
pub fn run(mut simulator: Simulator, code: &str, arguments: &[u64]) -> Simulator {
    simulator.launch(SPE, &program(code), arguments);
    assert_eq!(simulator.finish(), [0]);
    simulator
}

/// Bytes in which no short stretch repeats.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(7).fill(&mut bytes);
    bytes
}

/// The seeds of a random test. `MOC_FUZZ_SCALE` makes them so many times more.
pub fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("MOC_FUZZ_SCALE").map_or(1, |scale| scale.parse().unwrap())
}
