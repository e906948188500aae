//! Jobs on the hosts of `cluster`, over both Open MPI and MPICH: the behaviour suite, a job's life
//! and its reports. They need what `make test-hosts` prepares, and so are ignored otherwise.

macro_rules! tests {
    ($($name:ident)*) => { &[$((stringify!($name), $name)),*] };
}

mod life;
mod reports;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use moc_tests::{Run, command, native, root, spu};

/// Each has a name, and takes one of the peers.
type Tests = &'static [(&'static str, fn(&str))];

const PEERS: [&str; 2] = ["openmpi", "mpich"];

/// A name, the options, and a letter for each rank: `n` is native, and `s` is on an SPE.
const LAYOUTS: [(&str, &str, &str); 5] = [
    ("two_hosts", "--hosts a,b", "nnnn"),
    ("three_hosts", "--hosts a:1,b:3,c:3", "nnnnnnn"),
    ("streamed", "--hosts a,b -x MOC_SINGLE_COPY=0", "nnn"),
    ("two_cells", "--hosts a,b --seed 1", "ssss"),
    ("cells_and_natives", "--hosts a:2,b:3,c:1", "nsnsss"),
];

/// A command on the front of a new cluster. MOC's own `mpiexec` comes first on its `PATH`.
fn in_cluster(program: impl AsRef<Path>) -> Command {
    let moc = PathBuf::from(command("moc").get_program());
    let path = env::var_os("PATH").unwrap();
    let bins = [moc.parent().unwrap().into()].into_iter();
    let mut cluster = Command::new(root().join("tests/hosts/cluster"));
    cluster.arg(program.as_ref()).current_dir(root()).env(
        "PATH",
        env::join_paths(bins.chain(env::split_paths(&path))).unwrap(),
    );
    cluster
}

/// The words of `moc run` for these ranks of `source`.
fn words(peer: &str, options: &str, ranks: &str, source: &Path, arguments: &str) -> Vec<String> {
    let mut words = format!("run --bridge {peer} {options}");
    for (index, group) in ranks.as_bytes().chunk_by(u8::eq).enumerate() {
        let program = if group[0] == b'n' {
            native(source)
        } else {
            spu(source)
        };
        let colon = if index > 0 { ":" } else { "" };
        words += &format!(
            " {colon} -n {} {} {arguments}",
            group.len(),
            program.display()
        );
    }
    words.split_whitespace().map(Into::into).collect()
}

fn job(
    peer: &str,
    options: &str,
    ranks: &str,
    source: impl AsRef<Path>,
    arguments: &str,
) -> Command {
    let mut job = in_cluster("moc");
    job.args(words(peer, options, ranks, source.as_ref(), arguments));
    job
}

fn trial(name: String, run: impl FnOnce() + Send + 'static) -> Trial {
    let run = || {
        run();
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(true)
}

fn main() -> ExitCode {
    let files = fs::read_dir(root().join("tests/behaviour")).unwrap();
    let mut sources: Vec<PathBuf> = files.map(|file| file.unwrap().path()).collect();
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();

    let mut trials = Vec::new();
    for peer in PEERS {
        for (subject, tests) in [("life", life::TESTS), ("reports", reports::TESTS)] {
            for &(name, test) in tests {
                trials.push(trial(format!("{peer}::{subject}::{name}"), move || {
                    test(peer)
                }));
            }
        }
        for (seed, (layout, options, ranks)) in LAYOUTS.into_iter().enumerate() {
            for source in sources.clone() {
                let name = format!(
                    "{peer}::{layout}::{}",
                    source.file_stem().unwrap().display()
                );
                trials.push(trial(name, move || {
                    let outcome = job(peer, options, ranks, source, &seed.to_string()).run();
                    // Open MPI warns of a harmless race of its own on a busy machine.
                    let is_quiet = outcome.stderr.lines().all(|it| it.contains("setpgid"));
                    assert!(outcome.succeeds() == "passed\n" && is_quiet, "{outcome}");
                }));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
