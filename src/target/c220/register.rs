//! The registers' names and numbers. C callers pass the numbers, so they never change.

use crate::base::text;
use crate::data::record::Reg;
use crate::{Error, Result};

pub const CTRL: Reg = Reg(32);
pub const STATUS: Reg = Reg(33);
pub const CONDITION_FLAG: Reg = Reg(34);
/// The low and the high half.
pub const MASK: [Reg; 2] = [Reg(35), Reg(36)];
pub const CMPMASK: [Reg; 2] = [Reg(37), Reg(38)];
pub const DEQSCALE: Reg = Reg(39);
pub const VMS4_SR: Reg = Reg(42);
/// The extreme that VCMAX or VCMIN found, and its index (rule E1).
pub const MAXMIN_CNT: Reg = Reg(43);
/// The sum of `VCADD.acc` (rule E2).
pub const ACC_VAL: Reg = Reg(44);
/// The number of elements that VREDUCEv2 kept (rule G4).
pub const RSVD_CNT: Reg = Reg(45);
/// The model's own: 1 from END until the next instruction, which starts a kernel.
pub const ENDED: Reg = Reg(46);
/// The element with which a move into the buffer pads (rule T3).
pub const MOV_PAD_VAL: Reg = Reg(47);

pub const READ_ONLY: [Reg; 5] = [STATUS, VMS4_SR, MAXMIN_CNT, ACC_VAL, RSVD_CNT];
/// No source gives their values at reset, so they are don't-cares until they are written.
pub const UNKNOWN_AT_RESET: [Reg; 4] = [MAXMIN_CNT, ACC_VAL, RSVD_CNT, MOV_PAD_VAL];

/// The halves of address register VA0 to VA7, which hold entries 0 to 3 and 4 to 7 (rule G8).
pub fn address_halves(number: u32) -> [Reg; 2] {
    [Reg(48 + 2 * number), Reg(49 + 2 * number)]
}

/// The registers from number 32.
#[rustfmt::skip]
const SPECIAL: [&str; 32] = [
    "CTRL",
    "STATUS",
    "CONDITION_FLAG",
    "MASK0",
    "MASK1",
    "CMPMASK0",
    "CMPMASK1",
    "DEQSCALE",
    "LRELU_ALPHA",
    "FPC",
    "VMS4_SR",
    "MAXMIN_CNT",
    "ACC_VAL",
    "RSVD_CNT",
    "ENDED",
    "MOV_PAD_VAL",
    "VA0_LOW", "VA0_HIGH", "VA1_LOW", "VA1_HIGH", "VA2_LOW", "VA2_HIGH", "VA3_LOW", "VA3_HIGH",
    "VA4_LOW", "VA4_HIGH", "VA5_LOW", "VA5_HIGH", "VA6_LOW", "VA6_HIGH", "VA7_LOW", "VA7_HIGH",
];
pub const COUNT: usize = 32 + SPECIAL.len();

/// CTRL[48]: f16 and bf16 results keep infinity and NaN, and do not saturate (rule V1).
pub const KEEP_SPECIALS: u64 = 1 << 48;
/// CTRL[53]: integer vector arithmetic saturates (rule V2).
pub const SATURATE_INTEGERS: u64 = 1 << 53;
/// CTRL[56]: MASK holds a count of elements (rule V3).
pub const COUNTER_MODE: u64 = 1 << 56;
/// CTRL[59]: conversions to integer keep the low bits (rule V4).
pub const WRAP_CONVERSIONS: u64 = 1 << 59;
pub const MODES: u64 = KEEP_SPECIALS | SATURATE_INTEGERS | COUNTER_MODE | WRAP_CONVERSIONS;

/// The instructions that give a special register a value, by way of two general registers.
pub fn code_to_set(reg: Reg, value: u64, [first, second]: &[String; 2]) -> Vec<String> {
    let Some(half) = reg.0.checked_sub(address_halves(0)[0].0) else {
        let mnemonic = if MASK.contains(&reg) { "MOVEMASK" } else { "MOV" };
        let name = reg_name(reg).unwrap_or_default();
        return vec![format!("MOV {first}, #{value:#x}"), format!("{mnemonic} {name}, {first}")];
    };
    let address = |entry: u32| (value >> (16 * entry) & 0xffff) << 5;
    let pair = |entry| {
        [
            format!("MOV {first}, #{:#x}", address(entry)),
            format!("MOV {second}, #{:#x}", address(entry + 1)),
            format!("MOVEVA VA{}, #{}, {first}, {second}", half / 2, half % 2 * 4 + entry),
        ]
    };
    [0, 2].into_iter().flat_map(pair).collect()
}

/// The name of a register, if there is one of that number.
pub fn reg_name(reg: Reg) -> Option<String> {
    match reg.0.checked_sub(32) {
        None => Some(format!("X{}", reg.0)),
        Some(index) => SPECIAL.get(index as usize).map(|&name| name.into()),
    }
}

/// The register of a name, in any letter case.
pub fn reg_named(name: &str) -> Result<Reg> {
    let digits = name.trim().strip_prefix(['X', 'x']).filter(|digits| !digits.starts_with('+'));
    let general = digits.and_then(|digits| digits.parse().ok()).filter(|&number| number < 32);
    let special = || SPECIAL.iter().position(|special| text::same_name(special, name));
    general.or_else(|| special().map(|index| 32 + index as u32)).map(Reg).ok_or_else(|| {
        let name = text::quoted(name);
        let special = SPECIAL.join(", ");
        Error::usage(format_args!("{name} is not a c220 register: X0 to X31, {special}"))
    })
}
