//! The walk over a function's blocks, instructions and operands.

use std::collections::HashMap;

use super::aliases::Aliases;
use super::builder::Builder;
use super::call::returns_in_place;
use super::control::percent_of_first;
use super::finish::finish;
use super::memory::Address;
use super::operand::shuffle_picks;
use super::shape::{Held, check_holdable, check_type};
use super::symbols::Symbols;
use super::words::Facts;
use crate::ir::legal::{self, BlockId, Goal, SymbolId, Terminator, Value};
use crate::ir::llvm::{
    Attributes, Flags, Function, Instruction, Label, Local, Module, Op, Operand, Typed,
};
use crate::ir::{Error, Id, Result, Table, Type, cfg};

/// The state of the walk.
pub struct Lowerer<'a> {
    pub source: &'a Module,
    pub builder: Builder<'a>,
    /// The first legal block of each LLVM block that a branch may reach.
    pub blocks: Table<Label, Option<BlockId>>,
    /// The LLVM block being lowered.
    pub label: Label,
    /// [`Flags::OWN_CONVENTION`], if the function has it.
    pub convention: Flags,
    /// Whether it returns a structure through the caller's pointer, whatever its size.
    pub returns_in_place: bool,
    /// The address and size of a structure that is loaded into registers on return.
    pub result_place: Option<(Value, usize)>,
    /// The addresses of the variables that share a slot.
    pub shared_places: HashMap<Local, Value>,
    pub locals: Table<Local, Option<Held>>,
    pub aliases: Aliases<'a>,
}

pub fn lower(
    source: &Module,
    symbols: &mut Symbols,
    id: SymbolId,
    function: &Function,
) -> Result<legal::Function> {
    let attributes = &source.globals[id].attributes;
    if attributes.flags.contains(Flags::NAKED) {
        return Err(Error::unsupported("a naked function"));
    }
    let mut lowerer = Lowerer::new(source, symbols, id);
    lowerer.locals = vec![None; function.local_count].into();
    let calls = lowerer.builder.symbols.callers.of(source, id);
    if calls.are_cold && lowerer.builder.function.goal == Goal::Size {
        lowerer.builder.function.goal = Goal::LeastSize;
    }
    lowerer.receive_parameters(&function.params, &calls.aligns)?;
    lowerer.body(function)?;
    let mut lowered = legal::Function {
        section: attributes.section.as_deref().map(str::to_owned),
        align: attributes.align.unwrap_or(1),
        renewed_classes: lowerer.aliases.renewed(&lowerer.builder.function),
        ..lowerer.builder.function
    };
    finish(&mut lowered).map(|()| lowered)
}

impl<'a> Lowerer<'a> {
    /// Without a function's body, it can evaluate constants.
    pub fn new(source: &'a Module, symbols: &'a mut Symbols, id: SymbolId) -> Self {
        let flags = source.globals[id].attributes.flags;
        let goal = if flags.contains(Flags::UNOPTIMISED) {
            Goal::Unoptimised
        } else if flags.contains(Flags::SMALLEST) {
            Goal::LeastSize
        } else if flags.contains(Flags::SMALL) {
            Goal::Size
        } else {
            Goal::Speed
        };
        Self {
            source,
            returns_in_place: returns_in_place(flags, Some(&source.globals[id]), symbols.options),
            builder: Builder::new(symbols, id, goal),
            blocks: Table::default(),
            label: Label::new(0),
            convention: flags & Flags::OWN_CONVENTION,
            result_place: None,
            shared_places: HashMap::new(),
            locals: Table::default(),
            aliases: Aliases::none(source),
        }
    }

    /// Lowers the reachable blocks in reverse postorder, which puts definitions before their uses.
    fn body(&mut self, function: &Function) -> Result<()> {
        let exits = function
            .blocks
            .values()
            .map(|block| block.instructions.last()?.op.successors());
        let successors = exits.map(Option::unwrap_or_default).collect();
        let order = cfg::reverse_postorder(&successors);
        self.shared_places = self.share_slots(function, &successors);
        if self.builder.function.goal != Goal::Unoptimised {
            self.aliases = Aliases::find(self.source, function, &order);
        }
        self.blocks = function.blocks.filled(None);
        for &label in &order[1..] {
            let block = self.builder.new_block();
            self.blocks[label] = Some(block);
            for phi in &function.blocks[label].phis {
                check_holdable(&phi.ty)?;
                let value = self.builder.fill(&phi.ty, &mut Builder::parameter);
                self.builder.function.blocks[block]
                    .params
                    .extend(&value.registers);
                self.define(phi.result, value)?;
            }
        }
        for label in order {
            self.label = label;
            self.builder.block = self.blocks[label].unwrap_or(self.builder.block);
            for instruction in &function.blocks[label].instructions {
                let outcome = self.statement(function, instruction);
                outcome.map_err(|error| error.at_line(instruction.line))?;
            }
        }
        Ok(())
    }

    pub fn define(&mut self, local: Local, value: Held) -> Result<()> {
        match self.locals[local].replace(value) {
            None => Ok(()),
            Some(_) => Err(Error::new("a value is defined twice")),
        }
    }

    fn statement(&mut self, function: &Function, instruction: &Instruction) -> Result<()> {
        match &instruction.op {
            Op::Return(value) => {
                let value = value
                    .as_ref()
                    .map_or(Ok(Held::void()), |value| self.value(value))?;
                check_type(&function.result, &value.ty)?;
                self.return_value(&value, function.result_attributes.flags)?;
            }
            &Op::Jump(target) => {
                let edge = self.edge(function, target)?;
                self.builder.terminate(Terminator::Jump(edge));
            }
            Op::Branch(condition, first, second) => {
                let condition = self.value(condition)?.expect(&Type::BOOL)?;
                let (first, second) = (self.edge(function, *first)?, self.edge(function, *second)?);
                let percent = percent_of_first(&instruction.attributes.weights);
                self.builder.branch(condition, first, second, percent);
            }
            Op::Switch(value, default, cases) => {
                let value = self.value(value)?;
                let value = self.builder.int(&value)?;
                let weights = &instruction.attributes.weights;
                self.switch(function, &value, *default, cases, weights)?;
            }
            Op::Unreachable => self.builder.terminate(Terminator::Unreachable),
            _ => {
                let value = self.evaluate(instruction)?;
                let promised = match instruction.op {
                    Op::Call(..) => instruction.attributes.align,
                    _ => instruction.attributes.loaded_align,
                };
                if let (Some(align), Ok(pointer)) = (promised, value.expect(&Type::WORD)) {
                    self.builder.assume(pointer, Facts::with_zeros(align - 1));
                }
                instruction
                    .result
                    .map_or(Ok(()), |local| self.define(local, value))?;
            }
        }
        Ok(())
    }

    pub fn evaluate(&mut self, instruction: &Instruction) -> Result<Held> {
        let Instruction {
            ty, op, attributes, ..
        } = instruction;
        let flags = attributes.flags;
        check_holdable(ty)?;
        let result = match op {
            Op::Binary(op, a, b) => {
                let [a, b] = self.values([a, b])?;
                self.builder.arithmetic(*op, flags, a, b)?
            }
            Op::Negate(value) => self
                .value(value)
                .and_then(|value| self.builder.negation(value))?,
            Op::Compare(predicate, a, b) => {
                let [a, b] = self.values([a, b])?;
                self.builder.comparison(*predicate, flags, a, b)?
            }
            Op::Cast(op, value) => self
                .value(value)
                .and_then(|value| self.builder.cast(*op, &value, ty))?,
            Op::Select(operands) => {
                let [condition, a, b] = self.values(operands.each_ref())?;
                self.builder.selection(condition, a, b)?
            }
            Op::Freeze(Typed {
                value: Operand::Undefined,
                ..
            }) => self.builder.zero(ty),
            Op::Freeze(value) => self.value(value)?,
            Op::ElementAddress(pointee, base, indices) => {
                let operands = [base]
                    .into_iter()
                    .chain(indices)
                    .map(|operand| self.value(operand));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                self.builder
                    .by_element(ty, &operands, |builder, _, operands| {
                        builder.element_address(pointee, &operands[0], &operands[1..])
                    })?
            }
            Op::ExtractValue(whole, path) => {
                let whole = self.value(whole)?;
                path.iter().fold(whole, |part, &index| {
                    self.builder.members(&part).swap_remove(index as usize)
                })
            }
            Op::InsertValue(whole, part, path) => {
                let [whole, part] = self.values([whole, part])?;
                self.insert_value(&whole, part, path)?
            }
            Op::ExtractElement(vector, index) => {
                let [vector, index] = self.values([vector, index])?;
                self.builder.extract_element(&vector, &index)?
            }
            Op::InsertElement(operands) => {
                let [vector, element, index] = self.values(operands.each_ref())?;
                self.builder.insert_element(&vector, &element, &index)?
            }
            Op::Shuffle(operands) => {
                let [a, b] = self.values([&operands[0], &operands[1]])?;
                self.builder
                    .shuffle_vectors(ty, &a, &b, &shuffle_picks(&operands[2])?)?
            }
            Op::Allocate(element, count) => self.allocate(instruction, element, count)?,
            Op::Load(pointer) => {
                let address = self.address(pointer, ty, attributes)?;
                self.builder.load(address, ty)
            }
            Op::Store(value, pointer) => {
                let (address, value) = (
                    self.address(pointer, &value.ty, attributes)?,
                    self.value(value)?,
                );
                self.builder.store(address, &value);
                Held::void()
            }
            Op::Modify(operation, pointer, operand) => {
                let (address, operand) =
                    (self.address(pointer, ty, attributes)?, self.value(operand)?);
                self.modify(operation, address, operand)?
            }
            Op::CompareExchange(operands) => {
                let [expected, new] = self.values([&operands[1], &operands[2]])?;
                let address = self.address(&operands[0], &new.ty, attributes)?;
                self.compare_exchange(ty, address, expected, new)?
            }
            Op::Fence => {
                self.builder.emit(None, legal::Op::Barrier);
                Held::void()
            }
            Op::Call(callee, args) => self.call(instruction, callee, args)?,
            Op::Assembly(text, constraints, args) => {
                self.assembly(ty, flags, text, constraints, args)?
            }
            Op::Return(_) | Op::Jump(_) | Op::Branch(..) | Op::Switch(..) | Op::Unreachable => {
                return Err(Error::new("a terminator has no value"));
            }
        };
        check_type(ty, &result.ty).map(|()| result)
    }

    fn insert_value(&mut self, whole: &Held, part: Held, path: &[u32]) -> Result<Held> {
        let Some((&index, rest)) = path.split_first() else {
            return Ok(part);
        };
        let mut members = self.builder.members(whole);
        members[index as usize] = self.insert_value(&members[index as usize], part, rest)?;
        self.builder.join(&whole.ty, &members)
    }

    fn address(&mut self, pointer: &Typed, ty: &Type, attributes: &Attributes) -> Result<Address> {
        let (object, mut aliasing) = self.aliases.of(&pointer.value, attributes);
        if let Some(object) = object {
            let start = self.operand(&Type::WORD, &object)?.registers[0];
            aliasing.object = self.builder.function.constant(start).map(|_| start);
        }
        let pointer = self.value(pointer)?.expect(&Type::WORD)?;
        let align = attributes.align.unwrap_or(ty.align());
        let volatile = attributes.flags.contains(Flags::VOLATILE);
        Ok(self
            .builder
            .address(pointer, align, volatile)
            .with(aliasing))
    }
}
