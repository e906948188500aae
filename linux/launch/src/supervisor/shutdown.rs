//! The end of a job: no process is left, and as little output as possible is lost.

use std::io;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::getppid;

use super::{Ending, Supervisor, TICK, say};
use crate::control::State;
use crate::failure::Failure;
use crate::signals::ENDING;
use crate::{filters, tree};

/// How long the other ranks may go on after one has chosen to exit. Often all
/// have met the same error, and only one of them is printing it.
const TIME_TO_EXPLAIN: Duration = Duration::from_millis(200);

/// How long processes have to tidy up after a signal, or after their rank has ended.
const TIME_TO_TIDY: Duration = Duration::from_secs(1);

/// How long a failed job waits for its filters. A successful one then says what it is waiting for.
const TIME_TO_FILTER: Duration = Duration::from_secs(5);

impl Supervisor<'_> {
    /// Gives the remaining processes their time, then kills them. Returns how the job has ended,
    /// which a signal in the meantime can change.
    pub(super) fn stop(&mut self, mut ending: Ending) -> io::Result<Ending> {
        let time = match ending {
            Ending::Success | Ending::Signal(_) => TIME_TO_TIDY,
            Ending::Failure {
                failure: Failure::Killed { .. },
                ..
            }
            | Ending::Refusal(_)
            | Ending::Abandoned => Duration::ZERO,
            Ending::Failure { .. } => TIME_TO_EXPLAIN,
        };
        let mut signal = self.wait_while(time, |_| tree::has_children())?;
        self.stop_gateway()?;
        self.kill_ranks();
        if signal.is_none() && !matches!(ending, Ending::Signal(_)) {
            signal = self.await_filters(matches!(ending, Ending::Success))?;
        }
        if let (Some(signal), Ending::Success) = (signal, &ending) {
            ending = Ending::Signal(signal);
        }
        tree::kill_descendants(&[]);
        Ok(ending)
    }

    /// Collects processes for at most `time`. Returns the first request to end that came meanwhile.
    fn wait_while(
        &mut self,
        time: Duration,
        is_busy: impl Fn(&Self) -> bool,
    ) -> io::Result<Option<Signal>> {
        let (deadline, mut request) = (Instant::now() + time, None);
        loop {
            while self.reap().is_some() {}
            let left = deadline.checked_duration_since(Instant::now());
            if left.is_none() || !is_busy(self) {
                return Ok(request);
            }
            let signal = self.signals.next(left)?.map(|received| received.signal);
            request = request.or(signal.filter(|signal| ENDING.contains(signal)));
        }
    }

    /// Lets the gateway write out its SPEs' output and statistics. It tells a queued signal from
    /// a user's, and ends without a message of its own.
    fn stop_gateway(&mut self) -> io::Result<()> {
        let gateway = self.job.gateway();
        let is_gateway = |it: &super::Child| it.running && Some(it.rank) == gateway;
        if let Some(index) = self.processes.iter().position(is_gateway) {
            let value = libc::sigval {
                sival_ptr: std::ptr::null_mut(),
            };
            // SAFETY: the pointer is only passed along, as a number.
            unsafe { libc::sigqueue(self.processes[index].pid.as_raw(), libc::SIGTERM, value) };
            self.wait_while(TIME_TO_TIDY, |this| this.processes[index].running)?;
        }
        Ok(())
    }

    /// Kills each rank's wrapper, and its MPI process, which might otherwise pass for a filter.
    fn kill_ranks(&mut self) {
        let running = self.processes.iter().filter(|process| process.running);
        let killed: Vec<_> = running
            .filter(|process| kill(process.pid, Signal::SIGKILL).is_ok())
            .collect();
        for process in killed {
            let _ = waitpid(process.pid, None);
        }
        let ranks = self.processes.iter().map(|process| process.rank);
        let unfinished = ranks.filter(|&rank| self.control.state(rank) == State::Initialised);
        let unfinished: Vec<_> = unfinished
            .filter_map(|rank| self.control.pid(rank))
            .collect();
        for process in tree::descendants()
            .iter()
            .filter(|it| unfinished.contains(&it.pid))
        {
            let _ = kill(process.pid, Signal::SIGKILL);
        }
    }

    /// Kills all but the [filters], and waits for those. Returns a signal that has cut that short.
    fn await_filters(&mut self, is_success: bool) -> io::Result<Option<Signal>> {
        let (start, mut has_explained) = (Instant::now(), false);
        let mut killed = Vec::new();
        loop {
            let (filters, others) = filters::find();
            for process in others {
                let is_new =
                    kill(process.pid, Signal::SIGKILL).is_ok() && !killed.contains(&process.pid);
                if is_new && is_success {
                    killed.push(process.pid);
                    say(format_args!(
                        "killed {process}, which was still running after the ranks had ended"
                    ));
                }
            }
            let Some(filter) = filters.first() else {
                return Ok(None);
            };
            let is_late = start.elapsed() > TIME_TO_FILTER;
            if is_late && !is_success {
                say(format_args!(
                    "killed {filter}, which may not have written all its output"
                ));
                return Ok(None);
            }
            if is_late && !std::mem::replace(&mut has_explained, true) {
                say(format_args!(
                    "the ranks have ended; waiting for {filter}, which reads their output"
                ));
            }
            let signal = self.wait_while(TICK, |_| tree::has_children())?;
            if signal.is_some() || (is_success && self.is_abandoned()) {
                return Ok(signal);
            }
        }
    }

    /// Waits for the last output to be written. A reader may take as long as it
    /// likes, unless the user has asked for an end.
    pub(super) fn drain(&mut self, ending: &Ending) -> io::Result<()> {
        let mut is_hurried = matches!(ending, Ending::Signal(_));
        while !is_hurried {
            if let Some(result) = self.relay.finish(TICK) {
                return result;
            }
            is_hurried = getppid() != self.front_end;
            while let Some(received) = self.signals.next(Some(Duration::ZERO))? {
                is_hurried |= ENDING.contains(&received.signal);
            }
        }
        self.relay.finish(TIME_TO_TIDY).unwrap_or(Ok(()))
    }
}
