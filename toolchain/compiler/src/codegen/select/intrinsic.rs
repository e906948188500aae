//! Operations that name an SPU instruction. They may come straight from the program, so their
//! operands are checked against the instruction table.

use moc_isa::{Class, Field, Immediate, Op as Spu, Operand};

use super::Selector;
use crate::codegen::alias::Place;
use crate::codegen::mir::{Effect, Imm, Inst, Opcode, Reg};
use crate::ir::legal::{Constant, Value};

/// One operand that the program supplies.
#[derive(Clone, Copy)]
pub enum Wanted {
    Register(Field),
    Immediate(Immediate),
}

/// The operands of `op` in the assembler's order, with a target that is also read at the end.
pub fn wanted_operands(op: Spu) -> Vec<Wanted> {
    let spec = op.spec();
    let has_result = !spec.writes.is_empty();
    let mut wanted = Vec::new();
    for &operand in spec.operands {
        if let Operand::Imm(kind) | Operand::Offset(kind) = operand {
            wanted.push(Wanted::Immediate(kind));
        }
        let is_source = |field: &Field| spec.reads.contains(field) && !spec.writes.contains(field);
        wanted.extend(operand.field().filter(is_source).map(Wanted::Register));
    }
    if has_result && spec.reads.contains(&Field::T) {
        wanted.push(Wanted::Register(Field::T));
    }
    wanted
}

/// What limits the movement of `op`, or `None` if it would take control from the compiled code.
fn effect_of(op: Spu) -> Option<Effect> {
    let has_result = !op.spec().writes.is_empty();
    Some(match (op, op.class()) {
        (Spu::Orx, _) => Effect::Pure,
        (Spu::Fscrrd | Spu::Fscrwr, _) => Effect::Boundary,
        (Spu::Stop | Spu::Stopd | Spu::Sync | Spu::Dsync, _) => Effect::Barrier,
        (_, Class::Branch | Class::Hint) => return None,
        (_, Class::LoadStore) if has_result => Effect::Load(Place::ANYWHERE),
        (_, Class::LoadStore) => Effect::Store(Place::ANYWHERE),
        (_, Class::Channel) => Effect::Barrier,
        _ if has_result => Effect::Pure,
        _ => Effect::Barrier,
    })
}

/// Whether `op` does nothing but compute its result from its operands.
pub fn is_pure(op: Spu) -> bool {
    effect_of(op) == Some(Effect::Pure)
}

impl Selector<'_> {
    pub(super) fn intrinsic(
        &mut self,
        mnemonic: &str,
        operands: &[Value],
        is_volatile: bool,
    ) -> Result<Option<Reg>, String> {
        if mnemonic == "syncc" {
            self.ordered(Inst::new(Opcode::SyncChannels, &[], Imm::None));
            return Ok(None);
        }
        let op = Spu::from_mnemonic(mnemonic)
            .ok_or_else(|| format!("the SPU has no instruction `{mnemonic}`"))?;
        let effect = effect_of(op)
            .ok_or_else(|| format!("`{mnemonic}` directs branches, so it is not an intrinsic"))?;
        let effect = match effect {
            Effect::Pure | Effect::Load(_) | Effect::Store(_) if is_volatile => Effect::Barrier,
            _ => effect,
        };
        let wanted = wanted_operands(op);
        if wanted.len() != operands.len() {
            let (wanted, given) = (wanted.len(), operands.len());
            return Err(format!("`{mnemonic}` takes {wanted} operands, not {given}"));
        }
        if let (Effect::Pure, [Field::A, Field::B], &[a, b]) = (effect, op.spec().reads, operands) {
            return Ok(Some(self.fold(op, a, b)));
        }

        let mut inst = Inst::spu(op, &[], Imm::None).with_effect(effect);
        let mut registers = Vec::new();
        for (wanted, &operand) in wanted.into_iter().zip(operands) {
            match wanted {
                Wanted::Register(field) => registers.push((field, self.reg(operand))),
                Wanted::Immediate(kind) => inst.imm = self.immediate(op, kind, operand)?,
            }
        }
        registers.sort_by_key(|(field, _)| op.spec().reads.iter().position(|read| read == field));
        inst.sources = registers.into_iter().map(|(_, reg)| reg).collect();

        let result = (!op.spec().writes.is_empty()).then(|| self.function.new_reg());
        inst.results.extend(result);
        if inst.is_pure() {
            self.body.push(inst);
        } else {
            self.ordered(inst);
        }
        Ok(result)
    }

    fn immediate(&self, op: Spu, kind: Immediate, value: Value) -> Result<Imm, String> {
        use Immediate::{Absolute, Relative, U18};
        match (self.source.constant(value), kind) {
            (Some(Constant::Word(word)), _) => {
                let imm = word as i32;
                let instruction = moc_isa::Instruction {
                    imm,
                    ..moc_isa::Instruction::new(op)
                };
                instruction.encode().map_err(|error| error.to_string())?;
                Ok(Imm::Number(imm))
            }
            (Some(Constant::Symbol(symbol, offset)), Absolute | Relative | U18) => {
                Ok(Imm::Symbol(symbol, offset))
            }
            _ => Err(format!(
                "the immediate operand of `{}` is not a constant",
                op.mnemonic()
            )),
        }
    }
}
