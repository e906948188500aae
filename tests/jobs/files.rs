//! No option that names an output replaces an input.

use std::fs::{self, File};
use std::process::Command;

use moc_tests::{Run, moc, native, root, spu};

#[test]
fn an_output_never_replaces_an_input() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name| directory.path().join(name);
    fs::copy(native("examples/ring.c"), path("host")).unwrap();
    fs::copy(spu("examples/ring.c"), path("ring")).unwrap();
    fs::copy(root().join("examples/ring.c"), path("ring.c")).unwrap();
    for (name, text) in [
        ("m.toml", "base = \"ps3\"\n"),
        ("in.json", "{}"),
        ("0.stdout", "1"),
    ] {
        fs::write(path(name), text).unwrap();
    }
    fs::hard_link(path("ring"), path("link.json")).unwrap();
    for (words, victim) in [
        ("run --stats ./host -n 2 ring", "host"),
        ("run --stats ring.c ring.c", "ring.c"),
        ("run --stats link.json ring", "link.json"),
        ("run --trace link.json ring", "link.json"),
        ("run --stats m.toml --machine m.toml ring", "m.toml"),
        ("run --stats in.json ring ./in.json", "in.json"),
        ("run --output-dir . cat 0.stdout", "0.stdout"),
        ("calibrate --machine m.toml -o m.toml", "m.toml"),
    ] {
        let before = fs::read(path(victim)).unwrap();
        moc(words)
            .current_dir(&directory)
            .run()
            .fails(1, &["would overwrite", victim]);
        assert!(fs::read(path(victim)).unwrap() == before, "{words}");
    }

    let mut redirected = Command::new("sh");
    redirected
        .args(["-c", r#""$0" run --trace in.json ring < in.json"#])
        .arg(moc("").get_program());
    redirected
        .current_dir(&directory)
        .run()
        .fails(1, &["in.json, which is an input"]);
    moc("run --trace new --stats ./new ring")
        .current_dir(&directory)
        .run()
        .fails(1, &["both name"]);
    assert!(File::open(path("new")).is_err());
    // What an earlier run has written is no input.
    for _ in 0..2 {
        moc("run --stats new -n 2 ring")
            .current_dir(&directory)
            .run()
            .succeeds();
    }
}
