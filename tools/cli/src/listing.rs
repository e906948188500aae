//! `moc disasm` and `moc timing`.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use moc_sim::{Disassembly, LsAddr, MachineSpec, Program, Timing};

pub const DISASM_EXAMPLES: &str = "\
Examples:
  moc disasm ring.spu           the whole program
  moc disasm ring.spu main      one function";

const TIMING_EXAMPLES: &str = "\
Examples:
  moc timing matmul.spu main                         the stalls in one function
  moc timing --machine powerxcell matmul.spu main    with pipelined double precision";

#[derive(clap::Args)]
pub struct Args {
    /// An SPU executable
    #[arg(value_name = "PROG")]
    program: PathBuf,
    /// List only this function
    function: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = TIMING_EXAMPLES)]
pub struct TimingArgs {
    #[command(flatten)]
    code: Args,
    /// The machine: cell, ps3, powerxcell or FILE.toml
    #[arg(long, default_value = "cell")]
    machine: String,
}

pub fn disasm(args: &Args) -> Result<ExitCode> {
    let (program, parts) = args.open()?;
    print(parts.into_iter().map(|range| Disassembly {
        program: &program,
        range,
    }))
}

pub fn timing(args: &TimingArgs) -> Result<ExitCode> {
    let spec = MachineSpec::open(&args.machine)?;
    let (program, parts) = args.code.open()?;
    print(parts.into_iter().map(|range| Timing {
        program: &program,
        range,
        spec: &spec,
    }))
}

impl Args {
    /// The program, and the stretches of it to list.
    fn open(&self) -> Result<(Program, Vec<Range<LsAddr>>)> {
        let path = self.program.display();
        let file = std::fs::read(&self.program).with_context(|| format!("cannot read {path}"))?;
        let program = Program::parse(&file).with_context(|| path.to_string())?;
        let mut parts = program.parts();
        if let Some(name) = &self.function {
            let start = program.symbol(name);
            let is_named = |part: &Range<LsAddr>| {
                program
                    .function(part.start)
                    .is_some_and(|function| function.title() == *name || function.name == *name)
            };
            parts.retain(|part| is_named(part) || start.is_some_and(|start| part.contains(&start)));
            match (&mut parts[..], start) {
                ([], _) => bail!(
                    "{path} has no function `{name}`; it may have been inlined or dropped as unused"
                ),
                // A label within a function.
                ([part], Some(start)) if part.contains(&start) => part.start = start,
                _ => {}
            }
        }
        Ok((program, parts))
    }
}

pub fn print(listings: impl Iterator<Item = impl Display>) -> Result<ExitCode> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut listings = listings.enumerate();
    let written = listings.try_for_each(|(index, listing)| {
        write!(out, "{}{listing}", if index == 0 { "" } else { "\n" })
    });
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write the listing")
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
