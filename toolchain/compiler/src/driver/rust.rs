//! Rust to LLVM IR.
//!
//! Cargo builds a `no_std` crate and the standard library's `core` and `alloc` for a target with
//! the SPU's data layout. Link-time optimisation leaves one self-contained module. A panic is a
//! bare trap, so no message and no formatting code takes room in the local store.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::package::Part;
use super::{Error, compile_ir, model, names, read};
use crate::codegen::Options;
use crate::object::Object;

const RUSTC_FLAGS: [&str; 9] = [
    "--cfg=spu",
    "-Zunstable-options",
    "-Cpanic=immediate-abort",
    // At `opt-level = "s"`, rustc would not inline `cold_path` in time to make a branch weight of it.
    "-Zinline-mir=yes",
    "-Zinline-mir-threshold=10",
    "-Zinline-mir-hint-threshold=10",
    "-Zinline-mir-forwarder-threshold=10",
    // The vectorisers would go by the costs of AltiVec.
    "-Cno-vectorize-loops",
    "-Cno-vectorize-slp",
];

/// Why a crate could not be turned into IR.
#[derive(Debug, thiserror::Error)]
pub enum RustError {
    #[error("cannot run {program}, which builds Rust for the SPE: {cause}")]
    NoToolchain { program: String, cause: io::Error },
    #[error("building Rust for the SPE needs rust-src: run `rustup component add rust-src`")]
    NoRustSource,
    #[error("{}: Rust is built by Cargo, and no Cargo.toml is beside or above this file", .0.display())]
    NoPackage(PathBuf),
    #[error("{}: name the root file of a library, a program or an example, such as src/main.rs", .0.display())]
    NoTarget(PathBuf),
    #[error("cargo could not build {}", .0.display())]
    Failed(PathBuf),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

/// A crate to be built for the SPU.
pub struct RustBuild<'a> {
    /// The crate's `Cargo.toml`.
    pub manifest: &'a Path,
    pub part: Part,
    /// Where Cargo keeps its work between builds.
    pub target_dir: &'a Path,
    /// Cargo's `opt-level`.
    pub opt_level: &'a str,
}

impl RustBuild<'_> {
    /// Builds the crate, with all that it depends on, into one object for each of `variants`.
    pub fn compile<const N: usize>(&self, variants: [Options; N]) -> Result<[Object; N], Error> {
        let ir = read(&self.emit_ir()?)?;
        let mut objects = variants.map(|_| Object::new());
        for (object, options) in objects.iter_mut().zip(variants) {
            *object = compile_ir(self.manifest, &String::from_utf8_lossy(&ir), options)?;
            names::simplify(object);
            model::mark(object, options.model);
        }
        Ok(objects)
    }

    /// Returns the file that holds the crate's IR.
    fn emit_ir(&self) -> Result<PathBuf, RustError> {
        if !has_rust_source()? {
            return Err(RustError::NoRustSource);
        }
        let target = self.install("spu.json", include_str!("spu.json"))?;
        let wrapper = self.install("rustc-wrapper", include_str!("rustc-wrapper"))?;
        // Cargo does not write the IR again if nothing has changed, so each part has its own file.
        let mut hasher = DefaultHasher::new();
        (self.manifest, format!("{:?}", self.part)).hash(&mut hasher);
        let ir = target.with_file_name(format!("{:016x}.ll", hasher.finish()));
        let (selectors, flags): (&[&str], &[&str]) = match &self.part {
            Part::Library => (&["--lib", "--crate-type=staticlib"], &[]),
            // Only the IR is wanted.
            Part::Program { option, name } => {
                (&[option, name], &["-Clinker=true", "-Clinker-flavor=ld"])
            }
        };
        let mut emit = OsString::from("--emit=llvm-ir=");
        emit.push(&ir);

        let status = Command::new(tool("CARGO", "cargo"))
            .args(["rustc", "--quiet", "--release", "-Zbuild-std=core,alloc"])
            .args(selectors)
            .args(["-Zjson-target-spec", "--target"])
            .arg(&target)
            .arg("--manifest-path")
            .arg(self.manifest)
            .arg("--target-dir")
            .arg(self.target_dir)
            .arg("--")
            .arg(emit)
            .args(flags)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("RUSTC_WRAPPER", wrapper)
            .env("CARGO_ENCODED_RUSTFLAGS", RUSTC_FLAGS.join("\x1f"))
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", self.opt_level)
            .env("CARGO_PROFILE_RELEASE_LTO", "fat")
            .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
            .env("CARGO_PROFILE_RELEASE_PANIC", "abort")
            .env("CARGO_PROFILE_RELEASE_DEBUG", "false")
            .status()
            .map_err(|cause| no_toolchain("cargo", cause))?;
        if status.success() {
            Ok(ir)
        } else {
            Err(RustError::Failed(self.manifest.to_owned()))
        }
    }

    /// Puts a file where Cargo can read or run it, and returns its absolute path.
    fn install(&self, name: &str, text: &str) -> Result<PathBuf, RustError> {
        let write = || {
            fs::create_dir_all(self.target_dir)?;
            let path = self.target_dir.canonicalize()?.join(name);
            // Cargo rebuilds everything when the target's description is touched.
            if fs::read_to_string(&path).ok().as_deref() != Some(text) {
                fs::write(&path, text)?;
                fs::set_permissions(&path, fs::Permissions::from_mode(0o755))?;
            }
            Ok(path)
        };
        write().map_err(|cause| RustError::Io {
            path: self.target_dir.to_owned(),
            cause,
        })
    }
}

/// Whether Cargo will find the source of the standard library.
pub fn has_rust_source() -> Result<bool, RustError> {
    // Cargo's own override, for toolchains that rustup does not manage.
    if let Some(library) = env::var_os("__CARGO_TESTS_ONLY_SRC_ROOT") {
        return Ok(Path::new(&library).is_dir());
    }
    let output = Command::new(tool("RUSTC", "rustc"))
        .arg("--print=sysroot")
        .output()
        .map_err(|cause| no_toolchain("rustc", cause))?;
    let sysroot = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
    Ok(sysroot.join("lib/rustlib/src/rust/library").is_dir())
}

pub(super) fn tool(variable: &str, default: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| default.into())
}

pub(super) fn no_toolchain(program: &str, cause: io::Error) -> RustError {
    let program = program.to_owned();
    RustError::NoToolchain { program, cause }
}
