//! Checks the adjoint of every reduction with every operator, on any number of ranks of any kinds.

#![no_std]

extern crate alloc;

mod adjoint;

use alloc::format;
use alloc::vec::Vec;

use adjoint::{Dual, Recorder, Tape, Var, input, verify};
use moc::adjoint::{Adjoint, Custom, Operator};
use moc::{Comm, Max, Min, Product, Result, Sum};

#[derive(Clone, Copy, Debug)]
enum Call {
    Reduce(usize),
    AllReduce,
    Scan,
}

impl Call {
    fn run<'t>(
        self,
        recorder: &Recorder<'_, 't>,
        x: &[Var<'t>],
        op: impl Operator<&'t Tape>,
    ) -> Result<Vec<Var<'t>>> {
        let mut y = x.to_vec();
        match self {
            Self::Reduce(root) => recorder.reduce(&mut y, op, root)?,
            Self::AllReduce => recorder.all_reduce(&mut y, op)?,
            Self::Scan => recorder.scan(&mut y, op)?,
        }
        Ok(y)
    }

    /// The ranks whose operands a rank's result has.
    fn operands(self, world: &Comm) -> core::ops::Range<usize> {
        match self {
            Self::Reduce(root) if root != world.rank() => world.rank()..world.rank() + 1,
            Self::Scan => 0..world.rank() + 1,
            _ => 0..world.size(),
        }
    }
}

type Buffer = [Dual; 4];
type Recorded = for<'t> fn(Call, &Recorder<'_, 't>, &[Var<'t>]) -> Result<Vec<Var<'t>>>;

struct Case {
    name: &'static str,
    input: fn(usize, usize) -> Dual,
    is_smooth: bool,
    sequential: fn(Buffer, Buffer) -> Buffer,
    recorded: Recorded,
}

const fn case(
    name: &'static str,
    sequential: fn(Buffer, Buffer) -> Buffer,
    recorded: Recorded,
) -> Case {
    Case {
        name,
        input,
        is_smooth: true,
        sequential,
        recorded,
    }
}

fn add(a: Dual, b: Dual) -> Dual {
    Dual(a.0 + b.0, a.1 + b.1)
}

fn mul(a: Dual, b: Dual) -> Dual {
    Dual(a.0 * b.0, a.1 * b.0 + a.0 * b.1)
}

fn hypot(a: Dual, b: Dual) -> Dual {
    let square = add(mul(a, a), mul(b, b));
    let root = libm::sqrt(square.0);
    Dual(root, 0.5 * square.1 / root)
}

fn each(a: Buffer, b: Buffer, op: fn(Dual, Dual) -> Dual) -> Buffer {
    core::array::from_fn(|index| op(a[index], b[index]))
}

fn update<T: Copy>(left: &[T], right: &mut [T], op: impl Fn(T, T) -> T) {
    left.iter().zip(right).for_each(|(&a, b)| *b = op(a, *b));
}

/// The Euclidean norm, with an adjoint that is given the modified primal function.
fn norm<'t>(adjoint: fn(Adjoint) -> Adjoint) -> Custom<'t, Var<'t>> {
    let modified =
        Adjoint::new(|left, right| update(left, right, |a, b| libm::sqrt(a * a + b * b)));
    Custom::new(|left: &[Var], right| update(left, right, |a, b| (a * a + b * b).sqrt()))
        .commutative()
        .with_adjoint(adjoint(modified))
}

const PRODUCT: Case = case(
    "product",
    |a, b| each(a, b, mul),
    |call, recorder, x| call.run(recorder, x, Product),
);
const MIN: Case = case(
    "min",
    |a, b| each(a, b, |a, b| if b.0 < a.0 { b } else { a }),
    |call, recorder, x| call.run(recorder, x, Min),
);
const MAX: Case = case(
    "max",
    |a, b| each(a, b, |a, b| if b.0 > a.0 { b } else { a }),
    |call, recorder, x| call.run(recorder, x, Max),
);

/// The items have no zero, one on rank 0, one on rank 2, and one on every odd rank.
fn with_zeros(rank: usize, index: usize) -> Dual {
    let is_zero = [false, rank == 0, rank == 2, rank % 2 == 1][index];
    let Dual(value, tangent) = input(rank, index);
    Dual(if is_zero { 0.0 } else { value }, tangent)
}

fn with_ties(rank: usize, index: usize) -> Dual {
    Dual(((rank + 1) % (index + 1)) as f64, input(rank, index).1)
}

const CASES: &[Case] = &[
    case(
        "sum",
        |a, b| each(a, b, add),
        |call, recorder, x| call.run(recorder, x, Sum),
    ),
    PRODUCT,
    Case {
        name: "product with zeros",
        input: with_zeros,
        ..PRODUCT
    },
    MIN,
    MAX,
    Case {
        name: "min with ties",
        input: with_ties,
        is_smooth: false,
        ..MIN
    },
    Case {
        name: "max with ties",
        input: with_ties,
        is_smooth: false,
        ..MAX
    },
    case(
        "a closure",
        |a, b| each(a, b, |a, b| add(add(a, b), mul(a, b))),
        |call, recorder, x| call.run(recorder, x, add_and_multiply),
    ),
    case(
        "2 × 2 matrices, which do not commute",
        |a, b| core::array::from_fn(|at| add(mul(a[at & 2], b[at & 1]), mul(a[at | 1], b[at | 2]))),
        |call, recorder, x| {
            let matrices = Custom::new(|a: &[Var], b| {
                let product: [_; 4] =
                    core::array::from_fn(|at| a[at & 2] * b[at & 1] + a[at | 1] * b[at | 2]);
                b.copy_from_slice(&product);
            });
            call.run(recorder, x, &matrices)
        },
    ),
    case(
        "an adjoint that requires nothing",
        |a, b| each(a, b, |a, b| add(add(a, b), Dual(1.0, 0.0))),
        |call, recorder, x| {
            let adjoint = Adjoint::new(|left, right| update(left, right, |a, b| a + b + 1.0))
                .pre(|_, result| assert!(result.is_empty()))
                .post(|_, input, result| assert!(input.is_empty() && result.is_empty()));
            call.run(
                recorder,
                x,
                &Custom::new(|_, _| unreachable!()).with_adjoint(adjoint),
            )
        },
    ),
    case(
        "an adjoint that requires the primal",
        |a, b| each(a, b, hypot),
        |call, recorder, x| {
            let norm = norm(|it| {
                it.requires_primal()
                    .pre(|adjoints, result| update(result, adjoints, |y, it| it / y))
                    .post(|adjoints, input, _| update(input, adjoints, |x, it| it * x))
            });
            call.run(recorder, x, &norm)
        },
    ),
    case(
        "an adjoint that requires the primal to be sent",
        |a, b| each(a, b, hypot),
        |call, recorder, x| {
            let norm = norm(|it| {
                it.requires_primal_send().post(|adjoints, input, result| {
                    update(input, adjoints, |x, it| it * x);
                    update(result, adjoints, |y, it| it / y);
                })
            });
            call.run(recorder, x, &norm)
        },
    ),
];

fn add_and_multiply<'t>(a: Var<'t>, b: Var<'t>) -> Var<'t> {
    a + b + a * b
}

fn check_all(world: &Comm) -> Result {
    for case in CASES {
        for call in [Call::Reduce(world.size() / 2), Call::AllReduce, Call::Scan] {
            let buffer = |rank| core::array::from_fn(|index| (case.input)(rank, index));
            let expected = call.operands(world).map(buffer).reduce(case.sequential);
            let name = format!("{call:?} with {}", case.name);
            let (inputs, expected) = (buffer(world.rank()), expected.as_slice().as_flattened());
            verify(
                world,
                &name,
                &inputs,
                expected,
                case.is_smooth,
                &|recorder, x| (case.recorded)(call, recorder, x),
            )?;
        }
    }
    if world.rank() == 0 {
        moc::println!("passed");
    }
    Ok(())
}

fn main() {
    moc::run(check_all);
}

#[test]
fn every_reduction_differentiates_on_native_ranks() {
    (1..=8).for_each(|ranks| moc::test(ranks, check_all));
}
