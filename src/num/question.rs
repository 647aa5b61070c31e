//! One conversion or operation with its operands: what `eval` and the stateless hooks ask.

use super::{DType, Env, Flagged, Flags, Op, Rounding, Value};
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

    fn arity(&self) -> usize {
        match self.action {
            Action::Convert(_) => 1,
            Action::Compute(op) => op.arity(),
        }
    }

    /// The operands that its action reads.
    pub fn used_operands(&self) -> &[u64] {
        &self.operands[..self.arity()]
    }

    /// The type of the result, unless it is a comparison's one bit.
    pub fn result_type(&self) -> Option<DType> {
        match self.action {
            Action::Convert(dst) => Some(dst),
            Action::Compute(op) => (!op.is_comparison()).then_some(self.dtype),
        }
    }

    /// The result in `env`. A target's catalogue decides on that, and on whether it is legal.
    pub fn compute(&self, env: &Env) -> Flagged {
        match self.action {
            Action::Convert(dst) => super::convert(self.dtype, dst, self.operands[0], env),
            Action::Compute(op) => super::compute(op, self.dtype, self.operands, env),
        }
    }
}

/// Reads bits in hex, or else a decimal value, which is rounded to nearest.
pub(super) fn operand(dtype: DType, word: &str) -> Result<u64> {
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
