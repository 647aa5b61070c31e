//! Presets: names for the settings that a known convention or device needs.
//!
//! A preset is shorthand. It changes the settings that it names and no others, and files record
//! those settings, so a stored run does not depend on what a preset means later.

use super::Settings;
use crate::base::{setting, text};
use crate::{Error, Isa, Result};

/// The name under which a preset is given wherever a setting can be.
pub const PRESET: &str = "preset";

/// A named list of settings.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    pub name: &'static str,
    pub targets: &'static [Isa],
    /// What it follows, and where it falls short of that.
    pub follows: &'static str,
    /// `NAME=VALUE` words, applied in order. One may be another preset.
    pub settings: &'static str,
}

const BLOCK_ISAS: &[Isa] = &[Isa::Pto, Isa::Linx];

const PRESETS: &[Preset] = &[
    Preset {
        name: "riscv",
        targets: BLOCK_ISAS,
        follows: "RISC-V's floating-point extensions, and SoftFloat built for RISC-V.",
        settings: "flush_inputs=no flush_results=no tininess=after_rounding nan_result=canonical \
                   multiply_add=fused minmax=ignore_nan nan_comparison=signalling \
                   invalid_integer=nan_largest integer_overflow=clamp clamp_flags=invalid \
                   integer_to_float_overflow=overflow",
    },
    Preset {
        name: "cvfpu",
        targets: BLOCK_ISAS,
        follows: "openhwgroup/cvfpu: RISC-V, but NV in place of OF when an integer overflows a \
                  float.",
        settings: "preset=riscv integer_to_float_overflow=invalid",
    },
    Preset {
        name: "arm",
        targets: BLOCK_ISAS,
        follows: "AArch64 with FPCR.DN set and FPCR.FZ clear. min and max are FMIN and FMAX; for \
                  FMINNM and FMAXNM add minmax=ignore_nan, which is right for quiet NaNs only.",
        settings: "flush_inputs=no flush_results=no tininess=before_rounding nan_result=canonical \
                   multiply_add=fused minmax=propagate nan_comparison=signalling \
                   invalid_integer=nan_zero integer_overflow=clamp clamp_flags=invalid \
                   integer_to_float_overflow=overflow",
    },
    Preset {
        name: "x86",
        targets: BLOCK_ISAS,
        follows: "SSE and AVX with FTZ and DAZ clear. It lacks the sign bit of the NaN that an \
                  invalid operation gives, the rule that min and max return their second operand \
                  for a NaN or two zeros, and the silence of fma on zero times infinity plus a \
                  quiet NaN.",
        settings: "flush_inputs=no flush_results=no tininess=after_rounding \
                   nan_result=quiet_payload multiply_add=fused nan_comparison=signalling \
                   invalid_integer=indefinite integer_overflow=indefinite \
                   integer_to_float_overflow=overflow",
    },
    Preset {
        name: "v100",
        targets: BLOCK_ISAS,
        follows: "The tensor cores of NVIDIA's V100, as measured on FP16 operands.",
        settings: "sum_terms@dot=4 sum_bits@dot=23 sum_cut@dot=RTZ sum_exponent@dot=raw \
                   sum_addend@dot=early sum_round@dot=RTZ sum_round@dot:any:FP16=RNE \
                   sum_precision@dot=full sum_tree@dot=flat multiply_add@dot=fused",
    },
    Preset {
        name: "a100",
        targets: BLOCK_ISAS,
        follows: "The tensor cores of NVIDIA's A100, as measured on FP16, BF16 and TF32 operands.",
        settings: "preset=v100 sum_terms@dot=8 sum_terms@dot:TF32=4 sum_bits@dot=24",
    },
    Preset {
        name: "ada",
        targets: BLOCK_ISAS,
        follows: "The tensor cores of NVIDIA's Ada GPUs, as measured on those and on E4M3 and E5M2.",
        settings: "preset=a100 sum_terms@dot:E4M3=16 sum_bits@dot:E4M3=13 \
                   sum_precision@dot:E4M3=13 sum_terms@dot:E5M2=16 sum_bits@dot:E5M2=13 \
                   sum_precision@dot:E5M2=13",
    },
    Preset {
        name: "h100",
        targets: BLOCK_ISAS,
        follows: "The tensor cores of NVIDIA's H100, as measured on the same five types. It lacks \
                  their way of summing E4M3 and E5M2 into FP16.",
        settings: "preset=v100 sum_terms@dot=16 sum_terms@dot:TF32=4 sum_bits@dot=25 \
                   sum_terms@dot:E4M3=32 sum_bits@dot:E4M3=13 sum_precision@dot:E4M3=13 \
                   sum_terms@dot:E5M2=32 sum_bits@dot:E5M2=13 sum_precision@dot:E5M2=13",
    },
    Preset {
        name: "cdna1",
        targets: BLOCK_ISAS,
        follows: "The matrix cores of AMD's CDNA 1, from a published model and not from results.",
        settings: "sum_terms@dot=4 sum_terms@dot:BF16=2 sum_terms@dot:FP32=1 sum_bits@dot=all \
                   sum_round@dot=RNE sum_precision@dot=full sum_tree@dot=pairs \
                   multiply_add@dot=two_roundings multiply_add@dot:FP32=fused",
    },
    Preset {
        name: "cdna2",
        targets: BLOCK_ISAS,
        follows: "The same for CDNA 2, which flushes subnormals in 16-bit products. For its BF16 \
                  instructions that end in _1k, add sum_terms@dot:BF16=4.",
        settings: "preset=cdna1 flush_inputs@dot:FP16=yes flush_results@dot:FP16=yes \
                   flush_inputs@dot:BF16=yes flush_results@dot:BF16=yes",
    },
    Preset {
        name: "page",
        targets: &[Isa::C220],
        follows: "The c220 numerics page to the letter, where the defaults follow the vendor's \
                  other documents. The page does not give its order of NaNs, so that is assumed \
                  to be by sign and magnitude.",
        settings: "wrap_8bit=no minmax=bit_order directed_overflow=infinity \
                   wrap_extremes=specials_clamp scalar_conv=as_vector scalar_flags=by_type \
                   convert_flags=overflow insert_imm_test=highest_set_bit status_reserved=ignore",
    },
    Preset {
        name: "page",
        targets: &[Isa::Linx],
        follows: "The B.DATR page to the letter, where the defaults follow PTO. The page does not \
                  define hybrid rounding, so that is assumed to be the HiFloat8 paper's.",
        settings: "rhb=hifloat8 stray_attributes=apply",
    },
];

impl Preset {
    /// The presets of a target.
    pub fn all(isa: Isa) -> impl Iterator<Item = &'static Self> {
        PRESETS.iter().filter(move |preset| preset.targets.contains(&isa))
    }
}

impl Settings {
    pub(super) fn apply_preset(&mut self, name: &str) -> Result<()> {
        let presets: Vec<_> = Preset::all(self.isa).collect();
        if presets.is_empty() {
            let (isa, name) = (self.isa, text::quoted(name));
            return Err(Error::usage(format_args!("{isa} has no preset {name}")));
        }
        let names: Vec<_> = presets.iter().map(|preset| preset.name).collect();
        let preset = presets[setting::position(&names, name)?];
        preset.settings.split_whitespace().try_for_each(|word| match text::assignment(word)? {
            (PRESET, other) => self.apply_preset(other),
            // Where a target's products have a `multiply_add` of their own, a device means that one.
            (name, value)
                if name.starts_with("multiply_add@dot") && self.knows("matrix_multiply_add") =>
            {
                self.set_in_scope(&format!("matrix_{name}"), value, true)
            }
            (name, value) => self.set_in_scope(name, value, true),
        })
    }
}
