//! Which communicators may be the same one.
//!
//! Two processes may make one communicator at different places in the program, though only with the
//! same function of MPI. So all that one function makes count as one, unless it is certain that each
//! process goes through those places once, in the same order, and with the same parents.

use std::collections::{BTreeMap, BTreeSet};

use moc_calls::{Role, abi};
use moc_compiler::ir::llvm::Op;

use crate::context::{Contexts, Point};
use crate::handles::{Called, Makers};
use crate::program::{Program, Site};
use crate::value::{Thing, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Identity<'a> {
    World,
    Itself,
    MadeAt(Point),
    /// By the function that has this body.
    MadeBy(&'a str),
}

/// The communicators that an argument may be, each with whether its ranks are surely the world's.
/// `None` is any.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Choice<'a>(Option<BTreeSet<(Identity<'a>, bool)>>);

impl Choice<'_> {
    /// Whether a message may pass from one to the other, given whether it could in the world.
    pub fn connects(&self, other: &Self, ranks_fit: bool) -> bool {
        let (Some(own), Some(other)) = (&self.0, &other.0) else {
            return true;
        };
        own.iter().any(|a| {
            other
                .iter()
                .any(|b| a.0 == b.0 && (ranks_fit || !a.1 || !b.1))
        })
    }

    /// Whether it is no communicator at all, which makes the call fail.
    pub fn is_invalid(&self) -> bool {
        self.0.as_ref().is_some_and(BTreeSet::is_empty)
    }
}

pub struct Communicators<'a> {
    makers: &'a Makers<'a>,
    /// The points whose communicators are made nowhere else.
    distinct: BTreeSet<Point>,
}

impl<'a> Communicators<'a> {
    pub fn new(program: &Program, contexts: &Contexts, makers: &'a Makers<'a>) -> Self {
        let mut families = BTreeMap::<_, Vec<_>>::new();
        for (point, called) in makers.all().filter(|it| it.1.call.makes_communicator()) {
            families
                .entry(&called.call.body)
                .or_default()
                .push((point, called));
        }
        let order = Order { program, contexts };
        families.retain(|_, family| {
            family.iter().all(|&(a, _)| {
                let is_ordered = |b: Point| a == b || order.precedes(a, b) || order.precedes(b, a);
                makers.at(a).len() == 1
                    && order.is_once(a)
                    && family.iter().all(|it| is_ordered(it.0))
            })
        });
        let mut known = Self {
            makers,
            distinct: BTreeSet::new(),
        };
        // A family's parents may be its own members, so begin with all and strike out.
        loop {
            known.distinct = families.values().flatten().map(|it| it.0).collect();
            let before = families.len();
            families.retain(|_, family| family.iter().all(|it| known.has_one_parent(it.1)));
            if families.len() == before {
                return known;
            }
        }
    }

    /// A call with a tag is matched by that, and not by its place among its parent's collectives.
    fn has_one_parent(&self, maker: &Called) -> bool {
        let parent = maker
            .inputs(Role::Communicator)
            .next()
            .and_then(|it| self.choice(it).0);
        let identities: BTreeSet<_> = parent.into_iter().flatten().map(|it| it.0).collect();
        maker.inputs(Role::Tag).next().is_none()
            && identities.len() == 1
            && !matches!(identities.first(), Some(Identity::MadeBy(_)))
    }

    pub fn choice(&self, value: &Value) -> Choice<'a> {
        if value.is_wild() {
            return Choice(None);
        }
        let mut all = BTreeSet::new();
        let has = |handle: usize| value.numbers.contains(handle as i64);
        all.extend(has(abi::MPI_COMM_WORLD).then_some((Identity::World, true)));
        all.extend(has(abi::MPI_COMM_SELF).then_some((Identity::Itself, false)));
        for (thing, _) in &value.things {
            let (Thing::Handle(point) | Thing::World(point)) = *thing else {
                continue;
            };
            for maker in self.makers.at(point) {
                let identity = match self.distinct.contains(&point) {
                    true => Identity::MadeAt(point),
                    false => Identity::MadeBy(&maker.call.body),
                };
                all.insert((identity, matches!(thing, Thing::World(_))));
            }
        }
        Choice(Some(all))
    }
}

/// What is certain about the order in which a process passes points.
struct Order<'a> {
    program: &'a Program<'a>,
    contexts: &'a Contexts,
}

impl Order<'_> {
    fn is_once(&self, point: Point) -> bool {
        let repeats = |it: Point| self.program.shape(it.site.function).repeats(it.site.block);
        self.contexts.is_rooted(point) && !self.contexts.chain(point).any(repeats)
    }

    /// Whether a process that comes to `later` has passed `point`.
    fn precedes(&self, point: Point, later: Point) -> bool {
        for inner in self.contexts.chain(point) {
            let Site {
                function,
                block,
                index,
            } = inner.site;
            let shape = self.program.shape(function);
            let is_direct = self.program.is_direct_call(inner.site);
            if let Some(other) = self
                .contexts
                .chain(later)
                .find(|it| it.context == inner.context)
            {
                return is_direct
                    && match block == other.site.block {
                        true => index < other.site.index,
                        false => shape.dominates(block, other.site.block),
                    };
            }
            let mut returns = self
                .program
                .sites(function)
                .filter(|it| matches!(it.1.op, Op::Return(_)));
            if !is_direct || !returns.all(|it| shape.dominates(block, it.0.block)) {
                return false;
            }
        }
        false
    }
}
