//! `moc cc`, as a Makefile or a Cell programmer would use it.

use std::fs;
use std::process::Command;

use moc_tests::{Layout, Outcome, Run, compiled, moc, spu};
use tempfile::TempDir;

use crate::program;

/// A directory of sources.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(dir.path().join(name), text).unwrap();
        }
        Self(dir)
    }

    fn moc(&self, words: &str) -> Outcome {
        moc(words).current_dir(&self.0).run()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

#[test]
fn objects_archives_and_every_language_link_together() {
    let main = "#include <stdio.h>\n#include \"parts.h\"\n\
                int main(void) { printf(\"%d\\n\", twice(plus(seven()))); }";
    let project = Project::new(&[
        ("main.c", main),
        ("parts.h", "int twice(int), plus(int), seven(void);"),
        ("twice.c", "int twice(int n) { return 2 * n; }"),
        ("plus.S", ".global plus\nplus: ai $3, $3, STEP\nbi $lr"),
        ("seven.ll", "define i32 @seven() {\n  ret i32 7\n}\n"),
    ]);
    project
        .moc("cc -c -O2 -Wall -std=c17 -g -MD -D STEP=14 main.c twice.c plus.S")
        .succeeds();
    assert_eq!(project.read("main.d"), "main.o: main.c parts.h\n");
    let mut ar = Command::new("ar");
    ar.args(["rcs", "libparts.a", "twice.o", "plus.o"])
        .current_dir(&project.0)
        .run()
        .succeeds();
    project
        .moc("cc -L. -lparts main.o seven.ll -lm -o program")
        .succeeds();
    assert_eq!(project.moc("run program").succeeds(), "42\n");
}

#[test]
fn a_program_may_define_the_names_of_mpi_and_the_library() {
    let text = r#"
        #include <mpi.h>
        int printf(const char *, ...), y1 = 0;
        int MPI_Barrier(MPI_Comm comm) { y1++; return PMPI_Barrier(comm); }
        int main(void) {
            MPI_Init(0, 0);
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Finalize();
            printf("%d\n", y1);
        }"#;
    assert_eq!(
        Project::new(&[("a.c", text)])
            .moc("run -n 2 a.c")
            .succeeds(),
        "1\n1\n"
    );
}

#[test]
fn main_may_take_the_environment() {
    let text = "#include <stdio.h>\nint main(int c, char **v, char **e) { while (*e) puts(*e++); }";
    let outcome = Project::new(&[("a.c", text)]).moc("run a.c");
    assert!(outcome.succeeds().contains("TMPDIR="), "{outcome}");
}

#[test]
fn mistakes_get_one_line() {
    let project = Project::new(&[
        (
            "a.c",
            "int absent(void);\nint main(void) { return absent(); }",
        ),
        ("b.s", "\nfrob"),
        ("c.c", "void f(void) { __asm__(\"ai $1,$1,16\"); }"),
        ("junk.o", "junk"),
    ]);
    for (words, message) in [
        ("cc", "no input files"),
        ("cc none.c", "none.c: No such file"),
        ("cc a.c", "undefined symbol `absent`, used by main in a.c"),
        ("cc a.c -o a.c", "a.c is both an input and the output"),
        ("cc a.c -o", "`-o` needs a value"),
        ("cc a.c -lnone", "cannot find libnone.a"),
        ("cc a.c --frob", "unknown option `--frob`"),
        ("cc -c a.c b.s -o x.o", "-o names one file"),
        ("cc b.s", "b.s:2: unknown instruction `frob`"),
        ("cc c.c", "`ai` names a register that is not an operand"),
        ("cc junk.o", "junk.o: not an object file"),
    ] {
        project.moc(words).fails(1, &[message]);
    }
    assert!(!project.0.path().join("a.out").exists());
}

#[test]
fn intrinsics_agree_with_plain_c() {
    for level in ["-O0", "-O2"] {
        let source = program("intrinsics.c");
        let executable = compiled(&mut moc(&format!("cc {level}")), source.as_ref(), level);
        assert_eq!(moc("run").arg(executable).run().succeeds(), "");
    }
}

#[test]
fn code_for_ibms_sdk_runs_unchanged() {
    let outcome = moc("run -n 2").arg(spu(program("sdk_style.c"))).run();
    assert_eq!(outcome.sorted_lines(), ["SPE 0: 33 105", "SPE 1: 33 105"]);
}

/// Simulated time is exact, so this is no test of the host's speed.
#[test]
fn one_spe_multiplies_matrices_at_85_percent_of_its_peak() {
    let outcome = moc("run examples/matmul.c").run();
    let gflops: f64 = outcome
        .succeeds()
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(gflops >= 0.85 * 25.6, "{outcome}");
}

#[test]
fn several_spes_multiply_matrices_in_main_storage() {
    let outcome = Layout::Spes
        .job("--seed 1", 4, "examples/matmul_mpi.c", "192")
        .run();
    assert!(outcome.succeeds().ends_with(": correct\n"), "{outcome}");
}
