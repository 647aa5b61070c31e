//! Why an instruction did not complete.

use std::fmt::Display;

use crate::Error;
use crate::data::Bits;

crate::choice! {
    /// The specification's `FaultCode`, less the codes that no instruction raises.
    pub enum FaultKind {
        ExecutionStateCheck = "Fault_ExecutionStateCheck",
        IllegalInstruction = "Fault_IllegalInstruction",
        InstructionPc = "Fault_InstructionPC",
        DataAlignment = "Fault_DataAlignment",
        DataPage = "Fault_DataPage",
        SoftwareBreakpoint = "Fault_SoftwareBreakpoint",
        Assert = "Fault_Assert",
        TileLegality = "Fault_TileLegality",
        TileAllocation = "Fault_TileAllocation",
        BundleControl = "Fault_BundleControl",
        BundlePostCommit = "Fault_BundlePostCommit",
        ServiceRequest = "Fault_ServiceRequest",
    }
}

impl FaultKind {
    /// The trap number, as in `SetFaultWithCause`.
    pub const fn number(self) -> u64 {
        match self {
            Self::ExecutionStateCheck => 0,
            Self::IllegalInstruction => 4,
            Self::TileLegality
            | Self::TileAllocation
            | Self::BundleControl
            | Self::BundlePostCommit => 5,
            Self::ServiceRequest => 6,
            Self::InstructionPc => 32,
            Self::DataAlignment => 34,
            Self::DataPage => 35,
            Self::SoftwareBreakpoint => 50,
            Self::Assert => 52,
        }
    }

    /// The trap number in the LinxISA manual. A broken tile rule may be E_INST (0) or E_BLOCK (4).
    pub fn manual_number(self) -> Bits {
        match self {
            Self::ExecutionStateCheck | Self::IllegalInstruction | Self::InstructionPc => 0.into(),
            Self::DataAlignment | Self::DataPage => 1.into(),
            Self::TileLegality | Self::TileAllocation | Self::BundleControl => {
                Bits { value: 4, unknown: 4 }
            }
            Self::BundlePostCommit => Bits { value: 4, unknown: 0x3f },
            Self::Assert => 15.into(),
            Self::ServiceRequest => 16.into(),
            Self::SoftwareBreakpoint => 17.into(),
        }
    }

    /// This fault at the current pc, for breaking `rule`.
    #[cold]
    pub fn because(self, rule: impl Display) -> Stop {
        Fault { kind: self, argument: None, cause: 0, rule: rule.to_string() }.into()
    }

    /// This fault at `address`, for breaking `rule`.
    #[cold]
    pub fn at(self, address: u64, rule: impl Display) -> Stop {
        Fault { kind: self, argument: Some(address), cause: 0, rule: rule.to_string() }.into()
    }
}

/// An architectural fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The faulting address, unless it is the pc.
    pub argument: Option<u64>,
    /// The CAUSE field of the trap status, such as the type of a service request.
    pub cause: u32,
    /// The broken rule, with its values.
    pub rule: String,
}

/// What ends an instruction early: a fault, which traps, or an error, which the caller gets.
/// Both are boxed so that the `Result` of a passing step stays in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Fault(Box<Fault>),
    Error(Box<Error>),
}

impl Stop {
    /// Puts the name of an operation in front of the message.
    #[must_use]
    pub fn within(self, name: impl Display) -> Self {
        match self {
            Self::Fault(fault) => {
                Fault { rule: format!("{name}: {}", fault.rule), ..*fault }.into()
            }
            Self::Error(error) => error.at(name).into(),
        }
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(Box::new(error))
    }
}
