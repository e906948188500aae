//! The flags that scripts pass to other launchers.

use std::fs;

use moc_tests::{Run, command, moc, native, root};

#[test]
fn every_spelling_of_the_number_of_ranks() {
    for launcher in ["mpiexec", "mpirun"] {
        for count in [
            "-n 2",
            "-np 2",
            "--np 2",
            "--np=2",
            "-n2",
            "-c 2",
            "-N 2",
            "-npernode 2",
            "-ppn 2",
            "-n 2 -ppn 1",
        ] {
            let outcome = command(launcher)
                .args(count.split(' '))
                .args(["printenv", "MOC_RANK"])
                .run();
            assert_eq!(outcome.sorted_lines(), ["0", "1"]);
        }
    }
}

#[test]
fn flags_that_moc_does_not_need() {
    let flags = "--oversubscribe --allow-run-as-root --bind-to core -bind-to none --map-by core --mca btl self";
    assert_eq!(
        moc(&format!("run {flags} echo ok")).run().succeeds(),
        "ok\n"
    );
}

#[test]
fn variables_for_one_program_and_for_all() {
    let show = ["sh", "-c", "echo $MOC_RANK $A $B $C $D"];
    let mut job = moc("run -x A=1 -x B -genv C 3 -env D 4");
    let outcome = job
        .args(show)
        .arg(":")
        .args(show)
        .env("B", "2")
        .env_remove("D")
        .run();
    assert_eq!(outcome.sorted_lines(), ["0 1 2 3 4", "1 1 2 3"]);
}

#[test]
fn x_after_n_holds_for_its_own_program() {
    let show = ["sh", "-c", "echo $MOC_RANK $A $B"];
    let mut job = moc("run -n 1 -x A=left -x B=only");
    job.args(show)
        .args([":", "-x", "A=right"])
        .args(show)
        .arg(":")
        .args(show);
    let outcome = job.env_remove("A").env_remove("B").run();
    assert_eq!(outcome.sorted_lines(), ["0 left only", "1 right", "2"]);
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    for (words, status, named) in [
        ("--bind-to nowhere true", 2, "nowhere"),
        ("--map-by seq true", 2, "seq"),
        ("--map-by core:NOLOCAL true", 2, "nolocal"),
        ("--map-by slot:PE=5000 true", 1, "5000 cores"),
        ("--map-by node --hosts a,b -n 4 true", 1, "consecutive"),
        ("--mca hwloc_base_binding_policy core true", 1, "--bind-to"),
        (
            "--bind-to core true : --bind-to none true",
            1,
            "--bind-to holds for the whole job",
        ),
        (
            "-host a true : -host b true : -host a true",
            1,
            "neighbours",
        ),
        ("-host a true : -host b true : true", 1, "its own"),
        ("-N 1 -n 2 true", 1, "slots for 1"),
        ("--stdin 2 -n 2 true", 1, "no native rank"),
        ("-n 1 -x A=1 true : -x A=2 examples/ring.c", 1, "SPEs share"),
    ] {
        let outcome = moc(&format!("run {words}")).run();
        assert!(
            outcome.status == status && outcome.stderr.contains(named),
            "{outcome}"
        );
    }
}

#[test]
fn a_working_directory() {
    let outcome = moc("run -wdir examples pwd -P").run();
    assert_eq!(
        outcome.succeeds().trim(),
        root()
            .join("examples")
            .canonicalize()
            .unwrap()
            .to_str()
            .unwrap()
    );
    moc("run -wdir nowhere pwd")
        .run()
        .fails(1, &["nowhere: no such directory"]);
}

#[test]
fn words_after_the_program_are_its_own() {
    assert_eq!(
        moc("run echo a -n 3 --help").run().succeeds(),
        "a -n 3 --help\n"
    );
}

#[test]
fn an_unknown_flag_or_a_bad_value_is_named() {
    for (words, named) in [
        ("-frobnicate true", "'-frobnicate'"),
        ("-Z true", "'-Z'"),
        ("--stdin all true", "'all'"),
        ("-n 0 true", "'0'"),
        ("-n 2", "PROG"),
    ] {
        let outcome = moc(&format!("run {words}")).run();
        assert!(
            outcome.status == 2 && outcome.stderr.contains(named),
            "{outcome}"
        );
    }
}

#[test]
fn a_variable_as_one_word() {
    let outcome = moc("run -genv A=1=2 -env B=3 -np 1 printenv A B").run();
    assert_eq!(outcome.succeeds(), "1=2\n3\n");
}

#[test]
fn a_script_learns_its_place_from_the_variables_of_any_mpi() {
    for names in [
        "$MOC_RANK $MOC_SIZE $MOC_LOCAL_RANK $MOC_LOCAL_SIZE",
        "$PMI_RANK $PMI_SIZE $MPI_LOCALRANKID $MPI_LOCALNRANKS",
        "$OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_SIZE $OMPI_COMM_WORLD_LOCAL_RANK $OMPI_COMM_WORLD_LOCAL_SIZE",
    ] {
        let outcome = moc("run -n 2 sh -c").arg(format!("echo {names}")).run();
        assert_eq!(outcome.sorted_lines(), ["0 2 0 2", "1 2 1 2"]);
    }
}

#[test]
fn programs_from_a_file() {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("job");
    let text = "# a comment\n-genv A a\n-n 2 printenv A\n\n-np 1 -x A=b printenv A # another\n";
    fs::write(&file, text).unwrap();
    for option in ["--app", "-configfile"] {
        let outcome = moc("run -l").arg(option).arg(&file).run();
        assert_eq!(outcome.sorted_lines(), ["[0] a", "[1] a", "[2] b"]);
    }
    let both = moc("run --app").arg(&file).arg("true").run();
    both.fails(1, &["no room for true"]);
}

#[test]
fn output_in_open_mpis_folders() {
    let scratch = tempfile::tempdir().unwrap();
    let read = |file| fs::read_to_string(scratch.path().join(file)).unwrap();
    let run = |options: &str| {
        let mut job = moc(&format!("run {options} --output-filename"));
        job.arg(scratch.path());
        job.args(["sh", "-c", "echo $MOC_RANK; echo e >&2"])
            .run()
            .succeeds();
    };
    run("-n 2");
    assert_eq!(
        [read("1/rank.1/stdout"), read("1/rank.1/stderr")],
        ["1\n", "e\n"]
    );
    run("-n 10 --merge-stderr-to-stdout");
    assert_eq!(read("1/rank.03/stdout"), "3\ne\n");
}

#[test]
fn the_input_goes_to_the_rank_that_is_named() {
    for (reader, lines) in [("1", &["[1] text"][..]), ("none", &[])] {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"echo text | "$0" -l -n 2 --stdin "$1" cat"#]);
        let outcome = shell
            .arg(command("mpiexec").get_program())
            .arg(reader)
            .run();
        assert_eq!(outcome.sorted_lines(), lines);
    }
}

#[test]
fn errors_go_with_the_output() {
    let mut job = moc("run -n 2 --merge-stderr-to-stdout sh -c");
    assert_eq!(job.arg("echo e >&2").run().succeeds(), "e\ne\n");
}

#[test]
fn the_map_and_the_bindings_are_shown() {
    let outcome = moc("run --display-map --report-bindings true : echo").run();
    for line in ["rank 1 runs echo on localhost", "rank 0 is not bound"] {
        assert!(outcome.stderr.contains(line), "{outcome}");
    }
}

#[test]
fn a_job_that_runs_out_of_time_is_ended() {
    let outcome = moc("run --timeout 1 -n 2")
        .arg(native("tests/programs/endless.c"))
        .run();
    assert!(
        outcome.status == 143 && outcome.stderr.contains("out of its 1 s"),
        "{outcome}"
    );
}
