//! What the bridges tell each other about the job: that they are alive, and how their ranks ended.
//!
//! Each bridge sends every other a beat until its own ranks are gone, and then one [`Ending`],
//! which is its last word. So all come to the same verdict, with nothing left on the way.

use std::time::{Duration, Instant};

use moc_shm::hosts::{Host, Stage};
use serde::{Deserialize, Serialize};

use crate::deadlock::{Inquiry, Report, Testimony};
use crate::launcher::Launcher;
use crate::network::Network;
use crate::output::Output;
use crate::post::{Post, Topic};
use crate::relay::Relay;
use crate::{FIRST, say};

/// How often a bridge sees to anything but the ranks' traffic.
const TICK: Duration = Duration::from_millis(2);
const BEAT: Duration = Duration::from_millis(250);
/// How long ranks may go on after one elsewhere has failed. They may be explaining the same error.
const TIME_TO_EXPLAIN: Duration = Duration::from_millis(200);

/// How a job has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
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
    Beat(Report),
    Summons,
    Testimony(Testimony),
    End(Ending),
}

/// What a bridge knows of a host.
struct Member {
    name: String,
    /// The own beats since it was last heard. A job that is suspended as a whole counts none.
    silence: u32,
    ending: Option<Ending>,
}

pub struct Council {
    me: Host,
    members: Vec<Member>,
    launcher: Launcher,
    /// The silence after which a host is lost.
    timeout: Duration,
    next_tick: Instant,
    next_beat: Instant,
    /// When this host's ranks are to be killed, and how they will then have ended.
    doom: Option<(Instant, Ending)>,
    inquiry: Inquiry,
    is_summoned: bool,
}

impl Council {
    pub fn new(me: Host, names: Vec<String>, launcher: Launcher, timeout: Duration) -> Self {
        let member = |name| Member {
            name,
            silence: 0,
            ending: None,
        };
        Self {
            me,
            inquiry: Inquiry::new(names.len()),
            members: names.into_iter().map(member).collect(),
            launcher,
            timeout,
            next_tick: Instant::now(),
            next_beat: Instant::now(),
            doom: None,
            is_summoned: false,
        }
    }

    pub fn hear(&mut self, Host(from): Host, text: &[u8]) {
        let member = &mut self.members[from as usize];
        member.silence = 0;
        match serde_json::from_slice(text).expect("a note is corrupt") {
            Note::Beat(report) if Host(from) == FIRST => self.inquiry.round = report.round,
            Note::Beat(report) => self.inquiry.note(Host(from), report),
            Note::Summons => self.is_summoned = true,
            Note::Testimony(testimony) => self.inquiry.hear(testimony),
            Note::End(ending) => member.ending = Some(ending),
        }
    }

    /// Does what is due, and gives the verdict once there is one.
    #[inline]
    pub fn meet<N: Network>(
        &mut self,
        post: &mut Post<N>,
        relay: &mut Relay<N>,
        output: &mut Output,
        now: Instant,
    ) -> Option<Verdict> {
        if now < self.next_tick {
            return None;
        }
        self.next_tick = now + TICK;
        if now >= self.next_beat {
            self.next_beat = now + BEAT;
            if let Some(lost) = self.count_silence() {
                let (me, seconds) = (
                    &self.members[self.me.0 as usize].name,
                    self.timeout.as_secs(),
                );
                let lost = &self.members[lost].name;
                say(format_args!(
                    "host {lost} is lost: {me} has heard nothing from it for {seconds} s"
                ));
                self.launcher.stop(output);
                return Some(Verdict::Broken);
            }
            self.beat(post, relay);
        }
        let is_heard = output.pass_on(post);
        if self.is_running() {
            self.attend_hearing(post, relay, now);
            if output.has_failed() {
                self.doom
                    .get_or_insert((now, Ending::Failed(128 + libc::SIGPIPE as u8)));
            }
            self.watch_ranks(post, relay, now, is_heard);
        }
        self.verdict()
    }

    fn is_running(&self) -> bool {
        self.members[self.me.0 as usize].ending.is_none()
    }

    fn others(&self) -> impl Iterator<Item = Host> + use<> {
        let me = self.me;
        let all = (0..self.members.len() as u32).map(Host);
        all.filter(move |&host| host != me)
    }

    fn tell<N: Network>(&self, post: &mut Post<N>, hosts: impl Iterator<Item = Host>, note: &Note) {
        let text = serde_json::to_vec(note).expect("a note is plain data");
        hosts.for_each(|host| post.note(host, Topic::Council, &text));
    }

    /// Counts a beat against every host that still owes them, and returns one that owes too many.
    fn count_silence(&mut self) -> Option<usize> {
        self.others().map(|host| host.0 as usize).find(|&host| {
            let member = &mut self.members[host];
            member.silence += u32::from(member.ending.is_none());
            member.silence * BEAT > self.timeout
        })
    }

    fn beat<N: Network>(&mut self, post: &mut Post<N>, relay: &Relay<N>) {
        if !self.is_running() {
            return;
        }
        let (round, standstill) = (self.inquiry.round, relay.standstill());
        if self.me == FIRST {
            self.inquiry.note(FIRST, Report { round, standstill });
            if self.inquiry.conclude_round() {
                self.tell(post, self.others(), &Note::Summons);
                post.flush();
                self.is_summoned = true;
            }
        }
        let round = self.inquiry.round;
        self.tell(
            post,
            self.others(),
            &Note::Beat(Report { round, standstill }),
        );
    }

    /// Hears this host's ranks if the job is deadlocked. The first bridge reports on all.
    fn attend_hearing<N: Network>(&mut self, post: &mut Post<N>, relay: &Relay<N>, now: Instant) {
        if std::mem::take(&mut self.is_summoned) {
            for (rank, witness) in relay.ranks_of(self.me).zip(relay.summon()) {
                let testimony = Testimony::of(rank, witness);
                match self.me {
                    FIRST => self.inquiry.hear(testimony),
                    _ => self.tell(post, [FIRST].into_iter(), &Note::Testimony(testimony)),
                }
            }
        }
        let last = Host(self.members.len() as u32 - 1);
        if let Some(deadlock) = self.inquiry.findings(relay.ranks_of(last).end) {
            say(deadlock);
            self.doom = Some((now, Ending::Failed(1)));
        }
    }

    /// Ends this host's ranks if it must, and tells the others once they are gone and all
    /// their output `is_heard`.
    fn watch_ranks<N: Network>(
        &mut self,
        post: &mut Post<N>,
        relay: &mut Relay<N>,
        now: Instant,
        is_heard: bool,
    ) {
        self.doom = self.doom.or_else(|| self.find_doom(relay, now));
        let doom = self.doom.filter(|&(time, _)| now >= time);
        let Some((status, signal)) = self.launcher.end() else {
            doom.inspect(|_| self.launcher.kill());
            return;
        };
        if !is_heard {
            return;
        }
        let ending = match (doom, signal) {
            (Some((_, ending)), _) => ending,
            (_, Some(signal)) => {
                let name = &self.members[self.me.0 as usize].name;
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
        relay.collect(post);
        self.tell(post, self.others(), &Note::End(ending));
        self.members[self.me.0 as usize].ending = Some(ending);
    }

    /// Whether the end of another host's ranks means the end of this one's.
    fn find_doom<N: Network>(&self, relay: &Relay<N>, now: Instant) -> Option<(Instant, Ending)> {
        let endings = || self.members.iter().map(|member| member.ending);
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
    fn verdict(&self) -> Option<Verdict> {
        let endings = self.members.iter().map(|member| member.ending);
        let endings: Vec<_> = endings.collect::<Option<_>>()?;
        let worst = endings.iter().filter_map(|ending| match *ending {
            Ending::Failed(status) => Some((0, status)),
            Ending::Finished(status @ 1..) => Some((1, status)),
            _ => None,
        });
        let worst = worst.min_by_key(|&(precedence, _)| precedence);
        Some(Verdict::Agreed(worst.map_or(0, |(_, status)| status)))
    }
}
