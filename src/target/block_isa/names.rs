//! The names and numbers of the registers. C callers pass these numbers, so they never change.

use super::registers::{GPR_COUNT, QUEUE_SLOTS, T1};
use super::system;
use crate::Error;
use crate::data::record::Reg;

/// The address of the open block's BSTART.
pub const BPC: Reg = Reg(64);
/// Where the open block goes if its branch is taken.
pub const BPCN: Reg = Reg(65);
/// The rest of the open block's state.
pub const BSTATE: Reg = Reg(66);
/// The address of the line that LR reserved, plus 1. 0 means no reservation.
pub const RESERVATION: Reg = Reg(67);
/// How far a frame instruction or MCOPY got before it faulted, plus 1. 0 means that none did.
pub const PROGRESS: Reg = Reg(68);
/// A bit for each general register in which the bench has given the PEs different values.
pub const PRIVATE_GPRS: Reg = Reg(69);
/// The number of the PE that runs this instruction stream.
pub const PE_NUMBER: Reg = Reg(70);
/// Register n of PE p is `p * PE_STRIDE + n`.
pub const PE_STRIDE: u32 = 0x100;
/// A system register is this plus its address.
pub const SYSTEM_BASE: u32 = 0x1_0000;
/// Word w of general queue q is this plus `q * QUEUE_STRIDE + w`.
pub const QUEUE_BASE: u32 = 0x10_0000;
pub const QUEUE_STRIDE: u32 = 0x800;

const GPRS: [&str; GPR_COUNT] = [
    "zero", "sp", "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "ra", "s0", "s1", "s2", "s3",
    "s4", "s5", "s6", "s7", "s8", "x0", "x1", "x2", "x3",
];
const SLOTS: [&str; 8] = ["t#1", "t#2", "t#3", "t#4", "u#1", "u#2", "u#3", "u#4"];
pub(super) const STATE: [(Reg, &str); 7] = [
    (BPC, "BPC"),
    (BPCN, "BPCN"),
    (BSTATE, "BSTATE"),
    (RESERVATION, "RESERVATION"),
    (PROGRESS, "PROGRESS"),
    (PRIVATE_GPRS, "PRIVATE_GPRS"),
    (PE_NUMBER, "PE_NUMBER"),
];

pub fn gpr(pe: u32, index: u32) -> Reg {
    Reg(pe * PE_STRIDE + index)
}

pub fn system(address: u32) -> Reg {
    Reg(SYSTEM_BASE + address)
}

pub(super) fn queue(number: usize, word: usize) -> Reg {
    Reg(QUEUE_BASE + number as u32 * QUEUE_STRIDE + word as u32)
}

/// The error for a number that is no register.
pub(super) fn missing(reg: Reg) -> Error {
    Error::usage(format_args!("there is no register {}", reg_name(reg)))
}

/// What a register number stands for.
pub(super) enum Place {
    /// A register or queue slot of PE 0, by its source selector.
    Selector(u8),
    OtherPe {
        pe: usize,
        index: usize,
    },
    /// One of [`STATE`].
    State(&'static str),
    System(u32),
    Queue {
        number: usize,
        word: usize,
    },
}

impl Place {
    pub fn of(reg: Reg) -> Option<Self> {
        let pe = (reg.0 / PE_STRIDE) as usize;
        let index = (reg.0 % PE_STRIDE) as usize;
        match (pe, index) {
            (0, ..GPR_COUNT) => Some(Self::Selector(index as u8)),
            (1..4, ..GPR_COUNT) => Some(Self::OtherPe { pe, index }),
            (0, _) => match QUEUE_SLOTS.iter().position(|&slot| slot == reg) {
                Some(slot) => Some(Self::Selector(T1 + slot as u8)),
                None => STATE.iter().find(|state| state.0 == reg).map(|state| Self::State(state.1)),
            },
            _ if reg.0 >= QUEUE_BASE => {
                let offset = reg.0 - QUEUE_BASE;
                let number = offset / QUEUE_STRIDE;
                let word = offset % QUEUE_STRIDE;
                Some(Self::Queue { number: number as usize, word: word as usize })
            }
            _ => {
                let address = reg.0.checked_sub(SYSTEM_BASE)?;
                system::describe(address).map(|_| Self::System(address))
            }
        }
    }
}

pub(super) fn selector_name(selector: u8) -> &'static str {
    match selector.checked_sub(T1) {
        None => GPRS[usize::from(selector)],
        Some(slot) => SLOTS[usize::from(slot)],
    }
}

/// The register's name, or `#N` for a number that is none.
pub fn reg_name(reg: Reg) -> String {
    let name = Place::of(reg).and_then(|place| match place {
        Place::Selector(selector) => Some(selector_name(selector).into()),
        Place::OtherPe { pe, index } => Some(format!("pe{pe}.{}", GPRS[index])),
        Place::State(name) => Some(name.into()),
        Place::System(address) => system::name(address),
        Place::Queue { number, word } => Some(format!("queue{number}.{word}")),
    });
    name.unwrap_or_else(|| format!("#{}", reg.0))
}

/// The register with this name, in any letter case. `t` and `u` are `t#1` and `u#1`.
pub fn reg_named(name: &str) -> Option<Reg> {
    let name = name.trim().to_ascii_lowercase();
    let gpr = |name: &str| {
        let numbered = || name.strip_prefix('r')?.parse().ok().filter(|&index| index < GPR_COUNT);
        GPRS.iter().position(|&gpr| gpr == name).or_else(numbered).map(|index| index as u32)
    };
    if let Some((owner, part)) = name.split_once('.') {
        if let Some(pe) = owner.strip_prefix("pe") {
            return Some(Reg(pe.parse().ok().filter(|&pe: &u32| pe < 4)? * PE_STRIDE + gpr(part)?));
        }
        let number: u16 = owner.strip_prefix("queue")?.parse().ok()?;
        let word: u32 = part.parse().ok().filter(|&word| word < QUEUE_STRIDE)?;
        return Some(queue(number.into(), word as usize));
    }
    let slot = SLOTS.iter().position(|&slot| slot == name || slot[..1] == name);
    let state = || STATE.iter().find(|state| state.1.eq_ignore_ascii_case(&name));
    (gpr(&name).map(Reg).or(slot.map(|slot| QUEUE_SLOTS[slot])))
        .or_else(|| state().map(|state| state.0))
        .or_else(|| system::named(&name.to_ascii_uppercase()).map(system))
}
