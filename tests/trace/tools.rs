//! Tools from outside: NVTX, wrappers over `PMPI_`, and the log.

use std::path::PathBuf;
use std::process::Command;

use moc_tests::{Layout, Outcome, Run, command, compiled, moc, native, root};

use crate::program;

/// What the wrapper sees of rank 0 of `traced.c`.
const WRAPPED: [&str; 7] = [
    "Init",
    "Send",
    "Wait",
    "Barrier",
    "Recv",
    "Allreduce",
    "Finalize",
];

fn library(name: &str) -> PathBuf {
    let mut compiler = command("mpicc");
    compiled(
        compiler.args(["-shared", "-fPIC"]),
        program(name).as_ref(),
        "so",
    )
}

fn lines_of_rank(outcome: &Outcome, rank: u32) -> Vec<&str> {
    let (lines, label) = (outcome.succeeds().lines(), format!("[{rank}] "));
    lines.filter_map(|line| line.strip_prefix(&label)).collect()
}

fn with_nvtx(mut job: Command) -> Outcome {
    job.env("NVTX_INJECTION64_PATH", library("nvtx_recorder.c"))
        .run()
}

#[test]
fn every_call_is_an_nvtx_range() {
    let calls = "Comm_rank Irecv Send Wait Barrier Comm_split Comm_set_name Type_vector Type_commit \
                 Recv Comm_free Allreduce Finalize";
    let ranges = calls
        .split(' ')
        .map(|call| format!("push MPI_{call} in MPI\npop\n"));
    let expected = "push MPI_Init in MPI\nthis thread is MPI Rank 0\npop\n".to_owned()
        + &String::from_iter(ranges);
    for layout in [Layout::Native, Layout::Mixed] {
        let outcome = with_nvtx(layout.job("-l", 3, program("traced.c"), ""));
        assert_eq!(lines_of_rank(&outcome, 0), Vec::from_iter(expected.lines()));
    }
    let alone = with_nvtx(Command::new(native("examples/hello.c")));
    assert!(
        alone.succeeds().contains("_Finalize in MPI\npop\n"),
        "{alone}"
    );
}

#[test]
fn nvtx_names_each_thread_for_its_rank() {
    let outcome = with_nvtx(Layout::Native.job("-l", 2, "tests/programs/threads.c", ""));
    let lines = lines_of_rank(&outcome, 1);
    let count = |start| lines.iter().filter(|it| it.starts_with(start)).count();
    assert_eq!(count("this thread is MPI Rank 1"), 7);
    assert_eq!((count("push MPI_Recv"), count("push")), (200, count("pop")));
}

#[test]
fn a_missing_nvtx_tool_does_no_harm() {
    let mut job = Layout::Native.job("", 2, "examples/hello.c", "");
    let outcome = job.env("NVTX_INJECTION64_PATH", "/no/such/tool.so").run();
    assert_eq!((outcome.sorted_lines().len(), &*outcome.stderr), (2, ""));
}

#[test]
fn a_wrapper_sees_only_the_program_s_calls() {
    let (source, wrapper) = (root().join(program("traced.c")), library("wrapper.c"));
    let mut linker = command("mpicc");
    let linked = compiled(
        linker.arg("-Wl,--no-as-needed").arg(&wrapper),
        &source,
        "wrapped",
    );
    let on_spes = compiled(
        moc("cc -O2").arg(program("wrapper.c")),
        &source,
        "wrapped-spu",
    );
    let preload = format!("-x LD_PRELOAD={}", wrapper.display());
    for (options, executable) in [("", linked), (&*preload, native(&source)), ("", on_spes)] {
        // A trace has each call once, whether or not it is wrapped.
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut job = moc(&format!("run -l -n 3 {options} --trace"));
        let outcome = job.arg(file.path()).arg(executable).run();
        assert_eq!(lines_of_rank(&outcome, 0), WRAPPED);
        let trace = crate::trace::Trace::read(file.path());
        assert_eq!(trace.named("X", "MPI_Send").count(), 3);
    }
}

#[test]
fn the_log_is_off_unless_it_is_asked_for() {
    let log = |layout: Layout, setting| {
        let mut job = layout.job("", 3, program("traced.c"), "");
        let outcome = job.env("MOC_LOG", setting).run();
        assert_eq!(outcome.succeeds(), "");
        outcome.stderr
    };
    assert_eq!(log(Layout::Native, ""), "");
    for layout in Layout::ALL {
        let [info, debug] = ["info", "debug"].map(|level| log(layout, level));
        assert!(
            info.contains(" INFO moc") && !info.contains("DEBUG"),
            "{info}"
        );
        assert!(debug.contains("DEBUG moc"), "{debug}");
    }
    let calls = log(Layout::Native, "moc::call=trace");
    assert!(
        calls.contains("MPI_Send rank=1 peer=2 tag=11 bytes=1002\n"),
        "{calls}"
    );
    assert!(log(Layout::Spes, "loud").contains("MOC_LOG=loud is ignored"));
}
