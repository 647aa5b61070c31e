//! One conversion or operation with its operands: what `eval` and the stateless hooks ask.

use super::{DType, Env, Flagged, Flags, Op, Policy, Rounding, Value};
use crate::base::text::{quoted, same_name};
use crate::{Error, Result};

/// What a [`Question`] does with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Convert to this type.
    Convert(DType),
    Compute(Op),
}

/// One lane's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Question {
    pub action: Action,
    /// The type of the operands.
    pub dtype: DType,
    /// None is the operation's default.
    pub rounding: Option<Rounding>,
    pub saturate: bool,
    pub operands: [u64; 3],
}

impl Rounding {
    /// What RMode NONE means for a result of `dst` from operands of `src`.
    pub const fn default_for(src: DType, dst: DType) -> Self {
        if src.is_float() && !dst.is_float() { Self::Rtz } else { Self::Rne }
    }
}

impl Question {
    /// Reads `cvt SRC DST RMODE SAT IN` or `OP TYPE RMODE SAT A [B [C]]`.
    pub fn parse(line: &str) -> Result<Self> {
        let mut words = line.split_whitespace();
        let mut next = |what: &str| {
            words.next().ok_or_else(|| {
                Error::usage(format_args!(
                    "{what} is missing; write cvt SRC DST RMODE SAT IN, or OP TYPE RMODE SAT A [B [C]]"
                ))
            })
        };
        let name = next("the operation")?;
        let or = |other: &'static str| move |error| Error::usage(format_args!("{error}, {other}"));
        let op = (!same_name(name, "cvt")).then(|| name.parse().map_err(or("cvt"))).transpose()?;
        let dtype = next("the type")?.parse()?;
        let action = match op {
            Some(op) => Action::Compute(op),
            None => Action::Convert(next("the destination type")?.parse()?),
        };
        let mode = next("the rounding mode")?;
        let rounding = (!same_name(mode, "NONE")).then(|| mode.parse().map_err(or("NONE")));
        let rounding = rounding.transpose()?;
        let saturate =
            crate::base::setting::Value::parse(next("SAT")?).map_err(|error| error.at("SAT"))?;
        let mut question = Self { action, dtype, rounding, saturate, operands: [0; 3] };
        for index in 0..question.arity() {
            question.operands[index] = operand(dtype, next("an operand")?)?;
        }
        match words.next() {
            None => Ok(question),
            Some(extra) => {
                Err(Error::usage(format_args!("{} is one operand too many", quoted(extra))))
            }
        }
    }

    pub(super) fn arity(&self) -> usize {
        match self.action {
            Action::Convert(_) => 1,
            Action::Compute(op) => op.arity(),
        }
    }

    /// The type of the result, unless it is a comparison's one bit.
    pub fn result_type(&self) -> Option<DType> {
        match self.action {
            Action::Convert(dst) => Some(dst),
            Action::Compute(op) => (!op.is_comparison()).then_some(self.dtype),
        }
    }

    pub(super) fn env(&self, policy: &Policy) -> Env {
        let default = Rounding::default_for(self.dtype, self.result_type().unwrap_or(self.dtype));
        Env { policy: *policy, ..Env::new(self.rounding.unwrap_or(default), self.saturate) }
    }

    /// The result, or why the ISA rejects the question.
    pub fn answer(&self, policy: &Policy) -> Result<Flagged, &'static str> {
        let (dtype, env) = (self.dtype, &self.env(policy));
        if !self.operands[..self.arity()].iter().all(|&bits| policy.accepts(dtype, bits)) {
            return Err("an operand has a set bit in its padding (setting stray_bits)");
        }
        match self.action {
            Action::Convert(dst) if !policy.converts(dtype, dst) => {
                Err("only FP32, FP16 and BF16 convert to E8M0 (setting other_to_e8m0)")
            }
            Action::Convert(dst) => Ok(super::convert(dtype, dst, self.operands[0], env)),
            Action::Compute(op) if !op.supports(dtype) => Err("the operation needs a float type"),
            Action::Compute(op) => Ok(super::compute(op, dtype, self.operands, env)),
        }
    }

    /// The answer as `OUT FLAGS` in hex, or `illegal`.
    pub fn reply(&self, policy: &Policy) -> String {
        let digits = self.result_type().map_or(1, |dtype| dtype.bits() as usize / 4);
        match self.answer(policy) {
            Ok(Flagged { value, flags }) => format!("{value:0digits$x} {:02x}", flags.bits()),
            Err(_) => "illegal".into(),
        }
    }
}

/// Reads bits in hex, or else a decimal value, which is rounded to nearest.
fn operand(dtype: DType, word: &str) -> Result<u64> {
    let refuse = |cause: &str| Err(Error::usage(format_args!("{} {cause} {dtype}", quoted(word))));
    let digits =
        word.strip_prefix("0x").or(word.strip_prefix("0X")).unwrap_or(word).replace('_', "");
    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return match u64::from_str_radix(&digits, 16) {
            Ok(bits) if bits <= dtype.mask() => Ok(bits),
            _ => refuse("is read as hex, having no point or sign, and has more bits than"),
        };
    }
    let Some(value) = super::parse_decimal(word) else {
        return refuse("is neither hex bits nor a decimal value of");
    };
    if let (Value::Nan(nan), Some(quiet)) = (value, dtype.nan()) {
        let float = dtype.float().filter(|float| float.specials == super::Specials::Ieee);
        return match float {
            Some(float) if nan.is_signalling() => Ok(float.bits(nan.negative, float.largest + 2)),
            None if nan.is_signalling() => refuse("is not a value of"),
            _ => Ok(quiet),
        };
    }
    let Flagged { value: bits, flags } = super::pack(value, dtype, &Env::DEFAULT);
    let inexact_integer = !dtype.is_float() && !flags.is_empty();
    let lost = !super::is_finite(dtype, bits) && matches!(value, Value::Finite(_));
    if flags.intersects(Flags::OF | Flags::NV) || inexact_integer || lost || value.is_nan() {
        return refuse("is not a value of");
    }
    Ok(bits)
}
