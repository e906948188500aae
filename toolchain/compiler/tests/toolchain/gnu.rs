//! Exchanging objects with GNU binutils. `make test-binutils` builds those, and runs these tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use moc_compiler::driver::kernel::Tree;
use moc_compiler::driver::{Invocation, Sysroot};
use moc_compiler::object::Object;
use moc_isa::Reg;
use moc_sim::{Cycles, MachineSpec, Program, Simulator, SpeId, Wake};

use crate::{SYNTAX, bytes_of, link_alone, module};

/// Sorts and sums through the C library, a jump table and a constructor. It needs no host.
const PROGRAM: &str = r#"
    #include <stdlib.h>
    #include <spu_intrinsics.h>
    static int numbers[] = {5, 3, 9, 1, 7, 2}, base;
    static int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
    __attribute__((constructor)) static void early(void) { base = atoi("4") + numbers[3]; }
    int main(void) {
        qsort(numbers, 6, sizeof(int), order);
        for (int i = 0; i < 6; i++)
            switch (numbers[i]) {
            case 1: base *= 3; break;
            case 2: base += 85; break;
            case 3: base /= numbers[1]; break;
            case 5: base ^= 1; break;
            default: base += numbers[i];
            }
        if (base == 67) spu_stop(0x123);
        return 1;
    }"#;

/// Runs `spu-elf-TOOL WORDS` in `dir`. It must not even warn.
fn gnu(dir: &Path, line: &str) -> String {
    let (tool, words) = line.split_once(' ').unwrap();
    let mut command = Command::new(format!("spu-elf-{tool}"));
    let output = command
        .args(words.split(' '))
        .current_dir(dir)
        .output()
        .unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && complaints.is_empty(),
        "{line}: {complaints}"
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn tree() -> Tree<'static> {
    Tree(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")))
}

/// Compiles [`PROGRAM`] to `main.o` in `dir`, and puts the kernel beside it.
fn compile_program(dir: &Path) {
    fs::write(dir.join("main.c"), PROGRAM).unwrap();
    fs::copy(tree().archive_path(), dir.join("kernel.a")).unwrap();
    let words: [PathBuf; 5] = [
        "-O2".into(),
        "-c".into(),
        dir.join("main.c"),
        "-o".into(),
        dir.join("main.o"),
    ];
    let sysroot = Sysroot {
        sdk_library: include_bytes!("../../../../spu-kernel/libmoc-spu-sdk.a"),
        include_dirs: &tree().include_dirs(),
        kernel: &[],
        cxx_library: &[],
    };
    Invocation::parse(words).unwrap().run(&sysroot).unwrap();
}

#[test]
#[ignore = "needs GNU binutils for the SPU"]
fn we_link_what_gnu_as_makes_and_get_our_own_bytes() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("syntax.s"), SYNTAX).unwrap();
    gnu(dir.path(), "as syntax.s -o syntax.o");
    let theirs = Object::from_elf(&fs::read(dir.path().join("syntax.o")).unwrap()).unwrap();
    let theirs = link_alone(theirs).unwrap().contents;
    let ours = link_alone(module("syntax.s", SYNTAX).object)
        .unwrap()
        .contents;
    for name in [".text", ".rodata", ".data", ".bss"] {
        assert_eq!(bytes_of(&ours, name), bytes_of(&theirs, name), "{name}");
    }
}

#[test]
#[ignore = "needs GNU binutils for the SPU"]
fn objdump_reads_our_objects_archives_and_executables() {
    let dir = tempfile::tempdir().unwrap();
    compile_program(dir.path());
    let program = link_alone(module("syntax.s", SYNTAX).object).unwrap();
    fs::write(dir.path().join("program"), program.to_elf()).unwrap();
    let dump = |file| gnu(dir.path(), &format!("objdump -x -d {file}"));
    assert!(dump("main.o").contains("SPU_REL16\tqsort"));
    assert!(dump("kernel.a").contains("<malloc>:"));
    assert!(dump("program").contains("shufb\t$3,$4,$5,$6"));
}

#[test]
#[ignore = "needs GNU binutils for the SPU"]
fn what_gnu_ld_links_of_ours_runs() {
    let dir = tempfile::tempdir().unwrap();
    compile_program(dir.path());
    gnu(
        dir.path(),
        "ld --gc-sections --no-warn-rwx-segments main.o kernel.a -o program",
    );
    let program = Program::parse(&fs::read(dir.path().join("program")).unwrap()).unwrap();

    let mut machine = Simulator::new(&MachineSpec::open("cell").unwrap(), Default::default());
    machine.load(SpeId(0), &program);
    machine.set_register(SpeId(0), Reg::new(6), 0);
    machine.start(SpeId(0), program.entry());
    let wake = machine.run_until(Some(Cycles(1_000_000)));
    assert!(
        matches!(wake, Wake::Stopped { code: 0x123, .. }),
        "{wake:?}"
    );
}
