//! Measures the SPU compiler and the code that it makes. `mk/compiler.mk` runs it.

mod code;
mod scaling;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    match &words[..] {
        [subject, moc] if subject == "code" => code::report(moc.as_ref()),
        [subject, moc] if subject == "scaling" => scaling::report(moc.as_ref()),
        _ => bail!("usage: moc-compiler-bench code|scaling PATH_OF_MOC"),
    }
}

/// Runs a command that must succeed, and gives what it printed.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// The LLVM IR that `moc cc` makes of a C file.
fn ir_of(moc: &Path, source: &Path, level: &str) -> Result<String> {
    let words = ["cc", level, "-w", "-S", "-emit-llvm", "-o", "-"];
    output_of(Command::new(moc).args(words).arg(source))
}
