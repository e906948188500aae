//! Each of LLVM's operations on each kind of type, against LLVM's own constant folder.
//!
//! clang folds a template on random constants. The SPE computes the same from operands in memory,
//! and again with the second operand a constant, which the compiler treats quite differently.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use libtest_mimic::{Failed, Trial};
use moc_tests::{Run, moc};

use crate::build_and_run;
use crate::templates::{Template, Type};

const SCALARS: [&str; 12] = [
    "i1", "i8", "i16", "i24", "i32", "i47", "i64", "i96", "i128", "i200", "float", "double",
];
const VECTORS: [(u32, &str); 14] = [
    (16, "i8"),
    (8, "i16"),
    (4, "i32"),
    (2, "i64"),
    (4, "float"),
    (2, "double"),
    (8, "i1"),
    (3, "i16"),
    (4, "i5"),
    (4, "i8"),
    (2, "i32"),
    (8, "i32"),
    (2, "float"),
    (4, "double"),
];

/// Only the first seed runs by default.
const SEEDS: u64 = 12;
/// For each template: how many sets of operands, and how many of them get code of their own.
const SAMPLES: usize = 8;
const SPECIALISED: usize = 2;

pub fn trials() -> Vec<Trial> {
    let scalars = SCALARS.map(|scalar| Type {
        lanes: None,
        scalar,
    });
    let vectors = VECTORS.map(|(lanes, scalar)| Type {
        lanes: Some(lanes),
        scalar,
    });
    let trial = |ty: Type, seed| {
        let name = format!(
            "operations::{}::{seed}",
            ty.name().replace(['<', ' ', '>'], "")
        );
        Trial::test(name, move || check(ty, seed)).with_ignored_flag(seed > 0)
    };
    let types = scalars.into_iter().chain(vectors);
    types
        .flat_map(|ty| (0..SEEDS).map(move |seed| trial(ty, seed)))
        .collect()
}

struct Sample<'a> {
    template: &'a Template,
    operands: [String; 3],
}

impl Sample<'_> {
    /// The template's instructions, with these operands as constants.
    fn body(&self, constant: &[usize]) -> String {
        let substitute = |body: String, &index: &usize| {
            body.replace(["%a", "%b", "%c"][index], &self.operands[index])
        };
        constant.iter().fold(self.template.body.clone(), substitute)
    }
}

/// The value of each sample, unless it is poison or a NaN, whose bits are the machine's choice.
fn fold(samples: &[Sample], scratch: &Path) -> Result<Vec<Option<String>>, Failed> {
    let mut text = String::new();
    for (index, sample) in samples.iter().enumerate() {
        let (result, body) = (&sample.template.result, sample.body(&[0, 1, 2]));
        writeln!(
            text,
            "define {result} @f{index}() {{\n{body}\nret {result} %r\n}}"
        )?;
    }
    let path = scratch.join("fold.ll");
    fs::write(&path, text)?;
    let mut clang = Command::new(env::var_os("MOC_CLANG").unwrap_or("clang-19".into()));
    let folded = clang
        .args([
            "--target=powerpc-unknown-elf",
            "-O1",
            "-S",
            "-emit-llvm",
            "-o-",
        ])
        .arg(path)
        .run();
    let value = |function: &str| {
        let value = function.lines().nth(1)?.strip_prefix("  ret ")?;
        let is_vague = ["poison", "undef", "0x7FF8", "0xFFF8"]
            .iter()
            .any(|word| value.contains(word));
        (!is_vague).then(|| value.to_owned())
    };
    Ok(folded
        .succeeds()
        .split("\ndefine ")
        .skip(1)
        .map(value)
        .collect())
}

fn check(ty: Type, seed: u64) -> Result<(), Failed> {
    let (mut rng, scratch) = (Rng::with_seed(seed), tempfile::tempdir()?);
    let templates = ty.templates(&mut rng);
    let sample = |template| Sample {
        template,
        operands: [(); 3].map(|()| ty.sample(&mut rng)),
    };
    let samples: Vec<Sample> = templates
        .iter()
        .flat_map(|template| [template; SAMPLES])
        .map(sample)
        .collect();
    let values = fold(&samples, scratch.path())?;
    assert!(
        values.iter().flatten().count() > samples.len() / 2,
        "clang folds too few"
    );

    let (ty, mut text, mut rows) = (ty.name(), String::new(), Vec::new());
    for (index, (sample, value)) in samples.iter().zip(&values).enumerate() {
        let (general, special) = (
            format!("@general{}", index / SAMPLES),
            format!("@special{index}"),
        );
        let mut functions = vec![&general];
        if index % SAMPLES == 0 {
            text += &function(&general, &ty, &sample.template.result, &sample.body(&[]));
        }
        let Some(value) = value else { continue };
        if index % SAMPLES < SPECIALISED && sample.template.body.contains("%b") {
            text += &function(&special, &ty, &sample.template.result, &sample.body(&[1]));
            functions.push(&special);
        }
        let [a, b, c] = &sample.operands;
        writeln!(
            text,
            "@in{index} = private constant [3 x {ty}] [{ty} {a}, {ty} {b}, {ty} {c}]"
        )?;
        writeln!(text, "@out{index} = private constant {value}")?;
        let size = stored_size(&sample.template.result);
        let row = |function| {
            format!(
                "%row {{i32 {index}, ptr {function}, ptr @in{index}, ptr @out{index}, i32 {size}}}"
            )
        };
        rows.extend(functions.into_iter().map(row));
    }
    writeln!(text, "%row = type {{i32, ptr, ptr, ptr, i32}}")?;
    writeln!(text, "@row_count = constant i32 {}", rows.len())?;
    writeln!(
        text,
        "@rows = constant [{} x %row] [{}]",
        rows.len(),
        rows.join(", ")
    )?;
    let path = scratch.path().join("operations.ll");
    fs::write(&path, text)?;

    let outcome = build_and_run(
        moc("cc -O1 tests/conformance/operations.c").arg(path),
        scratch.path(),
    );
    let mut report = String::new();
    for line in outcome.succeeds().lines() {
        let (index, found) = line.split_once(' ').ok_or(line)?;
        let index: usize = index.parse()?;
        let (body, wanted) = (
            samples[index].body(&[0, 1, 2]),
            values[index].as_deref().unwrap_or(""),
        );
        writeln!(
            report,
            "{body}\n    is {wanted}, but gave the bytes {found}"
        )?;
    }
    if report.is_empty() {
        Ok(())
    } else {
        Err(report.into())
    }
}

/// A function that loads three operands of type `ty`, and stores the result of `body`.
fn function(name: &str, ty: &str, result: &str, body: &str) -> String {
    let load = |(index, operand)| {
        format!(
            "%to{operand} = getelementptr {ty}, ptr %in, i32 {index}\n%{operand} = load {ty}, ptr %to{operand}\n"
        )
    };
    let loads: String = ["a", "b", "c"].into_iter().enumerate().map(load).collect();
    format!(
        "define internal void {name}(ptr %in, ptr %out) {{\n{loads}{body}\nstore {result} %r, ptr %out\nret void\n}}\n"
    )
}

/// The bytes that a store of the named type writes.
fn stored_size(ty: &str) -> u32 {
    let bits = |word: &str| match word {
        "float" => 32,
        "double" => 64,
        _ => word.trim_start_matches('i').parse().unwrap_or(1),
    };
    ty.split(['<', ' ', '>'])
        .map(bits)
        .product::<u32>()
        .div_ceil(8)
}
