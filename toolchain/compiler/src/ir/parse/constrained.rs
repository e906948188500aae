//! The floating point of `#pragma STDC FENV_ACCESS ON`, which is read as the ordinary operations.
//! Clang has not folded them, and the SPU's instructions follow its rounding mode in any case.

use super::{Parser, Token};
use crate::ir::llvm::{BinaryOp, CastOp, Op, Operand, Predicate};
use crate::ir::{Error, Result};

impl Parser<'_> {
    /// The arguments of `llvm.experimental.constrained.NAME`, as the operation that it stands for.
    pub(super) fn constrained_operation(&mut self, name: &str) -> Result<Op> {
        let start = self.position;
        let args = self.arguments()?;
        let operand = |index: usize| match args.get(index) {
            Some(arg) => Ok(arg.operand.clone()),
            None => Err(Error::new(format!("`{name}` lacks an operand"))),
        };
        let predicate = self.tokens[start..self.position]
            .iter()
            .find_map(|token| match token.0 {
                Token::Text(text) => Predicate::from_keyword(text, true),
                _ => None,
            });
        let keyword = name.split('.').next().unwrap_or(name);
        Ok(if let Some(predicate) = predicate {
            Op::Compare(predicate, operand(0)?, operand(1)?)
        } else if let Some(op) = BinaryOp::from_keyword(keyword) {
            Op::Binary(op, operand(0)?, operand(1)?)
        } else if let Some(op) = CastOp::from_keyword(keyword) {
            Op::Cast(op, operand(0)?)
        } else {
            Op::Call(
                Operand::Global(self.global_id(&format!("llvm.{name}"))),
                args,
            )
        })
    }
}
