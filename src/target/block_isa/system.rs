//! The system registers: which exist, who may use them, and what using them does.

use std::collections::BTreeMap;

use super::{FaultKind, Stop};
use crate::data::Bits;
use Access::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadWrite,
    ReadOnly,
    WriteOnly,
    /// State that no instruction addresses, kept here so that the backdoor reaches it.
    Hidden,
}

const TIME: u32 = 0x10;
pub const CORE_STATE: u32 = 0x20;
const VERSION: u32 = 0x23;
pub const TILE_CAPACITY: u32 = 0x27;
pub const CYCLE: u32 = 0xc00;
// From here on each ring has a bank of its own, at `ring << 12`.
pub const ECSTATE: u32 = 0xf00;
pub const EVBASE: u32 = 0xf01;
pub const TRAPNO: u32 = 0xf02;
pub const TRAPARG0: u32 = 0xf03;
pub const ECONFIG: u32 = 0xf07;
pub const IPENDING: u32 = 0xf08;
const TOPEI: u32 = 0xf09;
const EOIEI: u32 = 0xf0a;
const TIMER_TIME: u32 = 0xf20;
const TIMER_TIMECMP: u32 = 0xf21;
pub const EBARG0: u32 = 0xf40;
pub const EBARG_BPC_CUR: u32 = 0xf41;
pub const EBARG_BPC_TGT: u32 = 0xf42;
pub const EBARG_TPC: u32 = 0xf43;
pub const EBARG_LRA: u32 = 0xf44;
pub const EBARG_TQ0: u32 = 0xf45;
pub const EBARG_LB: u32 = 0xf4d;
pub const EBARG_LC: u32 = 0xf4e;
/// The part of a saved trap context that the EBARG registers do not show.
pub const ESAVED: u32 = 0xffd;
pub const ESAVED_TPC: u32 = 0xffe;
pub const ESAVED_PROGRESS: u32 = 0xfff;
/// The translation registers, which only ring 1 has.
const RING_1_ONLY: std::ops::RangeInclusive<u32> = 0xf10..=0xf16;

/// Runs of consecutive registers: the first address, the access, and the names.
const RUNS: &[(u32, Access, &str)] = &[
    (0, ReadWrite, "THREAD_PTR GLOBAL_PTR"),
    (TIME, ReadOnly, "TIME"),
    (CORE_STATE, ReadWrite, "CORE_STATE"),
    (0x21, ReadOnly, "CORE_ID VENDOR VERSION CORE_FEATURE"),
    (0x25, ReadWrite, "CORE_FEATURE_ENABLE"),
    (0x26, ReadOnly, "THREAD_ID TILE_CAPACITY"),
    (0x50, ReadOnly, "BLOCKNUM BLOCKID"),
    (CYCLE, ReadOnly, "CYCLE"),
    (ECSTATE, ReadWrite, "ECSTATE EVBASE TRAPNO TRAPARG0"),
    (0xf05, ReadWrite, "ETEMP ETEMP0 ECONFIG"),
    (IPENDING, ReadOnly, "IPENDING TOPEI"),
    (EOIEI, WriteOnly, "EOIEI"),
    (0xf10, ReadWrite, "TTBR0 TTBR1 TCR MAIR IOTTBR IOTCR IOMAIR"),
    (TIMER_TIME, ReadOnly, "TIMER_TIME"),
    (TIMER_TIMECMP, ReadWrite, "TIMER_TIMECMP"),
    (0xf30, ReadWrite, "XBINFO ACR_PARAM"),
    (EBARG0, ReadWrite, "EBARG0 EBARG_BPC_CUR EBARG_BPC_TGT EBARG_TPC EBARG_LRA"),
    (EBARG_TQ0, ReadWrite, "EBARG_TQ0 EBARG_TQ1 EBARG_TQ2 EBARG_TQ3"),
    (0xf49, ReadWrite, "EBARG_UQ0 EBARG_UQ1 EBARG_UQ2 EBARG_UQ3 EBARG_LB EBARG_LC"),
    (0xf4f, ReadWrite, "EBARG_EXTCTX_PTR EBARG_EXTCTX_META EBARG_TPLFLAGS"),
    (0xf80, ReadOnly, "DBGID"),
    (0xf90, ReadWrite, "DBCR0 DBVR0 DBCR1 DBVR1 DBCR2 DBVR2 DBCR3 DBVR3"),
    (0xfa0, ReadWrite, "DCCR0 DCVR0"),
    (0xfb0, ReadWrite, "DWCR0 DWVR0 DWCR1 DWVR1 DWCR2 DWVR2 DWCR3 DWVR3"),
    (ESAVED, Hidden, "ESAVED ESAVED_TPC ESAVED_PROGRESS"),
];

/// The access and the name, less its ring, of the register at `address`.
pub fn describe(address: u32) -> Option<(Access, &'static str)> {
    let ring = address >> 12;
    let index = address & 0xfff;
    let exists = match index {
        ..ECSTATE => ring == 0,
        _ if RING_1_ONLY.contains(&index) => ring == 1,
        _ => ring < 16,
    };
    let &(first, access, names) = RUNS.iter().rfind(|run| run.0 <= index).filter(|_| exists)?;
    Some((access, names.split(' ').nth((index - first) as usize)?))
}

pub fn name(address: u32) -> Option<String> {
    let (_, name) = describe(address)?;
    Some(if address < ECSTATE { name.into() } else { format!("{name}_ACR{}", address >> 12) })
}

/// The address of the register with this upper-case name.
pub fn named(name: &str) -> Option<u32> {
    let (stem, ring) = match name.rsplit_once("_ACR") {
        Some((stem, ring)) => (stem, ring.parse::<u8>().ok()?),
        None => (name, 0),
    };
    let index = RUNS.iter().find_map(|&(first, _, names)| {
        Some(first + names.split(' ').position(|listed| listed == stem)? as u32)
    })?;
    Some(banked(ring, index)).filter(|&address| describe(address).is_some())
}

/// The address of one ring's copy of a context register.
pub fn banked(ring: u8, index: u32) -> u32 {
    u32::from(ring) << 12 | index
}

pub fn is_timer(address: u32) -> bool {
    matches!(address & 0xfff, TIME | CYCLE | TIMER_TIME | IPENDING | TOPEI)
}

/// `TimerInterruptId`.
pub fn timer_interrupt(ring: u8) -> u64 {
    if ring == 0 { 1 } else { 3 }
}

/// The five sticky flags within CORE_STATE.
const FLAGS_SHIFT: u32 = 32;
pub const FLAGS: u64 = 0x1f << FLAGS_SHIFT;

#[derive(Clone, Debug, Default)]
pub struct System {
    pub core_state: Bits,
    /// Counts instructions, as a stand-in for time that only the DUT knows.
    pub cycle: u64,
    /// The other registers, once they have been written.
    written: BTreeMap<u32, Bits>,
}

impl System {
    #[inline]
    pub fn ring(&self) -> u8 {
        self.core_state.value as u8 & 0xf
    }

    #[inline]
    pub fn status(&self) -> Bits {
        let field = |word: u64| (word & FLAGS) >> FLAGS_SHIFT;
        Bits { value: field(self.core_state.value), unknown: field(self.core_state.unknown) }
    }

    pub fn set_status(&mut self, status: Bits) {
        let Bits { value, unknown } = &mut self.core_state;
        *value = *value & !FLAGS | status.value << FLAGS_SHIFT & FLAGS;
        *unknown = *unknown & !FLAGS | status.unknown << FLAGS_SHIFT & FLAGS;
    }

    /// Makes flags sticky. One that may have been raised is unknown until it really is.
    pub fn raise(&mut self, flags: Bits) {
        let status = self.status();
        let set = status.value & !status.unknown | flags.value & !flags.unknown;
        let unknown = (status.unknown | flags.unknown) & !set;
        self.set_status(Bits { value: status.value | flags.value, unknown });
    }

    /// Reads a register, with no check.
    pub fn get(&self, address: u32) -> Bits {
        let ring = (address >> 12) as u8;
        let stored = |reset: u64| self.written.get(&address).copied().unwrap_or(reset.into());
        match address & 0xfff {
            CORE_STATE => self.core_state,
            TIME | CYCLE | TIMER_TIME => Bits { value: self.cycle, unknown: u64::MAX },
            VERSION => stored(1),
            TILE_CAPACITY => stored(256 << 10),
            ECONFIG => stored(3),
            IPENDING => {
                let timer = 1 << timer_interrupt(ring);
                let compare = self.get(banked(ring, TIMER_TIMECMP)).value;
                let armed = if compare == 0 { 0 } else { timer };
                let due = if self.cycle >= compare { armed } else { 0 };
                Bits { value: stored(0).value & !timer | due, unknown: armed }
            }
            TOPEI => {
                let pending = self.get(banked(ring, IPENDING));
                let unknown = if pending.unknown == 0 { 0 } else { 0x3f };
                Bits { value: u64::from(pending.value.trailing_zeros() % 64), unknown }
            }
            _ => stored(0),
        }
    }

    /// Overwrites a register, with no check and no side effect.
    pub fn set(&mut self, address: u32, bits: impl Into<Bits>) {
        let bits = bits.into();
        match address & 0xfff {
            CORE_STATE => self.core_state = bits,
            TIME | CYCLE | TIMER_TIME => self.cycle = bits.value,
            _ => drop(self.written.insert(address, bits)),
        }
    }

    /// The registers that may differ from reset.
    pub fn changed(&self) -> impl Iterator<Item = (u32, u64)> {
        let core_state = Some((CORE_STATE, self.core_state.value)).filter(|state| state.1 != 0);
        core_state.into_iter().chain(self.written.iter().map(|(&at, bits)| (at, bits.value)))
    }

    /// Faults unless the current ring may read the register, write it, or both.
    pub fn check(&self, address: u32, wanted: Access, last_manager: u8) -> Result<(), Stop> {
        let illegal = FaultKind::IllegalInstruction;
        let Some((access, name)) = describe(address).filter(|found| found.0 != Hidden) else {
            return Err(illegal.because(format_args!("there is no system register {address:#x}")));
        };
        let ring = self.ring();
        let is_own = ring <= last_manager && address >> 12 == u32::from(ring);
        if address >= ECSTATE && ring != 0 && !is_own {
            return Err(illegal.because(format_args!("{name} needs ring 0, not ring {ring}")));
        }
        match access {
            _ if access == wanted => Ok(()),
            ReadOnly => Err(illegal.because(format_args!("{name} is read-only"))),
            WriteOnly => Err(illegal.because(format_args!("{name} is write-only"))),
            ReadWrite | Hidden => Ok(()),
        }
    }

    /// `WriteSystemRegisterAddress`, once the access is checked.
    pub fn write(&mut self, address: u32, bits: Bits) {
        let ring = (address >> 12) as u8;
        match address & 0xfff {
            TRAPNO => self.set(address, bits.masked(0xc000_ffff_ff00_003f)),
            EOIEI => {
                let ended = if bits.value < 64 { 1 << bits.value } else { 0 };
                for (index, cleared) in [(IPENDING, ended), (TRAPNO, 0b11 << 62)] {
                    let address = banked(ring, index);
                    self.set(address, self.get(address).masked(!cleared));
                }
            }
            _ => self.set(address, bits),
        }
    }
}
