//! The SDK's directory, which is `CELL_TOP`. It is unpacked from this binary into MOC's own prefix,
//! and its `Makefile` builds each library there when that is first needed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};
use moc_ppu_host::libspe::protocol;

use super::ppu::Abi;

/// Each file's name and text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

/// The library that leads the SDK's installed paths here.
pub const REDIRECTOR: &str = "libmoc-redirect.so";

/// It holds a hash of what was unpacked, and is written last.
const STAMP: &str = "version";

/// Where projects look for what is elsewhere here. Version 2 of the SDK had no `buildutils`.
const LINKS: [(&str, &str); 5] = [
    ("make.env", "buildutils/make.env"),
    ("make.header", "buildutils/make.header"),
    ("make.footer", "buildutils/make.footer"),
    ("usr/include", "../include"),
    ("usr/spu/include", "../../spu/include"),
];

pub struct Tree {
    pub root: PathBuf,
}

/// `first`, and then the paths of an environment variable.
pub fn prepended(first: &Path, variable: &str) -> Result<OsString> {
    let former = env::var_os(variable).unwrap_or_default();
    let others = env::split_paths(&former).filter(|it| !it.as_os_str().is_empty());
    Ok(env::join_paths([first.into()].into_iter().chain(others))?)
}

impl Tree {
    /// Finds it beside this binary, and unpacks it unless it is of this very version.
    pub fn open() -> Result<Self> {
        let binary = env::current_exe().context("cannot find MOC's own binary")?;
        let bin = binary.parent().unwrap_or(Path::new("/"));
        let (root, way_back) = match bin.parent().filter(|_| bin.ends_with("bin")) {
            Some(prefix) => (prefix.join("lib/moc/sdk"), "../../../../bin"),
            None => (bin.join("sdk"), "../.."),
        };
        ensure!(
            !root.to_string_lossy().contains([' ', ':']),
            "make cannot use the SDK in {}: install MOC where the path has no space or colon",
            root.display()
        );
        let (tree, header) = (Self { root }, protocol::c_header());
        let binary = Path::new(way_back).join(binary.file_name().unwrap_or_default());
        let tools = Vec::from_iter(super::tools().into_iter().map(|it| it.0));
        let mut hasher = DefaultHasher::new();
        (FILES, LINKS, &header, &binary, &tools).hash(&mut hasher);
        let version = hasher.finish().to_string();
        let is_current = || fs::read_to_string(tree.root.join(STAMP)).is_ok_and(|it| it == version);
        tree.ensure(is_current, || {
            tree.unpack(&header, &binary, &tools)?;
            Ok(fs::write(tree.root.join(STAMP), &version)?)
        })?;
        Ok(tree)
    }

    /// Does some work unless it is done, and never in two processes at once.
    fn ensure(&self, is_done: impl Fn() -> bool, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if is_done() {
            return Ok(());
        }
        let lock = fs::create_dir_all(&self.root)
            .and_then(|()| File::create(self.root.with_extension("lock")))
            .with_context(|| {
                let root = self.root.display();
                format!("cannot prepare the SDK in {root}; run `moc sdk --install` as its owner")
            })?;
        lock.lock()?;
        if is_done() { Ok(()) } else { work() }
    }

    fn unpack(&self, header: &str, binary: &Path, tools: &[String]) -> io::Result<()> {
        let place = |name: &str| {
            let path = self.root.join(name);
            fs::create_dir_all(path.parent().unwrap_or(&self.root)).map(|()| path)
        };
        fs::remove_dir_all(&self.root)?;
        for (name, text) in FILES.iter().chain([&("libspe2/protocol.h", header)]) {
            fs::write(place(name)?, text)?;
        }
        crate::cc::link_header_aliases(&self.root.join("include"))?;
        for name in tools {
            symlink(binary, place(&format!("bin/{name}"))?)?;
        }
        LINKS
            .iter()
            .try_for_each(|(name, target)| symlink(target, place(name)?))
    }

    /// Builds a target of its `Makefile`, unless that exists.
    pub fn make(&self, target: &str) -> Result<PathBuf> {
        let path = self.root.join(target);
        let build = || {
            let mut make = Command::new("make");
            make.args(["-s", target])
                .current_dir(&self.root)
                .env_remove("MAKEFLAGS");
            let made = make
                .output()
                .context("cannot run make; on Debian: apt-get install make")?;
            let said = String::from_utf8_lossy(&made.stderr);
            ensure!(
                made.status.success(),
                "cannot build {}: {}",
                path.display(),
                said.trim_end()
            );
            Ok(())
        };
        self.ensure(|| path.exists(), build)?;
        Ok(path)
    }

    /// The directory of the PPU's libraries.
    pub fn library_dir(&self, abi: Abi) -> PathBuf {
        self.root.join(abi.triple())
    }

    /// Builds one of them, in each form that it has.
    pub fn library(&self, abi: Abi, name: &str) -> Result<()> {
        let target = format!("{}/lib{name}.a", abi.triple());
        if !self.root.join(&target).exists() {
            abi.tool("gcc")
                .arg("--version")
                .output()
                .map_err(|it| abi.missing(it, "gcc"))?;
        }
        self.make(&target).map(drop)
    }
}
