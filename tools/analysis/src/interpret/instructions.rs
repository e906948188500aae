//! What each instruction does to sets of values. One that is not understood may give anything, and
//! the addresses among its operands escape.

use std::rc::Rc;

use moc_compiler::ir::Type;
use moc_compiler::ir::llvm::{CastOp, Instruction, Limbs, Op, Operand, Predicate, Typed};

use super::Process;
use super::flow::Frame;
use crate::context::Point;
use crate::memory::Object;
use crate::numbers::{Numbers, Range};
use crate::program::Symbol;
use crate::value::{Thing, Value};

/// The value of a number in the IR.
pub fn literal(ty: &Type, limbs: &Limbs) -> Value {
    let bits = limbs
        .iter()
        .rev()
        .fold(0, |high: i64, &it| high << 32 | i64::from(it));
    match *ty {
        Type::Int(1) => bits.into(),
        Type::Int(width @ ..=64) => (bits << (64 - width) >> (64 - width)).into(),
        _ => Value::unknown(),
    }
}

pub fn negated(predicate: Predicate) -> Predicate {
    predicate ^ (Predicate::LESS | Predicate::EQUAL | Predicate::GREATER)
}

/// The same relation, with its operands exchanged.
pub fn swapped(predicate: Predicate) -> Predicate {
    match predicate.contains(Predicate::LESS) == predicate.contains(Predicate::GREATER) {
        true => predicate,
        false => predicate ^ (Predicate::LESS | Predicate::GREATER),
    }
}

fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Int(..=64))
}

impl Process<'_> {
    pub(super) fn operand(&mut self, frame: &Frame, operand: &Typed) -> Value {
        self.value(frame, &operand.ty, &operand.value)
    }

    pub(super) fn value(&mut self, frame: &Frame, ty: &Type, operand: &Operand) -> Value {
        match operand {
            Operand::Local(local) => frame.results[*local].value.clone(),
            _ => self.constant(frame.function, ty, operand),
        }
    }

    /// The value of a constant in the unit of `owner`.
    pub(super) fn constant(&mut self, owner: Symbol, ty: &Type, operand: &Operand) -> Value {
        match operand {
            Operand::Global(id) => self.address(Symbol { id: *id, ..owner }),
            Operand::Bits(limbs) => literal(ty, limbs),
            Operand::Zero => 0.into(),
            Operand::Expression(it) => {
                self.compute(it, |process, it| process.constant(owner, &it.ty, &it.value))
            }
            Operand::Members(members) => members.iter().fold(Value::unknown(), |mut all, it| {
                all.join(&self.constant(owner, &it.ty, &it.value));
                all
            }),
            Operand::Local(_) | Operand::Undefined | Operand::Bytes(_) => Value::unknown(),
        }
    }

    pub(super) fn execute(
        &mut self,
        frame: &mut Frame,
        point: Point,
        instruction: &Instruction,
    ) -> Value {
        match &instruction.op {
            Op::Allocate(..) => Thing::Address(Object::Allocated(point)).into(),
            Op::Load(address) => match frame.variable(&address.value) {
                Some(variable) => Value::clone(&frame.variables[variable]),
                None => {
                    let address = self.operand(frame, address);
                    self.memory
                        .load(point.context, &address, instruction.ty.size().into())
                }
            },
            Op::Store(stored, address) => {
                let value = self.operand(frame, stored);
                match frame.variable(&address.value) {
                    Some(variable) => frame.variables[variable] = Rc::new(value),
                    None => {
                        let address = self.operand(frame, address);
                        self.memory.store(&address, stored.ty.size().into(), &value);
                    }
                }
                Value::default()
            }
            Op::Call(callee, arguments) => self.call(frame, point, callee, arguments),
            _ => self.compute(instruction, |process, it| process.operand(frame, it)),
        }
    }

    /// The result of an instruction that may also be a constant expression.
    fn compute(
        &mut self,
        instruction: &Instruction,
        mut get: impl FnMut(&mut Self, &Typed) -> Value,
    ) -> Value {
        let (bits, is_whole) = (instruction.ty.bits(), is_integer(&instruction.ty));
        let mut integers = |process: &mut Self, operand: &Typed| {
            let value = get(process, operand);
            process.memory.escape(&value);
            value.integers(operand.ty.bits())
        };
        match &instruction.op {
            Op::Binary(op, a, b) if is_whole => integers(self, a)
                .apply(*op, &integers(self, b), bits)
                .into(),
            Op::Compare(predicate, a, b) if is_integer(&a.ty) => {
                let [a, b] = [a, b].map(|it| get(self, it).integers(it.ty.bits()));
                let outcomes = (0..).zip([negated(*predicate), *predicate]);
                let possible = outcomes.filter(|it| !a.satisfying(it.1, &b).is_empty());
                possible
                    .map(|it| Range::only(it.0))
                    .collect::<Numbers>()
                    .into()
            }
            Op::Compare(..) => Value::unknown(),
            Op::Cast(_, from) if is_whole && from.ty == instruction.ty => get(self, from),
            Op::Cast(op, from) if is_whole && is_integer(&from.ty) => {
                let (numbers, from) = (integers(self, from), from.ty.bits());
                match op {
                    CastOp::Signed if from == 1 => Range::new(-1, 0).into(),
                    CastOp::Unsigned
                        if from < bits && numbers.touches(Range::new(i64::MIN, -1)) =>
                    {
                        Range::new(0, i64::MAX >> (63 - from)).into()
                    }
                    _ => numbers.wrapped(bits).into(),
                }
            }
            Op::Select(parts) => {
                let outcomes = get(self, &parts[0]).integers(1);
                let mut chosen = Value::default();
                for (other, part) in (0..).zip(&parts[1..]) {
                    if !outcomes.is_only(other) {
                        chosen.join(&get(self, part));
                    }
                }
                chosen
            }
            Op::ElementAddress(pointee, base, indices) => {
                let (mut address, mut ty) = (get(self, base), pointee);
                for (depth, index) in indices.iter().enumerate() {
                    let index = get(self, index).integers(index.ty.bits());
                    let index = index.hull().unwrap_or(Range::ALL);
                    address = match ty {
                        Type::Struct(layout) if depth > 0 => {
                            let (offset, field) = &layout.fields[index.low as usize];
                            ty = field;
                            address.advanced(Range::only((*offset).into()), 1)
                        }
                        Type::Array(_, element) | Type::Vector(_, element) if depth > 0 => {
                            ty = element;
                            address.advanced(index, ty.size().into())
                        }
                        _ => address.advanced(index, ty.size().into()),
                    };
                }
                address
            }
            op => {
                for operand in op.operands() {
                    let value = get(
                        self,
                        &Typed {
                            ty: Type::Void,
                            value: operand.clone(),
                        },
                    );
                    self.memory.escape(&value);
                }
                Value::unknown()
            }
        }
    }
}
