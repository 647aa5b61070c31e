//! What one lane of an operation computes, as far as it takes to tell which corners it meets.

use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

use super::Case;
use crate::Isa;
use crate::num::DType::{self, Fp16, Fp32, S32, S64};
use crate::num::{self, Class, Corners, Env, Exact, MultiplyAdd, Op, Rounding, Value};
use crate::settings::Settings;

crate::choice! {
    /// A hard case of one lane.
    pub enum Corner {
        Tie = "tie", Sticky = "sticky", OverflowThreshold = "overflow_threshold",
        Overflow = "overflow", Subnormal = "subnormal", Infinity = "infinity", Nan = "nan",
        SubnormalOperand = "subnormal_operand",
    }
}

/// A set of corners.
#[derive(Clone, Copy, Debug, Default)]
pub struct Met(u8);

impl Met {
    fn add(&mut self, corner: Corner) {
        self.0 |= 1 << corner as u8;
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, corner: Corner) -> bool {
        self.0 >> corner as u8 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Corner> {
        Corner::ALL.iter().copied().filter(move |&corner| self.has(corner))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// It moves or combines bits, and has no corners.
    Bits,
    /// It orders numbers or changes their signs.
    Order,
    /// It rounds several times, so only its operands are classified.
    Steps,
    /// The same, over a whole row or column.
    Sum,
    Op(Op),
    Convert,
    /// It rounds to a whole number of the same type.
    Whole,
    /// It converts `a * b`, where the product is first rounded to the source's type.
    Rescale,
    /// It converts `a` times the FP16 `b`.
    DequantiseHalf,
    /// It converts `a * b + c`, where `b` is FP32 and `c` an integer.
    Quantize,
    /// It converts `(a - c) * b`.
    Dequantize,
}

/// The operations of all targets, but the matrix products and those that are [`Function::Bits`].
const FUNCTIONS: &[(Function, &str)] = &[
    (Function::Convert, "TCVT VCONV CONV FCVT FCVTA FCVTM FCVTN FCVTP FCVTZ SCVTF UCVTF"),
    (Function::Op(Op::Add), "TADD TADDS TROWEXPANDADD TCOLEXPANDADD TPARTADD VADD VADDS ADD FADD"),
    (Function::Op(Op::Sub), "TSUB TSUBS TROWEXPANDSUB TCOLEXPANDSUB VSUB SUB FSUB"),
    (Function::Op(Op::Mul), "TMUL TMULS TROWEXPANDMUL TCOLEXPANDMUL TPARTMUL VMUL VMULS MUL FMUL"),
    (Function::Op(Op::Div), "TDIV TDIVS TROWEXPANDDIV TCOLEXPANDDIV VDIV DIV FDIV"),
    (Function::Op(Op::Fma), "TFMA VMLA VMADD VAXPY MADD FMADD"),
    (Function::Op(Op::Sqrt), "TSQRT VSQRT SQRT FSQRT"),
    (Function::Op(Op::Exp), "TEXP VEXP FEXP"),
    (Function::Op(Op::Log), "TLOG VLN"),
    (Function::Op(Op::Recip), "TRECIP VREC FRECIP"),
    (Function::Op(Op::Rsqrt), "TRSQRT VRSQRT"),
    (Function::Rescale, "ACCCVT"),
    (Function::Quantize, "TQUANT"),
    (Function::Dequantize, "TDEQUANT"),
    (Function::Sum, "TROWSUM TCOLSUM TROWPROD TCOLPROD VCADD VCGADD VCPADD"),
    (
        Function::Steps,
        "TREM TREMS TFMOD TFMODS TPRELU TLRELU TADDC TSUBC TADDSC TSUBSC TROWEXPANDEXPDIF \
         TCOLEXPANDEXPDIF VLRELU REM FMSUB FNMADD FNMSUB",
    ),
    (
        Function::Order,
        "TMAX TMIN TMAXS TMINS TCMP TCMPS TABS TNEG TRELU TROWMAX TROWMIN TCOLMAX TCOLMIN \
         TROWARGMAX TROWARGMIN TCOLARGMAX TCOLARGMIN TROWEXPANDMAX TROWEXPANDMIN TCOLEXPANDMAX \
         TCOLEXPANDMIN TPARTMAX TPARTMIN TSORT TMRGSORT VMAX VMIN VMAXS VMINS VABS VRELU VCMP \
         VCMPV VCMPVS VCMAX VCMIN VCGMAX VCGMIN VBS32 MAX MIN CMP NEG ABS FMAX FMIN FABS FEQ \
         FNE FLT FGE FEQS FNES FLTS FGES",
    ),
];

impl Function {
    pub fn of(name: &str) -> Self {
        static BY_NAME: Lazy<FxHashMap<&str, Function>> = Lazy::new(|| {
            let each = |&(function, names): &(_, &'static str)| {
                names.split(' ').map(move |name| (name, function))
            };
            FUNCTIONS.iter().flat_map(each).collect()
        });
        BY_NAME.get(name).copied().unwrap_or(if is_product(name) { Self::Sum } else { Self::Bits })
    }

    /// Whether each lane is one exact value, rounded once.
    pub fn rounds_once(self) -> bool {
        !matches!(self, Self::Bits | Self::Order | Self::Steps | Self::Sum)
    }

    /// Whether its operands after the first are parameters of their own types.
    pub fn is_scaled(self) -> bool {
        matches!(self, Self::Rescale | Self::DequantiseHalf | Self::Quantize | Self::Dequantize)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Lane {
    pub function: Function,
    pub from: DType,
    /// The type on whose grid it rounds.
    pub to: DType,
    pub env: Env,
}

impl Lane {
    pub fn of(case: &Case, settings: &Settings) -> Self {
        let (from, to) = case.types();
        let (function, to) = match (Function::of(&case.operation), &*case.operation, from, to) {
            _ if case.from.is_none() => (Function::Bits, to),
            (_, "VCONV", Fp32, Fp32) => (Function::Whole, S64),
            (_, "VCONV", S32, Fp16) => (Function::DequantiseHalf, to),
            (function, ..) => (function, to),
        };
        let mut env = settings.env(case.rounding.unwrap_or(Rounding::Rne), false);
        if settings.isa == Isa::C220 && settings.c220.multiply_add.name() != "fused" {
            env.policy.multiply_add = MultiplyAdd::TwoRoundings;
        }
        Self { function, from, to, env }
    }

    /// The second operand of a scaled conversion: its type, and its bits if it is left out.
    pub fn scale(&self) -> (DType, u64) {
        let dtype = match self.function {
            Function::Rescale => self.from,
            Function::DequantiseHalf => Fp16,
            _ => Fp32,
        };
        (dtype, num::round_pack(Exact::ONE, dtype, &Env::DEFAULT).value)
    }

    /// The exact value that the last step rounds, unless there is no single such step.
    fn unrounded(&self, operands: [u64; 3]) -> Option<Value> {
        let (Self { from, ref env, .. }, [a, b, c]) = (*self, operands);
        let scaled = |value: Value| value.times(env.operand(self.scale().0, b)).value;
        let (first, offset) = (env.operand(from, a), num::unpack(S64, c));
        Some(match self.function {
            Function::Op(op @ (Op::Add | Op::Sub | Op::Mul | Op::Fma)) => {
                num::unrounded(op, from, operands, env).value
            }
            Function::Op(op) if from.is_float() => num::unrounded(op, from, operands, env).value,
            Function::Convert | Function::Whole => first,
            Function::Rescale => {
                let env = Env { rounding: Rounding::Rne, ..*env };
                env.operand(from, num::compute(Op::Mul, from, operands, &env).value)
            }
            Function::DequantiseHalf => scaled(first),
            Function::Quantize => scaled(first).plus(offset, env.rounding).value,
            Function::Dequantize => scaled(first.plus(-offset, env.rounding).value),
            _ => return None,
        })
    }

    /// The corners that an operand of `dtype` is.
    pub fn classify(dtype: DType, bits: u64) -> Met {
        let mut met = Met::default();
        match num::classify(dtype, bits) {
            Class::QuietNan | Class::SignallingNan => met.add(Corner::Nan),
            Class::Infinite => met.add(Corner::Infinity),
            Class::Subnormal => met.add(Corner::SubnormalOperand),
            Class::Zero | Class::Normal => {}
        }
        met
    }

    /// The corners of the operands and of their result.
    pub fn corners(&self, operands: [u64; 3]) -> Met {
        const OF_RESULT: [(Corners, Corner); 7] = [
            (Corners::TIE, Corner::Tie),
            (Corners::STICKY_ONLY, Corner::Sticky),
            (Corners::OVERFLOW_THRESHOLD, Corner::OverflowThreshold),
            (Corners::OVERFLOW, Corner::Overflow),
            (Corners::SUBNORMAL, Corner::Subnormal),
            (Corners::INFINITY, Corner::Infinity),
            (Corners::NAN, Corner::Nan),
        ];
        let numbers = match self.function {
            Function::Bits => 0,
            Function::Op(op) => op.arity(),
            _ => 1,
        };
        let classes = operands[..numbers].iter().map(|&bits| Self::classify(self.from, bits));
        let mut met = classes.fold(Met::default(), Met::with);
        if let Some(value) = self.unrounded(operands) {
            let mut corners = num::corners(value, self.to, &self.env);
            if self.function == Function::Whole {
                corners -= Corners::OVERFLOW | Corners::OVERFLOW_THRESHOLD;
            }
            OF_RESULT.iter().filter(|it| corners.contains(it.0)).for_each(|it| met.add(it.1));
        }
        met
    }
}

pub fn is_product(name: &str) -> bool {
    name.starts_with("TMATMUL") || name.starts_with("TGEMV")
}
