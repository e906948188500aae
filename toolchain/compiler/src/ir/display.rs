//! Legal IR as text, for people and for tests. Constants are written where they are used.

use std::fmt::{self, Display, Formatter};

use super::legal::{Access, Constant, Edge, Function, Module, Op, Terminator, Ty, Value};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for data in &self.data {
            let name = &self.symbols[data.symbol].name;
            writeln!(f, "data {name}: {} bytes, align {}", data.size, data.align)?;
        }
        for alias in &self.aliases {
            let [name, target] = [alias.symbol, alias.target].map(|id| &self.symbols[id].name);
            writeln!(f, "alias {name} = {target}+{}", alias.offset)?;
        }
        let print = |function| {
            Printer {
                module: self,
                function,
            }
            .fmt(f)
        };
        self.functions.iter().try_for_each(print)
    }
}

struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "function {}",
            self.module.symbols[self.function.symbol].name
        )?;
        for (id, block) in self.function.blocks.iter() {
            writeln!(f, "{id:?}({}):", self.list(&block.params))?;
            for &value in &block.body {
                let definition = &self.function.values[value];
                let op = self.op(&definition.op);
                match definition.ty {
                    Some(_) => writeln!(f, "    {} = {op}", self.value(value))?,
                    None => writeln!(f, "    {op}")?,
                }
            }
            writeln!(f, "    {}", self.terminator(&block.terminator))?;
        }
        Ok(())
    }
}

impl Printer<'_> {
    fn value(&self, value: Value) -> String {
        let plus = |offset| {
            if offset == 0 {
                String::new()
            } else {
                format!("{offset:+}")
            }
        };
        match self.function.constant(value) {
            None if self.function.values[value].ty == Some(Ty::Quad) => format!("{value:?}q"),
            None => format!("{value:?}"),
            Some(Constant::Undefined) => "undefined".to_owned(),
            Some(Constant::Word(word)) if i16::try_from(word as i32).is_ok() => {
                (word as i32).to_string()
            }
            Some(Constant::Word(word)) => format!("{word:#x}"),
            Some(Constant::Quad(quad)) => format!("{quad:#034x}"),
            Some(Constant::Symbol(symbol, offset)) => {
                format!("@{}{}", self.module.symbols[symbol].name, plus(offset))
            }
            Some(Constant::Slot(slot, offset)) => format!("{slot:?}{}", plus(offset)),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values
            .iter()
            .map(|&value| self.value(value))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn access(&self, access: &Access) -> String {
        let mut text = format!(
            "{} [{}{:+}]",
            access.size,
            self.value(access.base),
            access.offset
        );
        if let Some(position) = access.position {
            text += &format!(" at {position}");
        }
        text + if access.owns_quadword { " alone" } else { "" }
            + if access.volatile { " volatile" } else { "" }
    }

    fn op(&self, op: &Op) -> String {
        let mut operands = Vec::new();
        op.for_each_operand(|value| operands.push(value));
        let name = match op {
            Op::Load(access) => return format!("load{}", self.access(access)),
            Op::Store(access, value) => {
                return format!("store{}, {}", self.access(access), self.value(*value));
            }
            Op::Call(call) => {
                let (args, results) = (self.list(&call.args), self.list(&call.results));
                return format!("call {}({args}) -> ({results})", self.value(call.callee));
            }
            Op::Binary(op, ..) => format!("{op:?}").to_lowercase(),
            Op::Spu(mnemonic, _) => format!("spu.{mnemonic}"),
            Op::VolatileSpu(mnemonic, _) => format!("volatile spu.{mnemonic}"),
            Op::Use(_) => "use".to_owned(),
            Op::Select { .. } => "select".to_owned(),
            Op::Reinterpret(_) => "reinterpret".to_owned(),
            Op::StackAllocate(_) => "StackAllocate".to_owned(),
            Op::StackRestore(_) => "StackRestore".to_owned(),
            _ => return format!("{op:?}"),
        };
        format!("{name} {}", self.list(&operands))
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let edge = |edge: &Edge| format!("{:?}({})", edge.block, self.list(&edge.args));
        match terminator {
            Terminator::Jump(target) => format!("jump {}", edge(target)),
            Terminator::Branch {
                condition,
                nonzero,
                zero,
                ..
            } => {
                format!(
                    "branch {}, {}, {}",
                    self.value(*condition),
                    edge(nonzero),
                    edge(zero)
                )
            }
            Terminator::Table { index, targets } => {
                format!("table {}, {targets:?}", self.value(*index))
            }
            Terminator::Return(values) => format!("return ({})", self.list(values)),
            Terminator::Trap => "trap".to_owned(),
            Terminator::Unreachable => "unreachable".to_owned(),
        }
    }
}
