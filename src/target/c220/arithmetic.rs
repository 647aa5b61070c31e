//! One instruction's arithmetic: CTRL and the settings as a policy for the numeric core, and the
//! exceptions that each lane raises.

use super::float::Format;
use super::logic::tainted;
use super::mnemonic::Mnemonic;
use super::register::{KEEP_SPECIALS, SATURATE_INTEGERS, WRAP_CONVERSIONS};
use super::spellings::{Condition, Function};
use super::status::{Exceptions, Raised, Unit};
use crate::data::Bits;
use crate::data::record::{Approximate, Operation};
use crate::num::{self, DType, Env, Flagged, Flags, Op, PlantedError, Policy, Rounding};
use crate::settings::c220::*;
use crate::settings::{Settings, Subject};

/// A lane's result, and what it raised.
pub type Outcome = (u64, Exceptions);

/// What one instruction computes in each lane.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    /// The instruction's name, for the record.
    name: &'static str,
    pub function: Function,
    pub from: DType,
    pub to: DType,
    pub env: Env,
    pub choices: Choices,
    condition: Condition,
    unit: Unit,
    ctrl: u64,
}

fn policy(choices: &Choices) -> Policy {
    let flush_results =
        matches!(choices.subnormals, Subnormals::FlushOutputs | Subnormals::FlushBoth);
    Policy {
        flush_inputs: matches!(choices.subnormals, Subnormals::FlushInputs | Subnormals::FlushBoth),
        flush_results,
        tininess: if flush_results { num::Tininess::Delivered } else { num::Tininess::After },
        nan_result: match choices.nan_result {
            NanResult::AllOnes => num::NanResult::AllOnes,
            NanResult::QuietPayload => num::NanResult::QuietPayload,
            NanResult::IeeeDefault => num::NanResult::Canonical,
        },
        minmax: match choices.minmax {
            MinMax::Propagate => num::MinMax::Propagate,
            MinMax::BitOrder => num::MinMax::BitOrder,
            MinMax::IgnoreNan => num::MinMax::IgnoreNan,
        },
        directed_overflow: match choices.directed_overflow {
            DirectedOverflow::Ieee => num::OverflowTo::Largest,
            DirectedOverflow::Infinity => num::OverflowTo::Infinity,
        },
        // Rules V11, I2 and V1.
        invalid_integer: num::InvalidInteger::NanZero,
        integer_flags: true,
        sat_arithmetic: num::UnderSat::Finite,
        ..Policy::DEFAULT
    }
}

impl Arithmetic {
    pub fn new(
        function: Function,
        mnemonic: &Mnemonic,
        unit: Unit,
        ctrl: u64,
        choices: Choices,
        planted_error: PlantedError,
    ) -> Self {
        let &Mnemonic { spelling, from, to, rounding, condition, .. } = mnemonic;
        let env = Env { policy: policy(&choices), planted_error, ..Env::new(rounding, false) };
        let name = spelling.bare_name();
        Self { name, function, from, to, env, choices, condition, unit, ctrl }
            .stage(function, from, to)
    }

    /// The same, under the values that `settings` limit to this instruction or its function.
    pub fn limited(mut self, settings: &Settings) -> Self {
        let function = match self.function {
            Function::Convert => Some(num::Function::Convert),
            _ => self.op().map(num::Function::Op),
        };
        let subject =
            Subject { function, types: Some((self.from, self.to)), instruction: self.name };
        let settings = Settings { c220: self.choices, ..settings.clone() };
        let settings = settings.limited_to(&subject);
        self.choices = settings.c220;
        self.env.policy = policy(&self.choices);
        self.env.table = settings.tables.table;
        self.stage(self.function, self.from, self.to)
    }

    /// Other arithmetic under the same CTRL and settings, for one stage of a fused instruction.
    pub fn stage(&self, function: Function, from: DType, to: DType) -> Self {
        let mut stage = Self { function, from, to, ..*self };
        stage.env.saturate = stage.saturates();
        if (from, to) == (DType::Fp32, DType::Fp16) {
            // Rule C5.
            stage.env.policy.nan_result = num::NanResult::AllOnes;
        }
        stage
    }

    /// Rules V1, V2 and V4.
    fn saturates(&self) -> bool {
        let Self { function, unit, ctrl, ref choices, .. } = *self;
        let converts = function == Function::Convert;
        let always = unit == Unit::Scalar && choices.scalar_conv == ScalarConv::AlwaysSaturate;
        match self.to {
            _ if function == Function::Compare => false,
            DType::Fp64 | DType::Fp32 => false,
            DType::Fp16 | DType::Bf16 => always || ctrl & KEEP_SPECIALS == 0,
            // Only a plain conversion can wrap to 8 bits (rules F6 and D3).
            DType::S8 | DType::U8 if !(converts && choices.wrap_8bit) => true,
            _ if converts => always || ctrl & WRAP_CONVERSIONS == 0,
            _ => unit == Unit::Vector && ctrl & SATURATE_INTEGERS != 0,
        }
    }

    /// The numeric core's operation, if the function is just that on ordinary operands.
    pub fn op(&self) -> Option<Op> {
        Some(match self.function {
            Function::Add => Op::Add,
            Function::Sub => Op::Sub,
            Function::Mul => Op::Mul,
            Function::Div => Op::Div,
            Function::Max => Op::Max,
            Function::Min => Op::Min,
            Function::Sqrt if self.from.is_float() => Op::Sqrt,
            Function::Exp => Op::Exp,
            Function::Log => Op::Log,
            Function::Recip => Op::Recip,
            Function::Rsqrt => Op::Rsqrt,
            Function::Compare => match self.condition {
                Condition::Eq => Op::Eq,
                Condition::Ne => Op::Ne,
                Condition::Lt => Op::Lt,
                Condition::Le => Op::Le,
                Condition::Gt => Op::Gt,
                Condition::Ge => Op::Ge,
            },
            _ => return None,
        })
    }

    /// Whether the operation can give an inexact result.
    fn rounds(&self) -> bool {
        use Function::*;
        (self.from.is_float() || self.to.is_float() || self.function == DequantiseToByte)
            && !matches!(self.function, Max | Min | Neg | Abs | Relu | Compare)
    }

    /// The operation as the record gives it.
    pub fn describe(&self) -> Operation {
        let approximate = self.op().and_then(|op| Approximate::of(num::Function::Op(op)));
        Operation {
            types: Some((self.from, self.to)),
            rounding: self.rounds().then_some(self.env.rounding),
            saturate: self.env.saturate,
            approximate: approximate.filter(|_| self.rounds()),
            ..Operation::named(self.name)
        }
    }

    /// What these operands ask for, if no source defines it.
    pub fn undefined(&self, [a, b, _]: [u64; 3]) -> Option<&'static str> {
        match self.function {
            _ if self.from.is_float() => None,
            Function::Div | Function::Rem if b == 0 => Some("integer division by zero"),
            Function::Sqrt if self.integer(a) < 0 => Some("the square root of a negative integer"),
            _ => None,
        }
    }

    /// Everything that some operands would raise.
    pub fn possible(&self) -> Exceptions {
        use Function::*;
        let of_result = match (self.function, self.to.is_float()) {
            (Compare | Rem, _) | (Max | Min | Relu, false) => Exceptions::empty(),
            (DequantiseToByte, _) => self.out_of_range() | Exceptions::NEGATIVE_TO_UNSIGNED,
            (AddRelu | SubRelu | MulConvert, false) if self.from != self.to => {
                let of_first_stage = self.stage(Add, self.from, self.from).possible();
                of_first_stage | self.out_of_range() | self.negative_input()
            }
            (Convert, false) => self.out_of_range() | self.negative_input(),
            (Convert, true) if self.to == DType::Fp32 => Exceptions::empty(),
            (_, true) if self.rounds() => Exceptions::OVERFLOW | Exceptions::UNDERFLOW,
            (_, true) if self.env.policy.flush_results => Exceptions::UNDERFLOW,
            (_, true) => Exceptions::empty(),
            (_, false) if self.to.is_signed() => Exceptions::OVERFLOW,
            (_, false) => Exceptions::BORROW | Exceptions::CARRY,
        };
        let reads_floats =
            self.from.is_float() || matches!(self.function, Dequantise | DequantiseToByte);
        if reads_floats { of_result | Exceptions::OF_INPUTS } else { of_result }
    }

    /// One lane. A don't-care in any operand makes the result and its exceptions don't-cares.
    #[inline]
    pub fn tracked(&self, operands: [Bits; 3], raised: &mut Raised) -> Bits {
        let (value, exceptions) = self.lane(operands.map(|operand| operand.value));
        let unknown = operands.iter().any(|operand| operand.unknown != 0);
        if unknown {
            raised.possible |= self.possible();
        } else {
            raised.certain |= exceptions;
        }
        tainted(value, unknown, if self.function == Function::Compare { 1 } else { self.to.bits() })
    }

    /// Records the class of an input that is only ordered or moved.
    pub fn classify(&self, input: Bits, raised: &mut Raised) {
        if input.unknown == 0 {
            raised.certain |= class(self.from, input.value);
        } else {
            raised.possible |= Exceptions::OF_INPUTS;
        }
    }

    /// A key by which the float that this maximum or minimum prefers is greater (rule M3).
    pub fn rank(&self, bits: u64) -> i64 {
        let format = Format::of(self.from).unwrap_or(Format::F32);
        let flushed = self.env.policy.flush_inputs && bits & format.infinity() == 0;
        let order = format.order(if flushed { bits & format.sign() } else { bits });
        match self.choices.minmax {
            MinMax::Propagate if format.is_nan(bits) => i64::MAX,
            MinMax::IgnoreNan if format.is_nan(bits) => i64::MIN,
            _ if self.function == Function::Min => !order,
            _ => order,
        }
    }

    /// Whether an operand, as it is read, is less than zero.
    pub fn is_negative(&self, bits: u64) -> bool {
        let value = self.env.operand(self.from, bits);
        value.is_negative() && !value.is_zero() && !value.is_nan()
    }

    /// An integer operand, as it is read.
    pub fn integer(&self, bits: u64) -> i128 {
        self.env.reads(self.from).integer(bits)
    }

    /// One lane whose operands are known.
    pub fn lane(&self, operands @ [a, b, c]: [u64; 3]) -> Outcome {
        let exact = |bits| self.settle(&[bits], |env| num::convert(self.from, self.to, bits, env));
        let (value, of_result) = match (self.function, self.op()) {
            (_, Some(op)) if op.is_comparison() => (self.holds(op, operands), Exceptions::empty()),
            (_, Some(op)) => self.apply(op, operands),
            (Function::Convert, _) => self.convert(a),
            (Function::Dequantise, _) => {
                let (value, raised) = self.dequantise(a, b);
                return (value, raised | class(DType::Fp16, b));
            }
            (Function::DequantiseToByte, _) => return self.dequantise_to_byte(a, b),
            (Function::AddRelu, _) => return self.rectified(Function::Add, operands),
            (Function::SubRelu, _) => return self.rectified(Function::Sub, operands),
            (Function::ScaleAddRelu, _) => return self.rectified(Function::ScaleAdd, operands),
            (Function::MulConvert, _) => return self.multiply_convert(operands),
            (Function::MulAdd, _) if self.from != self.to => {
                return self.wide_multiply_add(operands);
            }
            (Function::MulAdd, _) => self.multiply_add(operands),
            (Function::ScaleAdd, _) => self.multiply_add([a, c, b]),
            (Function::Relu, _) => self.apply(Op::Max, [a, 0, 0]),
            // Rule A1: the sign bit decides, so -0 is multiplied too.
            (Function::LeakyRelu, _) if a >> (self.from.bits() - 1) == 1 => {
                self.apply(Op::Mul, operands)
            }
            (Function::Rem, _) => {
                let remainder = self.integer(a).checked_rem(self.integer(b));
                (remainder.unwrap_or(0) as u64, Exceptions::empty())
            }
            (Function::Sqrt, _) => (self.integer(a).max(0).isqrt() as u64, Exceptions::empty()),
            (Function::Neg | Function::Abs, _) => {
                let negates = self.function == Function::Neg || num::is_negative(self.from, a);
                match Format::of(self.from) {
                    _ if !negates => exact(a),
                    Some(format) => exact(a ^ format.sign()),
                    None => self.apply(Op::Sub, [0, a, 0]),
                }
            }
            _ => exact(a),
        };
        let inputs = &operands[..self.function.operands()];
        (value, inputs.iter().fold(of_result, |raised, &input| raised | class(self.from, input)))
    }

    /// Rules M2 and V20: unlike IEEE's, a vector NE is false on a NaN.
    fn holds(&self, op: Op, operands @ [a, b, _]: [u64; 3]) -> u64 {
        let ieee = self.unit == Unit::Scalar && self.choices.scalar_ne_nan == ScalarNeNan::True;
        let order = num::compare(self.from, a, b);
        num::compute(op, self.from, operands, &self.env).value & u64::from(ieee || order.is_some())
    }

    fn apply(&self, op: Op, operands: [u64; 3]) -> Outcome {
        let compute = |env: &Env| num::compute(op, self.from, operands, env);
        if self.from.is_float() {
            return self.settle(&operands[..op.arity()], compute);
        }
        let Flagged { value, flags } = compute(&self.env);
        let raised = match op {
            _ if !flags.contains(Flags::OF) => Exceptions::empty(),
            _ if self.from.is_signed() => Exceptions::OVERFLOW,
            Op::Sub => Exceptions::BORROW,
            _ => Exceptions::CARRY,
        };
        (value, raised)
    }

    fn multiply_add(&self, operands @ [a, b, addend]: [u64; 3]) -> Outcome {
        if self.choices.multiply_add == MultiplyAdd::Fused || !self.from.is_float() {
            return self.apply(Op::Fma, operands);
        }
        let (product, of_product) = self.apply(Op::Mul, [a, b, 0]);
        let (sum, of_sum) = self.apply(Op::Add, [product, addend, 0]);
        (sum, of_product | of_sum)
    }

    /// The float that `compute` makes of `inputs`, with its flags as c220 reads them (rule V5).
    pub fn settle(&self, inputs: &[u64], compute: impl Fn(&Env) -> Flagged) -> Outcome {
        let Flagged { value, flags } = compute(&self.env);
        let is_zero = |bits| num::unpack(self.to, bits).is_zero();
        let raised = if flags.contains(Flags::DZ) {
            Exceptions::POLE
        } else if flags.contains(Flags::OF) {
            // Saturating an infinite input is no overflow.
            let finite = inputs.iter().all(|&input| class(self.from, input).is_empty());
            if finite { Exceptions::OVERFLOW } else { Exceptions::empty() }
        } else {
            let truncated = || compute(&Env { rounding: Rounding::Rtz, ..self.env }).value;
            let underflows = flags.contains(Flags::UF)
                && match self.choices.underflow {
                    Underflow::ToZero => is_zero(value),
                    Underflow::BelowSubnormal => is_zero(truncated()),
                    Underflow::Ieee => true,
                };
            if underflows { Exceptions::UNDERFLOW } else { Exceptions::empty() }
        };
        (value, raised)
    }
}

/// What an input raises by being a NaN or an infinity.
pub fn class(dtype: DType, bits: u64) -> Exceptions {
    match Format::of(dtype).filter(|format| format.is_special(bits)) {
        None => Exceptions::empty(),
        Some(format) if format.is_nan(bits) && bits & format.quiet_bit() == 0 => {
            Exceptions::OF_INPUTS
        }
        Some(_) => Exceptions::SPECIAL,
    }
}
