//! The compiled files, linked by name.
//!
//! The files may be those of several executables. So a name may have several definitions, and a
//! use of it then stands for all of them, unless its own file has one.

use std::collections::{BTreeSet, HashMap};

use moc_calls::Call;
use moc_compiler::ir::legal::{Binding, SymbolId};
use moc_compiler::ir::llvm::{Function, Global, GlobalKind, Instruction, Label, Op, Operand};

use crate::frontend::{Target, Unit};
use crate::location::Location;
use crate::shape::Shape;

/// A function or variable, as one unit declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol {
    pub unit: usize,
    pub id: SymbolId,
}

/// An instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub function: Symbol,
    pub block: Label,
    pub index: usize,
}

pub struct Program<'a> {
    pub units: &'a [Unit],
    calls: HashMap<String, &'a Call>,
    definitions: HashMap<(Target, &'a str), Vec<Symbol>>,
    shapes: HashMap<Symbol, Shape>,
}

fn is_defined(global: &Global) -> bool {
    match &global.kind {
        GlobalKind::Unknown => false,
        GlobalKind::Function(body) => body.is_some(),
        GlobalKind::Variable { initializer, .. } => initializer.is_some(),
        GlobalKind::Alias(_) => true,
    }
}

impl<'a> Program<'a> {
    pub fn link(units: &'a [Unit], calls: &'a [Call]) -> Self {
        let names = |call: &'a Call| {
            let prefixes = call.prefixes().iter();
            prefixes.map(move |prefix| (format!("{prefix}{}", call.name), call))
        };
        let mut program = Self {
            units,
            calls: calls.iter().flat_map(names).collect(),
            definitions: HashMap::new(),
            shapes: HashMap::new(),
        };
        for (symbol, global) in program.globals() {
            if is_defined(global) && global.binding != Binding::Local {
                let name = (program.target(symbol), global.name.as_str());
                program.definitions.entry(name).or_default().push(symbol);
            }
        }
        let shape = |(symbol, _)| {
            let shape = Shape::new(&program, symbol, program.body(symbol)?);
            Some((symbol, shape))
        };
        program.shapes = program.globals().filter_map(shape).collect();
        program
    }

    pub fn globals(&self) -> impl Iterator<Item = (Symbol, &'a Global)> + use<'a> {
        self.units.iter().enumerate().flat_map(|(unit, it)| {
            let globals = it.module.globals.iter();
            globals.map(move |(id, global)| (Symbol { unit, id }, global))
        })
    }

    pub fn global(&self, symbol: Symbol) -> &'a Global {
        &self.units[symbol.unit].module.globals[symbol.id]
    }

    pub fn target(&self, symbol: Symbol) -> Target {
        self.units[symbol.unit].target
    }

    pub fn body(&self, symbol: Symbol) -> Option<&'a Function> {
        match &self.global(symbol).kind {
            GlobalKind::Function(body) => body.as_ref(),
            _ => None,
        }
    }

    /// That of a function which has a body.
    pub fn shape(&self, function: Symbol) -> &Shape {
        &self.shapes[&function]
    }

    /// The definitions that a use of `symbol` may reach. There are none if it is in a library.
    pub fn resolve(&self, symbol: Symbol) -> Vec<Symbol> {
        let global = self.global(symbol);
        if is_defined(global) && global.binding != Binding::Weak {
            return vec![symbol];
        }
        let name = (self.target(symbol), global.name.as_str());
        self.definitions.get(&name).cloned().unwrap_or_default()
    }

    /// The call of the table that `symbol` names, unless the program has its own, as a tool does.
    pub fn mpi_call(&self, symbol: Symbol) -> Option<&'a Call> {
        let call = self.calls.get(&self.global(symbol).name)?;
        self.resolve(symbol).is_empty().then_some(call)
    }

    pub fn mains(&self) -> impl Iterator<Item = Symbol> {
        let is_main = |it: &(_, &Global)| it.1.name == "main" && self.body(it.0).is_some();
        self.globals().filter(is_main).map(|it| it.0)
    }

    /// The functions that the program needs, and that are neither in its files nor the system's.
    pub fn missing(&self) -> BTreeSet<&'a str> {
        let is_missing = |&(symbol, global): &(Symbol, &Global)| {
            let name = &global.name;
            matches!(global.kind, GlobalKind::Function(None))
                && !["llvm.", "__", "omp_"]
                    .iter()
                    .any(|start| name.starts_with(start))
                && !self.calls.contains_key(name)
                && !self.units[symbol.unit].system_words.contains(name)
                && [Target::Native, Target::Spe]
                    .iter()
                    .all(|&target| !self.definitions.contains_key(&(target, name)))
        };
        let names = self
            .globals()
            .filter(is_missing)
            .map(|it| it.1.name.as_str());
        let main = self.mains().next().is_none().then_some("main");
        names.chain(main).collect()
    }

    /// Every instruction of a function.
    pub fn sites(&self, function: Symbol) -> impl Iterator<Item = (Site, &'a Instruction)> {
        let blocks = self
            .body(function)
            .into_iter()
            .flat_map(|it| it.blocks.iter());
        blocks.flat_map(move |(block, it)| {
            let instructions = it.instructions.iter().enumerate();
            instructions.map(move |(index, it)| {
                (
                    Site {
                        function,
                        block,
                        index,
                    },
                    it,
                )
            })
        })
    }

    fn instruction(&self, site: Site) -> &'a Instruction {
        let body = self.body(site.function).expect("a site is in a body");
        &body.blocks[site.block].instructions[site.index]
    }

    /// Whether the instruction is a call that can reach only one function.
    pub fn is_direct_call(&self, site: Site) -> bool {
        matches!(self.instruction(site).op, Op::Call(Operand::Global(id), _)
            if self.resolve(Symbol { id, ..site.function }).len() <= 1)
    }

    pub fn location(&self, site: Site) -> Location {
        let line = self.instruction(site).line;
        self.units[site.function.unit].locations.of(line)
    }
}
