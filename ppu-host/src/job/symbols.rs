//! Saying where an SPE is, by the names of its program's functions.

use std::ops::Range;

use moc_sim::Function;

use crate::machine::{LOCAL_STORE_SIZE, LsAddr, Machine, Program, SpeId};

/// How many callers a message names.
const CALLERS_SHOWN: usize = 4;
/// How far a chain of frames is followed.
const DEEPEST_FRAME: usize = 64;

/// The instruction at which an SPE is, and its callers: `f+0x1c (0x2a4), called from main`.
pub fn instruction(machine: &mut dyn Machine, spe: SpeId, program: &Program) -> String {
    let pc = machine.context(spe).pc;
    let mut names = backtrace(machine, spe, program);
    match function_at(program, pc) {
        Some(name) if names.first() == Some(&name) => names[0] = program.describe(pc),
        Some(_) if !names.is_empty() => {}
        None if !names.is_empty()
            && program
                .symbol("__moc_overlays_start")
                .is_some_and(|it| it.0 > 0 && it <= pc) => {}
        _ => return format!("at {}", program.describe(pc)),
    }
    chain(&names)
}

/// The function in which an SPE is, and its callers: `in MPI_Recv, called from main`.
pub fn function(machine: &mut dyn Machine, spe: SpeId, program: &Program) -> String {
    match &backtrace(machine, spe, program)[..] {
        [] => instruction(machine, spe, program),
        names => chain(names),
    }
}

/// The same, without the library's own calls.
pub fn caller_of_library(machine: &mut dyn Machine, spe: SpeId, program: &Program) -> String {
    let mut names = backtrace(machine, spe, program);
    names.retain(|name| !is_mpi_call(name));
    if names.is_empty() {
        String::new()
    } else {
        chain(&names)
    }
}

fn chain(names: &[String]) -> String {
    format!(
        "in {}",
        names[..names.len().min(1 + CALLERS_SHOWN)].join(", called from ")
    )
}

/// The active functions, innermost first, without the kernel's inner ones.
fn backtrace(machine: &mut dyn Machine, spe: SpeId, program: &Program) -> Vec<String> {
    let context = machine.context(spe);
    let mut words_at = |address: u32| {
        let mut bytes = [[0; 4]; 4];
        machine.read_store(
            spe,
            LsAddr((address % LOCAL_STORE_SIZE) & !15),
            bytes.as_flattened_mut(),
        );
        bytes.map(u32::from_be_bytes)
    };
    let overlays = loaded_overlays(program, &mut words_at);
    // A leaf function's return address is only in `$0`. In any other, `$0` points into the
    // function itself or at its caller, and the repeated name is dropped below.
    let mut returns = vec![context.link.0];
    let mut frame = context.stack.0;
    while returns.len() < DEEPEST_FRAME {
        let [outer, ..] = words_at(frame);
        if outer <= frame || outer >= LOCAL_STORE_SIZE {
            break;
        }
        // The link to an overlay that has left names its stub.
        returns.push(match words_at(outer + 16) {
            [link, stub, ..] if Some(LsAddr(link)) == program.symbol("__moc_overlay_return") => {
                stub.wrapping_add(4)
            }
            [link, ..] => link,
        });
        frame = outer;
    }
    let calls = returns
        .into_iter()
        .filter_map(|address| address.checked_sub(4).map(LsAddr));
    let mut names: Vec<_> = std::iter::once(context.pc)
        .chain(calls)
        .map(|address| {
            let overlay = overlays
                .iter()
                .find(|(range, _)| range.contains(&address.0));
            overlay.map_or(address, |&(_, stub)| stub)
        })
        .filter_map(|address| function_at(program, address))
        .filter(|name| !is_internal(name))
        .collect();
    names.dedup();
    names
}

/// The addresses of each overlay that is loaded, with its stub, which has its name.
fn loaded_overlays(
    program: &Program,
    mut words_at: impl FnMut(u32) -> [u32; 4],
) -> Vec<(Range<u32>, LsAddr)> {
    let bound = |name| {
        program
            .symbol(name)
            .map_or(0, |it| it.0.min(LOCAL_STORE_SIZE))
    };
    let (mut at, end) = (bound("__moc_overlays_start"), bound("__moc_overlays_end"));
    let mut overlays = Vec::new();
    while at < end
        && let [stub, size @ 1..LOCAL_STORE_SIZE, ..] = words_at(at)
    {
        overlays.push((at..at + size, LsAddr(stub)));
        at += size;
    }
    overlays
}

fn function_at(program: &Program, address: LsAddr) -> Option<String> {
    let function = program.function(address)?;
    let name = &if function.name.starts_with("_Z") {
        function.title()
    } else {
        function.name.clone()
    };
    // `MPI_Recv` and `PMPI_Recv` are one function; the program calls it by the first name.
    Some(
        name.strip_prefix('P')
            .filter(|rest| rest.starts_with("MPI_"))
            .unwrap_or(name)
            .to_owned(),
    )
}

/// The code that an MPI call may run, apart from the program's callbacks.
pub fn library(program: &Program) -> Vec<Range<LsAddr>> {
    const COPIES: [&str; 5] = ["memcpy", "memmove", "memset", "memcmp", "bcmp"];
    let is_library = |Function { name, .. }: &Function| {
        // Names with two underscores are the compiler's helpers, as for division.
        is_internal(name)
            || is_mpi_call(name)
            || name.starts_with("__")
            || COPIES.contains(&&**name)
    };
    let runs = (program.functions()).chunk_by(|one, next| is_library(one) == is_library(next));
    runs.filter(|run| is_library(&run[0]))
        .map(|run| run[0].range.start..run[run.len() - 1].range.end)
        .collect()
}

fn is_mpi_call(name: &str) -> bool {
    ["MPI_", "PMPI_", "MOC_"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

/// Whether a name is start-up code or one of the kernel's Rust functions.
fn is_internal(name: &str) -> bool {
    const CRATES: [&str; 8] = [
        "moc_spu_kernel",
        "moc_runtime",
        "moc_capi",
        "moc_calls",
        "moc_spe_abi",
        "core",
        "alloc",
        "libm",
    ];
    let Some((root, _)) = name.split_once("::") else {
        return name == "_start" || name.starts_with("__moc_") || name.starts_with("__cxa_");
    };
    // A path may begin with a type, as `<[u32; 4] as core::...>::eq` and `<i32>::isqrt` do.
    let first_crate = root.rsplit(['<', '[', '(', '&', ' ']).next();
    root.ends_with('>') || first_crate.is_some_and(|name| CRATES.contains(&name))
}
