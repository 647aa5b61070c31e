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
/// MAXMIN_CNT, ACC_VAL and RSVD_CNT, whose contents are not modelled: they read as don't-cares.
pub const OPAQUE: [Reg; 3] = [Reg(43), Reg(44), Reg(45)];
/// The model's own: 1 from END until the next instruction, which starts a kernel.
pub const ENDED: Reg = Reg(46);

/// The registers from number 32.
const SPECIAL: [&str; 15] = [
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
        let (name, special) = (text::quoted(name), SPECIAL.join(", "));
        Error::usage(format_args!("{name} is not a c220 register: X0 to X31, {special}"))
    })
}
