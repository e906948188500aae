//! Serving the library's requests.

use std::ffi::c_int;
use std::time::Duration;

use moc_isa::Reg;
use moc_sim::{DmaError, SignalMode};

use super::memory::{Guest, GuestMemory};
use super::protocol::*;
use super::shared::{self, Request};
use super::{Context, PpuError, PpuJob};
use crate::assist::{FarMemory, Quadword};
use crate::job::loader;
use crate::machine::{Command, EffAddr, LsAddr, Machine, Program, ProxyError, Signal, SpeId};

/// No image is larger, even with the information for a debugger.
const LARGEST_IMAGE: u32 = 1 << 28;

/// What a brief wait gives an SPE: about the time of a few system calls on a console.
const BRIEF_CYCLES: u64 = 1 << 15;
/// The same for its thread, which may be about to run it.
const BRIEF_TIME: Duration = Duration::from_millis(20);

/// What has become of a request.
enum Reply {
    Results([u32; 3]),
    Errno(c_int),
    /// It is to be tried again.
    NotYet,
}

const DONE: Reply = Reply::Results([0; 3]);

fn result(word: u32) -> Reply {
    Reply::Results([word, 0, 0])
}

fn address(high: u32, low: u32) -> EffAddr {
    EffAddr(u64::from(high) << 32 | u64::from(low))
}

impl Request {
    pub fn has_deadline(&self) -> bool {
        self.operation == Some(Operation::AwaitChange) && self.arguments[1] != 0
    }

    /// What its thread is doing.
    pub fn describe(&self) -> String {
        let call = match self.operation {
            Some(Operation::ReadInterruptMailbox) => "spe_out_intr_mbox_read",
            Some(Operation::WriteMailbox) => "spe_in_mbox_write",
            Some(Operation::ReadTags) => "spe_mfcio_tag_status_read",
            Some(Operation::AwaitChange) => return "a PPU thread waits in spe_event_wait".into(),
            _ => "a call for proxy DMA",
        };
        format!("a PPU thread waits in {call} for SPE {}", self.spe.0)
    }
}

impl PpuJob {
    /// Answers what can be answered, and says whether anything has come or gone.
    pub(super) fn serve(&mut self) -> Result<bool, PpuError> {
        self.shared
            .set(Field::Milliseconds, self.clock().as_millis() as u32);
        let arrived = self.shared.take_requests();
        let mut is_any = !arrived.is_empty();
        let mut pending = std::mem::take(&mut self.pending);
        pending.extend(arrived);
        for mut request in pending {
            let (errno, results) = match self.attempt(&mut request)? {
                Reply::NotYet if request.operation == Some(Operation::Run) => {
                    let context = &mut self.contexts[request.spe.0];
                    context.run = Some(request);
                    continue;
                }
                Reply::NotYet => {
                    self.pending.push(request);
                    continue;
                }
                Reply::Results(results) => (0, results),
                Reply::Errno(errno) => (errno, [0; 3]),
            };
            // The thread must find the status that it has brought about.
            self.publish();
            self.shared.answer(&request, errno, results);
            is_any = true;
        }
        self.stop_cancelled_runs();
        Ok(is_any)
    }

    /// An SPU runs only for as long as a thread runs it.
    fn stop_cancelled_runs(&mut self) {
        for (number, context) in self.contexts.iter_mut().enumerate() {
            let simulator = self.machine.simulator();
            let has_stopped = |run: &mut Request| {
                self.shared.is_abandoned(run) && simulator.preempt(SpeId(number))
            };
            if let Some(run) = context.run.take_if(has_stopped) {
                self.shared.answer(&run, libc::EINTR, [0; 3]);
            }
        }
    }

    /// Brings each context's status up to date.
    pub(super) fn publish(&mut self) {
        let simulator = self.machine.simulator();
        for (number, context) in self.contexts.iter().enumerate() {
            let (spe, mut status) = (SpeId(number), simulator.mailbox_status(SpeId(number)));
            let (room, idle) = simulator.proxy_status(spe);
            if idle & context.unread_tags != 0 {
                status |= STATUS_TAG_GROUP;
            }
            self.shared.publish(spe, status | room << STATUS_ROOM_SHIFT);
        }
    }

    fn attempt(&mut self, request: &mut Request) -> Result<Reply, PpuError> {
        use Operation::*;
        let (spe, [a, b, c, d, e, f, ..]) = (request.spe, request.arguments);
        let patience = Patience::from_number(a).unwrap_or(Patience::Nothing);
        let word =
            |word: Option<u32>| Reply::Results([word.is_some().into(), word.unwrap_or(0), 0]);
        let Some(operation) = request
            .operation
            .filter(|_| !self.shared.is_abandoned(request))
        else {
            return Ok(Reply::Errno(libc::EINVAL));
        };
        let is_live = self.contexts.get(spe.0).is_some_and(|it| it.is_live);
        let simulator = self.machine.simulator();
        Ok(match operation {
            Create => self.create(address(a, b), [c, d])?,
            Announce => {
                self.shared.announce();
                DONE
            }
            AwaitChange => {
                let is_late = self
                    .shared
                    .get(Field::Milliseconds)
                    .wrapping_sub(c)
                    .cast_signed()
                    > 0;
                match request.has_deadline() && is_late {
                    false if self.shared.get(Field::Changes) == a => Reply::NotYet,
                    has_run_out => result(has_run_out.into()),
                }
            }
            _ if !is_live => Reply::Errno(libc::ESRCH),
            Destroy => self.destroy(spe),
            Load => self.load(spe, address(a, b), c),
            Expose => {
                simulator.expose_local_store(spe);
                DONE
            }
            Run => self.start(request),
            ReadMailbox if simulator.mailbox_status(spe) & 0xff != 0 => {
                word(simulator.read_mailbox(spe))
            }
            ReadInterruptMailbox if simulator.has_interrupt_mail(spe) => {
                word(simulator.read_interrupt_mailbox(spe))
            }
            WriteMailbox if simulator.mailbox_status(spe) & 0xff00 != 0 => {
                let has_written = simulator.write_mailbox(spe, b);
                simulator.await_stores();
                result(has_written.into())
            }
            ReadMailbox | ReadInterruptMailbox | WriteMailbox => match patience {
                Patience::Nothing => result(0),
                Patience::Briefly if self.has_caught_up(request) => result(0),
                _ => Reply::NotYet,
            },
            Signal => {
                let signal = if a == 0 {
                    self::Signal::One
                } else {
                    self::Signal::Two
                };
                simulator.write_signal(spe, signal, b);
                DONE
            }
            Enqueue if simulator.proxy_status(spe).0 == 0 => Reply::NotYet,
            Enqueue => self.enqueue(
                spe,
                Command {
                    opcode: a as u8,
                    local: LsAddr(b % moc_isa::LOCAL_STORE_SIZE),
                    effective: address(c, d),
                    size: e,
                    tag: f as u8 % 16,
                },
            ),
            ReadTags => {
                let unread = &mut self.contexts[spe.0].unread_tags;
                let mask = if b == 0 { u32::from(*unread) } else { b };
                // The upper groups are the SPU's alone, and so always idle.
                let idle = (u32::from(simulator.proxy_status(spe).1) | !0xffff) & mask;
                if idle != mask
                    && (patience == Patience::All || patience == Patience::Any && idle == 0)
                {
                    return Ok(Reply::NotYet);
                }
                *unread &= !(idle as u16);
                result(idle)
            }
        })
    }

    /// Many programs take it for granted that a call which does not block finds room or a word,
    /// since a real SPE is faster than the call. This says whether the SPE has had as much time.
    fn has_caught_up(&mut self, request: &mut Request) -> bool {
        let now = self.machine.now();
        if self.contexts[request.spe.0].run.is_none() {
            request.run_since = None;
            let is_write = request.operation == Some(Operation::WriteMailbox);
            return !is_write || request.arrival.elapsed() > BRIEF_TIME;
        }
        let since = *request.run_since.get_or_insert(now);
        (now - since).0 > BRIEF_CYCLES || !self.machine.simulator().has_work()
    }

    fn create(&mut self, file: EffAddr, are_ored: [u32; 2]) -> Result<Reply, PpuError> {
        let simulator = self.machine.simulator();
        if self.guest.is_none() {
            let writable_code = std::mem::take(&mut self.writable_code);
            let guest = Guest::find(self.process.clone(), file, writable_code);
            let guest = guest.map_err(PpuError::Memory)?;
            let memory = Box::new(GuestMemory::new(guest.clone()));
            simulator.attach(memory, file + shared::window_offset(SpeId(0)), WINDOW_BITS);
            self.guest = Some((guest, file));
        }
        let free = self.contexts.iter().position(|it| !it.is_live);
        let spe = SpeId(free.unwrap_or(self.contexts.len()));
        if free.is_some() {
            simulator.reset(spe);
        } else if spe.0 == CONTEXTS as usize {
            return Ok(Reply::Errno(libc::ENOMEM));
        } else {
            if spe.0 == simulator.spe_count() {
                simulator.add_spe(self.options);
            }
            (simulator.share_local_store(spe, &self.shared.file, shared::window_offset(spe)))
                .map_err(PpuError::Memory)?;
            self.contexts.push(Context::default());
        }
        for (signal, is_ored) in [Signal::One, Signal::Two].into_iter().zip(are_ored) {
            let mode = if is_ored == 0 {
                SignalMode::Overwrite
            } else {
                SignalMode::Or
            };
            simulator.set_signal_mode(spe, signal, mode);
        }
        self.contexts[spe.0] = Context {
            is_live: true,
            ..Context::default()
        };
        if let Some(tracer) = self.tracer.as_mut().filter(|_| free.is_none()) {
            tracer.add_context(&self.name);
        }
        Ok(result(spe.0 as u32))
    }

    fn destroy(&mut self, spe: SpeId) -> Reply {
        self.report_findings();
        self.machine.retire(spe);
        self.preempted.retain(|&it| it != spe);
        if let Some(run) = std::mem::take(&mut self.contexts[spe.0]).run {
            self.shared.answer(&run, libc::ESRCH, [0; 3]);
        }
        DONE
    }

    fn load(&mut self, spe: SpeId, image: EffAddr, size: u32) -> Reply {
        let mut file = vec![0; size.min(LARGEST_IMAGE) as usize];
        if self
            .guest
            .as_ref()
            .is_none_or(|(it, _)| it.read(image, &mut file).is_err())
        {
            return Reply::Errno(libc::EFAULT);
        }
        let cause = match Program::parse(&file) {
            Ok(program) if FarMemory::of(&program).is_none() => {
                let simulator = self.machine.simulator();
                simulator.load(spe, &program);
                if loader::has_kernel(&program) {
                    simulator.guard_stack(spe);
                }
                let entry = program.entry();
                self.contexts[spe.0].program = program;
                return result(entry.0);
            }
            Ok(_) => "a program in the large model cannot run under libspe2".into(),
            Err(error) => error.to_string(),
        };
        self.say(spe, format_args!("spe_program_load: {cause}"));
        Reply::Errno(libc::ENOEXEC)
    }

    fn start(&mut self, Request { spe, arguments, .. }: &Request) -> Reply {
        if self.contexts[spe.0].run.is_some() {
            return Reply::Errno(libc::EBUSY);
        }
        let [pc, has_registers, registers @ ..] = arguments;
        if *has_registers == 0 {
            self.machine.resume(*spe, LsAddr(*pc), Duration::ZERO);
            return Reply::NotYet;
        }
        let simulator = self.machine.simulator();
        for (number, &words) in (3..=6).zip(registers.as_chunks().0) {
            simulator.set_register(*spe, Reg::new(number), Quadword::from_words(words).0);
        }
        simulator.start(*spe, LsAddr(*pc));
        Reply::NotYet
    }

    fn enqueue(&mut self, spe: SpeId, command: Command) -> Reply {
        match self.machine.proxy_enqueue(spe, command) {
            Ok(()) => {
                self.contexts[spe.0].unread_tags |= 1 << command.tag;
                DONE
            }
            Err(ProxyError::Full) => Reply::NotYet,
            Err(ProxyError::Illegal(error)) => {
                self.say(spe, format_args!("illegal proxy DMA ({command}): {error}"));
                Reply::Errno(match error {
                    DmaError::Unmapped(_) => libc::EFAULT,
                    _ => libc::EINVAL,
                })
            }
        }
    }
}
