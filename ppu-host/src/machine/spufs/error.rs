//! Why real SPEs cannot be had.

use std::path::PathBuf;

use super::kernel::Errno;
use super::probe::PROCESSORS;

#[derive(Debug, thiserror::Error)]
pub enum SpufsError {
    #[error("this machine has no SPEs; `--machine ps3` simulates a console")]
    NoCell,
    #[error(
        "spufs is not mounted; as root, run `mkdir -p /spu && mount -t spufs -o mode=1777 spufs /spu`"
    )]
    NotMounted,
    #[error("this user may not create SPE contexts in {0}; as root, run `chmod 1777 {0}`")]
    Forbidden(String),
    #[error("{PROCESSORS} does not give the `{0}`")]
    NoClock(&'static str),
    #[error("the job needs {wanted} SPEs to itself, but other programs use {taken} of the {spes}")]
    Busy { wanted: u32, taken: u32, spes: u32 },
    #[error("{0} needs the simulator, but the job would run on real SPEs; add `--machine ps3`")]
    NeedsSimulator(&'static str),
    #[error("cannot {attempt} {}: {}", path.display(), errno.desc())]
    Call {
        attempt: &'static str,
        path: PathBuf,
        errno: Errno,
    },
    #[error("cannot start a thread for an SPE: {0}")]
    Thread(std::io::Error),
}

impl SpufsError {
    /// For `map_err`.
    pub(super) fn of(
        attempt: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(Errno) -> Self {
        move |errno| Self::Call {
            attempt,
            path: path.into(),
            errno,
        }
    }
}
