//! The programs of a job, each with its ranks and its environment.

use std::env;
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use moc_launch::Application;

use super::library::Linkage;
use super::options::{GroupOptions, Variable};
use super::program::{Kind, Program};

/// Consecutive ranks that run the same program.
pub struct Group {
    pub ranks: Range<u32>,
    pub application: Application,
    pub program: Program,
    pub argv: Vec<OsString>,
    /// Additions to the launcher's environment. Of two with one name, the later holds.
    pub environment: Vec<Variable>,
    pub directory: Option<PathBuf>,
}

/// The number of ranks in these groups, which begin with rank 0.
pub fn size(groups: &[Group]) -> u32 {
    groups.last().map_or(0, |group| group.ranks.end)
}

/// Finds the programs and numbers their ranks. If `slots` is given, a program without `-n` takes
/// all that the others leave.
pub fn resolve(
    options: &[GroupOptions],
    shared: &[Variable],
    slots: Option<u32>,
) -> Result<Vec<Group>> {
    let stated = options.iter().filter_map(|group| group.ranks);
    let unstated = match slots {
        None => 1,
        Some(_) if stated.clone().count() + 1 < options.len() => {
            bail!("with a number of ranks for each host, only one program may go without -n")
        }
        Some(slots) => stated.fold(slots, u32::saturating_sub).max(1),
    };
    let mut groups: Vec<Group> = Vec::new();
    for options in options {
        let ranks = options.ranks.unwrap_or(unstated);
        groups.push(Group::new(&groups, options, ranks, shared)?);
    }

    // SPEs have the environment of the process that runs them, so their `-x` must reach that.
    let for_spes = groups
        .iter()
        .zip(options)
        .filter(|(group, _)| group.program.kind != Kind::Native);
    let for_spes: Vec<_> = for_spes
        .flat_map(|(_, options)| options.exported())
        .collect();
    for group in &mut groups {
        group
            .environment
            .splice(shared.len()..shared.len(), for_spes.iter().cloned());
    }

    for group in &groups {
        Linkage::of(&group.program.path).check(&group.argv[0], size(&groups))?;
    }
    Ok(groups)
}

fn look_up(environment: &[Variable], name: &OsStr) -> Option<OsString> {
    let given = environment.iter().rfind(|variable| variable.0 == name);
    given.map_or_else(|| env::var_os(name), |variable| Some(variable.1.clone()))
}

impl Group {
    fn new(
        earlier: &[Self],
        options: &GroupOptions,
        ranks: u32,
        shared: &[Variable],
    ) -> Result<Self> {
        let first_rank = size(earlier);
        let directory = options.wdir.as_deref().map(path::absolute).transpose()?;
        if let Some(directory) = &directory {
            ensure!(
                directory.is_dir(),
                "-wdir {}: no such directory",
                directory.display()
            );
        }
        let environment: Vec<_> = shared
            .iter()
            .cloned()
            .chain(options.environment())
            .collect();
        let search_path = look_up(&environment, "PATH".as_ref()).unwrap_or_default();
        Ok(Self {
            ranks: first_rank..first_rank.checked_add(ranks).context("too many ranks")?,
            application: Application {
                number: earlier.len() as u32,
                ranks,
            },
            program: Program::find(
                options.command[0].as_ref(),
                directory.as_deref(),
                &search_path,
            )?,
            argv: options.command.clone(),
            environment,
            directory,
        })
    }

    /// The value that its ranks will find in their environment.
    pub fn variable(&self, name: impl AsRef<OsStr>) -> Option<OsString> {
        look_up(&self.environment, name.as_ref())
    }

    pub fn into_native(mut self) -> moc_launch::Group {
        let linkage = Linkage::of(&self.program.path);
        self.environment.extend(linkage.variables(&self));
        self.environment.push(self.application.to_variable());
        moc_launch::Group {
            ranks: self.ranks,
            path: self.program.path,
            argv: self.argv,
            environment: self.environment,
            directory: self.directory,
            cpus: Vec::new(),
            is_linked_to_moc: linkage.is_plainly_ours(),
        }
    }
}
