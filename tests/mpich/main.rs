//! MPICH's test suite, on native ranks and on simulated SPEs. `make test-mpich` fetches and runs it.
//!
//! `left-out.txt` names the tests that are not run, each with its reason, and `large.txt` those
//! that SPEs run in the large model. The native tests that
//! need gigabytes are a group of their own, of which those run that fit the free memory.

mod fortran;
mod list;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use libtest_mimic::{Arguments, Trial};
use moc_tests::{Run, moc, root, target, wrapper};

use list::{Test, suite};

/// What the suite's `configure` would find.
const CONFIGURATION: &str = "HAVE_STDIO_H HAVE_STDLIB_H HAVE_STRING_H HAVE_STRINGS_H HAVE_STDARG_H HAVE_STDINT_H \
    HAVE_UNISTD_H HAVE_LIMITS_H HAVE_STRDUP HAVE_LONG_DOUBLE HAVE_LONG_LONG HAVE__BOOL \
    HAVE_FLOAT__COMPLEX HAVE_DOUBLE__COMPLEX HAVE_LONG_DOUBLE__COMPLEX USE_LONG_DOUBLE_COMPLEX \
    HAVE_MPI_INTEGER16 HAVE_PTHREAD_BARRIER_INIT HAVE_MPI_WIN_CREATE MPIO_USES_MPI_REQUEST STDC_HEADERS USE_STRICT_MPI";

/// The sources that every test is linked with.
const SUPPORT: &str = "util/mtest util/mtest_common util/mtest_single util/dtypes \
    dtpools/src/dtpools dtpools/src/dtpools_attr dtpools/src/dtpools_custom \
    dtpools/src/dtpools_desc dtpools/src/dtpools_init_verify dtpools/src/dtpools_misc";

/// A Cell has no more.
const SPES: u32 = 8;
/// A test on SPEs that takes longer is left out, to keep the run short.
const MAX_CYCLES: u32 = 200_000_000;
/// Some of those in the large model sleep for seconds.
const MAX_LARGE_CYCLES: u64 = 100_000_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Machine {
    Native,
    Spe,
    /// An SPE, in the large model.
    LargeSpe,
}

impl Machine {
    fn name(self) -> &'static str {
        ["native", "spe", "spe-large"][self as usize]
    }

    fn output(self, name: &str) -> PathBuf {
        let directory = target().join("mpich").join(self.name());
        fs::create_dir_all(&directory).unwrap();
        directory.join(name.replace(['/', ' '], "_"))
    }

    fn compiler(self) -> Command {
        let mut compiler = match self {
            Self::Native => wrapper("mpicc"),
            Self::Spe => moc("cc -Os"),
            Self::LargeSpe => moc("cc -O2 -mcmodel=large"),
        };
        compiler
            .args(["-w", "-Iinclude", "-Idtpools/include"])
            .current_dir(suite());
        if self == Self::Native && std::env::var_os("MOC_TEST_PEER").is_some() {
            compiler.arg("-DOMPI_OMIT_MPI1_COMPAT_DECLS=0");
            return compiler;
        }
        // The pools of datatypes call two functions by names that MPI 3 has removed.
        compiler.args(
            ["hvector", "hindexed"].map(|it| format!("-DMPI_Type_{it}=MPI_Type_create_{it}")),
        );
        // MPICH had these before MPI 4.1 gave them other names.
        compiler.args(
            ["class", "code", "string"]
                .map(|it| format!("-DMPIX_Delete_error_{it}=MPI_Remove_error_{it}")),
        );
        compiler
    }

    /// An archive of the suite's own library.
    fn support(self) -> &'static PathBuf {
        static ARCHIVES: [OnceLock<PathBuf>; 3] = [const { OnceLock::new() }; 3];
        ARCHIVES[self as usize].get_or_init(|| {
            let archive = self.output("libsupport.a");
            for source in SUPPORT.split_whitespace() {
                let object = self.output(&format!("{source}.o"));
                self.compiler()
                    .args(["-c", &format!("{source}.c"), "-o"])
                    .arg(&object)
                    .run()
                    .succeeds();
                Command::new("ar")
                    .arg("rcs")
                    .args([&archive, &object])
                    .run()
                    .succeeds();
            }
            archive
        })
    }

    fn run(self, test: &Test) {
        let directory = self.output(&test.name);
        fs::create_dir_all(&directory).unwrap();
        let program = directory.join(&test.program);
        self.compiler()
            .args(&test.build)
            .arg(self.support())
            .args(["-lm", "-o"])
            .arg(&program)
            .run()
            .succeeds();
        let options = match self {
            Self::Native => format!("-n {}", test.ranks),
            Self::Spe => format!("-n {} --max-cycles {MAX_CYCLES}", test.ranks.min(SPES)),
            Self::LargeSpe => format!(
                "-n {} --max-cycles {MAX_LARGE_CYCLES} --machine {}",
                test.ranks.min(SPES),
                root().join("tests/mpich/machine.toml").display()
            ),
        };
        let outcome = moc(&format!("run {options}"))
            .arg(&program)
            .args(&test.arguments)
            .current_dir(&directory)
            // They pass without spawning unless the universe is larger than the job.
            .envs(test.name.contains("spawn/").then_some(("MOC_CORES", "64")))
            .run();
        fs::remove_dir_all(directory).unwrap();
        match test.must_fail {
            true => assert_ne!(outcome.status, 0, "{outcome}"),
            false => assert!(
                outcome.succeeds().trim().eq_ignore_ascii_case("No Errors"),
                "{outcome}"
            ),
        }
    }
}

fn configure() {
    let mut header: String = CONFIGURATION
        .split_whitespace()
        .map(|it| format!("#define {it} 1\n"))
        .collect();
    header += "#define POINTERINT_t long
        #ifdef MTEST_USE_THREAD
        #define THREAD_PACKAGE_NAME THREAD_PACKAGE_POSIX
        #else
        #define THREAD_PACKAGE_NAME THREAD_PACKAGE_NONE
        #endif\n";
    for file in ["include/mpitestconf.h", "dtpools/dtpoolsconf.h"] {
        fs::write(suite().join(file), &header).unwrap();
    }
}

fn is_left_out(machine: Machine, name: &str) -> bool {
    let lines = include_str!("left-out.txt").lines();
    lines
        .filter_map(|line| line.split('#').next())
        .any(|entry| {
            let entry = entry.trim();
            let entry = entry
                .strip_prefix(&format!("{}/", machine.name()))
                .unwrap_or(entry);
            entry
                .strip_suffix('*')
                .map_or(name == entry, |start| name.starts_with(start))
        })
}

fn free_gigabytes() -> f64 {
    let report = fs::read_to_string("/proc/meminfo").unwrap();
    let mut words = report.split_whitespace();
    words.find(|&word| word == "MemAvailable:");
    words.next().unwrap().parse::<f64>().unwrap() / 1e6
}

fn main() {
    if std::env::var_os("MOC_TEST_MPICH").is_none() {
        return println!("skipped: `make test-mpich` runs MPICH's tests");
    }
    configure();
    let trials = [Machine::Native, Machine::Spe]
        .into_iter()
        .flat_map(|machine| {
            list::tests().into_iter().map(move |test| {
                let gigabytes = test.gigabytes.filter(|_| machine == Machine::Native);
                let group = gigabytes.map_or(machine.name(), |_| "large");
                let name = format!("{group}/{}", test.name);
                let is_left_out = is_left_out(machine, &test.name)
                    || gigabytes.is_some_and(|it| it > free_gigabytes());
                let is_large = include_str!("large.txt").lines().any(|it| it == test.name);
                let (machine, name) = match machine {
                    Machine::Spe if is_large => (Machine::LargeSpe, name + " (large model)"),
                    _ => (machine, name),
                };
                let run = move || {
                    machine.run(&test);
                    Ok(())
                };
                Trial::test(name, run).with_ignored_flag(is_left_out)
            })
        });
    let trials = trials.chain(fortran::trials(|name| is_left_out(Machine::Native, name)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
