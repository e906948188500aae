//! Runs a program on sets of values, until nothing new can happen.
//!
//! A [`Process`] stands for the processes of some ranks. A context is run again whenever its
//! arguments, the result of one of its calls, or memory that it has read has grown. All of these
//! only grow, and not for ever, so it ends.

mod flow;
mod instructions;
mod library;
mod mpi;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use moc_compiler::ir::Type;
use moc_compiler::ir::legal::Binding;
use moc_compiler::ir::llvm::{GlobalKind, Operand};

pub use instructions::literal;

use crate::context::{Context, Contexts, Origin, Point};
use crate::memory::{Memory, Object};
use crate::numbers::Range;
use crate::program::{Program, Symbol};
use crate::value::{Growing, Thing, Value};

/// More than any job has, and few enough that a tag made from a rank does not seem to overflow.
const MOST_RANKS: i64 = 1 << 20;

/// The ranks below this are followed one by one, and the others together.
const SINGLE_RANKS: i64 = 4;

/// The elements of a longer array are not told apart in its first value.
const LONG_ARRAY: usize = 64;

/// The deepest that calls are followed at once. Deeper ones wait their turn.
const DEEPEST: usize = 64;

/// An MPI call that some ranks may make, with all that its arguments may be.
pub struct Visit {
    pub ranks: Range,
    pub point: Point,
    pub callee: Symbol,
    /// Where an argument is the address of handles that the call reads, these are the handles.
    pub arguments: Vec<Value>,
}

/// Every MPI call that the program may make.
pub fn visits(program: &Program, contexts: &mut Contexts) -> Vec<Visit> {
    let others = Range::new(SINGLE_RANKS, MOST_RANKS - 1);
    let mut visits = Vec::new();
    for ranks in (0..SINGLE_RANKS).map(Range::only).chain([others]) {
        let mut process = Process {
            program,
            contexts,
            ranks,
            memory: Memory::default(),
            summaries: HashMap::new(),
            running: HashSet::new(),
            wild_callers: BTreeSet::new(),
            visits: BTreeMap::new(),
        };
        process.load();
        process.settle();
        let visit = |((point, callee), arguments)| Visit {
            ranks,
            point,
            callee,
            arguments,
        };
        visits.extend(process.visits.into_iter().map(visit));
    }
    visits
}

/// What has gone into a context, and what has come out.
#[derive(Default)]
struct Summary {
    arguments: Vec<Growing>,
    result: Growing,
    callers: BTreeSet<Context>,
    /// Whether unknown code calls it.
    is_exposed: bool,
}

struct Process<'a> {
    program: &'a Program<'a>,
    contexts: &'a mut Contexts,
    ranks: Range,
    memory: Memory,
    summaries: HashMap<Context, Summary>,
    running: HashSet<Context>,
    /// The contexts that call through an unknown pointer.
    wild_callers: BTreeSet<Context>,
    visits: BTreeMap<(Point, Symbol), Vec<Value>>,
}

impl Process<'_> {
    /// Gives the variables their first values, and lets go of what other code can name.
    fn load(&mut self) {
        let is_partial = !self.program.missing().is_empty();
        for (symbol, global) in self.program.globals() {
            let address = self.address(symbol);
            let mut is_foreign = self.program.resolve(symbol).is_empty();
            if let GlobalKind::Variable {
                ty, initializer, ..
            } = &global.kind
            {
                if let Some(first) = initializer {
                    self.initialise(symbol, &address, ty, first);
                }
                // Such as the list of constructors.
                is_foreign |= global.name.starts_with("llvm.");
            } else if is_foreign || global.name == "main" {
                continue;
            }
            if is_foreign || is_partial && global.binding != Binding::Local {
                self.memory.escape(&address);
            }
        }
    }

    fn initialise(&mut self, owner: Symbol, address: &Value, ty: &Type, first: &Operand) {
        let at = |low: u32, high: u32| {
            address
                .clone()
                .advanced(Range::new(low.into(), high.into()), 1)
        };
        match first {
            Operand::Members(members)
                if members.len() > LONG_ARRAY && matches!(ty, Type::Array(..)) =>
            {
                let anywhere = at(0, ty.size() - members[0].ty.size());
                for member in members {
                    self.initialise(owner, &anywhere, &member.ty, &member.value);
                }
            }
            Operand::Members(members) if ty.is_aggregate() => {
                for (member, (offset, _)) in members.iter().zip(ty.members()) {
                    self.initialise(owner, &at(offset, offset), &member.ty, &member.value);
                }
            }
            // Padding.
            Operand::Undefined => {}
            _ => {
                let value = self.constant(owner, ty, first);
                self.memory.store(address, ty.size().into(), &value);
            }
        }
    }

    /// The address of a function or variable.
    fn address(&mut self, symbol: Symbol) -> Value {
        let mut definitions = self.program.resolve(symbol);
        let mut address = Value::default();
        if definitions.is_empty() {
            definitions.push(symbol);
        }
        for definition in definitions {
            address.join(&match &self.program.global(definition).kind {
                GlobalKind::Variable { .. } => Thing::Address(Object::Variable(definition)).into(),
                GlobalKind::Alias(it) => self.constant(definition, &it.ty, &it.value),
                _ => Thing::Function(definition).into(),
            });
        }
        address
    }

    fn settle(&mut self) {
        for main in self.program.mains() {
            self.expose(main, Origin::Start);
        }
        let mut exposed = BTreeSet::new();
        loop {
            if let Some(context) = self.memory.stale.pop_first() {
                self.run(context);
            } else if let Some(&function) =
                self.memory.escaped_functions.difference(&exposed).next()
            {
                exposed.insert(function);
                match self.program.body(function) {
                    Some(_) => self.expose(function, Origin::Shared),
                    None => self.memory.stale.extend(&self.wild_callers),
                }
            } else {
                return;
            }
        }
    }

    /// Lets unknown code call a function.
    fn expose(&mut self, function: Symbol, origin: Origin) {
        let context = self.contexts.enter(self.program, function, origin);
        self.summaries.entry(context).or_default().is_exposed = true;
        self.memory.stale.insert(context);
        self.pass(context, &[]);
    }

    /// Gives a context more arguments. Those that are left out may be anything.
    fn pass(&mut self, context: Context, arguments: &[Value]) {
        let body = self.program.body(self.contexts.function(context));
        let count = body.map_or(0, |it| it.params.len());
        let mut has_grown = !self.summaries.contains_key(&context);
        let summary = self.summaries.entry(context).or_default();
        summary.arguments.resize_with(count, Growing::default);
        for (index, known) in summary.arguments.iter_mut().enumerate() {
            has_grown |= self
                .memory
                .grow(known, arguments.get(index).unwrap_or(&Value::unknown()));
        }
        if has_grown {
            self.memory.stale.insert(context);
        }
        // They are for `va_arg`, which is not followed.
        arguments
            .iter()
            .skip(count)
            .for_each(|it| self.memory.escape(it));
    }

    /// A call of a function that has a body.
    fn enter(&mut self, point: Point, function: Symbol, arguments: &[Value]) -> Value {
        let context = self
            .contexts
            .enter(self.program, function, Origin::Call(point));
        self.pass(context, arguments);
        let can_run = !self.running.contains(&context) && self.running.len() < DEEPEST;
        if can_run && self.memory.stale.remove(&context) {
            self.run(context);
        }
        let summary = self.summaries.entry(context).or_default();
        summary.callers.insert(point.context);
        summary.result.value.clone()
    }

    fn run(&mut self, context: Context) {
        self.running.insert(context);
        let result = self.follow(context);
        self.running.remove(&context);
        let summary = self.summaries.entry(context).or_default();
        if self.memory.grow(&mut summary.result, &result) {
            self.memory.stale.append(&mut summary.callers);
        }
        if summary.is_exposed {
            self.memory.escape(&result);
        }
    }
}
