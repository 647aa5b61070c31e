//! Scalar floating point. A value sits in the low bits of a register, with zeros above it.

use crate::Error;
use crate::data::Bits;
use crate::data::record::{Approximate, Effects, Operand, Operation};
use crate::isa::Field;
use crate::num::{self, DType, Env, Flagged, Flags, Function, Rounding};
use crate::settings::{Negated, ScalarFp8, Settings, Subject};
use crate::target::LaneFunction;
use crate::target::block_isa::bits::extend;
use crate::target::block_isa::machine::State;
use crate::target::block_isa::op::Op;
use crate::target::block_isa::tile::ALL_FLAGS;
use crate::target::block_isa::{FaultKind, Stop};

/// Where CORE_STATE holds the rounding mode.
const MODE_SHIFT: u32 = 37;
/// A register holds the 19 bits that TF32 uses, and not the zeros below them.
const TF32_ZEROS: u32 = 13;

#[derive(Clone, Copy)]
pub enum Float {
    Abs,
    Compute(num::Op),
    /// A signalling comparison raises NV for a quiet NaN too.
    Compare {
        op: num::Op,
        signals: bool,
    },
    Fused {
        subtracts: bool,
        negates: bool,
    },
    Convert,
    ToInteger(Rounding),
    FromInteger {
        signed: bool,
    },
}

impl Float {
    pub fn of(name: &str) -> Option<Self> {
        use num::Op::*;
        let compare = |op| Self::Compare { op, signals: name.ends_with('S') };
        Some(match name {
            "FABS" => Self::Abs,
            "FADD" => Self::Compute(Add),
            "FSUB" => Self::Compute(Sub),
            "FMUL" => Self::Compute(Mul),
            "FDIV" => Self::Compute(Div),
            "FMIN" => Self::Compute(Min),
            "FMAX" => Self::Compute(Max),
            "FSQRT" => Self::Compute(Sqrt),
            "FEXP" => Self::Compute(Exp),
            "FRECIP" => Self::Compute(Recip),
            "FEQ" | "FEQS" => compare(Eq),
            "FNE" | "FNES" => compare(Ne),
            "FLT" | "FLTS" => compare(Lt),
            "FGE" | "FGES" => compare(Ge),
            "FMADD" | "FMSUB" | "FNMADD" | "FNMSUB" => {
                Self::Fused { subtracts: name.ends_with("SUB"), negates: name.starts_with("FN") }
            }
            "FCVT" => Self::Convert,
            "FCVTA" => Self::ToInteger(Rounding::Rna),
            "FCVTM" => Self::ToInteger(Rounding::Rdn),
            "FCVTN" => Self::ToInteger(Rounding::Rne),
            "FCVTP" => Self::ToInteger(Rounding::Rup),
            "FCVTZ" => Self::ToInteger(Rounding::Rtz),
            "SCVTF" | "UCVTF" => Self::FromInteger { signed: name == "SCVTF" },
            _ => return None,
        })
    }

    fn lane_function(self) -> LaneFunction {
        match self {
            Self::Abs | Self::Compare { .. } => LaneFunction::Order,
            Self::Compute(op) => LaneFunction::of(op),
            Self::Fused { subtracts: false, negates: false } => LaneFunction::Op(num::Op::Fma),
            Self::Fused { .. } => LaneFunction::Steps,
            Self::Convert | Self::ToInteger(_) | Self::FromInteger { .. } => LaneFunction::Convert,
        }
    }

    fn function(self) -> Option<Function> {
        match self {
            Self::Abs => None,
            Self::Compute(op) | Self::Compare { op, .. } => Some(Function::Op(op)),
            Self::Fused { .. } => Some(Function::Op(num::Op::Fma)),
            Self::Convert | Self::ToInteger(_) | Self::FromInteger { .. } => {
                Some(Function::Convert)
            }
        }
    }

    fn apply(
        self,
        types: (DType, DType),
        [a, b, c]: [u64; 3],
        env: &Env,
        settings: &Settings,
    ) -> Flagged {
        let (source, result) = types;
        let sign = 1 << (source.bits() - 1);
        let sign_if = |condition: bool| if condition { sign } else { 0 };
        match self {
            Self::Abs => Flagged::clean(a & !sign),
            Self::Compute(op) => num::compute(op, source, [a, b, c], env),
            // Unlike a tile's, the scalar FNE is false on a NaN.
            Self::Compare { op, signals } => {
                let ordered = !num::is_nan(source, a) && !num::is_nan(source, b);
                let Flagged { value, flags } = num::compute(op, source, [a, b, c], env);
                let kept = u64::from(ordered || settings.linx_core.fne_of_nan);
                (flags | Flags::NV.when(signals && !ordered)).with(value & kept)
            }
            Self::Fused { subtracts, negates } => {
                let early = negates && settings.core.fnmadd_negates == Negated::Operands;
                let operands = [a ^ sign_if(early), b, c ^ sign_if(early != subtracts)];
                let Flagged { value, flags } = num::compute(num::Op::Fma, source, operands, env);
                flags.with(value ^ sign_if(negates && !early && !num::is_nan(source, value)))
            }
            _ => num::convert(source, result, a, env),
        }
    }
}

impl LaneFunction {
    /// The function of the scalar instruction `name`, if it works on floats.
    pub(crate) fn of_scalar(name: &str) -> Option<Self> {
        Float::of(name).map(Float::lane_function)
    }
}

fn integer_type(bits: u32, signed: bool) -> Option<DType> {
    let fits =
        |dtype: &DType| !dtype.is_float() && dtype.bits() == bits && dtype.is_signed() == signed;
    DType::ALL.iter().copied().find(fits)
}

impl State {
    /// The types that SrcType and DstType name.
    fn float_types(&self, float: Float, op: &Op) -> Result<(DType, DType), Stop> {
        let profile = self.profile;
        let is_e5m2 = profile.fp8_is_open && self.settings.linx_core.scalar_fp8 == ScalarFp8::E5M2;
        let chosen = |dtype| if dtype == DType::E4M3 && is_e5m2 { DType::E5M2 } else { dtype };
        let [source, result] =
            [Field::SrcType, Field::DstType].map(|it| op.decoded.get(it) as usize);
        let reserved = |field, code| {
            FaultKind::IllegalInstruction.because(format_args!("{field} {code} is reserved"))
        };
        let unpublished =
            || Error::unmodelled(format_args!("DstType {result}, whose format is unpublished"));
        let mut from =
            chosen(*profile.float_sources.get(source).ok_or_else(|| reserved("SrcType", source))?);
        if let Float::FromInteger { signed } = float {
            from = integer_type(from.bits(), signed).ok_or_else(|| reserved("SrcType", source))?;
        }
        let to = match float {
            Float::ToInteger(_) => {
                let width = profile
                    .integer_results
                    .get(result)
                    .ok_or_else(|| reserved("DstType", result))?;
                integer_type(width.unsigned_abs().into(), *width < 0)
            }
            Float::Convert | Float::FromInteger { .. } => profile
                .float_results
                .get(result)
                .ok_or_else(|| reserved("DstType", result))?
                .map(chosen),
            Float::Compare { .. } => Some(DType::U64),
            _ => Some(from),
        };
        Ok((from, to.ok_or_else(unpublished)?))
    }

    /// `ExecuteFSUForm`.
    pub(super) fn float(
        &mut self,
        float: Float,
        op: &Op,
        effects: &mut Effects,
    ) -> Result<(), Stop> {
        let (source, result) = self.float_types(float, op)?;
        let rounding = match (float, self.system.core_state.value >> MODE_SHIFT & 7) {
            (Float::ToInteger(rounding), _) => rounding,
            (_, code @ ..4) => self.profile.rounding_modes[code as usize],
            _ => Rounding::Rne,
        };
        let [a, b, c, _] = op.sources.map(|it| self.registers.bits(it).masked(source.mask()));
        let (function, instruction) = (float.function(), op.decoded.form.mnemonic);
        let types = Some((source, result));
        let settings = self.settings.limited_to(&Subject { function, types, instruction });
        let env = settings.env(rounding, false);
        let values = [a.value, b.value, c.value];
        let Flagged { value, flags } = float.apply((source, result), values, &env, &settings);

        let unknown = a.unknown | b.unknown | c.unknown != 0;
        let bits = Bits::computed(value, unknown).rewired(|bits| match result {
            _ if matches!(float, Float::Compare { .. }) => bits & 1,
            DType::Tf32 => (bits & result.mask()) >> TF32_ZEROS,
            _ => extend(bits, result.bits(), !result.is_float() && result.is_signed()),
        });
        self.registers.write(op.destinations[0], bits, effects);
        let flags = Bits::computed(flags.bits().into(), unknown && !matches!(float, Float::Abs));
        self.raise(flags.masked(ALL_FLAGS), effects);

        effects.operation = Some(Operation {
            types,
            rounding: float.lane_function().rounds().then_some(rounding),
            approximate: function.and_then(Approximate::of),
            ..Operation::named(instruction)
        });
        for operand in &mut effects.operands {
            if let Operand::Scalar { dtype, bits, .. } = operand {
                *dtype = source;
                *bits &= source.mask();
            }
        }
        Ok(())
    }
}
