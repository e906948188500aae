//! The channels as they are reported, and the faults in them.
//!
//! A fault is reported only if the call is wrong whenever it runs. So two datatypes may share a
//! channel, as when a length goes before its array: it is enough that each end has a partner that fits.

use std::collections::BTreeMap;

use moc_calls::{Call, Role};

use crate::channels::{self, End, Side};
use crate::context::Contexts;
use crate::datatypes::Leaves;
use crate::handles::Called;
use crate::interpret::Visit;
use crate::report::{CallSite, Channel, Fault, Finding, Member, alternatives};
use crate::sites::{Describer, Key};

/// Also enters each channel in its call sites, and in those that start or complete its requests.
pub fn find(
    describer: &Describer,
    contexts: &Contexts,
    visits: &[Visit],
    ends: &[End],
    sites: &mut BTreeMap<Key, CallSite>,
) -> (Vec<Channel>, Vec<Finding>) {
    let key = |end: &End| describer.key(end.point.site, end.callee);
    let member = |end: &End| {
        let (site, callers) = (&sites[&key(end)], contexts.chain(end.point).skip(1));
        let values = |role| describer.values_as(end.call(), role, end.input(role));
        Member {
            site: site.id,
            location: site.location.clone(),
            call: site.call.clone(),
            via: callers
                .map(|it| describer.program.location(it.site))
                .collect(),
            peers: values(end.peer_role()),
            tags: values(Role::Tag),
            communicators: values(Role::Communicator),
            datatypes: values(Role::Datatype),
        }
    };
    let members: Vec<_> = ends.iter().map(member).collect();
    let payload = |end: &End| {
        let is_empty = end.input(Role::Count)?.integers(64).is_only(0);
        Leaves::of(end.input(Role::Datatype)?, describer.makers).filter(|_| !is_empty)
    };
    let payloads: Vec<_> = ends.iter().map(payload).collect();
    let judge = Judge {
        describer,
        ends,
        members: &members,
        payloads,
    };

    let users = visits.iter().map(|it| {
        (
            describer.key(it.point.site, it.callee),
            Called::new(describer.program, it),
        )
    });
    let users: Vec<_> = users
        .filter(|it| it.1.inputs(Role::Request).next().is_some())
        .collect();

    let place = |&end: &usize| (members[end].site, &members[end].via, ends[end].side);
    let mut groups = channels::channels(ends);
    groups.iter_mut().for_each(|group| group.sort_by_key(place));
    groups.sort_by_key(|group| place(&group[0]));
    let (mut channels, mut findings) = (Vec::new(), Vec::new());
    for (id, group) in groups.into_iter().enumerate() {
        let mut channel = Channel {
            id,
            ..Channel::default()
        };
        for index in group {
            let member = &members[index];
            push_new(
                match ends[index].side {
                    Side::Send => &mut channel.sends,
                    Side::Receive => &mut channel.receives,
                    Side::Probe => &mut channel.probes,
                },
                member.clone(),
            );
            let users = users.iter().filter(|it| ends[index].is_handled_by(&it.1));
            for key in users.map(|it| &it.0).chain([&key(&ends[index])]) {
                sites
                    .get_mut(key)
                    .into_iter()
                    .for_each(|site| push_new(&mut site.channels, id));
            }
            if let Some((kind, message)) = judge.fault(index)
                && !judge.is_excused(&ends[index])
            {
                let Member {
                    site,
                    location,
                    via,
                    ..
                } = member.clone();
                findings.push(Finding {
                    kind,
                    site,
                    location,
                    via,
                    channel: id,
                    message,
                });
            }
        }
        channels.push(channel);
    }
    findings.sort_by(|a, b| (a.site, &a.via).cmp(&(b.site, &b.via)));
    // A file that is compiled for two targets has each fault twice.
    findings.dedup_by(|a, b| (a.site, &a.via, &a.message) == (b.site, &b.via, &b.message));
    (channels, findings)
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

struct Judge<'a> {
    describer: &'a Describer<'a>,
    ends: &'a [End<'a>],
    members: &'a [Member],
    /// What each end carries, if that is known and is not nothing.
    payloads: Vec<Option<Leaves>>,
}

impl Judge<'_> {
    /// The partners of an end that give or take a payload.
    fn partners(&self, end: usize) -> impl Iterator<Item = usize> {
        let all = self.ends[end].partners.iter().copied();
        all.filter(|&it| self.ends[it].side != Side::Probe)
    }

    /// Whether the end has partners, and none with a datatype that fits.
    fn is_mistyped(&self, end: usize) -> bool {
        let disagrees = |other: usize| match (&self.payloads[end], &self.payloads[other]) {
            (Some(own), Some(other)) => own.disagree(other),
            _ => false,
        };
        self.partners(end).next().is_some() && self.partners(end).all(disagrees)
    }

    /// Whether the program may be right even if none of its own calls matches this end.
    fn is_excused(&self, end: &End) -> bool {
        let is_polling = end.side == Side::Probe && end.call().is_non_blocking();
        let may_be_foreign = end
            .input(Role::Communicator)
            .is_none_or(|it| it.is_wild() || !it.things.is_empty());
        is_polling
            || self.describer.makers.all().any(|(_, called)| {
                let Call { name, area, .. } = called.call;
                name == "Cancel" && end.is_handled_by(called)
                    || may_be_foreign && (*area == "Dynamic processes" || name == "Comm_get_parent")
            })
    }

    fn fault(&self, index: usize) -> Option<(Fault, String)> {
        let (end, member) = (&self.ends[index], &self.members[index]);
        let is_send = end.side == Side::Send;
        let Some(partner) = self.partners(index).next() else {
            let (kind, other, peer) = match is_send {
                true => (Fault::UnmatchedSend, "receive", "dest"),
                false => (Fault::UnmatchedReceive, "send", "source"),
            };
            let known = [
                (peer, &member.peers),
                ("tag", &member.tags),
                ("comm", &member.communicators),
            ];
            let known = known.iter().filter(|it| it.1.is_some());
            let known: Vec<_> = known
                .map(|it| format!("{}={}", it.0, alternatives(it.1)))
                .collect();
            let message = format!("no {other} can match {}({})", member.call, known.join(", "));
            // If `MPI_Mrecv` has nothing to take, the fault is the probe's.
            return end
                .input(Role::Message)
                .is_none()
                .then_some((kind, message));
        };
        // Where both ends of a pair are at fault, the receive speaks for both.
        let is_told = is_send && self.partners(index).any(|it| self.is_mistyped(it));
        if !self.is_mistyped(index) || is_told {
            return None;
        }
        let (verbs, other) = (["receives", "sends"], &self.members[partner]);
        let mut message = format!(
            "{} {} {}, but {} at {} {} {}",
            member.call,
            verbs[usize::from(is_send)],
            alternatives(&member.datatypes),
            other.call,
            other.location,
            verbs[usize::from(!is_send)],
            alternatives(&other.datatypes),
        );
        if self.partners(index).count() > 1 {
            message += ", and no other call that may match it fits either";
        }
        Some((Fault::TypeMismatch, message))
    }
}
