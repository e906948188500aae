//! MOC's own assisted calls: a rank's life cycle, main storage, and the parts of the C library
//! that newlib keeps in the local store.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use moc_isa::{Channel, Instruction, Op};
use moc_launch::Start;
use moc_runtime::p2p::WaitEntry;
use moc_runtime::types::{Member, Rank};
use moc_spe_abi::assist::{Fatal, Moc};

use super::store::{CallResult, Quadword, Store};
use super::{
    Host, Outcome, Request, calendar, exit_status, file_system, signal_status, stdio, with_errno,
};
use crate::CellSpec;
use crate::machine::{EffAddr, Program, SpeId};

pub fn serve(host: &mut Host, operation: Moc, request: Request) -> CallResult<Outcome> {
    let [a, b, c, d, e] = request.arguments.map(Quadword::word);
    let store = &mut host.store;
    let zero = |()| Quadword::default();
    let result = match operation {
        Moc::Join => return Ok(Outcome::Join(request)),
        Moc::Finalized => {
            request.answer(
                store.machine,
                store.spe,
                Quadword::default(),
                Duration::ZERO,
            );
            return Ok(Outcome::Finalized);
        }
        Moc::Report => {
            let entries = read_facts(store, a, b)?;
            request.answer(
                store.machine,
                store.spe,
                Quadword::default(),
                Duration::ZERO,
            );
            return Ok(Outcome::Reported(entries));
        }
        Moc::Refused => {
            request.answer(
                store.machine,
                store.spe,
                Quadword::default(),
                Duration::ZERO,
            );
            return Ok(Outcome::Refused(a));
        }
        Moc::Abort => {
            let cause = format!("called MPI_Abort with code {}", a.cast_signed());
            return Ok(Outcome::Failed {
                cause,
                status: exit_status(a),
            });
        }
        Moc::Fail => {
            let report = moc_calls::Report::from_words(request.words());
            let status = report.exit_status();
            return Ok(Outcome::Failed {
                cause: report.to_string(),
                status,
            });
        }
        Moc::Die => {
            let cause = fatal_cause(store, [a, b, c, d])?;
            return Ok(Outcome::Crashed {
                cause,
                status: signal_status(libc::SIGABRT),
            });
        }
        Moc::EaAlloc => Ok(match store.machine.allocate(a.max(1).into()) {
            Some(address) => address.0.into(),
            None => with_errno(Quadword::default(), libc::ENOMEM),
        }),
        Moc::EaFree => match request.arguments[0].doubleword() {
            address if address == 0 || store.machine.free(EffAddr(address)) => {
                Ok(Quadword::default())
            }
            address => {
                let (cause, status) = (bad_free(address), signal_status(libc::SIGABRT));
                return Ok(Outcome::Crashed { cause, status });
            }
        },
        Moc::LsBase => {
            let spe = host.spec.spes.iter().position(|spe| spe.rank == a);
            Ok(spe
                .map_or(0, |spe| store.machine.store_address(SpeId(spe)).0)
                .into())
        }
        Moc::OwnLsBase => Ok(store.machine.store_address(store.spe).0.into()),
        Moc::Tree => tree(store, host.spec, [a, b, c, d, e]).map(Quadword::from),
        Moc::HostName => store.write_text(a, b, &host_name()).map(Quadword::from),
        Moc::DescribeStart => {
            let spe = &host.spec.spes[store.spe.0];
            let text = Start {
                application: spe.application,
                arguments: spe.arguments.clone(),
                architecture: "spu",
            }
            .to_info();
            let stored = store.write(a, &text[..text.len().min(b as usize)]);
            stored.map(|()| Quadword::from(text.len() as u32))
        }
        Moc::Application => Ok(host.spec.spes[store.spe.0].application.number.into()),
        Moc::Timebase => {
            let spec = store.machine.spec();
            let divisor = u64::from(spec.timebase_divider);
            let ticks = store.machine.now().0 / divisor;
            let rate = u64::from(spec.clock_khz) * 1000 / divisor;
            let gap = trusted_gap(host.program);
            Ok(Quadword::from_words([
                (ticks >> 32) as u32,
                ticks as u32,
                rate as u32,
                gap,
            ]))
        }
        Moc::Stat => file_system::stat(store, a, b).map(zero),
        Moc::Fstat => file_system::fstat(host, a, b).map(zero),
        Moc::Mkdir => file_system::mkdir(store, a, b).map(zero),
        Moc::Rmdir => file_system::rmdir(store, a).map(zero),
        Moc::Getcwd => file_system::getcwd(store, a, b).map(zero),
        Moc::Ftruncate => file_system::ftruncate(host, a, b.cast_signed()).map(zero),
        Moc::Fsync => file_system::fsync(host, a).map(zero),
        // Linux's own numbers have at most 22 bits.
        Moc::Getpid => Ok((std::process::id() | (store.spe.0 as u32) << 22).into()),
        Moc::Getenv => getenv(store, a, b, c).map(Quadword::from),
        Moc::Strtod => parse_real(store, a, b, libc::strtod, |real| real.to_bits().into()),
        Moc::Strtof => parse_real(store, a, b, libc::strtof, |real| real.to_bits().into()),
        Moc::Strerror => store
            .write_text(b, c, &stdio::describe(a.cast_signed()))
            .map(Into::into),
        Moc::Gmtime => calendar::gmtime(store, a.cast_signed(), b).map(Quadword::from),
        Moc::Mktime => calendar::mktime(store, a).map(Quadword::from),
        Moc::Strftime => calendar::strftime(store, [a, b, c, d]).map(Quadword::from),
    };
    host.reply(request, result, -1, Duration::ZERO)
}

/// Stores a rank's place in a collective across hosts, and returns whether it has one.
fn tree(
    store: &mut Store,
    spec: &CellSpec,
    [members, size, me, root, to]: [u32; 5],
) -> CallResult<u32> {
    let size = size.min(spec.world_size);
    let ranks: Vec<_> = match members {
        0 => (0..size).map(Rank).collect(),
        _ => (store
            .bytes(members, size as usize * size_of::<Member>())?
            .chunks(size_of::<Member>()))
        .map(|member| Rank(u16::from_be_bytes([member[0], member[1]]).into()))
        .collect(),
    };
    let placement = spec.placement.as_ref().filter(|_| me.max(root) < size);
    let Some(tree) = placement.and_then(|it| it.tree(ranks.into_iter(), me, root)) else {
        return Ok(0);
    };
    store.write_words(to, &tree.to_words().collect::<Vec<_>>())?;
    Ok(1)
}

/// For how many ticks the kernel's clock may follow the decrementer before it asks again. Then a
/// stop costs under a thousandth of the gap, and a wrap hides in one long gap of 4096.
fn trusted_gap(program: &Program) -> u32 {
    let sets_decrementer = |bytes: &&[u8; 4]| {
        Instruction::decode(u32::from_be_bytes(**bytes))
            .is_some_and(|i| i.op == Op::Wrch && i.imm == Channel::WriteDecrementer as i32)
    };
    let code = program
        .code()
        .iter()
        .map(|code| code.start.0 as usize..code.end.0 as usize);
    let words = code.flat_map(|range| program.image()[range].as_chunks().0);
    // One such instruction is the kernel's own.
    if words.filter(sets_decrementer).count() > 1 {
        0
    } else {
        1 << 20
    }
}

/// Why an SPE has trapped. Rust's allocator traps when it finds no room, and leaves the size.
pub fn trap_cause(host: &mut Host) -> String {
    let refused = host.program.symbol("__moc_refused");
    match refused.and_then(|address| host.store.word(address.0).ok()) {
        Some(size @ 1..) if host.store.far.is_some() => out_of_main_storage(size),
        Some(size @ 1..) => out_of_store(size),
        _ => "reached a trap, a breakpoint or a Rust panic".into(),
    }
}

fn bad_free(address: u64) -> String {
    format!("{address:#x} is not a live allocation, and cannot be freed")
}

fn out_of_store(size: u32) -> String {
    format!("out of local store: no room for {size} more bytes; -mcmodel=large leaves MPI more")
}

fn out_of_main_storage(size: u32) -> String {
    format!("out of main storage: no room for {size} more bytes")
}

/// A C++ type, from the name in its `type_info`.
fn type_name(mangled: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(format!("_ZTS{mangled}")).ok();
    let text = symbol.and_then(|it| it.demangle(&Default::default()).ok());
    let name = text
        .as_deref()
        .and_then(|it| it.strip_prefix("typeinfo name for "));
    name.unwrap_or(mangled).replace("std::__1::", "std::")
}

fn read_facts(store: &mut Store, address: u32, count: u32) -> CallResult<Vec<WaitEntry>> {
    let addresses = (address..=u32::MAX)
        .step_by(4)
        .take(5 * WaitEntry::LIMIT.min(count as usize));
    let words = addresses
        .map(|address| store.word(address))
        .collect::<CallResult<Vec<_>>>()?;
    Ok(words
        .as_chunks()
        .0
        .iter()
        .copied()
        .filter_map(WaitEntry::from_words)
        .collect())
}

fn fatal_cause(store: &mut Store, [reason, a, b, c]: [u32; 4]) -> CallResult<String> {
    let mut text = |address| {
        store
            .c_string(address)
            .map(|text| text.to_string_lossy().into_owned())
    };
    Ok(match Fatal::from_number(reason) {
        Some(Fatal::Abort) => "the program aborted".into(),
        Some(Fatal::Assertion) => format!("{}:{c}: assertion `{}` failed", text(b)?, text(a)?),
        Some(Fatal::OutOfLocalStore) => out_of_store(a),
        Some(Fatal::Panic) => "Rust code panicked".into(),
        Some(Fatal::BadFree) => bad_free(a.into()),
        Some(Fatal::DivisionByZero) => "integer division by zero".into(),
        Some(Fatal::BadPointer) => format!("the pointer {a:#x} leads to no memory"),
        Some(Fatal::FarDma) => format!(
            "a DMA was given the pointer {a:#x}, which is not in the local store; declare its buffer or \
             list MOC_LOCAL"
        ),
        Some(Fatal::OutOfMainStorage) => out_of_main_storage(a),
        Some(Fatal::StackFull) => "stack overflow: the local store is full".into(),
        Some(Fatal::Thrown) => {
            let what = if b == 0 {
                String::new()
            } else {
                format!(" ({})", text(b)?)
            };
            format!(
                "threw {}{what}, and an SPE catches no exception",
                type_name(&text(a)?)
            )
        }
        None => format!("the kernel gave up for the unknown reason {reason}"),
    })
}

fn host_name() -> Vec<u8> {
    let mut name = [0_u8; 256];
    // SAFETY: the length is the buffer's.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    CStr::from_bytes_until_nul(&name)
        .unwrap_or(c"localhost")
        .to_bytes()
        .to_vec()
}

fn getenv(store: &mut Store, name: u32, buffer: u32, size: u32) -> CallResult<i32> {
    let Some(value) = std::env::var_os(OsStr::from_bytes(&store.text(name)?)) else {
        return Ok(-1);
    };
    store.write_text(buffer, size, value.as_bytes())?;
    Ok(value.len() as i32)
}

/// Serves `strtod` or `strtof` with the host's function, `parse`.
fn parse_real<T>(
    store: &mut Store,
    address: u32,
    end_address: u32,
    parse: unsafe extern "C" fn(*const c_char, *mut *mut c_char) -> T,
    encode: fn(T) -> Quadword,
) -> CallResult<Quadword> {
    let text = store.c_string(address)?;
    let mut end = std::ptr::null_mut();
    // SAFETY: `errno` is this thread's, the text is a C string, and `end` is a live pointer.
    let (real, errno) = unsafe {
        *libc::__errno_location() = 0;
        (parse(text.as_ptr(), &mut end), *libc::__errno_location())
    };
    if end_address != 0 {
        store.write_words(
            end_address,
            &[address + (end.addr() - text.as_ptr().addr()) as u32],
        )?;
    }
    Ok(with_errno(encode(real), errno))
}
