//! `moc calibrate`: measures a Cell, compares the simulator with it, and fits a machine file.

mod model;
mod rig;

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use moc_ppu_host::open::{self, Opened, REAL_MODEL};
use moc_sim::{Options, Program};

use self::model::{FITS, Model};
use self::rig::{LARGEST, Rig, Route, SPES, Transfer, Way};

const EXAMPLES: &str = "\
Examples:
  moc calibrate -o console.toml                       on a PS3, measure it
  moc run --machine console.toml -n 6 ring.spu        anywhere, simulate that console
  moc run --machine spufs:console.toml -n 6 ring.spu  on the PS3, use its thresholds";

/// Measure a Cell's transfers, compare the simulator's, and write a machine file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The machine to measure: real SPEs, or a simulated one as for `moc run`
    #[arg(long, default_value = open::REAL)]
    machine: String,
    /// The machine file to write
    #[arg(short, long, value_name = "FILE", default_value = "calibrated.toml")]
    output: PathBuf,
}

pub fn main(args: &Args) -> Result<ExitCode> {
    crate::files::protect_inputs("-o", &args.output, &[open::file_in(&args.machine)])?;
    let Opened {
        machine,
        is_simulated,
    } = open::open(Some(&args.machine), None, SPES, Options::default())?;
    let program = assemble()?;
    let mut measured = Rig::new(machine, &program)?;
    let built_in = Model::like(measured.machine.spec(), is_simulated);

    let mut fitted = built_in.clone();
    for fit @ (.., transfer) in FITS {
        fitted = fitted.fit(fit, measured.nanoseconds(transfer)?, &program)?;
    }
    let mut rigs = [
        measured,
        built_in.simulate(&program)?,
        fitted.simulate(&program)?,
    ];

    let origin = if is_simulated {
        "simulated"
    } else {
        "measured"
    };
    let mut table = format!(
        "{:48}{origin:>10}{REAL_MODEL:>10}{:8}{:>10}\n",
        "", "", "fitted"
    );
    for transfer in transfers() {
        row(&mut table, &format!("{transfer} (ns)"), &mut rigs, |rig| {
            rig.nanoseconds(transfer)
        })?;
    }
    for (way, verb, key) in [
        (Way::Get, "get", "memcpy_get_limit"),
        (Way::Put, "put", "memcpy_put_limit"),
    ] {
        let title = format!("Largest {verb} that memcpy wins (B)");
        let limit = row(&mut table, &title, &mut rigs, |rig| {
            Ok(rig.crossover(way)?.into())
        })?;
        fitted = fitted.with(key, limit as u32);
    }

    // The table is printed even if the file cannot be written, and the reverse.
    let remarks: String = table.lines().map(|line| format!("# {line}\n")).collect();
    let path = args.output.display();
    let written = fs::write(&args.output, format!("{remarks}\n{fitted}"));
    write!(io::stdout(), "{table}")?;
    written.with_context(|| format!("cannot write {path}"))?;
    writeln!(io::stdout(), "\nWrote {path}.")?;
    Ok(ExitCode::SUCCESS)
}

/// The SPEs' program. It needs no clang, which a console is unlikely to have.
fn assemble() -> Result<Program> {
    let directory = crate::scratch::Scratch::new()?;
    let [source, executable] = ["dma.s", "dma"].map(|name| directory.path().join(name));
    fs::write(&source, include_str!("dma.s"))?;
    crate::cc::build(vec![
        "-nostdlib".into(),
        source.into(),
        "-o".into(),
        executable.clone().into(),
    ])?;
    Ok(Program::parse(&fs::read(executable)?)?)
}

fn transfers() -> impl Iterator<Item = Transfer> {
    let routes = [Route::Store, Route::Main, Route::Memcpy, Route::Proxy].into_iter();
    let ways = routes.flat_map(|route| [(route, Way::Get), (route, Way::Put)]);
    ways.flat_map(|(route, way)| [16, 1024, LARGEST].map(|bytes| Transfer(route, way, bytes)))
}

/// Adds a figure of the machine, and those of its two models with their errors. Returns the first.
fn row(
    table: &mut String,
    title: &str,
    [machine, models @ ..]: &mut [Rig; 3],
    figure: impl Fn(&mut Rig) -> Result<f64>,
) -> Result<f64> {
    let truth = figure(machine)?;
    write!(table, "{title:48}{truth:10.0}")?;
    for model in models {
        let modelled = figure(model)?;
        let percent = (100.0 * (modelled - truth) / truth.max(1.0)).round() as i64;
        write!(table, "{modelled:10.0}{percent:+7}%")?;
    }
    writeln!(table)?;
    Ok(truth)
}

/// The least number in `range` that `is_enough`, as all larger ones are; or else the range's end.
fn least(mut range: Range<u32>, mut is_enough: impl FnMut(u32) -> Result<bool>) -> Result<u32> {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        match is_enough(middle)? {
            true => range.end = middle,
            false => range.start = middle + 1,
        }
    }
    Ok(range.start)
}
