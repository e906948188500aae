//! Inline assembly without instructions, which programs use to hide things from the optimiser.

use super::function::Lowerer;
use super::shape::Held;
use crate::ir::legal::Op;
use crate::ir::llvm::Argument;
use crate::ir::{Error, Result, Type};

impl Lowerer<'_> {
    /// A barrier. Each result is the input that is tied to it, if there is one.
    pub fn assembly(
        &mut self,
        ty: &Type,
        text: &str,
        constraints: &str,
        args: &[Argument],
    ) -> Result<Held> {
        let is_blank = |line: &str| line.trim().is_empty() || line.trim().starts_with('#');
        if !text.lines().all(is_blank) {
            return Err(Error::unsupported(format_args!(
                "the inline assembly `{:.40}` (use <spu_intrinsics.h> or a .s file)",
                text.trim()
            )));
        }
        self.builder.emit(None, Op::Barrier);

        let zero = self.zero(ty);
        let mut results = if ty.is_aggregate() {
            self.builder.members(&zero)
        } else {
            vec![zero]
        };
        let constraints: Vec<&str> = constraints
            .split(',')
            .filter(|c| !c.starts_with('~'))
            .collect();
        let is_result =
            |constraint: &&&str| constraint.starts_with('=') && !constraint.contains('*');
        let inputs = constraints
            .iter()
            .filter(|constraint| !is_result(constraint));
        for (constraint, arg) in inputs.zip(args) {
            let tied = constraint
                .split('|')
                .next()
                .and_then(|first| first.parse().ok());
            let Some(earlier) = tied.and_then(|index: usize| constraints.get(..index)) else {
                continue;
            };
            if let Some(result) = results.get_mut(earlier.iter().filter(is_result).count()) {
                *result = self.value(&arg.operand)?;
            }
        }
        if ty.is_aggregate() {
            self.builder.join(ty, &results)
        } else {
            Ok(results.remove(0))
        }
    }
}
