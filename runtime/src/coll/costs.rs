//! What the chosen algorithms cost on 4 to 256 native ranks, counted from the steps that they record.
//!
//! *Steps* are the messages on the longest chain in which each waits for the one before. *Lines* are
//! the cache lines that the busiest rank writes for others to read: an envelope, and any payload.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec;
use alloc::vec::Vec;

use super::schedule::{Schedule, Step};
use super::*;
use crate::datatype::{Buffer, Datatype, Operator};
use crate::fabric::memory;
use crate::p2p::{Endpoint, Engine};
use crate::tunables::Tunables;
use crate::types::{Data, Element};
use crate::wire::INLINE_BYTES;

const KIB: usize = 1024;
const SUM: Op = Op::Predefined(Operator::Sum);
const ROOT: Root = Root::Member(1);

fn lines(bytes: usize) -> usize {
    1 + if bytes > INLINE_BYTES {
        bytes.div_ceil(64)
    } else {
        0
    }
}

/// The steps and the lines of all the ranks' schedules.
fn count(schedules: &[Schedule]) -> (usize, usize) {
    let mut queues = BTreeMap::<_, VecDeque<usize>>::new();
    let mut ranks = vec![(0, 0, 0); schedules.len()];
    while ranks
        .iter()
        .zip(schedules)
        .any(|(rank, it)| rank.0 < it.steps.len())
    {
        for (me, (next, clock, written)) in (0_u16..).zip(&mut ranks) {
            for step in &schedules[usize::from(me)].steps[*next..] {
                let mut send = |to: u16, bytes| {
                    queues.entry((me, to)).or_default().push_back(*clock);
                    *written += lines(bytes);
                };
                match *step {
                    Step::Send(view, to) => send(to.rank, view.bytes()),
                    Step::Announce(_, to) => send(to.rank, 0),
                    Step::Receive(_, from)
                    | Step::ReceiveAndCombine { from, .. }
                    | Step::Expect(_, from) => {
                        let Some(sent) = queues.entry((from.rank, me)).or_default().pop_front()
                        else {
                            break;
                        };
                        *clock = (sent + 1).max(*clock);
                    }
                    _ => {}
                }
                *next += 1;
            }
        }
    }
    assert!(queues.values().all(VecDeque::is_empty));
    (ranks.iter()).fold((0, 0), |(steps, lines), it| {
        (steps.max(it.1), lines.max(it.2))
    })
}

/// Only its shape is used, since no step is taken.
fn doubles(number: usize, bytes: usize) -> Buffer {
    let address = Data::EMPTY.address.wrapping_add(number << 30);
    // SAFETY: it is never read or written.
    unsafe { Buffer::new(address, bytes / 8, Datatype::Basic(Element::F64)) }
}

#[test]
fn each_algorithm_costs_what_its_formula_says() {
    for p in [4_usize, 8, 32, 256] {
        let engines: Vec<_> = (memory::job(p as u32).into_iter())
            .map(|it| Engine::new(Endpoint::new(it)))
            .collect();
        macro_rules! cost {
            ($bytes:expr, |$first:ident, $second:ident| $collective:expr) => {{
                let ($first, $second) = (&doubles(0, $bytes), &doubles(1, $bytes));
                let record = |engine: &Engine<_>| {
                    Schedule::of(engine, &Team::new(&engine.world()), $collective).unwrap()
                };
                count(&engines.iter().map(record).collect::<Vec<_>>())
            }};
        }
        let (log, is_few) = (
            p.ilog2() as usize,
            p <= Tunables::DEFAULT.direct_exchange_ranks,
        );
        let broadcast = |n| cost!(n, |buffer, _unused| Broadcast { buffer, root: ROOT });
        let allreduce = |n| {
            cost!(n, |operand, result| Allreduce {
                operand,
                result,
                op: SUM
            })
        };
        let allgather = |n| {
            cost!(n, |own, first| Allgather {
                block: Some(own),
                rooms: Blocks::even(first)
            })
        };
        let alltoall = |n| {
            cost!(n, |own, first| Alltoall {
                blocks: Some(Blocks::even(own)),
                rooms: Blocks::even(first)
            })
        };
        let scan = |n| {
            cost!(n, |operand, result| Scan {
                operand,
                result,
                op: SUM,
                is_exclusive: false
            })
        };

        assert_eq!(cost!(0, |_none, _unused| Barrier), (log, log));
        assert_eq!(broadcast(KIB), (log, log * lines(KIB)));
        assert_eq!(allreduce(KIB), (log, log * lines(KIB)));
        assert_eq!(scan(KIB), (log, log * lines(KIB)));
        assert_eq!(
            cost!(KIB, |operand, result| Reduce {
                operand,
                result,
                op: SUM,
                root: ROOT
            }),
            (log, lines(KIB))
        );
        assert_eq!(
            cost!(KIB, |own, first| Gather {
                block: Some(own),
                rooms: Blocks::even(first),
                root: ROOT
            }),
            (1, lines(KIB))
        );
        let direct = |n| (1, (p - 1) * lines(n));
        assert_eq!(
            cost!(KIB, |own, first| Scatter {
                blocks: Blocks::even(first),
                room: Some(own),
                root: ROOT
            }),
            direct(KIB)
        );
        assert_eq!(
            cost!(KIB, |own, result| ReduceScatter {
                blocks: Blocks::even(own),
                result,
                op: SUM
            }),
            direct(KIB)
        );
        assert_eq!([allgather(KIB), alltoall(KIB)], [direct(KIB); 2]);
        assert_eq!(
            allgather(64),
            if is_few {
                direct(64)
            } else {
                (log, log + p - 1)
            }
        );
        assert_eq!(
            alltoall(64),
            if is_few {
                direct(64)
            } else {
                (log, log * lines(32 * p))
            }
        );

        // Halves differ by up to 128 bytes each way, and a length is announced once.
        let (n, (steps, written)) = (256 * KIB, allreduce(256 * KIB));
        assert_eq!(steps, 2 * log);
        assert!(written.abs_diff(2 * (n - n / p) / 64 + 2 * log + 1) <= 8 * log);

        let (n, segment) = (4096 * KIB, Tunables::DEFAULT.broadcast_segment);
        let (steps, written) = broadcast(n);
        assert!(steps <= 2 * log && written <= log + 2 * n / segment * lines(segment));
        let (n, segments) = (64 * 512 * KIB, 64);
        assert!(scan(n).0 == p - 1 && scan(n).1 == segments + n / 64);
    }
}
