//! How the back end's time grows with the size of one function, for several shapes of function.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::ir_of;

/// Statements in the smaller function and in the larger.
const SIZES: [usize; 2] = [200, 2000];
/// Variables that are live throughout.
const VARIABLES: usize = 30;
/// The least time of this many counts.
const ROUNDS: usize = 5;

/// What stands before the statements, each statement, and what stands after them. `$` becomes a
/// random variable, and `#` the number of the statement.
const SHAPES: [(&str, [&str; 3]); 6] = [
    ("straight line", ["", "$ += p[$ & 63] ^ $; q[#] = $;", ""]),
    (
        "branches with calls",
        ["", "if ($ > $) { $ += p[$ & 63]; g($); }", ""],
    ),
    ("short branches", ["", "if ($ > $) q[#] = $;", ""]),
    (
        "early returns",
        ["", "if ($ == #) return g(#); $ += p[$ & 63];", ""],
    ),
    ("loops", ["", "while (g(#)) $ += *p++;", ""]),
    (
        "switch",
        [
            "while (*p) switch (*p++) {",
            "case #: $ += q[$ & 63]; break;",
            "}",
        ],
    ),
];

pub fn report(moc: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("function.c");
    let [few, many] = SIZES;
    println!("Milliseconds from LLVM IR to an object, for one function at -O2\n");
    println!(
        "| Shape | {few} statements | {many} statements | Ratio of times | Ratio of IR sizes |"
    );
    println!("|---|--:|--:|--:|--:|");
    for (name, shape) in SHAPES {
        let ir = |size| {
            std::fs::write(&path, function(shape, size))?;
            ir_of(moc, &path, "-O2")
        };
        let modules = [ir(few)?, ir(many)?];
        let mut best = [Duration::MAX; 2];
        for _ in 0..ROUNDS {
            for (ir, best) in modules.iter().zip(&mut best) {
                let start = Instant::now();
                moc_compiler::codegen::compile(ir)?;
                *best = start.elapsed().min(*best);
            }
        }
        let [small, large] = best.map(|time| time.as_secs_f64() * 1e3);
        let growth = modules[1].len() as f64 / modules[0].len() as f64;
        println!(
            "| {name} | {small:.1} | {large:.1} | {:.1} | {growth:.1} |",
            large / small
        );
    }
    Ok(())
}

fn function([before, statement, after]: [&str; 3], size: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::from("int g(int);\nint f(int *p, int *q) {\n");
    text.extend((0..VARIABLES).map(|index| format!("int v{index} = p[{index}];\n")));
    text += before;
    for number in 0..size {
        text.extend(statement.chars().map(|character| match character {
            '$' => format!("v{}", random.usize(..VARIABLES)),
            '#' => number.to_string(),
            other => other.to_string(),
        }));
        text.push('\n');
    }
    text += after;
    text += "return 0";
    text.extend((0..VARIABLES).map(|index| format!(" ^ v{index}")));
    text + ";\n}\n"
}
