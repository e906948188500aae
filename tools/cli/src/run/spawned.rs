//! A job that a rank has asked for with `MPI_Comm_spawn`.

use std::ffi::OsString;

use anyhow::{Result, ensure};
use moc_launch::CellSpec;
use moc_processes::spawn::Request;

use super::options::CommandLine;

/// The command line that would start the same programs. Their words are put in afterwards, since one may
/// look like an option or a colon.
pub fn command_line(
    Request {
        programs, machine, ..
    }: &Request,
) -> Result<CommandLine> {
    ensure!(
        !programs.is_empty(),
        "MPI_Comm_spawn has been asked for no process"
    );
    let option = |name: &str, value: &Option<OsString>| {
        value
            .clone()
            .map(|it| [name.into(), it])
            .into_iter()
            .flatten()
    };
    let groups = programs.iter().map(|program| {
        let ranks = ["-n".into(), program.ranks.to_string().into()].into_iter();
        let options = ranks
            .chain(option("--wdir", &program.directory))
            .chain(option("--machine", machine));
        options.chain(["program".into()]).collect::<Vec<OsString>>()
    });
    let mut line = CommandLine::parse(
        "moc run",
        &groups.collect::<Vec<_>>().join(&OsString::from(":")),
    )?;
    for (group, program) in line.groups.iter_mut().zip(programs) {
        group.command = program.words.clone();
    }
    Ok(line)
}

/// Puts the parent before the SPEs, as their PPU.
pub fn under_ppu(mut cell: CellSpec) -> CellSpec {
    cell.spes.iter_mut().for_each(|spe| spe.rank += 1);
    CellSpec {
        world_size: cell.world_size + 1,
        ppu_rank: Some(0),
        is_spawned: true,
        progress: false,
        ..cell
    }
}
