//! Building MOC and the test programs, each once in a process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::{env, fs};

use crate::Run;

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Cargo's directory for what it builds.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Cargo builds no other package's binaries for a test, so `make` does.
static BIN: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut make = Command::new("make");
    let built = make
        .args(["build", "PROFILE=dev"])
        .current_dir(root())
        .output()
        .unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    target().join("debug")
});

/// One of MOC's commands, run from the top of the repository.
pub fn command(name: &str) -> Command {
    let mut command = Command::new(BIN.join(name));
    command.current_dir(root());
    command
}

/// A compiler for native ranks: MOC's, or with `MOC_TEST_PEER=openmpi` or `mpich`, that MPI's.
pub fn wrapper(name: &str) -> Command {
    match env::var("MOC_TEST_PEER") {
        Ok(peer) => Command::new(format!("{name}.{peer}")),
        Err(_) => command(name),
    }
}

/// `moc` with these words, which are split at spaces. `moc cc` also gets those of `MOC_TEST_SPU_FLAGS`.
pub fn moc(words: &str) -> Command {
    let mut moc = command("moc");
    moc.args(words.split_whitespace());
    if let (Some("cc"), Ok(flags)) = (words.split(' ').next(), env::var("MOC_TEST_SPU_FLAGS")) {
        moc.args(flags.split_whitespace());
    }
    moc
}

/// `source` built for the host.
pub fn native(source: impl AsRef<Path>) -> PathBuf {
    compiled(command("mpicc").arg("-O1"), source.as_ref(), "native")
}

/// `source` built for SPEs.
pub fn spu(source: impl AsRef<Path>) -> PathBuf {
    compiled(&mut moc("cc -O2"), source.as_ref(), "spu")
}

/// `source` built by `compiler`, whose executables are told apart by `extension`.
pub fn compiled(compiler: &mut Command, source: &Path, extension: &str) -> PathBuf {
    static BUILT: Mutex<BTreeMap<PathBuf, Arc<OnceLock<()>>>> = Mutex::new(BTreeMap::new());

    let source = root().join(source);
    let directory = target()
        .join("programs")
        .join(source.parent().unwrap().file_name().unwrap());
    let executable = directory
        .join(source.file_name().unwrap())
        .with_extension(extension);
    let built = Arc::clone(BUILT.lock().unwrap().entry(executable.clone()).or_default());
    built.get_or_init(|| {
        // Another process may be running the old executable, so it is replaced whole.
        fs::create_dir_all(&directory).unwrap();
        let scratch = tempfile::tempdir_in(&directory).unwrap();
        let fresh = scratch.path().join("program");
        compiler
            .arg(&source)
            .arg("-o")
            .arg(&fresh)
            .arg("-lm")
            .run()
            .succeeds();
        fs::rename(fresh, &executable).unwrap();
    });
    executable
}
