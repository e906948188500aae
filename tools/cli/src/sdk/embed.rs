//! `ppu-embedspu`: an SPU executable as a PowerPC object, with a `spe_program_handle_t` for it.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use moc_sim::Program;
use object::{Object, ObjectSection, ObjectSymbol};

use super::ppu::Abi;
use crate::scratch::Scratch;

const USAGE: &str = "usage: ppu-embedspu [-m32 | -m64] SYMBOL SPU_PROGRAM OBJECT";

/// The table of effective addresses, as assembly language. An entry has 16 bytes. `_EAR_x` stands
/// for the address of the PPU's `x`, and `_EAR_` for the image's own.
fn toe_shadow(image: &[u8], abi: Abi) -> Result<Option<String>> {
    let file = object::File::parse(image)?;
    let Some(toe) = file.section_by_name(".toe").filter(|it| it.size() > 0) else {
        return Ok(None);
    };
    let mut entries = Vec::from_iter(file.symbols().filter_map(|symbol| {
        let name = symbol.name().ok()?.strip_prefix("_EAR_")?;
        let offset = symbol
            .address()
            .checked_sub(toe.address())
            .filter(|&it| it < toe.size())?;
        Some((offset, if name.is_empty() { ".Limage" } else { name }))
    }));
    entries.sort_unstable();
    let doubleword = if abi == Abi::Ppc32 {
        ".long 0,"
    } else {
        ".quad"
    };
    let mut text = String::new();
    for (offset, name) in entries {
        writeln!(text, ".org .Ltoe + {offset}\n{doubleword} {name}")?;
    }
    Ok(Some(format!("{text}.org .Ltoe + {}", toe.size())))
}

pub fn main(abi: Abi, words: &[OsString]) -> Result<ExitCode> {
    let operands = words
        .iter()
        .filter(|it| !it.as_encoded_bytes().starts_with(b"-"));
    let [symbol, input, output] = Vec::from_iter(operands)[..] else {
        bail!(USAGE);
    };
    let symbol = symbol.to_string_lossy();
    let image = fs::read(input).with_context(|| format!("cannot read {}", input.display()))?;
    Program::parse(&image).with_context(|| input.display().to_string())?;
    let toe = toe_shadow(&image, abi)?;
    let (pointer, handle_size) = match abi {
        Abi::Ppc32 => (".long", 12),
        Abi::Ppc64 => (".quad", 24),
    };
    let (shadow, toe) = toe.map_or(("0", String::new()), |toe| (".Ltoe", toe));
    let source = format!(
        r#"
        .section .rodata.speelf, "a"
        .balign 128
        .Limage: .incbin "image"
        .data
        .balign 16
        .Ltoe: {toe}
        .global "{symbol}"
        .type "{symbol}", @object
        .size "{symbol}", {handle_size}
        "{symbol}": .long {handle_size}
        .balign {handle_size} / 3
        {pointer} .Limage, {shadow}
        .section .note.GNU-stack, "", @progbits
        "#
    );
    let scratch = Scratch::new()?;
    fs::write(scratch.path().join("image"), image)?;
    fs::write(scratch.path().join("embed.s"), source)?;
    let mut assembler = abi.tool("as");
    assembler
        .current_dir(scratch.path())
        .args(["embed.s", "-o"])
        .arg(std::path::absolute(output)?);
    let status = assembler
        .status()
        .map_err(|error| abi.missing(error, "as"))?;
    ensure!(
        status.success(),
        "cannot embed {} as `{symbol}`",
        input.display()
    );
    Ok(ExitCode::SUCCESS)
}
