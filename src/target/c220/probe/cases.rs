//! The cases that tell the settings apart, and how the model runs each.

use super::{Case, Hex};
use crate::base::text;
use crate::data::record::Reg;
use crate::settings::Settings;
use crate::target::c220::float::Format;
use crate::target::c220::lane::Lane;
use crate::target::c220::mnemonic::Mnemonic;
use crate::target::c220::register::{CMPMASK, KEEP_SPECIALS, MASK, WRAP_CONVERSIONS};
use crate::target::c220::spellings::{SCALAR_PAIRS, VECTOR_PAIRS};
use crate::{Error, Result};

/// The experiments that are not one plain operation.
pub const RESET: &str = "CTRL.reset";
pub const LAUNCH: &str = "STATUS.launch";
const MASKED: &str = "VCMP.masked";
const MISALIGNED: &str = "VADD.misaligned";

const KEEP: u64 = KEEP_SPECIALS;
const WRAP: u64 = WRAP_CONVERSIONS;

/// The operation, CTRL, the inputs and the purpose of each case that is aimed at one setting.
#[rustfmt::skip]
const AIMED: &[(&str, u64, &[u64], &str)] = &[
    ("VMUL.f16", KEEP, &[0x0001, 0x7000], "subnormals: a subnormal input, a normal result"),
    ("VMUL.f32", KEEP, &[0x8000_0001, 0x7000_0000], "subnormals: a subnormal input, a normal result"),
    ("VMUL.f16", KEEP, &[0x0400, 0x3800], "subnormals: an exact subnormal result"),
    ("VMUL.f32", KEEP, &[0x8080_0000, 0x3f00_0000], "subnormals: an exact subnormal result"),
    ("VMUL.f16", KEEP, &[0x0401, 0x3800], "underflow: an inexact subnormal result"),
    ("VMUL.f16", KEEP, &[0x0401, 0x1200], "underflow: a result that rounds up to the least subnormal"),
    ("VCONV.deq", KEEP, &[0x0100_2001, 0x0400], "deq_rounding"),
    ("VCONV.deqs162b8.l", KEEP, &[5, 0x7fe0_3f80_0000], "deq_offset: all nine bits set"),
    ("VADDRELUCONV.f162s8", KEEP, &[0x4100, 0x1000], "fused_rounding: just above a tie"),
    ("VADDRELUCONV.f322f16", KEEP, &[0x7fc0_0000, 0], "reluconv_nan"),
    ("VMUL.f32", KEEP, &[0x0080_0000, 0x0080_0000], "underflow to zero"),
    ("VDIV.f32", KEEP, &[0, 0], "nan_result: a NaN from no NaN"),
    ("VDIV.f32", KEEP, &[0x3f80_0000, 0], "other STATUS bits: division by zero"),
    ("VSQRT.f16", KEEP, &[0xbc00], "nan_result: a NaN from no NaN"),
    ("VADD.f16", KEEP, &[0x7bff, 0x7bff], "vector_status, status_pc_field: float overflow"),
    ("VADD.s16", 0, &[0x7fff, 1], "vector_status, status_pc_field: integer overflow"),
    ("VCONV.f162s8.z", WRAP, &[0x5a46], "wrap_8bit"),
    ("VCONV.f162u8.z", WRAP, &[0x5cb0], "wrap_8bit"),
    ("VCONV.f162u8.z", 0, &[0xb400], "a negative input to an unsigned conversion"),
    ("VCONV.f322s32.z", WRAP, &[0x7f80_0000], "wrap_extremes: +infinity"),
    ("VCONV.f322s32.z", WRAP, &[0xff80_0000], "wrap_extremes: -infinity"),
    ("VCONV.f322s32.z", WRAP, &[0x7000_0000], "wrap_extremes: outside s64"),
    ("VCONV.f322s32.z", 0, &[0x4f96_0000], "convert_flags: clamped"),
    ("VCONV.f322s32.z", WRAP, &[0x4f96_0000], "convert_flags: wrapped"),
    ("VCONV.f322f16.z", KEEP, &[0x4780_0000], "directed_overflow"),
    ("VCONV.f322f16.o", KEEP, &[0x4780_0000], "directed_overflow"),
    ("VCONV.f322f16.c", KEEP, &[0xc780_0000], "directed_overflow"),
    ("VCONV.f322f32.z", KEEP, &[0xbe80_0000], "zero_sign"),
    ("VCONV.f162f32", KEEP, &[0x8000], "zero_sign"),
    ("VSHL.s16", 0, &[0xaaaa, 1], "shl_signed"),
    ("VSHL.s32", 0, &[0x4000_0000, 1], "shl_signed"),
    ("CONV.f322f16", KEEP, &[0x4780_0000], "scalar_conv"),
    ("CONV.f322s32.z", 0, &[0x4f96_0000], "convert_flags: clamped"),
    ("CONV.f322s32.z", WRAP, &[0x4f96_0000], "scalar_conv, convert_flags"),
    ("INSERT.reg", 0, &[0, 0xff, 60, 7], "insert_result"),
    ("INSERT.imm", 0, &[0, 0xff, 60], "insert_result"),
    ("INSERT.imm", 0, &[0, 0x01, 60], "insert_imm_test"),
    ("ADD.s64", 0, &[i64::MAX as u64, 1], "scalar_flags: signed overflow"),
    ("ADD.s64", 0, &[i64::MIN as u64, u64::MAX], "scalar_flags: signed overflow downward"),
    ("ADD.u64", 0, &[u64::MAX, 1], "scalar_flags: carry"),
    ("SUB.u64", 0, &[0, 1], "scalar_flags: borrow"),
    ("MUL.f32", 0, &[0x7f00_0000, 0x7f00_0000], "scalar_flags: float overflow"),
    ("MUL.f32", 0, &[0x0080_0000, 0x0080_0000], "scalar_flags: underflow"),
    ("MUL.f32", 0, &[0x0080_0001, 0x3f00_0000], "underflow: an inexact subnormal result"),
    ("MUL.f32", 0, &[0x0080_0000, 0x33c0_0000], "underflow: a result that rounds up to the least subnormal"),
    ("VMLA.f32", KEEP, &[0x3f80_0800, 0x3f80_0800, 0xbf80_0000], "multiply_add"),
    ("VMLA.f16", KEEP, &[0x3c10, 0x3c10, 0xbc00], "multiply_add"),
    ("MADD.f32", KEEP, &[0x3f80_0800, 0x3f80_0800, 0xbf80_0000], "multiply_add"),
    ("VDIV.f32", KEEP, &[0x3f80_0000, 0x3fff_ffff], "div_sqrt: close to a tie"),
    ("VDIV.f32", KEEP, &[0x3f80_0000, 0x4040_0000], "div_sqrt"),
    ("VDIV.f16", KEEP, &[0x3c00, 0x3fff], "div_sqrt: close to a tie"),
    ("VSQRT.f32", KEEP, &[0x3f80_0001], "div_sqrt: close to a tie"),
    ("VSQRT.f32", KEEP, &[0x407f_ffff], "div_sqrt: close to a tie"),
    ("VSQRT.f16", KEEP, &[0x3c01], "div_sqrt: close to a tie"),
    (MASKED, 0, &[], "vcmp_masked_lane: with CMPMASK all ones, run VCMP.EQ.f16 on zeros with only \
        lane 1 enabled; out is bit 0 of CMPMASK"),
    (LAUNCH, 0, &[], "status_clear: set a STATUS bit, read status_before at the end of that kernel \
        and status_after at the start of the next; there is no out"),
];

/// The operations that rule M4 is about, with their sibling arithmetic.
const ORDERING: [&str; 8] =
    ["VMAX", "VMIN", "VCMAX", "VCMIN", "VBS32", "VCMPV.NE", "VCMP.LE", "VADD"];
const SCALAR_ORDERING: [&str; 3] = ["MAX", "MIN", "CMP.NE"];

fn case(op: &str, ctrl: u64, inputs: &[u64], about: &str) -> Case {
    let inputs = inputs.iter().map(|&input| Hex(input)).collect();
    Case { op: op.into(), ctrl: Some(Hex(ctrl)), inputs, about: about.into(), ..Case::default() }
}

/// A quiet and a signalling NaN, with payloads that can be told apart in any narrower type.
fn nans(format: Format) -> (u64, u64) {
    let quiet = format.quiet_bit();
    (format.infinity() | quiet | quiet >> 2, format.infinity() | quiet >> 1)
}

/// Rule M4's four classes, each pair in both orders.
fn ordering_cases(op: &str, format: Format) -> impl Iterator<Item = Case> {
    let (quiet, signalling) = nans(format);
    let (sign, infinity, finite) = (format.sign(), format.infinity(), format.sign() >> 1);
    [
        (quiet, signalling, "M4a: a quiet and a signalling NaN"),
        (signalling, finite, "M4a: a signalling NaN"),
        (quiet, infinity, "M4b: NaN and +infinity"),
        (quiet, sign | infinity, "M4b: NaN and -infinity"),
        (quiet, finite, "M4b: NaN and a finite value"),
        (sign | quiet, finite, "M4b: a negative NaN and a finite value"),
        (0, sign, "M4c: +0 and -0"),
        (1, sign | 1, "M4d: subnormals of both signs"),
    ]
    .into_iter()
    .flat_map(move |(a, b, about)| [case(op, KEEP, &[a, b], about), case(op, KEEP, &[b, a], about)])
}

/// Rule C7: NaNs and subnormals through each conversion from a float, with each of its suffixes.
fn conversion_cases(name: &str, pairs: &[(&str, &str)], cases: &mut Vec<Case>) {
    for (pair, letter) in
        pairs.iter().flat_map(|(pair, all)| all.chars().map(move |one| (pair, one)))
    {
        let op = format!("{name}.{pair}.{letter}").replace(".-", "");
        if let Some(format) =
            Mnemonic::parse(&op).ok().and_then(|mnemonic| Format::of(mnemonic.from))
        {
            let (quiet, signalling) = nans(format);
            let away = if letter == 'f' { format.sign() } else { 0 };
            cases.push(case(&op, KEEP, &[quiet], "C7: a quiet NaN"));
            cases.push(case(&op, KEEP, &[signalling], "C7: a signalling NaN"));
            cases.push(case(&op, KEEP, &[away | 1], "C7: a subnormal"));
        }
    }
}

/// Every case. Those that may stop the device come last.
pub fn cases() -> Vec<Case> {
    let about = "ctrl_reset: out is CTRL at the start of a kernel, before anything writes it";
    let mut cases = vec![Case { ctrl: None, ..case(RESET, 0, &[], about) }];
    cases.extend(AIMED.iter().map(|&(op, ctrl, inputs, about)| case(op, ctrl, inputs, about)));
    for name in ORDERING {
        cases.extend(ordering_cases(&format!("{name}.f16"), Format::F16));
        cases.extend(ordering_cases(&format!("{name}.f32"), Format::F32));
    }
    for name in SCALAR_ORDERING {
        cases.extend(ordering_cases(&format!("{name}.f32"), Format::F32));
    }
    conversion_cases("VCONV", VECTOR_PAIRS, &mut cases);
    conversion_cases("CONV", SCALAR_PAIRS, &mut cases);
    let vectors = ["VSHL", "VSHR"].into_iter().flat_map(|name| {
        [("s16", 16), ("u16", 16), ("s32", 32), ("u32", 32)]
            .map(|(dtype, width)| (format!("{name}.{dtype}"), width))
    });
    for (op, width) in vectors.chain(["SHL.b64", "SHR.s64", "SHR.u64"].map(|op| (op.into(), 64))) {
        let about = "I7, shift_past_width: the device may stop";
        cases.push(case(&op, 0, &[1 << (width - 1) | 0x1234, width + 1], about));
    }
    let about = "bad_access: VADD.f16 on zeros, with a source 2 bytes past a block boundary; \
        there is no out, and the device may stop";
    cases.push(case(MISALIGNED, 0, &[], about));
    cases
}

/// Whether the case has an output besides STATUS.
pub fn has_out(case: &Case) -> bool {
    ![LAUNCH, MISALIGNED].iter().any(|op| text::same_name(op, &case.op))
}

/// The case as a program for the model.
pub fn experiment(settings: &Settings, case: &Case) -> Result<Lane> {
    let plain = |op: &str, inputs: &[u64]| {
        let lane = Lane::new(settings, op, inputs)?;
        lane.ok_or_else(|| Error::usage(format_args!("c220 has no {}", text::quoted(op))))
    };
    let is = |op| text::same_name(op, &case.op);
    if is(RESET) {
        return Ok(Lane::of_code(settings, &["MOV X0, CTRL"]));
    }
    if case.ctrl.is_none() {
        return Err(Error::usage("\"ctrl\" is missing"));
    }
    if is(LAUNCH) {
        Ok(Lane::of_code(settings, &["END", "NOP"]))
    } else if is(MASKED) {
        let mut lane = plain("VCMP.EQ.f16", &[0, 0])?;
        lane.core.put(MASK[0], 0b10);
        lane.core.put(CMPMASK[0], u64::MAX);
        Ok(lane)
    } else if is(MISALIGNED) {
        let mut lane = plain("VADD.f16", &[0, 0])?;
        lane.core.put(Reg(1), lane.core.get(Reg(1)).value + 2);
        Ok(lane)
    } else {
        plain(&case.op, &case.inputs.iter().map(|input| input.0).collect::<Vec<_>>())
    }
}
