//! Which sends and receives may match. A channel is a group that such matches connect.

use std::collections::{BTreeMap, BTreeSet};

use moc_calls::{Call, Role, abi};

use crate::communicators::{Choice, Communicators};
use crate::context::Point;
use crate::handles::Called;
use crate::interpret::Visit;
use crate::numbers::{Numbers, Range};
use crate::program::{Program, Symbol};
use crate::value::Value;

const NATURAL: Range = Range::new(0, i64::MAX);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Send,
    Receive,
    Probe,
}

/// What decides whether a message matches, for some ranks. A wildcard is every rank or tag.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Envelope<'a> {
    ranks: Range,
    peers: Numbers,
    tags: Numbers,
    communicators: Choice<'a>,
    is_partitioned: bool,
}

impl Envelope<'_> {
    fn matches(&self, other: &Self) -> bool {
        let ranks_fit = self.peers.touches(other.ranks) && other.peers.touches(self.ranks);
        self.is_partitioned == other.is_partitioned
            && self.tags.overlaps(&other.tags)
            && self.communicators.connects(&other.communicators, ranks_fit)
    }
}

/// One side of a call in one context. `MPI_Sendrecv` has two.
pub struct End<'a> {
    pub point: Point,
    pub callee: Symbol,
    pub side: Side,
    called: Called<'a>,
    /// There are none if the call never has a peer, or always fails.
    envelopes: BTreeSet<Envelope<'a>>,
    /// The ends that it may match, by their index.
    pub partners: Vec<usize>,
}

impl<'a> End<'a> {
    pub fn call(&self) -> &'a Call {
        self.called.call
    }

    pub fn has_peer(&self) -> bool {
        !self.envelopes.is_empty()
    }

    /// The argument in this role that belongs to this side.
    pub fn input(&self, role: Role) -> Option<&Value> {
        input(&self.called, self.side, role)
    }

    /// Whether a call such as `MPI_Start` or `MPI_Wait` may be given this end's request.
    pub fn is_handled_by(&self, called: &Called) -> bool {
        let is_own =
            |request: &Value| request.is_wild() || request.makers().any(|it| it == self.point);
        self.call().is_non_blocking()
            && self.side != Side::Probe
            && called.inputs(Role::Request).any(is_own)
    }

    pub fn peer_role(&self) -> Role {
        peer_role(self.side)
    }
}

fn peer_role(side: Side) -> Role {
    if side == Side::Send {
        Role::Destination
    } else {
        Role::Source
    }
}

/// Where a call both sends and receives, the arguments for sending come first.
fn input<'a>(called: &'a Called, side: Side, role: Role) -> Option<&'a Value> {
    let mut all = called.inputs(role);
    if side == Side::Send {
        all.next()
    } else {
        all.next_back()
    }
}

fn envelope<'a>(
    called: &Called,
    side: Side,
    ranks: Range,
    known: &Communicators<'a>,
) -> Option<Envelope<'a>> {
    let numbers = |role, wildcard: i32| {
        let numbers = input(called, side, role)?.integers(32);
        match side != Side::Send && numbers.contains(wildcard.into()) {
            true => Some(NATURAL.into()),
            false => Some(numbers.within(NATURAL)).filter(|it| !it.is_empty()),
        }
    };
    let communicators = known.choice(input(called, side, Role::Communicator)?);
    Some(Envelope {
        ranks,
        peers: numbers(peer_role(side), abi::MPI_ANY_SOURCE)?,
        tags: numbers(Role::Tag, abi::MPI_ANY_TAG)?,
        communicators: Some(communicators).filter(|it| !it.is_invalid())?,
        is_partitioned: called
            .call
            .arguments
            .iter()
            .any(|it| it.name == "partitions"),
    })
}

/// Every end, with its partners.
pub fn ends<'a>(
    program: &Program<'a>,
    visits: &[Visit],
    known: &Communicators<'a>,
) -> Vec<End<'a>> {
    let mut ends = BTreeMap::new();
    for visit @ &Visit {
        point,
        callee,
        ranks,
        ..
    } in visits
    {
        let called = Called::new(program, visit);
        let call = called.call;
        let sides = [
            (Side::Send, call.sends()),
            (Side::Receive, call.receives()),
            (Side::Probe, call.probes()),
        ];
        for (side, _) in sides.into_iter().filter(|it| it.1) {
            let end = ends.entry((point, callee, side)).or_insert_with(|| End {
                point,
                callee,
                side,
                called: called.clone(),
                envelopes: BTreeSet::new(),
                partners: Vec::new(),
            });
            end.called.join(&called);
            end.envelopes.extend(envelope(&called, side, ranks, known));
        }
    }
    let mut ends: Vec<_> = ends.into_values().collect();

    // `MPI_Mrecv` takes the message that an `MPI_Mprobe` has found.
    for index in 0..ends.len() {
        if let Some(message) = ends[index].input(Role::Message) {
            let is_source =
                |it: &&End| message.is_wild() || message.makers().any(|at| at == it.point);
            let probes = ends
                .iter()
                .filter(|it| it.side == Side::Probe)
                .filter(is_source);
            ends[index].envelopes = probes.flat_map(|it| it.envelopes.clone()).collect();
        }
    }

    let (sends, others): (Vec<_>, Vec<_>) =
        (0..ends.len()).partition(|&it| ends[it].side == Side::Send);
    for (&send, &other) in sends
        .iter()
        .flat_map(|a| others.iter().map(move |b| (a, b)))
    {
        let is_match = |a: &Envelope| ends[other].envelopes.iter().any(|b| a.matches(b));
        if ends[send].envelopes.iter().any(is_match) {
            ends[send].partners.push(other);
            ends[other].partners.push(send);
        }
    }
    ends
}

/// The channels, as indices of ends. An end that nothing can match is a channel by itself.
pub fn channels(ends: &[End]) -> Vec<Vec<usize>> {
    let mut is_placed = vec![false; ends.len()];
    let mut channels = Vec::new();
    for first in (0..ends.len()).filter(|&it| ends[it].has_peer()) {
        let (mut channel, mut pending) = (Vec::new(), vec![first]);
        while let Some(end) = pending.pop() {
            if !std::mem::replace(&mut is_placed[end], true) {
                channel.push(end);
                pending.extend(&ends[end].partners);
            }
        }
        channels.extend(Some(channel).filter(|it| !it.is_empty()));
    }
    channels
}
