//! What in a Cargo package a file on the command line stands for.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use super::rust::{RustError, no_toolchain, tool};

/// The part of a package to build.
#[derive(Clone, Debug)]
pub enum Part {
    Library,
    /// An executable, with the option that selects its kind.
    Program {
        option: &'static str,
        name: String,
    },
}

pub struct Selection {
    pub manifest: PathBuf,
    pub part: Part,
    /// Where Cargo keeps its work for the package.
    pub target_dir: PathBuf,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

impl Target {
    fn is(&self, kind: &str) -> bool {
        self.kind.iter().any(|it| it == kind)
    }

    fn part(&self) -> Option<Part> {
        let name = self.name.clone();
        let option = match self.kind.first()?.as_str() {
            "bin" => "--bin",
            "example" => "--example",
            kind => return kind.ends_with("lib").then_some(Part::Library),
        };
        Some(Part::Program { option, name })
    }
}

/// A `Cargo.toml` stands for its library, or else its one program. A source file stands for the
/// library, program or example whose root it is.
pub fn select(file: &Path) -> Result<Selection, RustError> {
    let real = file.canonicalize().map_err(|cause| RustError::Io {
        path: file.to_owned(),
        cause,
    })?;
    let mut manifests = real.ancestors().skip(1).map(|dir| dir.join("Cargo.toml"));
    let manifest = manifests.find(|path| path.is_file());
    let manifest = manifest.ok_or_else(|| RustError::NoPackage(file.to_owned()))?;

    let output = Command::new(tool("CARGO", "cargo"))
        .args([
            "metadata",
            "--quiet",
            "--no-deps",
            "--format-version=1",
            "--manifest-path",
        ])
        .arg(&manifest)
        .stderr(Stdio::inherit())
        .output()
        .map_err(|cause| no_toolchain("cargo", cause))?;
    let metadata: Metadata =
        serde_json::from_slice(&output.stdout).map_err(|_| RustError::Failed(manifest.clone()))?;

    let is_file = |path: &Path| path.canonicalize().is_ok_and(|path| path == real);
    let found = metadata.packages.iter().find_map(|package| {
        let mut targets = package.targets.iter();
        let part = if is_file(&package.manifest_path) {
            let programs: Vec<_> = targets.clone().filter(|it| it.is("bin")).collect();
            let library = targets.find(|it| matches!(it.part(), Some(Part::Library)));
            library.or(programs.first().copied().filter(|_| programs.len() == 1))
        } else {
            targets.find(|target| is_file(&target.src_path))
        };
        Some((package.manifest_path.clone(), part?.part()?))
    });
    let (manifest, part) = found.ok_or_else(|| RustError::NoTarget(file.to_owned()))?;
    Ok(Selection {
        manifest,
        part,
        target_dir: metadata.target_directory,
    })
}
