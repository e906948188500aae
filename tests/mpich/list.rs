//! Reads the suite's lists of tests, and how its makefiles build them.

use std::fs;
use std::path::PathBuf;

use moc_tests::target;

/// The tests of sessions are in `init`.
const DIRECTORIES: &str = "pt2pt coll datatype comm group attr topo errhan info init rma io spawn \
    mpi_t part threads/coll threads/comm threads/init threads/mpi_t threads/part threads/pt2pt \
    threads/rma threads/spawn errors/attr errors/coll errors/comm errors/datatype errors/group \
    errors/io errors/pt2pt errors/rma errors/spawn errors/topo";

/// The suite makes tests of these from random datatypes, for many elements and counts. We take one
/// element and one struct, and one count, with the options that each program names it by.
const POOLED: &[(&str, u32, &str)] = &[
    ("attr/fkeyvaltype", 1, "-count=1"),
    ("coll/bcast", 4, "-count=512"),
    ("coll/bcast_comm_world_only", 10, "-count=512"),
    ("pt2pt/pingping", 2, "-sendcnt=1018 -recvcnt=2036"),
    ("pt2pt/sendrecv1", 2, "-sendcnt=1018 -recvcnt=2036"),
    ("pt2pt/sendself", 1, "-sendcnt=1018 -recvcnt=2036"),
    ("part/pingping", 2, "-sendcnt=1018 -recvcnt=2036"),
    ("rma/accfence1", 4, "-count=1018"),
    ("rma/accpscw1", 4, "-count=1018"),
    ("rma/epochtest", 4, "-count=1018"),
    ("rma/getfence1", 2, "-count=1018"),
    ("rma/lock_contention_dt", 4, "-count=1018"),
    ("rma/lock_dt", 2, "-count=1018"),
    ("rma/lock_dt_flush", 2, "-count=1018"),
    ("rma/lock_dt_flushlocal", 2, "-count=1018"),
    ("rma/lockall_dt", 4, "-count=1018"),
    ("rma/lockall_dt_flush", 4, "-count=1018"),
    ("rma/lockall_dt_flushall", 4, "-count=1018"),
    ("rma/lockall_dt_flushlocal", 4, "-count=1018"),
    ("rma/lockall_dt_flushlocalall", 4, "-count=1018"),
    ("rma/putfence1", 2, "-count=1018"),
    ("rma/putpscw1", 4, "-count=1018"),
];

pub struct Test {
    /// As in `coll/allred 4`: the program, its ranks and its arguments.
    pub name: String,
    /// The name of its executable, by which it may spawn itself.
    pub program: String,
    pub ranks: u32,
    pub arguments: Vec<String>,
    /// The compiler's sources and flags.
    pub build: Vec<String>,
    pub must_fail: bool,
    /// The memory that it needs by the suite's own account, if that is much.
    pub gigabytes: Option<f64>,
}

pub fn suite() -> PathBuf {
    target().join("mpich/suite")
}

fn read(file: &str) -> String {
    fs::read_to_string(suite().join(file)).unwrap_or_default()
}

fn test(program: &str, ranks: u32, arguments: &[&str]) -> Test {
    let (directory, name) = program.rsplit_once('/').unwrap();
    let makefile = read(&format!("{directory}/Makefile.am"));
    let variable = |suffix: &str| {
        let value = makefile
            .lines()
            .find_map(|line| line.strip_prefix(&format!("{name}_{suffix}")));
        value
            .unwrap_or_default()
            .split_whitespace()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let sources = variable("SOURCES")
        .into_iter()
        .filter(|it| it.ends_with(".c"));
    let mut build: Vec<_> = sources
        .map(|source| format!("{directory}/{source}"))
        .collect();
    if build.is_empty() {
        build.push(format!("{program}.c"));
    }
    build.extend(
        variable("CPPFLAGS")
            .into_iter()
            .filter(|flag| flag.starts_with("-D")),
    );
    if directory.starts_with("threads") {
        build.extend(["-DMTEST_USE_THREAD", "util/mtest_thread.c", "-pthread"].map(String::from));
    }
    Test {
        name: format!("{program} {ranks} {}", arguments.join(" "))
            .trim()
            .into(),
        program: name.into(),
        ranks,
        arguments: arguments.iter().map(|&it| it.into()).collect(),
        build,
        must_fail: false,
        gigabytes: None,
    }
}

/// Every test. Those that differ only in MPICH's own environment variables count once.
pub fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for directory in DIRECTORIES.split(' ') {
        let list =
            read(&format!("{directory}/testlist")) + &read(&format!("{directory}/testlist.in"));
        for line in list.lines().filter(|line| !line.starts_with('#')) {
            // A word between two at signs is a comment sign if `configure` leaves the test out.
            let line = line.rsplit('@').next().unwrap();
            let words: Vec<_> = line.split_whitespace().collect();
            let [name, ranks, options @ ..] = &words[..] else {
                continue;
            };
            let arguments: Vec<_> = options
                .iter()
                .filter_map(|it| it.strip_prefix("arg="))
                .collect();
            let memory = options.iter().find_map(|it| it.strip_prefix("mem="));
            let program = format!("{directory}/{name}");
            tests.push(Test {
                must_fail: line.contains("resultTest="),
                gigabytes: memory.map(|it| it.parse().unwrap()),
                ..test(&program, ranks.parse().unwrap(), &arguments)
            });
        }
    }
    for (program, ranks, counts) in POOLED {
        for element in ["MPI_INT", "MPI_INT:4+MPI_DOUBLE:8"] {
            let arguments = format!("-type={element} {counts} -seed=1 -testsize=16");
            tests.push(test(
                program,
                *ranks,
                &arguments.split(' ').collect::<Vec<_>>(),
            ));
        }
    }
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    tests.dedup_by(|a, b| a.name == b.name);
    tests
}
