//! Reading the runtime's [`Tunables`] from the environment.

use std::sync::Mutex;
use std::{env, io};

use moc_runtime::tunables::Tunables;

/// The rows of the table that the program has set, with their values.
static OVERRULED: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());

/// Sets a row for the rank that is yet to start, whatever its environment says.
pub fn overrule(row: usize, value: usize) {
    OVERRULED
        .lock()
        .unwrap_or_else(|it| it.into_inner())
        .push((row, value));
}

/// The defaults, but for each setting that has a variable `MOC_<NAME>` which is not empty. An SPE
/// knows only the defaults, so a job that `has_spes` keeps them where ranks must agree.
pub fn from_environment(has_spes: bool) -> io::Result<Tunables> {
    let mut tunables = Tunables::DEFAULT;
    for row in Tunables::TABLE {
        let variable = format!("MOC_{}", row.name.to_uppercase());
        let Some(text) = env::var_os(&variable).filter(|text| !text.is_empty()) else {
            continue;
        };
        let text = text.to_string_lossy();
        let value = text.parse::<u32>().map_err(|_| {
            let most = u32::MAX;
            io::Error::other(format!(
                "{variable} is `{text}`, not a whole number from 0 to {most}"
            ))
        })?;
        if !(has_spes && row.is_agreed) {
            *(row.field)(&mut tunables) = value as usize;
        }
    }
    for &(row, value) in OVERRULED.lock().unwrap_or_else(|it| it.into_inner()).iter() {
        if !(has_spes && Tunables::TABLE[row].is_agreed) {
            *(Tunables::TABLE[row].field)(&mut tunables) = value;
        }
    }
    Ok(tunables)
}

/// The values on which all the ranks of a job must agree, each with its name.
pub fn agreed(mut tunables: Tunables) -> impl Iterator<Item = (&'static str, usize)> {
    let rows = Tunables::TABLE.iter().filter(|row| row.is_agreed);
    rows.map(move |row| (row.name, *(row.field)(&mut tunables)))
}
