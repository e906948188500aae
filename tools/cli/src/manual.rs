//! `moc completions` and `moc manual`. Both are made from what `--help` says.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::listing;

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(moc completions bash)                               for this shell
  moc completions fish > ~/.config/fish/completions/moc.fish   for good";

const MANUAL_EXAMPLES: &str = "\
Examples:
  moc manual ~/.local/share/man/man1     then: man moc, man moc-run";

/// Print a script with which a shell completes moc's commands and options
#[derive(clap::Args)]
#[command(after_help = COMPLETIONS_EXAMPLES)]
pub struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

/// Write the manual pages: moc.1, and one for each command
#[derive(clap::Args)]
#[command(after_help = MANUAL_EXAMPLES)]
pub struct ManualArgs {
    /// Where to write them
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

pub fn completions(args: &CompletionsArgs, mut moc: Command) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut moc, "moc", &mut script);
    listing::print([String::from_utf8(script)?].into_iter())
}

pub fn manual(ManualArgs { directory }: &ManualArgs, moc: Command) -> Result<ExitCode> {
    let mut moc = moc.disable_help_subcommand(true);
    moc.build();
    let write = || {
        fs::create_dir_all(directory)?;
        [&moc]
            .into_iter()
            .chain(moc.get_subcommands())
            .try_for_each(|it| write_page(it, directory))
    };
    write().with_context(|| format!("cannot write to {}", directory.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn write_page(command: &Command, directory: &Path) -> std::io::Result<()> {
    // What follows the options in `--help` is laid out in columns, which roff would refill.
    let closing = command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let man = Man::new(command.clone().after_help(None::<&str>))
        .source(concat!("MOC ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render(&mut page)?;
    let mut roff = Roff::new();
    for section in closing.split("\n\n") {
        let (heading, lines) = section.split_once(":\n").unwrap_or(("Notes", section));
        roff.control("SH", [heading.to_uppercase().as_str()])
            .control("nf", []);
        for line in lines.lines() {
            roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
        }
        roff.control("fi", []);
    }
    roff.to_writer(&mut page)?;
    fs::write(directory.join(man.get_filename()), page)
}
