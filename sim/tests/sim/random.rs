//! Random programs that loop for ever, and so become hot.
//!
//! They compute on `$10` to `$29` and add the results up in `$9`. `$8` is a random number, `$3` the
//! address of another SPE's data, `$4` that of its signal register, and `$5` one in main storage.

use std::fmt::Write;

use fastrand::Rng;
use moc_isa::{Class, Field, Instruction, Op, Reg};

/// Where a program's data begins, and its size.
pub const DATA: u32 = 0x2_0000;
pub const DATA_BYTES: u32 = 0x1_0000;

const SUBROUTINES: usize = 4;

/// A word that is often an edge case, as an integer, a count, a single or half of a double.
fn awkward_word(rng: &mut Rng, kind: u8) -> u32 {
    let fraction = [0, 1, 0x7f_ffff, rng.u32(..1 << 23)][rng.usize(..4)];
    let exponent = match (kind, rng.u8(..16)) {
        (0, _) => return rng.u32(..),
        (1, _) => return rng.i32(-70..70) as u32,
        (_, 0) => return rng.u32(..2) << 31,
        (2, _) => rng
            .choice([0, 1, 2, 87, 88, 89, 127, 190, 253, 254, 255])
            .unwrap(),
        (3, _) => rng.u32(90..190),
        _ => rng.u32(124..130),
    };
    rng.u32(..2) << 31 | exponent << 23 | fraction
}

/// The contents of a program's data.
pub fn data(rng: &mut Rng) -> Vec<u8> {
    let quadword = |_| {
        let kind = rng.u8(..8);
        [(); 4].map(|()| awkward_word(rng, kind).to_be_bytes())
    };
    (0..DATA_BYTES / 16).flat_map(quadword).flatten().collect()
}

/// The operations that only make a register, or the FPSCR, from registers.
pub fn computations() -> impl Iterator<Item = Op> + Clone {
    use Op::*;
    Op::ALL.iter().copied().filter(|&op| match op.class() {
        Class::LoadStore | Class::Channel | Class::Branch => matches!(op, Orx | Mfspr),
        _ => !op.spec().writes.is_empty() || op == Fscrwr,
    })
}

/// `op` with a random immediate, on some of the first `registers` of the working registers.
pub fn computation(op: Op, registers: u8, rng: &mut Rng) -> Instruction {
    let operands = rng.u32(..) >> op.spec().format.opcode_bits();
    let mut instruction =
        Instruction::decode(u32::from(op.spec().opcode) << 21 | operands).unwrap();
    for field in [Field::T, Field::A, Field::B, Field::C] {
        *instruction.register_mut(field) = Reg::new(10 + rng.u8(..registers));
    }
    instruction
}

/// What a program does beside computing.
#[derive(Clone, Copy)]
pub struct Habits {
    /// It rewrites its own instructions in one of so many iterations, a power of two.
    pub rewrites: Option<u32>,
    /// It uses each kind of channel in one of so many.
    pub communicates: Option<u32>,
}

struct Writer<'a> {
    rng: &'a mut Rng,
    habits: Habits,
    labels: usize,
}

/// The assembly of a program. Each statement is a function, so a profile tells them apart.
pub fn program(rng: &mut Rng, habits: Habits) -> String {
    let mut writer = Writer {
        rng,
        habits,
        labels: 0,
    };
    let mut text = format!("ila $1, 0x3ff00; ila $7, {DATA}; ila $6, 0x9e37; il $30, 0\nloop:\n");
    for number in 0..writer.rng.usize(4..60) {
        let statement = writer.statement(2, true);
        let name = format!("f{number}");
        writeln!(
            text,
            ".type {name}, @function\n{name}: {statement}\n.size {name}, . - {name}"
        )
        .unwrap();
    }
    text += "ai $30, $30, 1; br loop\n";
    for number in 0..SUBROUTINES {
        let (frame, body) = (writer.rng.u32(1..30) * 16, writer.statements(1, false));
        let hint = [format!("hbr back{number}, $0"), String::new()];
        let hint = &hint[usize::from(body.len() > 1200 || writer.rng.bool())];
        writeln!(
            text,
            ".type sub{number}, @function\nsub{number}: {hint}; stqd $9, -16($1); ai $1, $1, -{frame}\n{body}
             ai $1, $1, {frame}\nback{number}: bi $0\n.size sub{number}, . - sub{number}"
        )
        .unwrap();
    }
    text
}

impl Writer<'_> {
    fn register(&mut self) -> Reg {
        Reg::new(self.rng.u8(10..30))
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!(".L{}", self.labels)
    }

    /// Steps `$8`, and leaves the bits `mask` of a random number in `$2`.
    fn draw(mask: u32) -> String {
        format!(
            "mpyu $2, $8, $6; roti $8, $8, 13; xor $8, $8, $2; a $8, $8, $30
             rotmi $2, $8, -7; ila $31, {mask}; and $2, $2, $31"
        )
    }

    fn statements(&mut self, depth: u32, may_call: bool) -> String {
        let count = self.rng.usize(1..5);
        (0..count)
            .map(|_| self.statement(depth, may_call) + "\n")
            .collect()
    }

    /// `body`, in one of `period` runs.
    fn now_and_then(&mut self, period: u32, body: &str) -> String {
        let skip = self.label();
        format!(
            "{}; brnz $2, {skip}\n{body}\n{skip}:",
            Self::draw(period - 1)
        )
    }

    fn statement(&mut self, depth: u32, may_call: bool) -> String {
        let (register, label, end) = (self.register(), self.label(), self.label());
        let Habits {
            rewrites,
            communicates,
        } = self.habits;
        match self.rng.u8(..24) {
            0..3 => format!("{}; lqx {register}, $7, $2", Self::draw(DATA_BYTES - 1)),
            3 => format!("{}; stqx {register}, $2, $7", Self::draw(DATA_BYTES - 1)),
            // A load or store in every cycle starves fetch.
            4 => (0..self.rng.usize(1..44))
                .map(|_| {
                    let op = ["lqd", "lqd", "stqd"][self.rng.usize(..3)];
                    format!(
                        "{op} {}, {}($7);",
                        self.register(),
                        self.rng.u32(..512) * 16
                    )
                })
                .collect(),
            5 => {
                ["nop", "lnop", "hbrp", "heqi $7, 0", "mtspr $sp3, $9"][self.rng.usize(..5)].into()
            }
            6..9 if depth > 0 => {
                let op = self.rng.choice(["brz", "brnz", "brhz", "brhnz"]).unwrap();
                let hint = [format!("hbrr {label}, {end}"), String::new()];
                let (hint, between) = (&hint[self.rng.usize(..2)], self.computation());
                let draw = Self::draw(self.rng.choice([1, 7, 0x1_0001]).unwrap());
                let body = self.statements(depth - 1, may_call);
                format!("{hint}; {between}; {draw}\n{label}: {op} $2, {end}\n{body}{end}:")
            }
            9 if depth > 0 => {
                let op = self.rng.choice(["biz", "binz", "bihz", "bihnz"]).unwrap();
                let body = self.statements(depth - 1, may_call);
                format!(
                    "{}; ila $31, {end}; {op} $2, $31\n{body}{end}:",
                    Self::draw(1)
                )
            }
            10 => format!(
                "{}; ila $31, {end}; a $31, $31, $2; hbr {label}, $31; {}\n{label}: bi $31
                 {end}: ai $9, $9, 1; roti $9, $9, 3; ai $9, $9, 5; lnop",
                Self::draw(12),
                self.computation()
            ),
            11 if depth == 2 => {
                let (count, body) = (self.rng.u32(1..20), self.statements(0, may_call));
                let hint = [format!("hbrr {end}, {label}"), String::new()];
                let hint = &hint[usize::from(body.len() > 1200 || self.rng.bool())];
                format!(
                    "il $32, {count}; {hint}\n{label}: {body}ai $32, $32, -1\n{end}: brnz $32, {label}"
                )
            }
            12 if may_call => format!("brsl $0, sub{}", self.rng.usize(..SUBROUTINES)),
            13 if may_call => format!("ila $0, sub{}; bisl $0, $0", self.rng.usize(..SUBROUTINES)),
            14 if let Some(period) = rewrites => {
                // The quadword at the label takes turns with the one at the end.
                let [first, second] = [(); 2].map(|()| self.computation());
                let swap =
                    format!("lqr $2, {label}; lqr $31, {end}; stqr $2, {end}; stqr $31, {label}");
                let swap = self.now_and_then(period, &swap);
                format!(
                    "{swap}\n.balign 16\n{label}: {first}\n.balign 16\n{end}: {second}\n.balign 16"
                )
            }
            15 | 16 if let Some(period) = communicates => {
                let body = self.communication();
                self.now_and_then(period, &body)
            }
            _ => self.computation(),
        }
    }

    fn computation(&mut self) -> String {
        use Op::*;
        let floats = [Fa, Fs, Fm, Fma, Fms, Fnms, Mpy];
        let op = match self.rng.u8(..4) {
            0 => self.rng.choice(floats),
            _ => computations().nth(self.rng.usize(..computations().count())),
        };
        let instruction = computation(op.unwrap(), 20, self.rng);
        let sum = match self.rng.bool() {
            true => format!("; a $9, $9, {}", instruction.rt),
            false => String::new(),
        };
        format!(".long {}{sum}", instruction.encode().unwrap())
    }

    fn communication(&mut self) -> String {
        let local = DATA + self.rng.u32(..64) * 128;
        let (far, size) = (["$3", "$5"][self.rng.usize(..2)], self.rng.u32(1..64) * 16);
        let atomic = |op| format!("dma {op}, {local}, {far}, 128, 0; rdch $2, $MFC_RdAtomicStat\n");
        match self.rng.u8(..8) {
            0 => format!("dma PUT, {local}, {far}, {size}, 1"),
            1 => format!("dma GET, {local}, {far}, {size}, 2"),
            2 => format!("dma PUTF, {local}, {far}, {size}, 1; await 6"),
            3 => format!("dma SNDSIG, {}, $4, 4, 3", local + 12),
            4 => "rchcnt $2, $SPU_RdSigNotify1; brz $2, 1f; rdch $2, $SPU_RdSigNotify1; 1: a $9, $9, $2".into(),
            5 => atomic("GETLLAR") + &atomic("PUTLLC") + "a $9, $9, $2",
            6 => "wrch $SPU_WrOutMbox, $9".into(),
            _ => "rdch $2, $SPU_RdDec; a $9, $9, $2".into(),
        }
    }
}
