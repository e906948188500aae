//! Compiles the C programs in this folder at each level of optimisation, and runs them on the
//! simulator without the kernel.

use std::path::Path;

use moc_compiler::driver::clang::Clang;
use moc_compiler::driver::{Language, Source};
use moc_compiler::link;
use moc_compiler::object::Module;
use moc_isa::Reg;
use moc_sim::{Bucket, Buckets, Cycles, MachineSpec, Program, Simulator, SpeId, Wake};

const SPE: SpeId = SpeId(0);
const CALLEE_SAVED: std::ops::Range<u8> = 80..128;

fn compile(name: &str, language: Language, level: &str) -> Module {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/codegen")
        .join(name);
    let clang = Clang {
        include_dirs: &[],
        flags: &[level.into()],
    };
    let object = Source::open(&path, language).and_then(|source| source.compile(&clang));
    Module {
        name: name.to_owned(),
        object: object.unwrap_or_else(|error| panic!("{error}")),
    }
}

/// Runs a program, which must pass its own checks, and gives where its cycles went.
fn run(name: &str, level: &str) -> Buckets {
    let objects = vec![
        compile("start.s", Language::Assembly, level),
        compile("support.c", Language::C, level),
        compile(name, Language::C, level),
    ];
    let executable = link::link(objects, Vec::new(), &link::Options::default()).unwrap();
    let program = Program::parse(&executable.to_elf()).unwrap();

    let mut machine = Simulator::new(&MachineSpec::open("cell").unwrap(), Default::default());
    machine.load(SPE, &program);
    let mark = |number| u128::from_ne_bytes([number; 16]);
    for number in 2..128 {
        machine.set_register(SPE, Reg::new(number), mark(number));
    }
    machine.start(SPE, program.entry());
    let wake = machine.run_until(Some(Cycles(100_000_000)));
    let place = program.describe(machine.pc(SPE));
    let has_returned = matches!(wake, Wake::Stopped { code: 0x2000, .. });
    assert!(has_returned, "{name} {level}: {wake:?} at {place}");

    let line = machine.register(SPE, Reg::new(3)) >> 96;
    assert!(line == 0, "{name}:{line} fails at {level}");
    for number in CALLEE_SAVED {
        let is_kept = machine.register(SPE, Reg::new(number)) == mark(number);
        assert!(is_kept, "{name} {level} overwrites ${number}");
    }
    machine.stats().spes.swap_remove(0).buckets
}

#[test]
fn loops_are_hinted() {
    for level in ["-O2", "-Os"] {
        let cycles = run("hints.c", level);
        assert!(
            cycles[Bucket::BranchMiss] < cycles.total() / 50,
            "{level}: {cycles:?}"
        );
    }
}

/// Alone, each iteration would wait for its load, and then for each operation in turn.
#[test]
fn iterations_overlap() {
    let cycles = run("overlap.c", "-O2");
    assert!(
        cycles[Bucket::Dependency] < cycles.total() / 20,
        "{cycles:?}"
    );
}

macro_rules! programs {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            for level in ["-O0", "-O2", "-Os", "-Oz"] {
                run(concat!(stringify!($name), ".c"), level);
            }
        }
    )*};
}

programs!(arithmetic branches calls frames loops memory pipelines slots spills);
