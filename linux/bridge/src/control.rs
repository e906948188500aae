//! The control plane: the bridges tell each other that they are alive, and how their ranks ended.
//!
//! Each bridge sends every other a heartbeat until its own ranks are gone, and then one [`Ending`],
//! which is its last message. So all reach the same exit status, with no message left in flight.

use std::time::{Duration, Instant};

use moc_shm::hosts::{Host, Stage};
use serde::{Deserialize, Serialize};

use crate::aggregation::{Aggregator, EntryKind};
use crate::deadlock::{Detector, RankDump, Report};
use crate::launcher::Launcher;
use crate::network::Network;
use crate::output::Output;
use crate::relay::Relay;
use crate::{FIRST, say};

/// How often a bridge sees to anything but the ranks' traffic.
const TICK: Duration = Duration::from_millis(2);
const HEARTBEAT: Duration = Duration::from_millis(250);
/// How long ranks may go on after one elsewhere has failed. They may be explaining the same error.
const TIME_TO_EXPLAIN: Duration = Duration::from_millis(200);

/// How a job has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// All bridges know this status.
    Agreed(u8),
    /// A host is lost, so MPI cannot be finalised.
    Broken,
}

/// How a host's ranks have ended, and their launcher's status.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Ending {
    /// They have all finalised, so the others may finish.
    Finished(u8),
    /// They have succeeded without calling `MPI_Init`.
    NeverJoined,
    /// The job must end, and the user has been told why.
    Failed(u8),
    /// The bridge has ended them, for another host's failure.
    Stopped,
}

#[derive(Serialize, Deserialize)]
enum Note {
    Heartbeat(Report),
    DumpRequest,
    Dump(RankDump),
    End(Ending),
}

/// What a bridge knows of a host.
struct Peer {
    name: String,
    /// How many heartbeats this bridge has sent since the host was last heard.
    /// A job that is suspended as a whole counts none.
    silence: u32,
    ending: Option<Ending>,
}

pub struct ControlPlane {
    me: Host,
    peers: Vec<Peer>,
    launcher: Launcher,
    /// The silence after which a host is lost.
    timeout: Duration,
    next_tick: Instant,
    next_heartbeat: Instant,
    /// When this host's ranks are to be killed, and how they will then have ended.
    pending_kill: Option<(Instant, Ending)>,
    detector: Detector,
    is_dump_requested: bool,
}

impl ControlPlane {
    pub fn new(me: Host, names: Vec<String>, launcher: Launcher, timeout: Duration) -> Self {
        let peer = |name| Peer {
            name,
            silence: 0,
            ending: None,
        };
        Self {
            me,
            detector: Detector::new(names.len()),
            peers: names.into_iter().map(peer).collect(),
            launcher,
            timeout,
            next_tick: Instant::now(),
            next_heartbeat: Instant::now(),
            pending_kill: None,
            is_dump_requested: false,
        }
    }

    pub fn receive(&mut self, Host(from): Host, text: &[u8]) {
        let peer = &mut self.peers[from as usize];
        peer.silence = 0;
        match serde_json::from_slice(text).expect("a note is corrupt") {
            Note::Heartbeat(report) if Host(from) == FIRST => self.detector.round = report.round,
            Note::Heartbeat(report) => self.detector.note(Host(from), report),
            Note::DumpRequest => self.is_dump_requested = true,
            Note::Dump(dump) => self.detector.add_dump(dump),
            Note::End(ending) => peer.ending = Some(ending),
        }
    }

    /// Does what is due, and gives the job's outcome once it is known.
    #[inline]
    pub fn tick<N: Network>(
        &mut self,
        aggregator: &mut Aggregator<N>,
        relay: &mut Relay<N>,
        output: &mut Output,
        now: Instant,
    ) -> Option<Outcome> {
        if now < self.next_tick {
            return None;
        }
        self.next_tick = now + TICK;
        if now >= self.next_heartbeat {
            self.next_heartbeat = now + HEARTBEAT;
            if let Some(lost) = self.count_silence() {
                let (me, seconds) = (&self.peers[self.me.0 as usize].name, self.timeout.as_secs());
                let lost = &self.peers[lost].name;
                say(format_args!(
                    "host {lost} is lost: {me} has heard nothing from it for {seconds} s"
                ));
                self.launcher.stop(output);
                return Some(Outcome::Broken);
            }
            self.send_heartbeat(aggregator, relay);
        }
        let is_delivered = output.pass_on(aggregator);
        if self.is_running() {
            self.exchange_dumps(aggregator, relay, now);
            if output.has_failed() {
                self.pending_kill
                    .get_or_insert((now, Ending::Failed(128 + libc::SIGPIPE as u8)));
            }
            self.watch_ranks(aggregator, relay, now, is_delivered);
        }
        self.outcome()
    }

    fn is_running(&self) -> bool {
        self.peers[self.me.0 as usize].ending.is_none()
    }

    fn others(&self) -> impl Iterator<Item = Host> + use<> {
        let me = self.me;
        let all = (0..self.peers.len() as u32).map(Host);
        all.filter(move |&host| host != me)
    }

    fn tell<N: Network>(
        &self,
        aggregator: &mut Aggregator<N>,
        hosts: impl Iterator<Item = Host>,
        note: &Note,
    ) {
        let text = serde_json::to_vec(note).expect("a note is plain data");
        hosts.for_each(|host| aggregator.note(host, EntryKind::Control, &text));
    }

    /// Counts a missed heartbeat for each running host, and returns one that has missed too many.
    fn count_silence(&mut self) -> Option<usize> {
        self.others().map(|host| host.0 as usize).find(|&host| {
            let peer = &mut self.peers[host];
            peer.silence += u32::from(peer.ending.is_none());
            peer.silence * HEARTBEAT > self.timeout
        })
    }

    fn send_heartbeat<N: Network>(&mut self, aggregator: &mut Aggregator<N>, relay: &Relay<N>) {
        if !self.is_running() {
            return;
        }
        let (round, quiescence) = (self.detector.round, relay.quiescence());
        if self.me == FIRST {
            self.detector.note(FIRST, Report { round, quiescence });
            if self.detector.conclude_round() {
                self.tell(aggregator, self.others(), &Note::DumpRequest);
                aggregator.flush();
                self.is_dump_requested = true;
            }
        }
        let round = self.detector.round;
        self.tell(
            aggregator,
            self.others(),
            &Note::Heartbeat(Report { round, quiescence }),
        );
    }

    /// Collects the wait states of this host's ranks after a dump request. The first bridge prints
    /// those of all hosts.
    fn exchange_dumps<N: Network>(
        &mut self,
        aggregator: &mut Aggregator<N>,
        relay: &Relay<N>,
        now: Instant,
    ) {
        if std::mem::take(&mut self.is_dump_requested) {
            for (rank, state) in relay.ranks_of(self.me).zip(relay.dump()) {
                let dump = RankDump::of(rank, state);
                match self.me {
                    FIRST => self.detector.add_dump(dump),
                    _ => self.tell(aggregator, [FIRST].into_iter(), &Note::Dump(dump)),
                }
            }
        }
        let last = Host(self.peers.len() as u32 - 1);
        if let Some(deadlock) = self.detector.report(relay.ranks_of(last).end) {
            say(deadlock);
            self.pending_kill = Some((now, Ending::Failed(1)));
        }
    }

    /// Ends this host's ranks if it must, and tells the others once they are gone and all
    /// their output has been delivered.
    fn watch_ranks<N: Network>(
        &mut self,
        aggregator: &mut Aggregator<N>,
        relay: &mut Relay<N>,
        now: Instant,
        is_delivered: bool,
    ) {
        self.pending_kill = self
            .pending_kill
            .or_else(|| self.reason_to_kill(relay, now));
        let pending_kill = self.pending_kill.filter(|&(time, _)| now >= time);
        let Some((status, signal)) = self.launcher.end() else {
            pending_kill.inspect(|_| self.launcher.kill());
            return;
        };
        if !is_delivered {
            return;
        }
        let ending = match (pending_kill, signal) {
            (Some((_, ending)), _) => ending,
            (_, Some(signal)) => {
                let name = &self.peers[self.me.0 as usize].name;
                say(format_args!(
                    "the launcher on host {name} was killed by signal {signal}"
                ));
                Ending::Failed(status)
            }
            _ if relay.stages().all(|stage| stage == Stage::Left) => Ending::Finished(status),
            _ if status == 0 && relay.stages().all(|stage| stage == Stage::Started) => {
                Ending::NeverJoined
            }
            _ => Ending::Failed(status),
        };
        relay.collect(aggregator);
        self.tell(aggregator, self.others(), &Note::End(ending));
        self.peers[self.me.0 as usize].ending = Some(ending);
    }

    /// Whether the end of another host's ranks means the end of this one's.
    fn reason_to_kill<N: Network>(
        &self,
        relay: &Relay<N>,
        now: Instant,
    ) -> Option<(Instant, Ending)> {
        let endings = || self.peers.iter().map(|peer| peer.ending);
        if endings().any(|ending| matches!(ending, Some(Ending::Failed(_)))) {
            return Some((now + TIME_TO_EXPLAIN, Ending::Stopped));
        }
        let absent = endings().position(|ending| ending == Some(Ending::NeverJoined))?;
        relay
            .stages()
            .any(|stage| stage != Stage::Started)
            .then(|| {
                let rank = relay.ranks_of(Host(absent as u32)).start;
                say(format_args!(
                    "rank {rank} exited without calling MPI_Init, which the other ranks need"
                ));
                (now, Ending::Failed(1))
            })
    }

    /// The status of the first host that has failed, or else the first that is not zero.
    fn outcome(&self) -> Option<Outcome> {
        let endings = self.peers.iter().map(|peer| peer.ending);
        let endings: Vec<_> = endings.collect::<Option<_>>()?;
        let worst = endings.iter().filter_map(|ending| match *ending {
            Ending::Failed(status) => Some((0, status)),
            Ending::Finished(status @ 1..) => Some((1, status)),
            _ => None,
        });
        let worst = worst.min_by_key(|&(precedence, _)| precedence);
        Some(Outcome::Agreed(worst.map_or(0, |(_, status)| status)))
    }
}
