//! Encodings: to a word and back, and against GNU binutils in both directions.

use std::process::Command;

use moc_isa::{Features, Immediate, Instruction, LOCAL_STORE_SIZE, Op, Operand};

/// Each operation with each suffix, and with operands that are random, all zeros and all ones.
fn samples() -> Vec<Instruction> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut samples = Vec::new();
    for &op in Op::ALL {
        let spec = op.spec();
        for features in op
            .suffixes()
            .iter()
            .map(|&(_, bit)| bit)
            .chain([Features::empty()])
        {
            for bits in [0, !0]
                .into_iter()
                .chain(std::iter::repeat_with(|| rng.u32(..)).take(200))
            {
                let word = u32::from(spec.opcode) << 21 | bits >> spec.format.opcode_bits();
                let decoded = Instruction::decode(word).unwrap();
                let is_bare = op == Op::Hbr && !features.is_empty();
                samples.push(Instruction {
                    features,
                    ..if is_bare {
                        Instruction::new(op)
                    } else {
                        decoded
                    }
                });
            }
        }
    }
    samples
}

#[test]
fn decoding_undoes_encoding() {
    for sample in samples() {
        assert_eq!(Instruction::decode(sample.encode().unwrap()), Some(sample));
    }
}

/// The words and the text that `objdump` finds in what `as` makes of `lines`.
fn through_binutils(lines: impl Iterator<Item = String>) -> Vec<(u32, String)> {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(
        directory.path().join("a.s"),
        lines.map(|line| line + "\n").collect::<String>(),
    )
    .unwrap();
    let run = |tool: &str, arguments: &[&str]| {
        let output = Command::new(tool)
            .args(arguments)
            .current_dir(&directory)
            .output()
            .expect(tool);
        assert!(
            output.status.success(),
            "{:.3000}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    };
    run("spu-elf-as", &["--no-warn", "a.s", "-o", "a.o"]);
    run(
        "spu-elf-ld",
        &[
            "--noinhibit-exec",
            "-s",
            "-Ttext=0",
            "-e0",
            "a.o",
            "-o",
            "a",
        ],
    );
    let rows = run("spu-elf-objdump", &["-dz", "a"]);
    let row = |line: &str| {
        let mut columns = line.split('#').next()?.splitn(3, '\t').skip(1);
        let word = u32::from_str_radix(&columns.next()?.replace(' ', ""), 16).ok()?;
        Some((word, columns.next()?.trim().replace('\t', " ")))
    };
    rows.lines().filter_map(row).collect()
}

#[test]
#[ignore = "needs GNU binutils for the SPU: make test-encodings"]
fn gnu_as_encodes_our_text_as_we_do() {
    // `as` refuses scales whose results are undefined, and a few counts with needless high bits.
    let is_defined = |sample: &Instruction| match sample.op {
        Op::Cflts | Op::Cfltu | Op::Csflt | Op::Cuflt => (0..128).contains(&sample.imm),
        Op::Rothmi | Op::Rotmahi | Op::Rotqmbyi => (-32..32).contains(&sample.imm),
        // It leaves out the ignored register.
        Op::Nop => sample.rt.number() == 0,
        _ => true,
    };
    let samples: Vec<_> = samples().into_iter().filter(is_defined).collect();
    let theirs = through_binutils(samples.iter().map(Instruction::to_string));
    assert!(theirs.len() >= samples.len());
    let differ = samples
        .iter()
        .zip(theirs)
        .filter(|(sample, (word, _))| sample.encode() != Ok(*word));
    let mut wrong: Vec<_> = differ
        .map(|(sample, (word, _))| (sample.op, format!("{sample}: {word:08x}")))
        .collect();
    wrong.dedup_by_key(|(op, _)| *op);
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The mnemonic, and the numbers in the operands, each with whether it names a register.
fn parts(text: &str) -> (String, Vec<(bool, i64)>) {
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    let number = |operand: &str| {
        let digits = operand
            .trim_start_matches("$ch")
            .trim_start_matches("$sp")
            .trim_start_matches('$');
        let value = match digits.strip_prefix("0x") {
            Some(hex) => i64::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        (operand.starts_with('$'), value.expect(text))
    };
    let operands = operands
        .split([',', '(', ')'])
        .map(str::trim)
        .filter(|operand| !operand.is_empty());
    (mnemonic.into(), operands.map(number).collect())
}

#[test]
#[ignore = "needs GNU binutils for the SPU: make test-encodings"]
fn gnu_objdump_decodes_every_word_as_we_do() {
    let opcodes = (0..2048).map(|opcode| opcode << 21);
    let words: Vec<u32> = opcodes
        .chain(samples().iter().map(|sample| sample.encode().unwrap()))
        .collect();
    let theirs = through_binutils(words.iter().map(|word| format!(".long {word}")));
    assert!(theirs.len() >= words.len());
    let mut wrong = Vec::new();
    for ((word, text), address) in theirs.into_iter().zip((0..).step_by(4)) {
        let ours = Instruction::decode(word);
        if !ours.map_or(text.starts_with(".long"), |ours| {
            agrees(ours, address, &text)
        }) {
            wrong.push((
                ours.map(|ours| ours.op),
                format!(
                    "{word:08x}: {text}, ours {:?}",
                    ours.map(|ours| ours.at(address).to_string())
                ),
            ));
        }
    }
    wrong.dedup_by_key(|(op, _)| *op);
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Whether `objdump`'s text says the same as ours, apart from its habits.
fn agrees(ours: Instruction, address: u32, theirs: &str) -> bool {
    let ((mnemonic, operands), (their_mnemonic, mut theirs)) =
        (parts(&ours.at(address).to_string()), parts(theirs));
    let (spec, kind) = (ours.op.spec(), ours.op.spec().immediate());
    // It shows an ignored `$0`, and the operands that `hbrp` lacks, but not the code of `stop`.
    let has_ignored = matches!(
        spec.operands.first(),
        Some(Operand::IgnoredRt | Operand::IgnoredRa)
    );
    if has_ignored && theirs.len() > operands.len() && theirs[0] == (true, 0) {
        theirs.remove(0);
    }
    if ours.op == Op::Stop || mnemonic == "hbrp" {
        return mnemonic == their_mnemonic;
    }
    // It shows seven bits as signed and a distance of zero as 0, and does not wrap addresses.
    let modulus = if kind == Some(Immediate::U7) {
        128
    } else {
        LOCAL_STORE_SIZE.into()
    };
    if let (Some(Immediate::Relative), 0, Some((_, target @ 0))) =
        (kind, ours.imm, theirs.last_mut())
    {
        *target = address.into();
    }
    let reduced = |operands: Vec<(bool, i64)>| -> Vec<_> {
        operands
            .into_iter()
            .map(|(is_register, value)| (is_register, value.rem_euclid(modulus)))
            .collect()
    };
    (mnemonic, reduced(operands)) == (their_mnemonic, reduced(theirs))
}
