//! Builds the SPU kernel's archive, the C++ library's or the SDK's, or checks that the first or the
//! last is current. `make` runs it, at the top of the repository.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use moc_compiler::driver::kernel::{self, Tree};
use moc_compiler::driver::{cxx, sdk};
use moc_compiler::object::Archive;

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let root = env::current_dir().unwrap_or_default();
    let tree = Tree(&root);
    let outcome = match &words[..] {
        [flag, archive] if flag == "--check" => check(&tree, archive.as_ref()),
        [flag, archive] if flag == "--sdk" => build_sdk(&tree, archive.as_ref()),
        [flag, archive] if flag == "--check-sdk" => check_sdk(&tree, archive.as_ref()),
        [flag, llvm, archive] if flag == "--c++" => {
            build_cxx(&tree, llvm.as_ref(), archive.as_ref())
        }
        [target_dir, archive] => build(&tree, target_dir.as_ref(), archive.as_ref()),
        _ => Err("usage: build-kernel {TARGET_DIR | --check | --c++ LLVM_SOURCE | --sdk | --check-sdk} ARCHIVE".into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("build-kernel: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build(tree: &Tree, target_dir: &Path, archive: &Path) -> Result<(), Box<dyn Error>> {
    let bytes = tree.build(target_dir)?.to_bytes();
    // Touching the file would rebuild the `moc` binary, which embeds it.
    if fs::read(archive).ok().as_ref() != Some(&bytes) {
        fs::write(archive, bytes)?;
    }
    Ok(())
}

fn build_cxx(tree: &Tree, llvm: &Path, archive: &Path) -> Result<(), Box<dyn Error>> {
    Ok(fs::write(
        archive,
        cxx::build_library(tree, llvm)?.to_bytes(),
    )?)
}

fn build_sdk(tree: &Tree, archive: &Path) -> Result<(), Box<dyn Error>> {
    Ok(fs::write(archive, sdk::build_library(tree)?.to_bytes())?)
}

fn check_sdk(tree: &Tree, archive: &Path) -> Result<(), Box<dyn Error>> {
    if kernel::has_fingerprint(
        &Archive::from_bytes(&fs::read(archive)?)?,
        sdk::fingerprint(tree)?,
    ) {
        return Ok(());
    }
    Err(format!(
        "{} is older than its sources: run `make sdk-library`",
        archive.display()
    )
    .into())
}

fn check(tree: &Tree, archive: &Path) -> Result<(), Box<dyn Error>> {
    if tree.made(&Archive::from_bytes(&fs::read(archive)?)?)? {
        return Ok(());
    }
    let stale = "is older than the sources of the kernel or the compiler: run `make kernel`";
    Err(format!("{} {stale}", archive.display()).into())
}
