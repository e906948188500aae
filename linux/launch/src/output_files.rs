//! The files that take the ranks' output, in place of the launcher's.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct OutputFiles {
    /// It exists, and gets `RANK.stdout` and `RANK.stderr`.
    pub directory: PathBuf,
    /// If set, the layout is Open MPI's instead: `1/rank.RANK/stdout`, with so many digits.
    pub rank_digits: Option<usize>,
    /// Whether a rank's stderr goes to the file of its stdout.
    pub is_merged: bool,
}

impl OutputFiles {
    /// The files of a rank's stdout and stderr.
    pub fn paths(&self, rank: u32) -> [PathBuf; 2] {
        ["stdout", "stderr"].map(|stream| {
            self.directory.join(match self.rank_digits {
                Some(digits) => format!("1/rank.{rank:0digits$}/{stream}"),
                None => format!("{rank}.{stream}"),
            })
        })
    }

    pub fn create(&self, rank: u32) -> io::Result<[File; 2]> {
        let [stdout, stderr] = self.paths(rank);
        stdout.parent().map_or(Ok(()), fs::create_dir_all)?;
        let stdout = File::create(stdout)?;
        let stderr = match self.is_merged {
            true => stdout.try_clone()?,
            false => File::create(stderr)?,
        };
        Ok([stdout, stderr])
    }
}
