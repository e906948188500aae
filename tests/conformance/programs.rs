//! The C programs in this directory. Each checks itself, with the help of any `.s` file of its name.

use libtest_mimic::Trial;
use moc_tests::{moc, root};

use crate::build_and_run;

const PROGRAMS: [&str; 6] = [
    "c17",
    "convention",
    "division",
    "lifetimes",
    "unaligned",
    "volatile",
];

pub fn trials() -> Vec<Trial> {
    let trial = |name: &'static str, level: &'static str| {
        Trial::test(format!("programs::{name}{level}"), move || {
            let source = root()
                .join("tests/conformance")
                .join(name)
                .with_extension("c");
            let helper = Some(source.with_extension("s")).filter(|path| path.exists());
            let scratch = tempfile::tempdir()?;
            build_and_run(
                moc("cc").arg(level).arg(source).args(helper),
                scratch.path(),
            )
            .succeeds();
            Ok(())
        })
    };
    PROGRAMS
        .iter()
        .flat_map(|name| ["-O0", "-O2"].map(|level| trial(name, level)))
        .collect()
}
