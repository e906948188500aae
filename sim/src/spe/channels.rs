//! What each channel does, from the SPU's side and from the other.

use std::collections::VecDeque;

use moc_isa::Channel::{self, *};

use super::{EventKinds, Signal, SignalMode, Spe, Surroundings};
use crate::memory::Register;
use crate::mfc::command::{Action, TAGS};
use crate::mfc::entry::Queue;
use crate::observe::Hazards;
use crate::simulator::{AtomicRequest, Event};
use crate::spu::wrap_pc;
use crate::stats::Bucket;
use crate::{Command, Cycles, DmaError, Fault, LsAddr, MachineSpec, Wake};

const IN_MAILBOX_DEPTH: usize = 4;

/// When a request for tag status is answered.
#[derive(Clone, Copy)]
enum TagRequest {
    Now,
    Any,
    All,
}

/// The contents of an SPE's channels.
#[derive(Default)]
pub struct Channels {
    /// The parameters of the next command.
    command: Command,
    tag_mask: u32,
    tag_request: Option<TagRequest>,
    tag_status: Option<u32>,
    stalled_tags: u32,
    /// Whether an atomic command has been issued and its status not yet read.
    atomic_pending: bool,
    pub atomic_status: Option<u32>,
    signals: [Option<u32>; 2],
    pub signal_modes: [SignalMode; 2],
    in_mailbox: VecDeque<u32>,
    out_mailbox: Option<u32>,
    interrupt_mailbox: Option<u32>,
}

/// Where the cycles go that are spent waiting for `channel`.
pub fn bucket(channel: Channel) -> Bucket {
    match channel {
        ReadEventStatus => Bucket::ChannelEvent,
        ReadSignal1 | ReadSignal2 => Bucket::ChannelSignal,
        Channel::Command => Bucket::ChannelQueueFull,
        ReadAtomicStatus => Bucket::ChannelAtomic,
        WriteOutMailbox | ReadInMailbox | WriteInterruptMailbox => Bucket::ChannelMailbox,
        _ => Bucket::ChannelDma,
    }
}

impl Spe {
    /// How many times the SPU could use `channel` without waiting.
    pub fn count(&self, channel: Channel, spec: &MachineSpec) -> u32 {
        let channels = &self.channels;
        match channel {
            ReadEventStatus => self.events.are_waiting().into(),
            ReadSignal1 => channels.signals[0].is_some().into(),
            ReadSignal2 => channels.signals[1].is_some().into(),
            Channel::Command => self.mfc.room(Queue::Spu, spec),
            ReadTagStatus => channels.tag_status.is_some().into(),
            ReadListStallStatus => (channels.stalled_tags != 0).into(),
            ReadAtomicStatus => channels.atomic_status.is_some().into(),
            WriteOutMailbox => channels.out_mailbox.is_none().into(),
            ReadInMailbox => channels.in_mailbox.len() as u32,
            WriteInterruptMailbox => channels.interrupt_mailbox.is_none().into(),
            _ => 1,
        }
    }

    /// Reads a channel whose count is not zero.
    pub(super) fn read_channel(&mut self, channel: Channel, now: Cycles) -> u32 {
        let channels = &mut self.channels;
        match channel {
            ReadEventStatus => self.events.read_status(),
            ReadSignal1 => channels.signals[0].take().unwrap_or(0),
            ReadSignal2 => channels.signals[1].take().unwrap_or(0),
            ReadDecrementer => self.events.decrementer(now),
            ReadEventMask => self.events.mask(),
            ReadTagMask => channels.tag_mask,
            ReadMachineStatus => self.events.interrupts_enabled.into(),
            ReadSrr0 => self.events.return_address,
            ReadTagStatus => {
                let idle = channels.tag_status.take().unwrap_or(0);
                if let Some(hazards) = self.hazards() {
                    hazards.awaited(idle);
                }
                idle
            }
            ReadListStallStatus => std::mem::take(&mut channels.stalled_tags),
            ReadAtomicStatus => {
                channels.atomic_pending = false;
                channels.atomic_status.take().unwrap_or(0)
            }
            ReadInMailbox => channels.in_mailbox.pop_front().unwrap_or(0),
            _ => unreachable!("{channel} is for writing"),
        }
    }

    /// Writes a channel whose count is not zero.
    pub(super) fn write_channel(
        &mut self,
        channel: Channel,
        value: u32,
        now: Cycles,
        around: Surroundings,
    ) -> Result<(), Fault> {
        let channels = &mut self.channels;
        let command = &mut channels.command;
        match channel {
            WriteEventMask => self.events.write_mask(value),
            WriteEventAck => self.events.acknowledge(value, now),
            WriteDecrementer => self.events.write_decrementer(value, now),
            // Every write has been performed by the time that its source knows it is done.
            WriteMultisourceSync => self.events.raise(EventKinds::MULTISOURCE_SYNC),
            WriteSrr0 => self.events.return_address = wrap_pc(value),
            LocalAddress => command.local = LsAddr(value % moc_isa::LOCAL_STORE_SIZE),
            EffectiveAddressHigh => {
                command.effective.0 = u64::from(value) << 32 | command.effective.0 & 0xffff_ffff
            }
            EffectiveAddressLow => {
                command.effective.0 = command.effective.0 >> 32 << 32 | u64::from(value)
            }
            Size => command.size = value & 0xffff,
            TagId => command.tag = u8::try_from(value & 0xffff).unwrap_or(u8::MAX),
            Channel::Command => {
                command.opcode = value as u8;
                let command = *command;
                // A command that gives no high word has zero there.
                channels.command.effective.0 &= 0xffff_ffff;
                self.issue(command, now, around)
                    .map_err(|error| Fault::Dma { command, error })?;
            }
            WriteTagMask => {
                channels.tag_mask = value;
                self.update_tag_status();
            }
            WriteTagUpdate => {
                let request =
                    [TagRequest::Now, TagRequest::Any, TagRequest::All].get(value as usize);
                channels.tag_request = Some(*request.ok_or(Fault::TagUpdate(value))?);
                self.update_tag_status();
            }
            WriteListStallAck => self
                .mfc
                .acknowledge_stall(1 << (value % u32::from(TAGS)), now),
            WriteOutMailbox => channels.out_mailbox = Some(value),
            WriteInterruptMailbox => channels.interrupt_mailbox = Some(value),
            _ => unreachable!("{channel} is for reading"),
        }
        match channel {
            WriteEventMask | WriteEventAck | WriteDecrementer => {
                self.agenda.cancel(|event| matches!(event, Event::Alarm));
                if let Some(at) = self.events.alarm() {
                    self.agenda.schedule_own(at, Event::Alarm);
                }
            }
            WriteOutMailbox | WriteInterruptMailbox => {
                self.agenda
                    .schedule_own(now + 1, Event::Report(Box::new(Wake::Mailbox(self.id))));
            }
            _ => {}
        }
        Ok(())
    }

    fn issue(
        &mut self,
        command: Command,
        now: Cycles,
        around: Surroundings,
    ) -> Result<(), DmaError> {
        let checked = command.check(around.memory)?;

        if let Action::Atomic(atomic) = checked.action {
            if std::mem::replace(&mut self.channels.atomic_pending, true) {
                return Err(DmaError::AtomicPending);
            }
            let request = Box::new(AtomicRequest {
                atomic,
                command: checked.command,
                issued: now,
            });
            self.agenda
                .schedule_own(now + around.spec.issue_latency, Event::AtomicStart(request));
            return Ok(());
        }
        let id = self.mfc.enqueue(checked, Queue::Spu, now, around.spec);
        self.note_enqueued(now);
        if let Some(watcher) = &mut self.watcher {
            watcher.enqueued(&checked.command, &self.spu, &self.program, around.memory);
        }
        if let Some(hazards) = self
            .watcher
            .as_mut()
            .and_then(|watcher| watcher.hazards.as_mut())
        {
            hazards.enqueued(id, checked, self.spu.pc, &self.mfc);
        }
        Ok(())
    }

    pub fn hazards(&mut self) -> Option<&mut Hazards> {
        self.watcher.as_mut()?.hazards.as_mut()
    }

    /// Answers the request for tag status, if it can be met. An unread status stays in its channel
    /// until an answer replaces it, as elad335 has recorded on a PS3.
    fn update_tag_status(&mut self) {
        let Some(request) = self.channels.tag_request else {
            return;
        };
        let idle = self.mfc.idle_tags(Queue::Spu) & self.channels.tag_mask;
        let is_answered = match request {
            TagRequest::Now => true,
            TagRequest::Any => idle != 0,
            TagRequest::All => idle == self.channels.tag_mask,
        };
        if is_answered {
            self.channels.tag_request = None;
            if self.channels.tag_status.replace(idle).is_none() {
                self.events.raise(EventKinds::TAG_STATUS);
            }
        }
    }

    /// A command has left the SPU's queue.
    pub fn command_ended(&mut self, spec: &MachineSpec) {
        self.update_tag_status();
        if self.mfc.room(Queue::Spu, spec) == 1 {
            self.events.raise(EventKinds::QUEUE_ROOM);
        }
    }

    pub fn list_stalled(&mut self, tag_bit: u32) {
        if self.channels.stalled_tags == 0 {
            self.events.raise(EventKinds::LIST_STALL);
        }
        self.channels.stalled_tags |= tag_bit;
    }

    /// Reads a register from outside the SPE. An empty mailbox gives nothing.
    pub fn read_register(&mut self, register: Register) -> Option<u32> {
        let channels = &mut self.channels;
        match register {
            Register::OutMailbox => channels
                .out_mailbox
                .take()
                .inspect(|_| self.events.raise(EventKinds::OUT_MAILBOX_FREE)),
            Register::MailboxStatus => Some(u32::from_be_bytes([
                0,
                channels.interrupt_mailbox.is_some().into(),
                self.in_mailbox_room(),
                self.channels.out_mailbox.is_some().into(),
            ])),
            Register::InMailbox | Register::Signal(_) => None,
        }
    }

    pub fn in_mailbox_room(&self) -> u8 {
        (IN_MAILBOX_DEPTH - self.channels.in_mailbox.len()) as u8
    }

    pub fn read_interrupt_mailbox(&mut self) -> Option<u32> {
        let message = self.channels.interrupt_mailbox.take();
        message.inspect(|_| self.events.raise(EventKinds::INTERRUPT_MAILBOX_FREE))
    }

    /// Writes a register from outside the SPE. A full mailbox loses its last word.
    pub fn write_register(&mut self, register: Register, value: u32) {
        let channels = &mut self.channels;
        match register {
            Register::InMailbox => {
                if channels.in_mailbox.is_empty() {
                    self.events.raise(EventKinds::IN_MAILBOX);
                }
                channels.in_mailbox.truncate(IN_MAILBOX_DEPTH - 1);
                channels.in_mailbox.push_back(value);
            }
            Register::Signal(signal) => {
                let held = &mut channels.signals[signal as usize];
                *held = Some(match (*held, channels.signal_modes[signal as usize]) {
                    (Some(earlier), SignalMode::Or) => earlier | value,
                    (Some(_), SignalMode::Overwrite) => value,
                    (None, _) => {
                        self.events.raise(if signal == Signal::One {
                            EventKinds::SIGNAL_1
                        } else {
                            EventKinds::SIGNAL_2
                        });
                        value
                    }
                });
            }
            Register::OutMailbox | Register::MailboxStatus => {}
        }
    }
}
