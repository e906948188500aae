//! A function is analysed apart for each chain of calls that leads to it. That keeps the callers of
//! a wrapper from being mixed up. Recursive calls, and those beyond a budget, share one context.

use std::collections::HashMap;

use crate::program::{Program, Site, Symbol};

/// How many instructions the contexts of one function may have together.
const BUDGET: usize = 20_000;
/// How many contexts a function may have in any case.
const LEAST_CONTEXTS: usize = 8;
const LONGEST_CHAIN: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Context(usize);

/// An instruction in a context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point {
    pub context: Context,
    pub site: Site,
}

/// How a function comes to run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    /// It is `main`.
    Start,
    Call(Point),
    /// In any other way, any number of times.
    Shared,
}

/// The contexts so far. All ranks use one table, so a point means the same to each.
#[derive(Default)]
pub struct Contexts {
    all: Vec<(Symbol, Origin)>,
    ids: HashMap<(Symbol, Origin), Context>,
    counts: HashMap<Symbol, usize>,
}

impl Contexts {
    pub fn function(&self, context: Context) -> Symbol {
        self.all[context.0].0
    }

    /// The point and the calls that lead to it, innermost first.
    pub fn chain(&self, point: Point) -> impl Iterator<Item = Point> {
        std::iter::successors(Some(point), |it| match self.all[it.context.0].1 {
            Origin::Call(caller) => Some(caller),
            _ => None,
        })
    }

    /// Whether the point's chain goes all the way back to `main`.
    pub fn is_rooted(&self, point: Point) -> bool {
        self.chain(point)
            .any(|it| self.all[it.context.0].1 == Origin::Start)
    }

    pub fn enter(&mut self, program: &Program, function: Symbol, origin: Origin) -> Context {
        if let Some(&context) = self.ids.get(&(function, origin)) {
            return context;
        }
        let count = self.counts.get(&function).copied().unwrap_or(0);
        if let Origin::Call(caller) = origin {
            let most = (BUDGET / program.shape(function).instructions).max(LEAST_CONTEXTS);
            let is_recursive = self.chain(caller).any(|it| it.site.function == function);
            if count >= most || is_recursive || self.chain(caller).count() >= LONGEST_CHAIN {
                return self.enter(program, function, Origin::Shared);
            }
        }
        let context = Context(self.all.len());
        self.all.push((function, origin));
        self.ids.insert((function, origin), context);
        self.counts.insert(function, count + 1);
        context
    }
}
