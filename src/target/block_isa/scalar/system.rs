//! The instructions of a SYS block.

use std::fmt::Display;

use super::memory::LINE_BYTES;
use crate::Error;
use crate::data::record::Step;
use crate::isa::Form;
use crate::target::block_isa::bits::extend;
use crate::target::block_isa::machine::{Flow, State, steered};
use crate::target::block_isa::op::Op;
use crate::target::block_isa::system::{Access, CORE_STATE, FLAGS};
use crate::target::block_isa::{Fault, FaultKind, Stop, barg, names};

#[derive(Clone, Copy)]
pub enum Request {
    Register(Access),
    /// ACRC.
    Service,
    /// ACRE.
    Return,
    Assert,
    Breakpoint,
    Fence,
    /// Cache maintenance, events and waits, which change nothing that the model holds.
    Hint,
    /// LinxISA's DC.ZVA.
    ZeroLine,
    FlushTlb,
    FlushTlbAddress,
    FlushTlbSpace,
}

impl Request {
    pub fn of(form: &Form, name: &str) -> Option<Self> {
        Some(match (form.handler, name) {
            ("ExecuteSystemRegisterGet" | "ExecuteCompressedSystemRegisterGet", _) => {
                Self::Register(Access::ReadOnly)
            }
            ("ExecuteSystemRegisterSet", _) => Self::Register(Access::WriteOnly),
            ("ExecuteSystemRegisterSwap", _) => Self::Register(Access::ReadWrite),
            ("SoftwareBreakpoint", _) => Self::Breakpoint,
            (_, "ACRC") => Self::Service,
            (_, "ACRE") => Self::Return,
            (_, "ASSERT") => Self::Assert,
            (_, "FENCE.D" | "FENCE.I") => Self::Fence,
            (_, "DC.ZVA.STORE") => Self::ZeroLine,
            (_, "TLB.IALL") => Self::FlushTlb,
            (_, "TLB.IV" | "TLB.IAV") => Self::FlushTlbAddress,
            (_, "TLB.IA") => Self::FlushTlbSpace,
            ("ExecuteMaintenance" | "ExecuteControlRequest", _) => Self::Hint,
            _ => return None,
        })
    }
}

fn illegal(rule: impl Display) -> Stop {
    FaultKind::IllegalInstruction.because(rule)
}

fn with_cause(kind: FaultKind, cause: u64, what: &str) -> Stop {
    Fault { kind, argument: None, cause: cause as u32, rule: format!("{what} {cause}") }.into()
}

impl State {
    /// `ExecuteSYSForm`.
    pub(super) fn request(&mut self, request: Request, op: &Op, step: &mut Step) -> Flow {
        let ring = self.system.ring();
        let source = op.sources[0];
        let code = op.immediate;
        match request {
            Request::Register(access) => self.system_register(access, op, step)?,
            Request::Return => return self.trap_return(step),
            Request::Service if matches!((ring, code), (1, 0 | 2) | (2.., 0..=2)) => {
                self.barg.state |= barg::TERMINAL;
                return Err(with_cause(FaultKind::ServiceRequest, code, "service request"));
            }
            Request::Service => {
                return Err(illegal(format_args!("ring {ring} may not make request {code}")));
            }
            Request::Breakpoint => {
                return Err(with_cause(FaultKind::SoftwareBreakpoint, code, "breakpoint"));
            }
            Request::Assert if self.known(source, "the assertion")? == 0 => {
                return Err(FaultKind::Assert.because("the operand is zero"));
            }
            Request::Fence => self.reservation = None,
            Request::ZeroLine => {
                let line = self.known(source, "the address")? & !(LINE_BYTES - 1);
                self.settings.core.check_access(line, LINE_BYTES, 1)?;
                self.store_bytes(line, &[0; LINE_BYTES as usize], &[], &mut step.own);
            }
            Request::FlushTlb | Request::FlushTlbAddress | Request::FlushTlbSpace if ring != 0 => {
                return Err(illegal(format_args!("it needs ring 0, not ring {ring}")));
            }
            Request::FlushTlbAddress => {
                let address = self.known(source, "the address")?;
                if extend(address, 48, true) != address {
                    let rule = format_args!("{address:#x} is not a sign-extended 48-bit address");
                    return Err(FaultKind::DataPage.at(address, rule));
                }
            }
            Request::FlushTlbSpace => {
                let space = self.known(source, "the address space")?;
                if space >> 16 != 0 {
                    return Err(illegal(format_args!("address space {space:#x} has over 16 bits")));
                }
            }
            Request::Assert | Request::Hint | Request::FlushTlb => {}
        }
        Ok(op.after(self.pc))
    }

    fn system_register(&mut self, access: Access, op: &Op, step: &mut Step) -> Result<(), Stop> {
        let profile = self.profile;
        let encoded = op.immediate as u32;
        if profile.unmodelled_registers.iter().any(|range| range.contains(&(encoded & 0xfff))) {
            return Err(Error::unmodelled(format_args!("system register {encoded:#x}")).into());
        }
        let alias = profile.register_aliases.iter().find(|alias| alias.0 == encoded);
        let address = alias.map_or(encoded, |alias| alias.1);
        self.system.check(address, access, profile.last_manager_ring)?;
        let (old, new) = (self.system.get(address), self.registers.bits(op.sources[0]));
        if access != Access::ReadOnly {
            if address == CORE_STATE && new.unknown & !FLAGS != 0 {
                return Err(steered("the ring or rounding mode", "the source"));
            }
            let before = self.system.status();
            self.system.write(address, new);
            step.own.status_changed = self.system.status().surely_differs(before);
        }
        if access != Access::WriteOnly {
            step.own.control_read = Some(names::system(address));
            self.registers.write(op.destinations[0], old, &mut step.own);
        }
        Ok(())
    }
}
