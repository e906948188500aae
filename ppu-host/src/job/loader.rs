//! Loading an SPU executable and starting it with its arguments.
//!
//! A program that `moc cc` linked records its layout version at `__moc_layout`. As on Unix, it
//! finds `argv` at the top of memory, and its stack below that; `$6` holds the local store's
//! effective address and, in word 2, the top of the stack. Any other program, and one whose
//! `main` takes `(speid, argp, envp)`, is started as libspe2 would start it; one that newlib
//! made to stand alone gets its `argv` too.

use std::os::unix::ffi::OsStringExt;

use moc_isa::{Channel, Instruction, Op, Reg};
use moc_spe_abi::assist::LAYOUT_VERSION;

use crate::SpeSpec;
use crate::assist::{FarMemory, Quadword};
use crate::error::CellError;
use crate::machine::{Entry, LOCAL_STORE_SIZE, LsAddr, Machine, Program, SpeId};

/// The stack that start-up and one assisted call need.
const MINIMAL_STACK: usize = 2048;

/// Whether `moc cc` linked this program.
pub fn has_kernel(program: &Program) -> bool {
    layout_address(program).is_some()
}

fn layout_address(program: &Program) -> Option<LsAddr> {
    program
        .symbol("__moc_layout")
        .filter(|address| address.0 <= LOCAL_STORE_SIZE - 4)
}

/// Loads the program of `spec` into `spe`, and starts it. A `main` as in IBM's SDK gets `parameters`
/// for its `argp` and `envp`.
pub fn launch(
    machine: &mut dyn Machine,
    spe: SpeId,
    spec: &SpeSpec,
    parameters: [u64; 2],
) -> Result<Program, CellError> {
    let path = || spec.program.clone();
    let file = std::fs::read(path()).map_err(|source| CellError::Read {
        path: path(),
        source,
    })?;
    let program = Program::parse(&file).map_err(|source| CellError::Program {
        path: path(),
        source,
    })?;
    machine.load(spe, &program);
    if let Some(far) = FarMemory::of(&program) {
        (far.load(machine, spe, &program)).map_err(CellError::NoMainStorage)?;
    }

    let store_address = Quadword::from(machine.store_address(spe).0).0;
    let speid = Quadword::from(u64::from(spec.rank)).0;
    let [argp, envp] = parameters.map(|it| Quadword::from(it).0);
    let mut entry = Entry {
        arguments: [speid, argp, envp, store_address],
        tracks_stack: false,
    };
    if let Some(address) = layout_address(&program) {
        let mut version = [0; 4];
        machine.read_store(spe, address, &mut version);
        let found = u32::from_be_bytes(version);
        if found != LAYOUT_VERSION {
            return Err(CellError::Layout {
                path: path(),
                found,
            });
        }
        entry.tracks_stack = true;
        if program.symbol("__moc_main_spe").is_none() {
            pass_arguments(machine, spe, spec, &program, &mut entry)?;
        }
    } else if is_spulet(&program) {
        // `$4` describes the DMA. With the arguments already in place, it moves no bytes.
        let block = Arguments::new(spec, &program, &[])?;
        machine.write_store(spe, LsAddr(block.argv), &block.bytes);
        let transfer = store_address >> 32 | Quadword::from(block.argv).0;
        entry.arguments[..2].copy_from_slice(&[Quadword::from(block.argc).0, transfer]);
    }
    machine.start(spe, program.entry(), &entry);
    Ok(program)
}

/// Whether a program starts as newlib's stand-alone ones do: its second instruction begins the
/// DMA that fetches its arguments.
fn is_spulet(program: &Program) -> bool {
    let second = program
        .image()
        .get(program.entry().0 as usize + 4..)
        .and_then(<[u8]>::first_chunk);
    let second = second.and_then(|&bytes| Instruction::decode(u32::from_be_bytes(bytes)));
    second.is_some_and(|i| {
        i.op == Op::Wrch && i.imm == Channel::LocalAddress as i32 && i.rt == Reg::new(4)
    })
}

/// The arrays `argv` and `envp` with their strings, made to stand at the top of the local store.
struct Arguments {
    argc: u32,
    argv: u32,
    bytes: Vec<u8>,
}

impl Arguments {
    fn new(spec: &SpeSpec, program: &Program, environment: &[Vec<u8>]) -> Result<Self, CellError> {
        let arguments: Vec<_> = spec
            .arguments
            .iter()
            .map(|text| text.clone().into_vec())
            .collect();
        let lists = [&arguments[..], environment];
        let size = string_lists(&lists, 0).len();
        let needed = program.end().0 as usize + MINIMAL_STACK + size;
        if let Some(excess @ 1..) = needed.checked_sub(LOCAL_STORE_SIZE as usize) {
            return Err(CellError::NoRoom {
                path: spec.program.clone(),
                excess,
            });
        }
        let argv = LOCAL_STORE_SIZE - size as u32;
        Ok(Self {
            argc: arguments.len() as u32,
            argv,
            bytes: string_lists(&lists, argv),
        })
    }

    fn envp(&self) -> u32 {
        self.argv + 4 * (self.argc + 1)
    }
}

/// Arranges for `main(argc, argv, envp)`. The environment takes kilobytes, so it is copied only
/// for a program that names `envp` or `environ`; `getenv` asks the host instead.
fn pass_arguments(
    machine: &mut dyn Machine,
    spe: SpeId,
    spec: &SpeSpec,
    program: &Program,
    entry: &mut Entry,
) -> Result<(), CellError> {
    let environ = program
        .symbol("environ")
        .filter(|address| address.0 <= LOCAL_STORE_SIZE - 4);
    let mut environment = Vec::new();
    if environ.or(program.symbol("__moc_main_envp")).is_some() {
        let variables = std::env::vars_os();
        environment.extend(variables.map(|(k, v)| [k.into_vec(), v.into_vec()].join(&b'=')));
    }
    let block = Arguments::new(spec, program, &environment)?;
    machine.write_store(spe, LsAddr(block.argv), &block.bytes);
    if let Some(environ) = environ {
        machine.write_store(spe, environ, &block.envp().to_be_bytes());
    }
    let registers = [block.argc, block.argv, block.envp()].map(|word| Quadword::from(word).0);
    entry.arguments[..3].copy_from_slice(&registers);
    entry.arguments[3] |= Quadword::from_words([0, 0, block.argv, 0]).0;
    Ok(())
}

/// Null-terminated arrays of pointers and then their strings, as they stand at address `base`.
fn string_lists(lists: &[&[Vec<u8>]], base: u32) -> Vec<u8> {
    let table_size: usize = lists.iter().map(|list| 4 * (list.len() + 1)).sum();
    let (mut block, mut strings) = (Vec::new(), Vec::new());
    for list in lists {
        for text in *list {
            block.extend((base + (table_size + strings.len()) as u32).to_be_bytes());
            strings.extend(text);
            strings.push(0);
        }
        block.extend([0; 4]);
    }
    block.extend(strings);
    block.resize(block.len().next_multiple_of(16), 0);
    block
}
