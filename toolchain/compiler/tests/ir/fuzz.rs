//! Damaged IR gives an object or an error, never a panic. `MOC_FUZZ_CASES` says how many cases run.

use std::{env, panic};

use fastrand::Rng;
use moc_compiler::codegen::compile;

const CORPUS: &str = include_str!("corpus.ll");
const DEFAULT_CASES: u64 = 20_000;

const TYPES: [&str; 16] = [
    "void",
    "i1",
    "i8",
    "i32",
    "i64",
    "i128",
    "i257",
    "float",
    "double",
    "half",
    "{}",
    "{ i1, i64 }",
    "[0 x i8]",
    "<1 x i128>",
    "<4 x i1>",
    "<2 x double>",
];
const VALUES: [&str; 12] = [
    "0",
    "1",
    "-1",
    "31",
    "128",
    "65536",
    "2147483648",
    "4294967295",
    "undef",
    "zeroinitializer",
    "[]",
    "\"",
];

/// Names, numbers and single marks, with the spaces between them.
fn tokens(text: &str) -> Vec<&str> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"%@._-".contains(byte);
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| is_in_word(a) && is_in_word(b));
    runs.map(|run| str::from_utf8(run).unwrap()).collect()
}

fn is_type(token: &str) -> bool {
    matches!(token, "ptr" | "float" | "double" | "void")
        || matches!(token.as_bytes(), [b'i', b'0'..=b'9', ..])
}

/// Most changes keep the syntax, so that they reach the legaliser and the code generator.
fn damage(text: &str, dictionary: &[&str], rng: &mut Rng) -> String {
    let mut tokens = tokens(text);
    let mut words: Vec<usize> = (0..tokens.len())
        .filter(|&at| !tokens[at].trim().is_empty())
        .collect();
    rng.shuffle(&mut words);
    let Some(&at) = words.first() else {
        return String::new();
    };
    let old = tokens[at];
    let is_alike = |other: &&str| other.get(..1) == old.get(..1);
    match rng.u8(..10) {
        0 => tokens[at] = "",
        1 => tokens.truncate(at),
        2 => tokens[at] = dictionary[rng.usize(..dictionary.len())],
        3 => {
            let mut lines: Vec<&str> = text.lines().collect();
            let [to, from] = [(); 2].map(|()| rng.usize(..lines.len()));
            lines.swap(to, from);
            return lines.join("\n");
        }
        4..7 if is_type(old) => {
            let (new, everywhere) = (TYPES[rng.usize(..TYPES.len())], rng.bool());
            let same = tokens
                .iter_mut()
                .enumerate()
                .filter(|(index, token)| **token == old && (everywhere || *index == at));
            same.for_each(|(_, token)| *token = new);
        }
        4..6 => tokens[at] = VALUES[rng.usize(..VALUES.len())],
        _ => {
            let alike: Vec<&str> = tokens
                .iter()
                .chain(dictionary)
                .copied()
                .filter(is_alike)
                .collect();
            tokens[at] = alike[rng.usize(..alike.len())];
        }
    }
    tokens.concat()
}

#[test]
fn the_corpus_compiles() {
    for module in CORPUS.split("\n\n") {
        compile(module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    }
}

#[test]
fn damaged_modules_never_panic() {
    let cases = env::var("MOC_FUZZ_CASES").map_or(DEFAULT_CASES, |cases| cases.parse().unwrap());
    let (modules, dictionary): (Vec<&str>, _) = (CORPUS.split("\n\n").collect(), tokens(CORPUS));
    let mut compiled = 0;
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let mut text = modules[rng.usize(..modules.len())].to_owned();
        for _ in 0..rng.u8(1..3) {
            text = damage(&text, &dictionary, &mut rng);
        }
        let outcome = panic::catch_unwind(|| compile(&text).is_ok());
        compiled += u64::from(outcome.unwrap_or_else(|_| panic!("case {seed} panics:\n{text}")));
    }
    assert!(
        compiled > cases / 20,
        "only {compiled} cases reach the code generator"
    );
}
