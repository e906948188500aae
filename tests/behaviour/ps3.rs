//! The bundle that `make ps3` has built: `moc` and the PPU rank are big-endian powerpc64 code under
//! qemu, and the SPEs are reached through the fake spufs.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use moc_tests::{FAKE_SPUFS, Run, compiled, root, spu, target};

/// qemu has no Cell. Its 970 is the closest, but gives `dcbz` a size that corrupts glibc's memory.
/// It is given an empty root, so a program finds no loader and no library for powerpc64.
const QEMU: &str = "qemu-ppc64 -cpu power7 -L /nonexistent";
/// The root for a program that is linked dynamically.
const CROSS_ROOT: &str = "/usr/powerpc64-linux-gnu";

/// What Linux has of a console's memory.
const MEMORY_KIB: u32 = 200_000_000 / 1024;

/// The tests of the bundle beside the behaviour programs.
pub const OTHERS: [(&str, fn()); 6] = [
    ("empty_root", a_job_needs_only_the_kernel),
    ("linking", a_program_may_wrap_calls_or_link_dynamically),
    ("memory", a_job_fits_the_memory),
    ("instructions", later_instructions_are_refused),
    ("other_machines", the_simulator_and_processes_run_there_too),
    ("commands", the_doctor_and_calibration_run_there),
];

fn bundle() -> PathBuf {
    env::var_os("MOC_TEST_BUNDLE").map_or_else(|| target().join("ps3/moc-ps3"), PathBuf::from)
}

fn qemu() -> Command {
    let mut words = QEMU.split(' ');
    let mut qemu = Command::new(words.next().unwrap());
    qemu.args(words);
    qemu
}

/// The bundle's `moc`, on a console whose DMA is ordered by `seed`.
fn moc(words: &str, seed: u32) -> Command {
    let mut moc = qemu();
    moc.arg(bundle().join("bin/moc")).args(words.split(' '));
    moc.env(FAKE_SPUFS, format!("ps3,{seed}"));
    moc
}

/// `source` built for the PPU, behind a script: the host's kernel need not know of qemu.
fn ppu(source: &Path) -> PathBuf {
    let mut compiler = Command::new(bundle().join("pc/mpicc"));
    let program = compiled(compiler.arg("-O1"), source, "ppu");
    let script = program.with_extension("qemu");
    let text = format!("#!/bin/sh\nexec {QEMU} \"${{0%.qemu}}.ppu\" \"$@\"\n");
    fs::write(&script, text).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    script
}

/// All of a console's, but for the one program whose simulation would take qemu minutes.
fn spes(source: &Path) -> &str {
    match source.ends_with("flood.c") {
        true => "2",
        false => "6",
    }
}

/// `source` on the PPU and on the SPEs.
pub fn job(run: &str, source: &Path, seed: u32) -> Command {
    let (mut job, seed) = (moc(run, seed), seed.to_string());
    job.arg(ppu(source)).args([&seed, ":", "-n", spes(source)]);
    job.arg(spu(source)).arg(seed);
    job
}

/// This uses the simulator, so it runs on the bundle that is shipped, which has no fake.
fn a_job_needs_only_the_kernel() {
    let source = Path::new("examples/hello.c");
    let outcome = job("run --machine ps3", source, 0)
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap())
        .run();
    assert_eq!(outcome.sorted_lines().len(), 7, "{outcome}");
}

/// A profiling tool defines `MPI_` functions, which the static library defines too.
fn a_program_may_wrap_calls_or_link_dynamically() {
    let source = Path::new("tests/programs/counted_barrier.c");
    let mpicc = || Command::new(bundle().join("pc/mpicc"));
    let linked = qemu().arg(compiled(&mut mpicc(), source, "static")).run();
    assert_eq!(linked.succeeds(), "barriers: 1\n");

    let program = compiled(mpicc().arg("-shared-libmpi"), source, "dynamic");
    assert_ne!(
        qemu().arg(&program).run().status,
        0,
        "the root is not empty"
    );
    let mut loaded = qemu();
    loaded.args(["-L", CROSS_ROOT]).arg(program);
    loaded.env("LD_LIBRARY_PATH", bundle().join("lib"));
    assert_eq!(loaded.run().succeeds(), "barriers: 1\n");
}

/// The figure is too high for a console: it includes qemu, and the simulator under the fake.
fn a_job_fits_the_memory() {
    let outcome = job("run", "tests/programs/footprint.c".as_ref(), 0).run();
    let peaks = outcome.succeeds().lines().map(|line| line.parse().unwrap());
    let peaks: Vec<u32> = peaks.collect();
    println!("the peaks of the rank and the launcher's processes: {peaks:?} KiB");
    assert!(peaks.iter().sum::<u32>() < MEMORY_KIB, "{outcome}");
}

fn later_instructions_are_refused() {
    let check = |instruction: &str| {
        let directory = tempfile::tempdir().unwrap();
        let [source, object] = ["one.s", "one.o"].map(|name| directory.path().join(name));
        fs::write(&source, format!("{instruction}\n")).unwrap();
        let mut assembler = Command::new("powerpc64-linux-gnu-as");
        assembler.args(["-mpower10", "-o"]).args([&object, &source]);
        assembler.run().succeeds();
        let mut check = Command::new(root().join("mk/ps3/check-instructions"));
        check.arg(object).run()
    };
    check("lvx 0,0,3; ldbrx 3,4,5; fsqrt 1,2; lwsync").succeeds();
    for instruction in [
        "popcntb 3,4",
        "friz 1,2",
        "cmpb 3,4,5",
        "isel 3,4,5,6",
        "lxvd2x 1,2,3",
        "lbarx 3,4,5",
        "lq 4,16(7)",
        "vaddudm 1,2,3",
        "modsd 3,4,5",
    ] {
        let (mnemonic, _) = instruction.split_once(' ').unwrap();
        check(instruction).fails(1, &["a Cell lacks", mnemonic]);
    }
}

fn the_simulator_and_processes_run_there_too() {
    let source = Path::new("tests/behaviour/collectives.c");
    super::passes(job("run --machine ps3", source, 0));
    let mut processes = moc("run -n 3", 0);
    processes.arg(ppu(source));
    super::passes(processes);
}

fn the_doctor_and_calibration_run_there() {
    let doctor = moc("doctor", 0).run();
    for words in ["ok       simulated SPEs", "ok       real SPEs       6 at"] {
        assert!(doctor.succeeds().contains(words), "{doctor}");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    moc("calibrate -o", 0).arg(file.path()).run().succeeds();
    let machine = fs::read_to_string(file).unwrap();
    assert!(machine.contains("\nspes = { value = 6,"), "{machine}");
}
