//! The template instructions: frames, MCOPY and MSET. The specification makes each access of a
//! frame or a copy a point of restart, so these alone keep the effects that precede a fault.

use super::machine::{Flow, State, check_target, steered};
use super::op::Op;
use super::registers::{GPR_COUNT, RA, SP};
use super::{FaultKind, Stop, names};
use crate::Error;
use crate::data::Bits;
use crate::data::record::{Effects, Reg};
use crate::isa::Field;

/// The most that one MCOPY or MSET may move, since its record holds every byte.
const MAX_MOVE_BYTES: u64 = 64 << 20;
/// A frame's registers are a run of the ring from R2 to R23.
const RING_START: u64 = 2;
const RING_LENGTH: u64 = GPR_COUNT as u64 - RING_START;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    Entry,
    Exit,
    ReturnByRa,
    ReturnByStack,
}

fn check_length(length: u64) -> Result<usize, Stop> {
    match length {
        ..=MAX_MOVE_BYTES => Ok(length as usize),
        _ => Err(Error::limit(format_args!("{length} bytes is more than 64 MiB")).into()),
    }
}

impl State {
    /// `ExecuteFrameTemplate`.
    pub(super) fn frame(&mut self, frame: Frame, op: &Op, effects: &mut Effects) -> Flow {
        let first = op.decoded.get(Field::Begin);
        let last = op.decoded.get(Field::End);
        let size = op.immediate;
        let count = (last + RING_LENGTH - first) % RING_LENGTH + 1;
        let register = |n| (RING_START + (first - RING_START + n) % RING_LENGTH) as u8;
        if size < 8 * count {
            let name = |number: u64| names::reg_name(Reg(number as u32));
            let first = name(first);
            let last = name(last);
            let needed = 8 * count;
            return Err(FaultKind::IllegalInstruction.because(format_args!(
                "{first} to {last} need {needed} bytes; the frame has {size}"
            )));
        }
        let sp = self.known(SP, "the frame's address")?;
        // The caller's sp. A resumed instruction has moved sp already.
        let top = match (frame == Frame::Entry) == self.progress.is_some() {
            true => sp.wrapping_add(size),
            false => sp,
        };
        let slot = |n: u64| top.wrapping_sub(8 * (n + 1));
        let target = match frame {
            Frame::Entry | Frame::Exit => op.after(self.pc),
            Frame::ReturnByRa => check_target(self.known(RA, "the return address")?)?,
            Frame::ReturnByStack => match self.peek(slot(0), 8) {
                Bits { value, unknown: 0 } => value,
                _ => return Err(steered("the return address", format_args!("{:#x}", slot(0)))),
            },
        };
        let done = self.progress.take();
        if done.is_none() {
            let sp = if frame == Frame::Entry { top.wrapping_sub(size) } else { top };
            self.registers.write(SP, sp.into(), effects);
        }
        for n in done.unwrap_or(0)..count {
            self.progress = Some(n);
            self.settings.core.check_access(slot(n), 8, self.profile.alignment(8))?;
            check_target(target)?;
            if frame == Frame::Entry {
                self.store(slot(n), 8, self.registers.bits(register(n)), effects);
            } else {
                let bits = self.load(slot(n), 8, effects);
                self.registers.write(register(n), bits, effects);
            }
        }
        self.progress = None;
        Ok(target)
    }

    fn template_operand(&self, op: &Op, field: Field, what: &str) -> Result<u64, Stop> {
        let selector = op.decoded.get(field) as u8;
        self.check_filled(1 << selector)?;
        self.known(selector, what)
    }

    /// `ExecuteMemoryCopyTemplate`.
    pub(super) fn copy(&mut self, op: &Op, effects: &mut Effects) -> Flow {
        let to = self.template_operand(op, Field::RegSrc0, "the destination")?;
        let from = self.template_operand(op, Field::RegSrc1, "the source")?;
        let length = self.template_operand(op, Field::RegSrc2, "the length")?;
        let wraps = to.max(from).checked_add(length).is_none();
        if wraps || to.abs_diff(from) < length {
            let trouble = if wraps { "pass the last address" } else { "overlap" };
            return Err(FaultKind::IllegalInstruction
                .because(format_args!("{length} bytes from {from:#x} to {to:#x} {trouble}")));
        }
        // It moves 8 bytes at a time, then 4, 2 and 1. Only the last few steps can leave memory.
        let choices = self.settings.core;
        let room = choices.memory_size.wrapping_sub(1).saturating_sub(to.max(from));
        let mut end = length.min(room) & !7;
        let mut outcome = Ok(op.after(self.pc));
        while end < length {
            let size = 1 << (length - end).min(8).ilog2();
            let check = |base: u64| choices.check_access(base + end, size, 1);
            if let Err(stop) = check(from).and_then(|()| check(to)) {
                outcome = Err(stop);
                break;
            }
            end += size;
        }
        let start = self.progress.unwrap_or(0).min(end);
        let mut bytes = vec![0; check_length(end - start)?];
        self.move_bytes(from + start, to + start, &mut bytes, effects);
        self.progress = outcome.is_err().then_some(end);
        outcome
    }

    /// `ExecuteBoundedMemorySet`.
    pub(super) fn fill(&mut self, op: &Op, effects: &mut Effects) -> Flow {
        let to = self.template_operand(op, Field::RegSrc0, "the destination")?;
        let length = self.template_operand(op, Field::RegSrc2, "the length")?;
        let source = op.decoded.get(Field::RegSrc1) as u8;
        self.check_filled(1 << source)?;
        let longest = self.profile.longest_mset;
        if length > longest {
            return Err(FaultKind::IllegalInstruction.because(format_args!(
                "the length is {length}, and at most {longest} is allowed"
            )));
        }
        self.settings.core.check_access(to, length, 1)?;
        let length = check_length(length)?;
        let Bits { value, unknown } = self.registers.bits(source);
        let unknown = if unknown as u8 == 0 { Vec::new() } else { vec![unknown as u8; length] };
        self.store_bytes(to, &vec![value as u8; length], &unknown, effects);
        Ok(op.after(self.pc))
    }
}
