//! The ways in which Open MPI's and MPICH's launchers spell options, turned into what clap reads.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::error::ErrorKind;
use clap::{Arg, Command};

use crate::files;

/// Flags that stand for an option with a value. `{}` is the flag's own value, if it takes one.
const SHORTHANDS: &[(&str, &str, &str)] = &[
    ("bind-to-core", "--bind-to", "core"),
    ("bind-to-none", "--bind-to", "none"),
    ("bind-to-socket", "--bind-to", "socket"),
    ("bycore", "--map-by", "core"),
    ("bynode", "--map-by", "node"),
    ("byslot", "--map-by", "slot"),
    ("bysocket", "--map-by", "socket"),
    ("cpus-per-proc", "--map-by", "slot:PE={}"),
    ("cpus-per-rank", "--map-by", "slot:PE={}"),
    ("npersocket", "--map-by", "ppr:{}:socket"),
    ("pernode", "--npernode", "1"),
];

/// The option that has this name without its dashes, and its spelling for clap.
fn find<'a>(command: &'a Command, name: &str) -> Option<(&'a Arg, String)> {
    command.get_arguments().find_map(|option| {
        let aliases = option.get_all_aliases().unwrap_or_default();
        let letters = option.get_all_short_aliases().unwrap_or_default();
        let mut letters = letters.into_iter().chain(option.get_short());
        let is_named = option.get_long() == Some(name)
            || aliases.contains(&name)
            || letters.any(|letter| name.chars().eq([letter]));
        let spelling = (option.get_long().map(|it| format!("--{it}")))
            .or(option.get_short().map(|it| format!("-{it}")));
        Some((option, spelling.filter(|_| is_named)?))
    })
}

/// Splits a group into its options and its command. Exits, as clap does, at an unknown option.
pub fn respell_options<'a>(
    command: &mut Command,
    mut words: &'a [OsString],
) -> (Vec<OsString>, &'a [OsString]) {
    let mut options: Vec<OsString> = Vec::new();
    while let [first, rest @ ..] = words
        && let Some(word) = first.to_str()
        && word.starts_with('-')
        && word != "--"
    {
        words = rest;
        let (flag, attached) = word.split_once('=').unzip();
        let name = flag.unwrap_or(word).trim_start_matches('-');
        let mut take = |count: usize| {
            let taken;
            (taken, words) = words.split_at(count.min(words.len()));
            taken
        };
        // Only `-n4` and `-xNAME` are short options with more to them.
        let is_joined = !word.starts_with("--")
            && (name.starts_with('x')
                || (name.strip_prefix('n')).is_some_and(|count| count.parse::<u32>().is_ok()));
        if let Some((option, spelling)) = find(command, name) {
            let values = option.get_num_args().map_or(0, |it| it.min_values());
            let assignment = (rest.first().and_then(|it| split_assignment(it)))
                .filter(|_| matches!(name, "env" | "genv"));
            match (attached, assignment) {
                (Some(value), _) => options.push(format!("{spelling}={value}").into()),
                (None, Some([name, value])) => {
                    take(1);
                    options.extend([spelling.into(), name, value]);
                }
                (None, None) => options.extend([&[spelling.into()], take(values)].concat()),
            }
        } else if let Some(&(_, option, value)) = SHORTHANDS.iter().find(|it| it.0 == name) {
            let own = take((value.contains("{}") && attached.is_none()).into()).first();
            let own = attached.or(own.and_then(|it| it.to_str())).unwrap_or("");
            options.extend([option.into(), value.replace("{}", own).into()]);
        } else if is_joined {
            options.push(word.into());
        } else {
            let message = format!("unexpected argument '{word}' found");
            command.error(ErrorKind::UnknownArgument, message).exit();
        }
    }
    (options, words)
}

/// The two sides of `NAME=VALUE`.
fn split_assignment(word: &OsStr) -> Option<[OsString; 2]> {
    let bytes = word.as_bytes();
    let sign = bytes.iter().position(|&byte| byte == b'=')?;
    Some([&bytes[..sign], &bytes[sign + 1..]].map(|it| OsStr::from_bytes(it).into()))
}

/// The command line, with the groups of the file that `--app` names in its place.
pub fn expand_files(command: &mut Command, words: &[OsString]) -> Result<Vec<OsString>> {
    let (mut options, rest) = respell_options(command, words);
    let is_app = |it: &OsString| it == "--app" || it.as_bytes().starts_with(b"--app=");
    let Some(place) = options.iter().position(is_app) else {
        return Ok(words.into());
    };
    ensure!(
        rest.is_empty(),
        "a file of programs leaves no room for {}",
        rest[0].display()
    );
    let file = match split_assignment(&options.remove(place)) {
        Some([_, file]) => file,
        None if place < options.len() => options.remove(place),
        None => return Ok(words.into()),
    };
    let text = (files::open_text(Path::new(&file)).and_then(io::read_to_string))
        .with_context(|| file.display().to_string())?;
    let lines = text.lines().filter(|it| !it.trim_start().starts_with("//"));
    for line in lines {
        let line = line
            .split_whitespace()
            .take_while(|it| !it.starts_with('#'));
        let line: Vec<OsString> = line.map(Into::into).collect();
        ensure!(
            !respell_options(command, &line).0.iter().any(is_app),
            "{} names another file of programs",
            file.display()
        );
        // A line of options alone belongs to the next program.
        let last = line.rsplit(|it| it == ":").next().unwrap_or_default();
        let has_program = !respell_options(command, last).1.is_empty();
        options.extend(line.into_iter().chain(has_program.then(|| ":".into())));
    }
    ensure!(
        options.pop().is_some_and(|it| it == ":"),
        "{} does not end with a program",
        file.display()
    );
    Ok(options)
}
