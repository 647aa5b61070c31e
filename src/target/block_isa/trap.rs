//! Entering a trap, which saves the open block, and ACRE, which restores it.

use std::sync::Arc;

use super::barg::{self, Barg, kind};
use super::machine::{Flow, State};
use super::registers::{RA, T1};
use super::system::{self, banked};
use super::{Fault, FaultKind, Stop};
use crate::data::Bits;
use crate::data::record::{Step, Trap};
use crate::settings::TrapNumbers;
use crate::{Error, Result};

/// The trap number of an interrupt.
const INTERRUPT: u64 = 44;
/// E_ISSR of the LinxISA manual.
const ILLEGAL_SSR: u64 = 62;
// Fields of TRAPNO.
const ASYNCHRONOUS: u64 = 1 << 63;
const ARGUMENT_VALID: u64 = 1 << 62;
const CAUSE_SHIFT: u32 = 24;
/// This bit of EBARG0 and of ESAVED says that a context is saved there.
const VALID: u64 = 1 << 4;
/// This bit of ECSTATE says that the trap came from the body of a block.
const FROM_BODY: u64 = 1 << 4;
/// ESAVED holds the mask of empty queue slots from this bit up.
const EMPTY_SHIFT: u32 = 32;

impl State {
    /// `SetFaultWithCause` and `RaiseServiceRequest`.
    #[cold]
    pub(super) fn trap(&mut self, fault: Fault, step: &mut Step) {
        let source = self.system.ring();
        let argument = fault.argument.unwrap_or(self.pc);
        let mut ring = source.min(1);
        let mut resume = self.pc;
        if fault.kind == FaultKind::ServiceRequest {
            ring = u8::from(fault.cause == 1);
            resume = self.pc.wrapping_add(4);
        }
        // When ACRE refuses to restore a context, that context must survive the trap.
        let keeps =
            fault.kind == FaultKind::ExecutionStateCheck && ring == source && self.is_saved();
        if !keeps {
            self.save(ring, resume);
        }
        let names_register = step.own.operation.is_some_and(|it| it.name.contains("SSR"));
        let cause = match self.settings.linx_core.trap_numbers {
            TrapNumbers::Pto => fault.kind.number().into(),
            TrapNumbers::Manual
                if names_register && fault.kind == FaultKind::IllegalInstruction =>
            {
                ILLEGAL_SSR.into()
            }
            TrapNumbers::Manual => fault.kind.manual_number(),
        };
        let value = ARGUMENT_VALID | u64::from(fault.cause) << CAUSE_SHIFT | cause.value;
        self.enter(ring, Bits { value, ..cause }, argument, argument, step);
        let argument = argument.into();
        step.own.trap = Some(Trap { cause, argument, kind: fault.kind.name(), rule: fault.rule });
    }

    /// Takes a trap that the bench asks for. Number 44 is `RaiseInterrupt`, and its argument is the
    /// number of the interrupt. Any other is taken as a fault.
    pub(super) fn inject_trap(
        &mut self,
        number: u64,
        argument: u64,
        step: &mut Step,
    ) -> Result<()> {
        let ring = self.system.ring().min(1);
        if number > 63 {
            return Err(Error::usage(format_args!("trap number {number} is not in 0..=63")));
        }
        let mut status = ARGUMENT_VALID | number;
        let mut fallback = argument;
        let mut kind = "Injected";
        if number == INTERRUPT {
            if argument > 63 {
                return Err(Error::usage(format_args!("interrupt {argument} is not in 0..=63")));
            }
            let enable = u64::from(argument == system::timer_interrupt(ring));
            if self.system.get(banked(ring, system::ECONFIG)).value >> enable & 1 == 0 {
                return Err(Error::usage(format_args!(
                    "interrupt {argument} is disabled by bit {enable} of ECONFIG_ACR{ring}"
                )));
            }
            let pending = banked(ring, system::IPENDING);
            self.system.set(pending, self.system.get(pending).value | 1 << argument);
            status |= ASYNCHRONOUS;
            fallback = self.pc;
            kind = "Interrupt";
        }
        self.save(ring, self.pc);
        self.enter(ring, status.into(), argument, fallback, step);
        let cause = number.into();
        let argument = argument.into();
        step.own.trap = Some(Trap { cause, argument, kind, rule: "injected by the bench".into() });
        Ok(())
    }

    /// `SaveTrapContext`.
    fn save(&mut self, ring: u8, resume: u64) {
        let Barg { state, bpc, bpcn } = self.barg;
        let mut core_state = self.system.core_state.masked(!FROM_BODY);
        core_state.value |= if self.barg.is(barg::BODY) { FROM_BODY } else { 0 };
        let empty = u64::from(self.registers.empty >> T1) << EMPTY_SHIFT;
        let control = u64::from(self.system.ring()) | VALID | state & barg::VISIBLE;
        let saved: [(u32, Bits); _] = [
            (system::ECSTATE, core_state),
            (system::EBARG0, control.into()),
            (system::EBARG_BPC_CUR, bpc.into()),
            (system::EBARG_BPC_TGT, bpcn.into()),
            (system::EBARG_TPC, resume.into()),
            (system::EBARG_LRA, self.registers.bits(RA)),
            (system::EBARG_LB, 0.into()),
            (system::EBARG_LC, 0.into()),
            (system::ESAVED, (VALID | state & barg::HIDDEN | empty).into()),
            (system::ESAVED_TPC, resume.into()),
            (system::ESAVED_PROGRESS, self.progress.map_or(0, |done| done + 1).into()),
        ];
        let slots = (0..8).map(|n| (system::EBARG_TQ0 + u32::from(n), self.registers.bits(T1 + n)));
        for (index, bits) in saved.into_iter().chain(slots) {
            self.system.set(banked(ring, index), bits);
        }
        self.suspended[usize::from(ring)] = Some(Arc::new(self.header.clone()));
    }

    /// Closes the block, whose state has been saved, and goes to the trap vector. If the vector is
    /// zero, it goes to `fallback`.
    fn enter(&mut self, ring: u8, status: Bits, argument: u64, fallback: u64, step: &mut Step) {
        if std::mem::take(&mut self.header).is_tile() {
            step.ended_block = true;
            step.block.clear();
            step.block.status = Some(self.system.status());
        }
        self.barg = Barg::default();
        self.progress = None;
        self.system.set(banked(ring, system::TRAPNO), status);
        self.system.set(banked(ring, system::TRAPARG0), argument);
        self.system.core_state = self.system.core_state.masked(!0xf);
        self.system.core_state.value |= u64::from(ring);
        let vector = self.system.get(banked(ring, system::EVBASE)).value;
        self.pc = if vector == 0 { fallback } else { vector };
    }

    /// One of the current ring's context registers.
    fn context(&self, index: u32) -> Bits {
        self.system.get(banked(self.system.ring(), index))
    }

    fn is_saved(&self) -> bool {
        self.context(system::ESAVED).value & VALID != 0
    }

    /// `TrapContextRecoverable`: the saved block, if software has left it consistent.
    fn saved_barg(&self) -> Result<Barg, Stop> {
        let value = |index| self.context(index).value;
        let control = value(system::EBARG0);
        let ring = value(system::ECSTATE) & 0xf;
        let bpc = value(system::EBARG_BPC_CUR);
        let tpc = value(system::EBARG_TPC);
        let state = control & barg::VISIBLE | value(system::ESAVED) & barg::HIDDEN;
        let saved = Barg { state, bpc, bpcn: value(system::EBARG_BPC_TGT) };
        let is_legal = control >> 15 == 0
            && matches!(saved.kind(), 0..=kind::SYSTEM | kind::TILE_ELEMENT..=kind::FRAME)
            && saved.transfer().is_some()
            && (saved.is(barg::OPEN) || !saved.is(barg::BODY));
        let rule = if !self.is_saved() || control & VALID == 0 {
            format!("ring {} has no saved context", self.system.ring())
        } else if !is_legal {
            format!("EBARG0 is {control:#x}, which describes no block")
        } else if control & 0xf != ring {
            format!("EBARG0 names ring {}, and ECSTATE ring {ring}", control & 0xf)
        } else if (bpc | tpc) & 1 != 0 {
            format!("EBARG_BPC_CUR is {bpc:#x} and EBARG_TPC {tpc:#x}, and both must be even")
        } else {
            return Ok(saved);
        };
        Err(FaultKind::ExecutionStateCheck.because(rule))
    }

    /// `ArchitectureEnterRequest`.
    pub(super) fn trap_return(&mut self, step: &mut Step) -> Flow {
        let saved = self.saved_barg()?;
        if self.barg.is(barg::TRAPS_AFTER) || self.header.is_tile() {
            return Err(Error::unmodelled("ACRE in a tile block or one with B.CATR trap").into());
        }
        self.check_attributes()?;
        let ring = self.system.ring();
        let tpc = self.context(system::EBARG_TPC).value;
        let hidden = self.context(system::ESAVED);
        for n in 0..8 {
            self.registers.set(T1 + n, self.context(system::EBARG_TQ0 + u32::from(n)));
        }
        self.registers.empty = ((hidden.value >> EMPTY_SHIFT) as u32) << T1;
        // A handler that skips the faulting instruction also drops what was left of it.
        let resumes = self.context(system::ESAVED_TPC).value == tpc;
        self.progress =
            self.context(system::ESAVED_PROGRESS).value.checked_sub(1).filter(|_| resumes);
        let header = self.suspended.get_mut(usize::from(ring)).and_then(Option::take);
        let header = header.filter(|_| saved.is(barg::OPEN));
        self.header = header.map(Arc::unwrap_or_clone).unwrap_or_default();
        step.opened_block = self.header.is_tile();
        self.barg = saved;
        for index in [system::EBARG0, system::ESAVED] {
            self.system.set(banked(ring, index), self.context(index).masked(!VALID));
        }
        let before = self.system.status();
        self.system.core_state = self.context(system::ECSTATE);
        step.own.status_changed = self.system.status().surely_differs(before);
        Ok(tpc)
    }
}
