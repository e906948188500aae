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
