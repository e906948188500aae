//! What an MPI call does to the program's memory, as the table of calls describes it.

use std::rc::Rc;

use moc_calls::{Access, Argument, Call, Role, abi};
use moc_compiler::ir::llvm;

use super::flow::Frame;
use super::{MOST_RANKS, Process};
use crate::context::Point;
use crate::datatypes;
use crate::numbers::{Numbers, Range};
use crate::program::Symbol;
use crate::shape::is_scalar_result;
use crate::value::{Thing, Value};

const STATUS_SIZE: i64 = 4 * abi::MPI_F_STATUS_SIZE as i64;

impl Process<'_> {
    pub(super) fn call_mpi(
        &mut self,
        frame: &mut Frame,
        point: Point,
        (callee, call): (Symbol, &Call),
        operands: &[llvm::Argument],
        values: &[Value],
    ) -> Value {
        let pointer_size = self.program.target(callee).pointer_size();
        let mut seen = values.to_vec();
        seen.resize(call.arguments.len(), Value::unknown());
        for (index, (argument, address)) in call.arguments.iter().zip(values).enumerate() {
            let access = call.access(argument);
            let size = match argument.base_type() {
                "int" => 4,
                "MPI_Count" | "MPI_Offset" => 8,
                _ => pointer_size,
            };
            if is_scalar_result(argument) {
                let variable = frame.variable(&operands[index].operand.value);
                let old = match variable {
                    _ if !access.reads() => Value::default(),
                    Some(variable) => Value::clone(&frame.variables[variable]),
                    None => self.memory.load(point.context, address, size),
                };
                let new = self.result(point, call, argument, values, &old);
                match variable {
                    Some(variable) => frame.variables[variable] = Rc::new(new),
                    None if new == old => {}
                    None => self.memory.store(address, size, &new),
                }
                if access.reads() && argument.role() != Role::Other {
                    seen[index] = old;
                }
            } else if argument.role() == Role::Buffer && argument.kind != "plain" {
                self.transfer(point, call, argument, values, address);
            } else if argument.role() == Role::Datatype && argument.is_pointer() && !access.writes()
                || argument.kind.ends_with("requests")
            {
                // Requests become `MPI_REQUEST_NULL`, which is of no interest.
                let all = address.clone().advanced(Range::new(0, i64::MAX), 1);
                seen[index] = self.memory.load(point.context, &all, size);
            } else {
                match argument.kind {
                    "status" | "status_out" => {
                        self.memory.store(address, STATUS_SIZE, &Value::unknown())
                    }
                    "statuses" | "array_out" | "text" => {
                        self.memory.store(address, i64::MAX, &Value::unknown())
                    }
                    _ if argument.declaration.starts_with("const ")
                        && argument.base_type() != "void" => {}
                    _ => self.memory.escape(address),
                }
            }
        }
        let known = self.visits.entry((point, callee)).or_default();
        known.resize(seen.len(), Value::default());
        known
            .iter_mut()
            .zip(&seen)
            .for_each(|(known, seen)| _ = known.join(seen));
        Value::unknown()
    }

    /// What the call leaves in a variable that held `old`.
    fn result(
        &self,
        point: Point,
        call: &Call,
        argument: &Argument,
        values: &[Value],
        old: &Value,
    ) -> Value {
        let is_world = values.first().is_some_and(|comm| {
            let others = [abi::MPI_COMM_WORLD, abi::MPI_COMM_NULL].map(|it| Range::only(it as i64));
            !comm.is_empty()
                && comm.things.iter().all(|it| matches!(it.0, Thing::World(_)))
                && Numbers::from_iter(others).includes(&comm.numbers)
        });
        let is_duplicate = call.name.contains("_dup") || call.name.contains("_idup");
        match (argument.role(), call.name.as_str()) {
            (Role::Communicator, _) if call.frees_communicator() => {
                (abi::MPI_COMM_NULL as i64).into()
            }
            (Role::Communicator, _) if call.makes_communicator() => {
                let mut made = Value::from(abi::MPI_COMM_NULL as i64);
                made.join(&match is_world && is_duplicate {
                    true => Thing::World(point).into(),
                    false => Thing::Handle(point).into(),
                });
                made
            }
            (Role::Datatype, "Type_free") => (abi::MPI_DATATYPE_NULL as i64).into(),
            (Role::Datatype, "Type_commit") => old.clone(),
            (Role::Datatype, _) if argument.name == "newtype" => Thing::Handle(point).into(),
            (Role::Request | Role::Message, _) if call.access(argument).reads() => old.clone(),
            (Role::Request | Role::Message, _) | (Role::Operator, "Op_create" | "Op_create_c") => {
                Thing::Handle(point).into()
            }
            (Role::Operator, "Op_free") => (abi::MPI_OP_NULL as i64).into(),
            (Role::Other, "Comm_rank") if is_world => self.ranks.into(),
            (Role::Other, "Comm_size") if is_world => {
                Range::new(self.ranks.low + 1, MOST_RANKS).into()
            }
            (Role::Other, "Comm_rank") => Range::new(0, MOST_RANKS - 1).into(),
            (Role::Other, "Comm_size") => Range::new(1, MOST_RANKS).into(),
            _ => Value::unknown(),
        }
    }

    /// What is sent may come back, so the addresses in it escape. What is received may be anything.
    fn transfer(
        &mut self,
        point: Point,
        call: &Call,
        buffer: &Argument,
        values: &[Value],
        address: &Value,
    ) {
        let part = |index: usize| {
            let name = buffer.parts.get(index)?;
            values.get(call.arguments.iter().position(|it| it.name == *name)?)
        };
        let size = || {
            let count = part(0)?.integers(64).hull()?.high;
            Some(datatypes::most_bytes(part(1)?)?.saturating_mul(count.max(0)))
        };
        // Only these have one block, whose extent is known if its datatype is predefined.
        let is_one_block = matches!(buffer.kind, "data" | "room") && !call.is_persistent()
            || call.is_collective() && buffer.parts.first() == Some(&"count");
        let (start, size) = match size().filter(|_| is_one_block) {
            Some(size) => (address.clone(), size),
            None => (address.clone().advanced(Range::ALL, 1), i64::MAX),
        };
        let sent = self.memory.load(point.context, &start, size);
        self.memory.escape(&sent);
        if call.access(buffer) != Access::Read {
            self.memory.store(&start, size, &Value::unknown());
        }
    }
}
