//! The flags that scripts pass to other launchers.

use moc_tests::{Run, command, moc, root};

#[test]
fn every_spelling_of_the_number_of_ranks() {
    for launcher in ["mpiexec", "mpirun"] {
        for count in ["-n 2", "-np 2", "--np 2", "--np=2", "-n2"] {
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
        ("-frobnicate true", "frobnicate"),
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
