//! Collectives in their three forms.

use super::*;
use crate::coll::Root;

/// Runs a body in each form, to its end, and shows `check` the outcome.
macro_rules! in_each_form {
    ($mpi:ident.$body:ident($call:ident, $($argument:expr),*), $check:expr) => {{
        let (call, check) = (Collective::$call, $check);
        check($mpi.$body(Blocking(call), $($argument),*));
        check($mpi.await_request($mpi.$body(Immediate(call), $($argument),*)).outcome);
        let request = Cell::new($mpi.$body(Persistent(call), $($argument),*).unwrap());
        for _ in 0..2 {
            $mpi.start(at(&request)).unwrap();
            check($mpi.wait(at(&request)).unwrap().outcome);
        }
    }};
}

fn op(operator: usize, datatype: Handle) -> Op {
    let (operator, datatype) = (at(Handle(operator)), at(datatype));
    Op { operator, datatype }
}

#[test]
fn every_form_gives_the_same_result() {
    run(3, |mpi| {
        let (me, world, root) = (mpi.number(), mpi.world(), Root::Member(1));
        let (own, result) = (cells([me, me + 10, me + 20]), cells([-1; 3]));
        let (from, to, sum) = (
            even(&own, 1, INT),
            even(&result, 1, INT),
            op(abi::MPI_SUM, INT),
        );
        let gives = |expected: [i32; 3]| {
            let result = &result;
            move |outcome: Outcome| {
                outcome.unwrap();
                assert_eq!(
                    result.iter().map(|it| it.replace(-1)).collect::<Vec<_>>(),
                    expected
                );
            }
        };
        let at_root = |expected| if me == 1 { expected } else { [-1; 3] };
        in_each_form!(mpi.barrier(Barrier, world), gives([-1; 3]));
        in_each_form!(
            mpi.bcast(Bcast, if me == 1 { from } else { to }, root, world),
            gives([if me == 1 { -1 } else { 1 }, -1, -1])
        );
        in_each_form!(
            mpi.gather(Gather, from, to, root, world),
            gives(at_root([0, 1, 2]))
        );
        in_each_form!(
            mpi.scatter(Scatter, from, to, root, world),
            gives([1 + 10 * me, -1, -1])
        );
        in_each_form!(mpi.allgather(Allgather, from, to, world), gives([0, 1, 2]));
        in_each_form!(
            mpi.alltoall(Alltoall, from, to, world),
            gives([0, 1, 2].map(|it| it + 10 * me))
        );
        in_each_form!(
            mpi.reduce(Reduce, from, to, sum, root, world),
            gives(at_root([3, -1, -1]))
        );
        in_each_form!(
            mpi.allreduce(Allreduce, from, to, sum, world),
            gives([3, -1, -1])
        );
        in_each_form!(
            mpi.scan(Scan, from, to, sum, world),
            gives([[0, 1, 3][me as usize], -1, -1])
        );
        in_each_form!(
            mpi.exscan(Exscan, from, to, sum, world),
            gives([[-1, 0, 1][me as usize], -1, -1])
        );
    });
}

#[test]
fn every_form_reports_ranks_that_disagree() {
    run(2, |mpi| {
        let (me, world) = (mpi.world().rank(), mpi.world());
        let (own, result) = (cells([1, 2]), cells([0, 0]));
        let fails = |expected| move |outcome: Outcome| assert_eq!(problem(outcome), Some(expected));
        let (from, to) = (even(&own, 1, INT), even(&result, 1, INT));
        let operator = op([abi::MPI_SUM, abi::MPI_MAX][me], INT);
        in_each_form!(
            mpi.allreduce(Allreduce, from, to, operator, world),
            fails(Problem::Mismatch)
        );
        let (from, to) = (
            even(&own, 1 + me as isize, INT),
            even(&result, 1 + me as isize, INT),
        );
        in_each_form!(
            mpi.allreduce(Allreduce, from, to, op(abi::MPI_SUM, INT), world),
            fails(Problem::SizeMismatch)
        );
    });
}

#[test]
fn constructors_are_checked_like_other_collectives() {
    run(2, |mpi| {
        let (made, expected) = match mpi.number() {
            0 => (
                mpi.comm_dup(mpi.world()),
                "rank 1 calls MPI_Cart_create, this rank calls MPI_Comm_dup",
            ),
            _ => (
                mpi.cart_create(mpi.world(), at(&[2]), &[0], 0),
                "rank 0 calls MPI_Comm_dup, this rank calls MPI_Cart_create",
            ),
        };
        let message = std::format!("{}", made.unwrap_err().details().report);
        assert!(message.ends_with(expected), "{message}");
    });
}

#[test]
fn fortrans_pairs_of_reals_are_located() {
    run(3, |mpi| {
        let (pair, form) = (Handle(abi::MPI_2REAL), Blocking(Collective::Allreduce));
        let bits = |pair: [f32; 2]| pair.map(|it| it.to_bits() as i32);
        let (own, result) = (
            cells(bits([[5., 9.], [7., 8.], [7., 3.]][mpi.world().rank()])),
            cells([0, 0]),
        );
        for (operator, expected) in [(abi::MPI_MAXLOC, [7., 3.]), (abi::MPI_MINLOC, [5., 9.])] {
            mpi.allreduce(
                form,
                even(&own, 1, pair),
                even(&result, 1, pair),
                op(operator, pair),
                mpi.world(),
            )
            .unwrap();
            assert_eq!(values(&result), bits(expected));
        }
        let sum = mpi.reduce_local(mpi.ints(&own), mpi.ints(&result), op(abi::MPI_SUM, pair));
        assert_eq!(problem(sum), Some(Problem::OperatorOnDatatype));
    });
}

/// It writes its left operand's digits before its right one's, and looks at its datatype.
struct Concatenate(Rank);

impl UserFunction for Concatenate {
    fn limit(&self) -> usize {
        1
    }

    unsafe fn apply(&self, left: *mut u8, right: *mut u8, count: usize, datatype: Handle) {
        assert_eq!(
            (
                count,
                self.0.reenter(|mpi| mpi.type_size(at(datatype)).unwrap())
            ),
            (1, 4)
        );
        let (left, right) = (left.cast::<i32>(), right.cast::<i32>());
        // SAFETY: each holds one `int`.
        unsafe { *right += *left * 10_i32.pow((*right).ilog10() + 1) };
    }
}

#[test]
fn a_pending_reduction_keeps_its_operator_its_datatype_and_its_communicator() {
    run(3, |mpi| {
        let comm = mpi.made(mpi.comm_dup(mpi.world()));
        let operator = mpi.op_create(Concatenate(mpi.clone()), false).unwrap();
        let datatype = mpi.type_dup(mpi.oldtype(at(INT)).unwrap()).unwrap();
        let (own, result) = (cells([mpi.number() + 1, 3 - mpi.number()]), cells([0, 0]));
        let (from, to) = (even(&own, 2, datatype), even(&result, 2, datatype));
        let request = mpi.allreduce(
            Persistent(Collective::Allreduce),
            from,
            to,
            op(operator.0, datatype),
            &comm,
        );
        let request = Cell::new(request.unwrap());
        mpi.op_free(at(&Cell::new(operator))).unwrap();
        mpi.type_free(at(&Cell::new(datatype))).unwrap();
        mpi.free(comm);
        mpi.start(at(&request)).unwrap();
        mpi.wait(at(&request)).unwrap().outcome.unwrap();
        assert_eq!(values(&result), [123, 321]);
        mpi.request_free(at(&request)).unwrap();
        mpi.meet();
        // Freeing any datatype also frees those that reductions have let go of.
        let other = mpi.type_dup(mpi.oldtype(at(INT)).unwrap()).unwrap();
        mpi.type_free(at(&Cell::new(other))).unwrap();
        assert_eq!((mpi.types.borrow().len(), Rc::strong_count(&mpi.0)), (0, 1));
    });
}
