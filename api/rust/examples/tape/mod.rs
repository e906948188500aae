// A small reverse-mode AD tool, which shows all that `moc::adjoint::Tool` asks of one. It needs no
// `std`, so it runs on SPEs too.

extern crate alloc;

use alloc::vec::Vec;
use core::cell::RefCell;
use core::ops::{Add, Div, Mul, Sub};

#[derive(Default)]
pub struct Tape {
    nodes: RefCell<Vec<Node>>,
    /// The number of nodes at each communication.
    marks: RefCell<Vec<usize>>,
}

#[derive(Clone, Copy)]
struct Node {
    operands: [u32; 2],
    /// The derivative by each operand; zero for one that is absent.
    partials: [f64; 2],
    adjoint: f64,
}

#[derive(Clone, Copy)]
pub struct Var<'t> {
    tape: &'t Tape,
    index: u32,
    pub value: f64,
}

impl Tape {
    fn push(&self, value: f64, operands: [u32; 2], partials: [f64; 2]) -> Var<'_> {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(Node {
            operands,
            partials,
            adjoint: 0.0,
        });
        Var {
            tape: self,
            index: nodes.len() as u32 - 1,
            value,
        }
    }

    #[allow(dead_code, reason = "not every program needs it")]
    pub fn clear_adjoints(&self) {
        for node in self.nodes.borrow_mut().iter_mut() {
            node.adjoint = 0.0;
        }
    }

    fn propagate(&self, range: core::ops::Range<usize>) {
        let mut nodes = self.nodes.borrow_mut();
        for index in range.rev() {
            let node = nodes[index];
            for (operand, partial) in node.operands.into_iter().zip(node.partials) {
                if partial != 0.0 {
                    nodes[operand as usize].adjoint += partial * node.adjoint;
                }
            }
        }
    }
}

impl<'t> moc::adjoint::Tool for &'t Tape {
    type Var = Var<'t>;

    fn value(&self, var: &Var) -> f64 {
        var.value
    }

    fn variable(&self, value: f64) -> Var<'t> {
        self.push(value, [0; 2], [0.0; 2])
    }

    fn mark(&self) {
        self.marks.borrow_mut().push(self.nodes.borrow().len());
    }

    fn sweep(&self, at_mark: &mut dyn FnMut() -> moc::Result) -> moc::Result {
        let mut end = self.nodes.borrow().len();
        for &mark in self.marks.borrow().iter().rev() {
            self.propagate(mark..end);
            at_mark()?;
            end = mark;
        }
        self.propagate(0..end);
        Ok(())
    }

    fn adjoint(&self, var: &Var) -> f64 {
        self.nodes.borrow()[var.index as usize].adjoint
    }

    fn add_adjoint(&self, var: &Var, adjoint: f64) {
        self.nodes.borrow_mut()[var.index as usize].adjoint += adjoint;
    }
}

impl Var<'_> {
    #[allow(dead_code, reason = "not every program needs it")]
    pub fn sqrt(self) -> Self {
        let root = libm::sqrt(self.value);
        self.tape.push(root, [self.index; 2], [0.5 / root, 0.0])
    }
}

macro_rules! arithmetic {
    ($($trait:ident::$method:ident($a:ident, $b:ident) has $by_a:expr, $by_b:expr;)*) => {$(
        impl $trait for Var<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self.value, other.value);
                self.tape.push($a.$method($b), [self.index, other.index], [$by_a, $by_b])
            }
        }

        impl $trait<f64> for Var<'_> {
            type Output = Self;

            fn $method(self, $b: f64) -> Self {
                self.tape.push(self.value.$method($b), [self.index; 2], [$by_a, 0.0])
            }
        }
    )*};
}

arithmetic! {
    Add::add(a, b) has 1.0, 1.0;
    Sub::sub(a, b) has 1.0, -1.0;
    Mul::mul(a, b) has b, a;
    Div::div(a, b) has 1.0 / b, -a / (b * b);
}
