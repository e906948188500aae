//! Calls, and the few functions of the C library whose effect is known.

use moc_compiler::ir::Type;
use moc_compiler::ir::llvm::{Argument, Operand};

use super::Process;
use super::flow::Frame;
use crate::context::Point;
use crate::memory::Object;
use crate::program::Symbol;
use crate::value::{Thing, Value};

/// Functions that keep no address that they are given, and write nothing that the program reads.
const HARMLESS: &[&str] = &[
    "free",
    "puts",
    "fputs",
    "strlen",
    "strcmp",
    "strncmp",
    "memcmp",
    "atoi",
    "atol",
    "atof",
    "__assert_fail",
];

impl Process<'_> {
    pub(super) fn call(
        &mut self,
        frame: &mut Frame,
        point: Point,
        callee: &Operand,
        arguments: &[Argument],
    ) -> Value {
        let values: Vec<_> = arguments
            .iter()
            .map(|it| self.operand(frame, &it.operand))
            .collect();
        let callee = self.value(frame, &Type::WORD, callee);
        let function = |it: &(Thing, _)| match it.0 {
            Thing::Function(symbol) => Some(symbol),
            _ => None,
        };
        let mut functions: Vec<_> = callee.things.iter().filter_map(function).collect();
        let mut result = Value::default();
        if callee.is_wild() {
            // The program's own functions that it may be are run with unknown arguments anyway.
            self.wild_callers.insert(point.context);
            let fits = |it: &&Symbol| {
                self.program
                    .mpi_call(**it)
                    .is_some_and(|it| it.arguments.len() == values.len())
            };
            functions.extend(self.memory.escaped_functions.iter().filter(fits));
            result = self.call_unknown(&values);
        }
        for function in functions {
            result.join(&match self.program.mpi_call(function) {
                Some(call) => self.call_mpi(frame, point, (function, call), arguments, &values),
                None if self.program.body(function).is_some() => {
                    self.enter(point, function, &values)
                }
                None => self.call_library(point, &self.program.global(function).name, &values),
            });
        }
        result
    }

    fn call_library(&mut self, point: Point, name: &str, values: &[Value]) -> Value {
        // Such as `llvm.memcpy.p0.p0.i64`.
        let intrinsic = name
            .strip_prefix("llvm.")
            .and_then(|it| it.split('.').next());
        let most = |size: &Value| match size.integers(64).hull() {
            Some(range) if range.low >= 0 => range.high,
            _ => i64::MAX,
        };
        let fresh = Value::from(Thing::Address(Object::Allocated(point)));
        match (intrinsic.unwrap_or(name), values) {
            ("malloc" | "aligned_alloc" | "memalign", _) => {}
            ("calloc", _) => self.memory.store(&fresh, i64::MAX, &0.into()),
            ("realloc", [old, _]) => self.memory.copy(point.context, &fresh, old, i64::MAX),
            ("memcpy" | "memmove", [to, from, size, ..]) => {
                self.memory.copy(point.context, to, from, most(size));
                return to.clone();
            }
            ("memset", [to, byte, size, ..]) => {
                let filling = if *byte == 0.into() {
                    0.into()
                } else {
                    Value::unknown()
                };
                self.memory.store(to, most(size), &filling);
                return to.clone();
            }
            ("expect" | "threadlocal", [value, ..]) => return value.clone(),
            (name, _) if HARMLESS.contains(&name) => return Value::unknown(),
            _ => return self.call_unknown(values),
        }
        let mut result = Value::from(0);
        result.join(&fresh);
        result
    }

    pub(super) fn call_unknown(&mut self, values: &[Value]) -> Value {
        values.iter().for_each(|it| self.memory.escape(it));
        Value::unknown()
    }
}
