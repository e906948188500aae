//! Instructions: the operands that the table lists, in GNU's spelling.

use moc_isa::{Channel, Features, Format, Immediate, Instruction, Op, Operand, Reg};

use super::Parsed;
use super::cursor::Cursor;
use super::symbols::{Address, Value};
use super::unit::Unit;
use crate::object::RelocationKind;

/// The fields of an instruction that refer to addresses.
type References = Vec<(RelocationKind, Address)>;

/// The operation that a mnemonic names, and the bit that its suffix sets.
fn operation(mnemonic: &str) -> Option<(Op, Features)> {
    let plain = |name| match name {
        "bif" => Some(Op::Biz),
        "bit" => Some(Op::Binz),
        "bihf" => Some(Op::Bihz),
        "biht" => Some(Op::Bihnz),
        _ => Op::from_mnemonic(name),
    };
    plain(mnemonic)
        .map(|op| (op, Features::empty()))
        .or_else(|| {
            let mut stem = mnemonic.chars();
            let (last, op) = (stem.next_back()?, plain(stem.as_str())?);
            op.suffixes()
                .iter()
                .find(|&&(suffix, _)| suffix == last)
                .map(|&(_, bit)| (op, bit))
        })
}

impl Unit<'_> {
    pub fn instruction(&mut self, mnemonic: &str, cursor: &mut Cursor) -> Parsed<()> {
        let (op, features) = match mnemonic {
            "lr" => (Op::Ori, Features::empty()),
            _ => operation(mnemonic).ok_or_else(|| format!("unknown instruction `{mnemonic}`"))?,
        };
        let all = op.spec().operands;
        let given = cursor
            .peek()
            .map_or(0, |_| cursor.rest().split(',').count());
        let operands = match (mnemonic, all) {
            ("lr", _) => &all[..2],
            ("hbrp", _) if given == 0 => &[],
            (_, [Operand::IgnoredRt | Operand::IgnoredRa, rest @ ..]) if given < all.len() => rest,
            ("stop", _) if given == 0 => &[],
            _ => all,
        };
        if given < operands.len() {
            return Err(format!(
                "`{mnemonic}` takes {} operands, not {given}",
                operands.len()
            ));
        }
        if !self.here().1.is_multiple_of(4) {
            return Err(
                "an instruction must start at a multiple of 4 bytes: use `.align 2`".into(),
            );
        }

        let mut instruction = Instruction {
            features,
            ..Instruction::new(op)
        };
        let mut references = References::new();
        for (position, &operand) in operands.iter().enumerate() {
            if position > 0 {
                cursor.expect(",")?;
            }
            self.operand(operand, cursor, &mut instruction, &mut references)?;
        }
        let mut word = instruction.encode().map_err(|error| error.to_string())?;
        for (kind, address) in &references {
            word = self.refer(word, *kind, address)?;
        }
        self.section().align = self.section().align.max(4);
        self.emit(&word.to_be_bytes())
    }

    fn operand(
        &mut self,
        operand: Operand,
        cursor: &mut Cursor,
        instruction: &mut Instruction,
        references: &mut References,
    ) -> Parsed<()> {
        match operand {
            Operand::Imm(kind) | Operand::Offset(kind) => {
                instruction.imm = self.immediate(kind, cursor, references)?;
            }
            Operand::HintedBranch => match self.expression(cursor)? {
                Value::Pending => {}
                Value::Number(distance) => instruction.hinted_branch = narrow(distance)?,
                Value::Address(address) => references.push(match instruction.op.spec().format {
                    Format::HintRegister => (RelocationKind::Rel9I, address),
                    _ => (RelocationKind::Rel9, address),
                }),
            },
            _ => {}
        }
        let Some(field) = operand.field() else {
            return Ok(());
        };
        if let Operand::Offset(kind) = operand {
            // The hardware uses no more of these offsets, and GNU drops the rest silently.
            instruction.imm &= if kind == Immediate::Quadwords {
                !15
            } else {
                127
            };
            cursor.expect("(")?;
            *instruction.register_mut(field) = self.register(cursor)?;
            cursor.expect(")")
        } else {
            *instruction.register_mut(field) = self.register(cursor)?;
            Ok(())
        }
    }

    fn register(&mut self, cursor: &mut Cursor) -> Parsed<Reg> {
        let start = *cursor;
        let number = self.numbered(cursor, "a register", |name| match name {
            "lr" | "rp" => Some(0),
            "sp" => Some(1),
            "fp" => Some(127),
            _ => None,
        })?;
        let number = u8::try_from(number)
            .ok()
            .filter(|&number| usize::from(number) < Reg::COUNT);
        number
            .map(Reg::new)
            .ok_or_else(|| start.expected("a register from $0 to $127"))
    }

    /// A register or channel: one of the names that `named` knows, or an expression.
    fn numbered(
        &mut self,
        cursor: &mut Cursor,
        what: &str,
        named: impl Fn(&str) -> Option<i64>,
    ) -> Parsed<i64> {
        let (start, mut ahead) = (*cursor, *cursor);
        ahead.accept("$");
        if let Some(number) = named(&ahead.word().to_lowercase()) {
            *cursor = ahead;
            return Ok(number);
        }
        self.number(cursor).map_err(|_| start.expected(what))
    }

    fn immediate(
        &mut self,
        kind: Immediate,
        cursor: &mut Cursor,
        references: &mut References,
    ) -> Parsed<i32> {
        let after = |prefix, name: &str| name.strip_prefix(prefix)?.parse().ok();
        let channel = |name: &str| Channel::from_name(name).map(|channel| channel.number().into());
        let usual = match kind {
            Immediate::Channel => {
                let named = |name: &str| after("ch", name).or_else(|| channel(name));
                return narrow(self.numbered(cursor, "a channel", named)?);
            }
            Immediate::Spr => {
                return narrow(self.numbered(cursor, "a register", |name| after("sp", name))?);
            }
            Immediate::ScaleToInt | Immediate::ScaleToFloat | Immediate::StopCode => {
                return narrow(self.number(cursor)?);
            }
            Immediate::S7 | Immediate::U7 => RelocationKind::Addr7,
            Immediate::S10 => RelocationKind::Addr10I,
            Immediate::S16 => RelocationKind::Addr16I,
            Immediate::U16 => RelocationKind::Addr16X,
            Immediate::U18 => RelocationKind::Addr18,
            Immediate::Quadwords => RelocationKind::Addr10,
            Immediate::Absolute => RelocationKind::Addr16,
            Immediate::Relative => RelocationKind::Rel16,
        };
        if cursor.peek() == Some('$') {
            return Err(cursor.expected("an immediate"));
        }
        let value = self.expression(cursor)?;
        let relocation = match cursor.accept("@").then(|| cursor.word()) {
            None => usual,
            Some("h" | "H") => RelocationKind::Addr16Hi,
            Some("l" | "L") => RelocationKind::Addr16Lo,
            Some(other) => return Err(format!("expected `@h` or `@l`, found `@{other}`")),
        };
        match (value, relocation) {
            (Value::Pending, _) => Ok(0),
            (Value::Number(number), RelocationKind::Addr16Hi) => Ok((number >> 16) as u16 as i32),
            (Value::Number(number), RelocationKind::Addr16Lo) => Ok(number as u16 as i32),
            (Value::Number(number), _) => narrow(number),
            (Value::Address(address), _) => {
                references.push((relocation, address));
                Ok(0)
            }
        }
    }
}

/// A number as 32 bits, so that 0xffffffff is -1.
fn narrow(number: i64) -> Parsed<i32> {
    let word = i32::try_from(number).or(u32::try_from(number).map(u32::cast_signed));
    word.map_err(|_| format!("{number} does not fit in 32 bits"))
}
