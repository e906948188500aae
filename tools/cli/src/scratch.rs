//! A temporary directory that not even `kill -9` leaves behind.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

pub struct Scratch {
    directory: TempDir,
    /// A shell that removes the directory when its input ends, as it does if this process dies.
    remover: Option<Child>,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let directory =
            TempDir::with_prefix("moc-").context("cannot make a temporary directory")?;
        let remover = Command::new("/bin/sh")
            .args(["-c", r#"read -r _; command -p rm -rf -- "$0""#])
            .arg(directory.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Out of the reach of Ctrl-C.
            .process_group(0)
            .spawn()
            .ok();
        Ok(Self { directory, remover })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes its input. Should it fail, the directory still removes itself.
        let _ = self.remover.as_mut().map(Child::wait);
    }
}
