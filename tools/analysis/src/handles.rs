//! The communicators, datatypes, requests and messages that a program makes.

use std::collections::BTreeMap;

use moc_calls::{Call, Role};

use crate::context::Point;
use crate::interpret::Visit;
use crate::program::Program;
use crate::value::Value;

/// An MPI call, with its arguments by role.
#[derive(Clone)]
pub struct Called<'a> {
    pub call: &'a Call,
    pub arguments: Vec<Value>,
}

impl<'a> Called<'a> {
    pub fn new(program: &Program<'a>, visit: &Visit) -> Self {
        // A variable that was never set may hold anything.
        let known = |it: &Value| {
            if it.is_empty() {
                Value::unknown()
            } else {
                it.clone()
            }
        };
        Self {
            call: program
                .mpi_call(visit.callee)
                .expect("only MPI calls are visited"),
            arguments: visit.arguments.iter().map(known).collect(),
        }
    }

    /// The arguments in this role that the call reads, in order.
    pub fn inputs(&self, role: Role) -> impl DoubleEndedIterator<Item = &Value> {
        let pairs = self.call.arguments.iter().zip(&self.arguments);
        let inputs = pairs.filter(move |it| it.0.role() == role && self.call.access(it.0).reads());
        inputs.map(|it| it.1)
    }

    pub fn join(&mut self, other: &Self) {
        for (own, other) in self.arguments.iter_mut().zip(&other.arguments) {
            own.join(other);
        }
    }
}

/// The calls that may be made at each point, whichever rank makes them.
pub struct Makers<'a>(BTreeMap<Point, Vec<Called<'a>>>);

impl<'a> Makers<'a> {
    pub fn new(program: &Program<'a>, visits: &[Visit]) -> Self {
        let mut makers = BTreeMap::<_, Vec<Called>>::new();
        for visit in visits {
            let (called, known) = (
                Called::new(program, visit),
                makers.entry(visit.point).or_default(),
            );
            match known
                .iter_mut()
                .find(|it| std::ptr::eq(it.call, called.call))
            {
                Some(same) => same.join(&called),
                None => known.push(called),
            }
        }
        Self(makers)
    }

    /// There are several only where a call goes through a pointer.
    pub fn at(&self, point: Point) -> &[Called<'a>] {
        self.0.get(&point).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = (Point, &Called<'a>)> {
        self.0
            .iter()
            .flat_map(|(point, calls)| calls.iter().map(|it| (*point, it)))
    }
}
