//! How a rank was started: what `MPI_INFO_ENV` and `MPI_APPNUM` tell it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

/// Holds `NUMBER:RANKS` of a process's [`Application`].
const VARIABLE: &str = "MOC_APPLICATION";

/// One of the programs on the launcher's command line.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Application {
    /// How many come before it.
    pub number: u32,
    pub ranks: u32,
}

impl Application {
    /// That of a process that no launcher has started.
    pub const ALONE: Self = Self {
        number: 0,
        ranks: 1,
    };

    /// What tells a process that it belongs to this.
    pub fn to_variable(self) -> (OsString, OsString) {
        let value = format!("{}:{}", self.number, self.ranks);
        (VARIABLE.into(), value.into())
    }

    fn from_variable() -> Option<Self> {
        let value = env::var(VARIABLE).ok()?;
        let (number, ranks) = value.split_once(':')?;
        Some(Self {
            number: number.parse().ok()?,
            ranks: ranks.parse().ok()?,
        })
    }
}

pub struct Start {
    pub application: Application,
    /// The whole of `argv`.
    pub arguments: Vec<OsString>,
    pub architecture: &'static str,
}

impl Start {
    pub fn of_process() -> Self {
        Self {
            application: Application::from_variable().unwrap_or(Application::ALONE),
            arguments: env::args_os().collect(),
            architecture: env::consts::ARCH,
        }
    }

    /// Keys and their values, each ended by a zero. Empty values are left out.
    pub fn to_info(&self) -> Vec<u8> {
        let (command, arguments) = self.arguments.split_at(self.arguments.len().min(1));
        let words = |words: &[OsString]| words.join(OsStr::new(" "));
        let entries = [
            ("command", words(command)),
            ("argv", words(arguments)),
            ("maxprocs", self.application.ranks.to_string().into()),
            ("arch", self.architecture.into()),
            ("wdir", env::current_dir().unwrap_or_default().into()),
        ];
        let entries = entries.iter().filter(|(_, value)| !value.is_empty());
        entries
            .flat_map(|(key, value)| [key.as_bytes(), b"\0", value.as_bytes(), b"\0"].concat())
            .collect()
    }
}
