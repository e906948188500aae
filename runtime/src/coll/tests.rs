//! Every algorithm, in every form, against the result worked out directly.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use super::*;
use crate::datatype::{Block, Buffer, Datatype, Operator};
use crate::fabric::Fabric;
use crate::fabric::memory::{self, MemoryFabric};
use crate::p2p::{Endpoint, Engine};
use crate::types::{Communicator, Element, Error, Rank};

type Cells = Vec<Cell<u32>>;

#[derive(Clone, Copy, Debug)]
enum Form {
    Blocking,
    NonBlocking,
    Persistent,
}

const FORMS: [Form; 3] = [Form::Blocking, Form::NonBlocking, Form::Persistent];

/// Each makes the catalogue choose other algorithms.
const MACHINES: [fn(&mut MemoryFabric); 9] = [
    |_| {},
    |it| it.refuses_gets = true,
    |it| (it.refuses_gets, it.tunables.pipeline_buffers) = (it.rank().0 % 2 == 0, 0),
    |it| (it.tunables.broadcast_segment, it.tunables.pipeline_buffers) = (3000, 0),
    |it| it.placement.is_uniform = false,
    |it| it.placement.is_oversubscribed = true,
    |it| (it.placement.is_oversubscribed, it.tunables.one_step_ranks) = (true, 0),
    |it| {
        (
            it.tunables.direct_exchange_ranks,
            it.tunables.reduction_segment,
        ) = (0, 1000)
    },
    |it| it.placement.nodes = &[0, 0, 1, 1, 1, 0, 2],
];

struct Member {
    engine: Engine<Endpoint<MemoryFabric>>,
    world: Communicator,
    sequence: Sequence,
    form: Form,
    me: u32,
    size: u32,
}

impl Member {
    fn new(fabric: MemoryFabric, form: Form) -> Self {
        let engine = Engine::new(Endpoint::new(fabric));
        let (world, sequence) = (engine.world(), Sequence::default());
        Self {
            me: world.rank(),
            size: world.size(),
            engine,
            world,
            sequence,
            form,
        }
    }

    fn start(&self, signature: u32, collective: impl Collective) -> Running {
        let (engine, team) = (&self.engine, Team::new(&self.world));
        match self.form {
            Form::Persistent => Persistent::new(
                engine,
                team,
                &self.sequence,
                signature,
                Rc::new(()),
                collective,
            )
            .unwrap()
            .start(engine)
            .clone(),
            _ => start(
                engine,
                team,
                &self.sequence,
                signature,
                Rc::new(()),
                collective,
            )
            .unwrap(),
        }
    }

    fn wait(&self, running: &Running) -> Result<(), Error> {
        if self.me.is_multiple_of(2) {
            running.hasten(&self.engine);
        }
        self.engine.wait_until(|| running.outcome().is_some());
        running.outcome().unwrap()
    }

    fn try_run(&self, signature: u32, collective: impl Collective) -> Result<(), Error> {
        match self.form {
            Form::Blocking => run(&self.engine, Team::new(&self.world), signature, collective),
            _ => self.wait(&self.start(signature, collective)),
        }
    }

    fn run(&self, collective: impl Collective) {
        self.try_run(1, collective).unwrap();
    }
}

/// Runs a test on jobs of several sizes, on every machine and in every form.
fn everywhere(test: impl Fn(&Member) + Sync) {
    for (machine, form) in MACHINES
        .iter()
        .flat_map(|machine| FORMS.map(|form| (machine, form)))
    {
        for size in [1, 2, 4, 7] {
            memory::run(memory::job(size), |mut fabric| {
                machine(&mut fabric);
                let member = Member::new(fabric, form);
                test(&member);
                finalize(&member.engine, true, &Default::default()).unwrap();
            });
        }
    }
}

fn value(rank: u32, index: usize) -> u32 {
    (rank + 1)
        .wrapping_mul(0x9e37_79b9)
        .rotate_left(index as u32)
        ^ index as u32
}

fn cells(values: impl Iterator<Item = u32>) -> Cells {
    values.map(Cell::new).collect()
}

fn operand(rank: u32, count: usize) -> Cells {
    cells((0..count).map(|index| value(rank, index)))
}

fn array(cells: &[Cell<u32>]) -> Buffer {
    // SAFETY: each test keeps its cells until its collectives have ended.
    unsafe {
        Buffer::new(
            cells.as_ptr().cast_mut().cast(),
            cells.len(),
            Datatype::Basic(Element::U32),
        )
    }
}

/// Composes maps `x ↦ a x + b` of 16-bit numbers, which do not commute.
struct Compose;

fn compose(left: u32, right: u32) -> u32 {
    let ([a, b], [c, d]) = (
        [left >> 16 | 1, left & 0xffff],
        [right >> 16 | 1, right & 0xffff],
    );
    (a * c) << 16 | (a * d + b) & 0xffff
}

impl UserOperator for Compose {
    unsafe fn combine(&self, left: *mut u8, right: *mut u8, count: usize) {
        let (left, right) = (left.cast::<u32>(), right.cast::<u32>());
        // SAFETY: both hold so many.
        (0..count)
            .for_each(|it| unsafe { *right.add(it) = compose(*left.add(it), *right.add(it)) });
    }
}

/// Tries both kinds of operator on several lengths. The test gets the reduction of a range of ranks.
fn reductions(
    test: impl Fn(&Member, Op, usize, &dyn Fn(core::ops::Range<u32>, usize) -> u32) + Sync,
) {
    everywhere(|member| {
        let user: Rc<dyn UserOperator> = Rc::new(Compose);
        let ops = [
            (
                Op::Predefined(Operator::Sum),
                u32::wrapping_add as fn(_, _) -> _,
            ),
            (Op::User(&user), compose),
        ];
        for (op, function) in ops {
            let total = |ranks: core::ops::Range<u32>, index| {
                ranks.map(|it| value(it, index)).reduce(function).unwrap()
            };
            [0, 2, 282, 1301, 4201]
                .into_iter()
                .for_each(|count| test(member, op, count, &total));
        }
    });
}

#[test]
fn nobody_leaves_a_barrier_before_all_have_come() {
    for (machine, form) in MACHINES
        .iter()
        .flat_map(|machine| FORMS.map(|form| (machine, form)))
    {
        let arrivals = std::sync::Mutex::new(0);
        memory::run(memory::job(7), |mut fabric| {
            machine(&mut fabric);
            let member = Member::new(fabric, form);
            for round in 1..20 {
                *arrivals.lock().unwrap() += 1;
                member.run(Barrier);
                assert!(*arrivals.lock().unwrap() >= 7 * round);
            }
        });
    }
}

#[test]
fn a_broadcast_reaches_every_rank_from_every_root() {
    everywhere(|member| {
        for (root, count) in (0..member.size).zip([1, 5000, 0, 60].into_iter().cycle()) {
            let data = operand(member.me, count);
            member.run(Broadcast {
                buffer: &array(&data),
                root: Root::Member(root),
            });
            assert_eq!(data, operand(root, count));
        }
    });
}

#[test]
fn allreduce_combines_in_the_order_of_the_ranks() {
    reductions(|member, op, count, total| {
        let expected = cells((0..count).map(|index| total(0..member.size, index)));
        let (own, result) = (operand(member.me, count), vec![Cell::new(0); count]);
        member.run(Allreduce {
            operand: &array(&own),
            result: &array(&result),
            op,
        });
        assert_eq!((&result, &own), (&expected, &operand(member.me, count)));
        member.run(Allreduce {
            operand: &array(&own),
            result: &array(&own),
            op,
        });
        assert_eq!(own, expected);
    });
}

#[test]
fn reduce_writes_only_the_result_of_its_root() {
    reductions(|member, op, count, total| {
        for root in [0, member.size / 2] {
            let own = operand(member.me, count);
            member.run(Reduce {
                operand: &array(&own),
                result: &array(&own),
                op,
                root: Root::Member(root),
            });
            let ranks = if member.me == root {
                0..member.size
            } else {
                member.me..member.me + 1
            };
            assert_eq!(
                own,
                cells((0..count).map(|index| total(ranks.clone(), index)))
            );
        }
    });
}

#[test]
fn scans_cover_the_ranks_before() {
    reductions(|member, op, count, total| {
        for is_exclusive in [false, true] {
            let own = operand(member.me, count);
            member.run(Scan {
                operand: &array(&own),
                result: &array(&own),
                op,
                is_exclusive,
            });
            let end = (member.me + u32::from(!is_exclusive)).max(1);
            assert_eq!(own, cells((0..count).map(|index| total(0..end, index))));
        }
    });
}

#[test]
fn reduce_scatter_gives_each_rank_its_block() {
    reductions(|member, op, count, total| {
        let all = operand(member.me, count * member.size as usize);
        let first = array(&all[..count]);
        member.run(ReduceScatter {
            blocks: Blocks::even(&first),
            result: &first,
            op,
        });
        let start = count * member.me as usize;
        assert_eq!(
            all[..count],
            cells((0..count).map(|index| total(0..member.size, start + index)))
        );
    });
}

#[test]
fn blocks_reach_their_owners() {
    everywhere(|member| {
        let (me, size) = (member.me, member.size);
        for count in [0, 1, 30, 1100] {
            let from_each = |start| {
                cells((0..size).flat_map(|rank| (0..count).map(move |it| value(rank, start + it))))
            };
            let fresh = || operand(me, count * size as usize);
            let (own, all, root) = (fresh(), fresh(), Root::Member(size - 1));
            let (block, first) = (array(&own[..count]), array(&all[..count]));
            let rooms = Blocks::even(&first);

            member.run(Allgather {
                block: Some(&block),
                rooms,
            });
            assert_eq!(all, from_each(0));
            member.run(Alltoall {
                blocks: Some(Blocks::even(&block)),
                rooms,
            });
            assert_eq!(all, from_each(count * me as usize));
            member.run(Alltoall {
                blocks: None,
                rooms,
            });
            assert_eq!(all, own);
            member.run(Gather {
                block: Some(&block),
                rooms,
                root,
            });
            assert_eq!(
                all,
                if me == size - 1 {
                    from_each(0)
                } else {
                    fresh()
                }
            );
            block_is_scattered_back(member, &all[..count], root, count);
        }
    });
}

fn block_is_scattered_back(member: &Member, first: &[Cell<u32>], root: Root, count: usize) {
    let room = vec![Cell::new(0); count];
    member.run(Scatter {
        blocks: Blocks::even(&array(first)),
        room: Some(&array(&room)),
        root,
    });
    assert_eq!(room, operand(member.me, count));
}

#[test]
fn a_strided_room_takes_a_contiguous_block() {
    everywhere(|member| {
        for count in [2, 1100] {
            let size = member.size as usize;
            let (own, matrix) = (
                operand(member.me, count),
                vec![Cell::new(0_u32); count * size],
            );
            let item = Datatype::Basic(Element::U32);
            let column = Block {
                offset: 0,
                rows: count,
                stride: 4 * size as isize,
                length: 1,
                item,
            };
            let column = Datatype::of(vec![column]).unwrap().resized(0, 4).unwrap();
            // SAFETY: the matrix has a column for each rank, and outlives the collective.
            let first = unsafe { Buffer::new(matrix.as_ptr().cast_mut().cast(), 1, column) };
            member.run(Allgather {
                block: Some(&array(&own)),
                rooms: Blocks::even(&first),
            });
            assert_eq!(
                matrix,
                cells((0..count * size).map(|it| value((it % size) as u32, it / size)))
            );
        }
    });
}

#[test]
fn ranks_that_disagree_find_out_in_every_form() {
    for form in FORMS {
        memory::run(memory::job(2), |fabric| {
            let member = Member::new(fabric, form);
            let (me, peer, op) = (
                member.me,
                Rank(1 - member.me),
                Op::Predefined(Operator::Sum),
            );
            let data = operand(me, 3 + me as usize);
            let sum = |it| Allreduce {
                operand: it,
                result: it,
                op,
            };
            let (like, unlike) = (array(&data[..3]), array(&data));

            let (bytes, expected) = (4 * (3 + peer.0 as usize), 4 * data.len());
            assert_eq!(
                member.try_run(1, sum(&unlike)),
                Err(Error::SizeMismatch {
                    peer,
                    bytes,
                    expected
                })
            );
            assert_eq!(
                member.try_run(me, sum(&like)),
                Err(Error::Mismatch {
                    peer,
                    theirs: peer.0,
                    ours: me
                })
            );
        });
    }
}

#[test]
fn ranks_that_divide_a_long_operand_say_how_long_it_is() {
    for (form, counts) in FORMS
        .into_iter()
        .flat_map(|it| [(it, [512, 1024]), (it, [9000, 9001])])
    {
        memory::run(memory::job(2), |fabric| {
            let member = Member::new(fabric, form);
            let (me, peer) = (member.me as usize, 1 - member.me);
            let data = operand(member.me, counts[me]);
            let (data, op) = (&array(&data), Op::Predefined(Operator::Sum));
            let [bytes, expected] = [1 - me, me].map(|it| 4 * counts[it]);
            assert_eq!(
                member.try_run(
                    1,
                    Allreduce {
                        operand: data,
                        result: data,
                        op
                    }
                ),
                Err(Error::SizeMismatch {
                    peer: Rank(peer),
                    bytes,
                    expected
                })
            );
            run_tagged(&member.engine, Team::new(&member.world), i32::MAX, Barrier).unwrap();
        });
    }
}

#[test]
fn more_collectives_may_be_under_way_than_there_are_sequence_numbers() {
    memory::run(memory::job(3), |fabric| {
        let member = Member::new(fabric, Form::NonBlocking);
        let (data, op) = (operand(member.me, 4200), Op::Predefined(Operator::BitXor));
        let sum = |one| {
            member.start(
                1,
                Allreduce {
                    operand: &array(one),
                    result: &array(one),
                    op,
                },
            )
        };
        let all: Vec<_> = data.chunks(1).map(sum).collect();
        all.iter().for_each(|it| member.wait(it).unwrap());
        assert_eq!(
            data,
            cells((0..data.len()).map(|it| value(0, it) ^ value(1, it) ^ value(2, it)))
        );
    });
}

#[test]
fn persistent_collectives_start_in_any_order_and_keep_their_communicator() {
    memory::run(memory::job(2), |fabric| {
        let member = Member::new(fabric, Form::Persistent);
        let (engine, team, communicator) = (&member.engine, Team::new(&member.world), Rc::new(()));
        let data = [0, 1].map(|it| operand(member.me + 2 * it, 1));
        let mut both = data.each_ref().map(|it| {
            let broadcast = Broadcast {
                buffer: &array(it),
                root: Root::Member(0),
            };
            Persistent::new(
                engine,
                team,
                &member.sequence,
                1,
                communicator.clone(),
                broadcast,
            )
            .unwrap()
        });
        both.rotate_left(member.me as usize);
        let running = both.map(|it| it.start(engine).clone());
        assert!(
            Rc::strong_count(&communicator) > 1 || running.iter().all(|it| it.outcome().is_some())
        );
        running.into_iter().for_each(|it| member.wait(&it).unwrap());
        assert_eq!(
            (data, Rc::strong_count(&communicator)),
            ([operand(0, 1), operand(2, 1)], 1)
        );
    });
}
