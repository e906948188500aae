//! Describes each call site, with its constants under their names.

use std::collections::{BTreeMap, BTreeSet};

use moc_calls::{Argument, Call, Role, abi};
use moc_compiler::ir::llvm::{CastOp, Op, Operand, Typed};

use crate::classes::{Class, Parameter};
use crate::datatypes::{self, Leaves};
use crate::handles::{Called, Makers};
use crate::interpret::{Visit, literal};
use crate::location::{Location, Texts};
use crate::program::{Program, Site, Symbol};
use crate::report::{self, CallSite, Constant};
use crate::value::{Thing, Value};

/// An argument that may have more values than this is reported as unknown.
const MOST_VALUES: usize = 8;

/// Tells call sites apart. A header's function has copies in many units, but is reported once.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub location: Location,
    /// How many calls of the same function come before it in one use of a macro.
    repeat: usize,
    pub call: String,
}

pub struct Describer<'a> {
    pub program: &'a Program<'a>,
    pub makers: &'a Makers<'a>,
    /// The `repeat` of each direct call.
    repeats: BTreeMap<Site, usize>,
    /// Each direct call, with the arguments that are constants as they stand.
    direct: Vec<(Site, Symbol, Called<'a>)>,
}

/// The value of an operand, if it is a number or a predefined handle.
fn written_value(operand: &Typed) -> Value {
    match &operand.value {
        Operand::Bits(limbs) => literal(&operand.ty, limbs),
        Operand::Zero => 0.into(),
        Operand::Expression(it) => match &it.op {
            Op::Cast(CastOp::Unsigned, number) => written_value(number),
            _ => Value::unknown(),
        },
        _ => Value::unknown(),
    }
}

impl<'a> Describer<'a> {
    pub fn new(program: &'a Program<'a>, makers: &'a Makers<'a>) -> Self {
        let (mut repeats, mut direct, mut counts) = (BTreeMap::new(), Vec::new(), BTreeMap::new());
        for (site, instruction) in program.globals().flat_map(|it| program.sites(it.0)) {
            if let Op::Call(Operand::Global(id), operands) = &instruction.op
                && let callee = (Symbol {
                    id: *id,
                    ..site.function
                })
                && let Some(call) = program.mpi_call(callee)
            {
                let count = counts
                    .entry((site.function, program.location(site), callee))
                    .or_insert(0);
                repeats.insert(site, *count);
                *count += 1;
                let mut arguments: Vec<_> = operands
                    .iter()
                    .map(|it| written_value(&it.operand))
                    .collect();
                arguments.resize(call.arguments.len(), Value::unknown());
                direct.push((site, callee, Called { call, arguments }));
            }
        }
        Self {
            program,
            makers,
            repeats,
            direct,
        }
    }

    pub fn key(&self, site: Site, callee: Symbol) -> Key {
        Key {
            location: self.program.location(site),
            repeat: self.repeats.get(&site).copied().unwrap_or(0),
            call: self.program.global(callee).name.clone(),
        }
    }

    /// Every call site, in the order of the source. None has channels yet.
    pub fn sites(&self, visits: &[Visit]) -> BTreeMap<Key, CallSite> {
        let mut found = BTreeMap::new();
        for visit in visits {
            let (site, called) = (visit.point.site, Called::new(self.program, visit));
            let entry = found.entry(self.key(site, visit.callee));
            entry
                .or_insert_with(|| (site, called.clone(), true))
                .1
                .join(&called);
        }
        for (site, callee, called) in &self.direct {
            found
                .entry(self.key(*site, *callee))
                .or_insert_with(|| (*site, called.clone(), false));
        }
        let repeated = found.keys().filter(|key| key.repeat > 0);
        let repeated: BTreeSet<_> = repeated.map(|key| key.location.clone()).collect();
        let mut texts = Texts::default();
        let describe = |(id, (key, (site, called, reachable))): (_, (Key, (Site, Called, _)))| {
            let expressions = (texts.arguments(&key.location, &key.call))
                .filter(|_| !repeated.contains(&key.location));
            let described = CallSite {
                id,
                location: key.location.clone(),
                function: self.program.global(site.function).name.clone(),
                call: key.call.clone(),
                reachable,
                class: Class::of(called.call),
                differentiable: self.is_differentiable(&called),
                arguments: self.arguments(&called, expressions),
                channels: Vec::new(),
            };
            (key, described)
        };
        found.into_iter().enumerate().map(describe).collect()
    }

    /// One differentiable datatype is enough. That of an `MPI_IN_PLACE` buffer is often null.
    fn is_differentiable(&self, called: &Called) -> Option<bool> {
        let datatypes = called.inputs(Role::Datatype);
        let used = datatypes.filter(|&it| *it != (abi::MPI_DATATYPE_NULL as i64).into());
        let answers: Vec<_> = used
            .map(|it| datatypes::is_differentiable(it, self.makers))
            .collect();
        [Some(true), None, Some(false)]
            .into_iter()
            .find(|it| answers.contains(it))?
    }

    fn arguments(
        &self,
        called: &Called,
        expressions: Option<Vec<String>>,
    ) -> Vec<report::Argument> {
        let Called { call, arguments } = called;
        let expressions = expressions.filter(|it| it.len() == arguments.len());
        let is_in_place =
            call.is_collective() && arguments[0].numbers.contains(abi::MPI_IN_PLACE as i64);
        let describe = |(index, (argument, value)): (usize, (&Argument, _))| {
            let mut parameter = Parameter::of(call, argument);
            parameter.read |= is_in_place && argument.name == "recvbuf";
            let expression = expressions.as_ref().map(|it| it[index].clone());
            let mut values = self.values(argument, value);
            // `MPI_BOTTOM` is the null pointer, which most programs mean as just that.
            if argument.role() == Role::Buffer
                && *value == 0.into()
                && !expression.as_ref().is_some_and(|it| it.contains("_BOTTOM"))
            {
                values = Some(vec![Constant::Name("NULL".into())]);
            }
            report::Argument {
                parameter,
                expression,
                values,
            }
        };
        call.arguments
            .iter()
            .zip(arguments)
            .enumerate()
            .map(describe)
            .collect()
    }

    /// The same for the argument of `call` that has this role.
    pub fn values_as(
        &self,
        call: &Call,
        role: Role,
        value: Option<&Value>,
    ) -> Option<Vec<Constant>> {
        self.values(call.arguments.iter().rfind(|it| it.role() == role)?, value?)
    }

    /// All that an argument may be, if that is known and little.
    fn values(&self, argument: &Argument, value: &Value) -> Option<Vec<Constant>> {
        let role = argument.role();
        let is_handle = matches!(role, Role::Communicator | Role::Datatype | Role::Operator);
        let mut numbers = match argument.base_type() {
            "int" if !argument.is_pointer() => value.integers(32).list(MOST_VALUES)?,
            _ => value.numbers.list(MOST_VALUES)?,
        };
        // A variable for a handle is null before and after its object's life.
        let is_null = |&it: &i64| {
            it == 0
                || argument
                    .constant(it)
                    .is_some_and(|it| it.ends_with("_NULL"))
        };
        if is_handle && (!value.things.is_empty() || !numbers.iter().all(is_null)) {
            numbers.retain(|it| !is_null(it));
        }
        let name = |number| match argument.constant(number) {
            Some(name) => Some(Constant::Name(name.into())),
            None if argument.is_pointer() => (number == 0).then(|| Constant::Name("NULL".into())),
            None => Some(Constant::Number(number)),
        };
        let mut values: Vec<_> = numbers.into_iter().map(name).collect::<Option<_>>()?;
        for &(thing, _) in &value.things {
            let (Thing::Handle(point) | Thing::World(point)) = thing else {
                return None;
            };
            let maker = self
                .makers
                .at(point)
                .first()
                .filter(|_| is_handle && !argument.is_pointer())?;
            let Location { file, line, .. } = self.program.location(point.site);
            let leaves = Leaves::of(&thing.into(), self.makers).filter(|_| role == Role::Datatype);
            let parts =
                leaves.map(|it| format!(" of {}", Vec::from_iter(it.names()).join(" and ")));
            let name = format!(
                "MPI_{}{} at {file}:{line}",
                maker.call.name,
                parts.unwrap_or_default()
            );
            values.extend(Some(Constant::Name(name)).filter(|it| !values.contains(it)));
        }
        (values.len() <= MOST_VALUES).then_some(values)
    }
}
