//! Float arithmetic and conversions. The active lanes are packed, and go through [`kernel`].

use std::array::from_fn;

use super::bind::{illegal, unmodelled};
use super::fast::PackedPlan;
use super::instruction::lanes_of;
use super::packed::{Packed, is_prefix};
use crate::data::record::Operation;
use crate::isa::{Decoded, Field};
use crate::kernel;
use crate::num::{self, DType, Env, Flags, Op, PlantedError, Ratio, Rounding, Value};
use crate::settings::{Half, Measure, Negated, Settings, Sign, Subject};
use crate::target::block_isa::Stop;
use crate::target::block_isa::bits::extend;
use crate::target::block_isa::tile::{Attributes, Catalogue, Request};

/// What one lane of a conversion holds: `count` elements, the first in the lowest bits.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub dtype: DType,
    pub count: u32,
}

impl Format {
    /// The format that SrcType or DstType names. The decoder has refused the reserved codes.
    pub fn of(is_float: bool, code: u64) -> Result<Self, Stop> {
        use DType::*;
        let (dtype, count) = match (is_float, code) {
            (true, ..11) => (DType::ALL[code as usize], 1),
            (true, 11) => (E2M1X2, 2),
            (true, 12) => (E1M2X2, 2),
            (true, 13) => (HiF4X2, 2),
            (true, 14) => (E8M0, 1),
            (true, 16..22) => [(Fp16, 2), (Bf16, 2), (E4M3, 4), (E5M2, 4), (E4M3, 2), (E5M2, 2)]
                [code as usize - 16],
            (true, _) => return Err(unmodelled("e6m2, whose rounding and range no source gives")),
            (false, _) => {
                let unsigned =
                    [(U64, 1), (U32, 1), (U16, 1), (U8, 1), (U4X2, 2), (U16, 2), (U8, 4)];
                let (dtype, count) = unsigned[code as usize % 8];
                (if code < 8 { dtype } else { dtype.other_signedness() }, count)
            }
        };
        Ok(Self { dtype, count })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Function {
    Map(Op),
    /// The signs that it changes: of the product, the addend, and the rounded result.
    Fused([bool; 3]),
    Compare {
        op: Op,
        signals: bool,
        holds_for_nan: bool,
    },
    Abs,
    Class {
        first: Sign,
    },
    /// With twice as many results as a source has elements, the left source fills `left_half`.
    Convert {
        from: Format,
        to: Format,
        left_half: Half,
    },
}

/// An instruction whose lanes are computed by [`num`].
#[derive(Clone, Debug)]
pub struct Numeric {
    pub function: Function,
    /// The type of the sources' elements.
    pub dtype: DType,
    pub env: Env,
    /// The errors that the user allows a DUT's result. It may meet any of them.
    limits: Vec<(Measure, Ratio)>,
    pub packed: Option<PackedPlan>,
}

fn rounding(decoded: &Decoded) -> Option<Rounding> {
    decoded.get(Field::RMode).checked_sub(1).map(|code| Rounding::ALL[code as usize])
}

/// An instruction, as a setting that is limited with `@` names it.
fn subject_of(
    function: Option<num::Function>,
    types: (DType, DType),
    decoded: &Decoded,
) -> Subject<'static> {
    Subject { function, types: Some(types), instruction: decoded.form.mnemonic }
}

/// The operation of the numeric core behind a mnemonic, less its prefix. FABS and FCLASS have none.
pub fn op_of(name: &str) -> Option<Op> {
    match name {
        "FMADD" | "FMSUB" | "FNMADD" | "FNMSUB" => Some(Op::Fma),
        "FABS" | "FCLASS" => None,
        _ => name.strip_prefix('F')?.trim_end_matches('S').parse().ok(),
    }
}

impl Numeric {
    /// The arithmetic of a mnemonic, less its prefix.
    pub fn of(name: &str, dtype: DType, decoded: &Decoded, settings: &Settings) -> Self {
        let op = op_of(name);
        let subject = subject_of(op.map(num::Function::Op), (dtype, dtype), decoded);
        let settings = &*settings.limited_to(&subject);
        let compare = |op| Function::Compare {
            op,
            signals: name.ends_with('S'),
            holds_for_nan: op == Op::Ne && settings.linx_core.fne_of_nan,
        };
        let negates_result = settings.core.fnmadd_negates == Negated::Result;
        let function = match (name, op) {
            ("FMADD", _) => Function::Fused([false; 3]),
            ("FMSUB", _) => Function::Fused([false, true, false]),
            ("FNMADD", _) => Function::Fused([!negates_result, !negates_result, negates_result]),
            ("FNMSUB", _) => Function::Fused([true, false, false]),
            ("FABS", _) => Function::Abs,
            (_, None) => Function::Class { first: settings.vector.vector_first_class },
            (_, Some(op)) if op.is_comparison() => compare(op),
            (_, Some(op)) => Function::Map(op),
        };
        let rounding = rounding(decoded).unwrap_or(settings.linx_tiles.default_rounding);
        let limits = settings.limits(&subject);
        let env = settings.env(rounding, decoded.get(Field::Sat) == 1);
        Self { function, dtype, env, limits, packed: None }
    }

    pub fn conversion(
        from: Format,
        to: Format,
        decoded: &Decoded,
        settings: &Settings,
    ) -> Result<Self, Stop> {
        if to.count != from.count && to.count != 2 * from.count {
            let what = format_args!("{} elements a lane from {}", to.count, from.count);
            return Err(unmodelled(what));
        }
        let subject = subject_of(Some(num::Function::Convert), (from.dtype, to.dtype), decoded);
        let settings = &*settings.limited_to(&subject);
        if !settings.numeric.converts(from.dtype, to.dtype) {
            let (from, to) = (from.dtype, to.dtype);
            return Err(illegal(format_args!(
                "{from} does not convert to {to} (setting other_to_e8m0)"
            )));
        }
        let attributes = Attributes {
            dtype: Some(to.dtype),
            rounding: rounding(decoded),
            saturate: decoded.get(Field::Sat) == 1,
            ..Attributes::ABSENT
        };
        let catalogue = Catalogue::of(settings).expect("LinxISA has a catalogue");
        let resolved = catalogue.resolve_conversion(&Request {
            dtype: from.dtype,
            attributes,
            fixed_point: None,
        });
        Ok(Self {
            function: Function::Convert { from, to, left_half: settings.vector.vector_left_half },
            dtype: from.dtype,
            env: settings.env(resolved.mode, resolved.saturate),
            limits: Vec::new(),
            packed: None,
        })
    }

    /// Whether a conversion between integers just extends or cuts, and raises nothing.
    pub fn only_cuts(&self) -> bool {
        let env = &self.env;
        !env.saturate && !env.policy.integer_flags && env.planted_error == PlantedError::None
    }

    /// The type of the result, if that is one float.
    pub fn float_result(&self) -> Option<DType> {
        match self.function {
            Function::Compare { .. } | Function::Class { .. } => None,
            Function::Convert { to, .. } => {
                Some(to.dtype).filter(|it| it.is_float() && to.count == 1)
            }
            _ => Some(self.dtype),
        }
    }

    /// `operation` with this one's types and attributes.
    pub fn describe(&self, operation: Operation) -> Operation {
        let (result, rounds) = match self.function {
            Function::Convert { to, .. } => {
                (to.dtype, self.dtype.is_float() || to.dtype.is_float())
            }
            Function::Map(op) => (self.dtype, !matches!(op, Op::Min | Op::Max)),
            function => (self.dtype, matches!(function, Function::Fused(_))),
        };
        Operation {
            types: Some((self.dtype, result)),
            rounding: rounds.then_some(self.env.rounding),
            saturate: self.env.saturate && (rounds || !result.is_float()),
            ..operation
        }
    }

    /// One lane's sources as [`num`] gets them.
    pub fn operands(&self, [a, b, c]: [u64; 3]) -> [u64; 3] {
        let [product, addend, _] =
            if let Function::Fused(signs) = self.function { signs } else { [false; 3] };
        [a ^ self.sign_if(product), b, c ^ self.sign_if(addend)]
            .map(|bits| bits & self.dtype.mask())
    }

    pub fn sign_if(&self, negates: bool) -> u64 {
        u64::from(negates) << (self.dtype.bits() - 1)
    }

    pub fn has_tolerance(&self) -> bool {
        !self.limits.is_empty()
    }

    /// The least and the most that a DUT may give in place of `result`.
    pub fn tolerated(&self, result: u64) -> [u64; 2] {
        // Floats in order are their magnitudes, or for negative ones the complements of those.
        let sign = self.sign_if(true);
        let rank = if result & sign == 0 { result.into() } else { !i128::from(result ^ sign) };
        let bits_of = |rank: i128| if rank < 0 { !rank as u64 | sign } else { rank as u64 };
        let is_allowed = |rank: i128| {
            let error = |measure: Measure| measure.error(self.dtype, result, bits_of(rank));
            rank.max(!rank) < sign.into()
                && self
                    .limits
                    .iter()
                    .any(|&(measure, bound)| error(measure).is_some_and(|it| it <= bound))
        };
        [-1, 1].map(|mut step: i128| {
            let mut end = rank;
            while is_allowed(end + step) {
                end += step;
                step *= 2;
            }
            while step.abs() > 1 {
                step /= 2;
                end += if is_allowed(end + step) { step } else { 0 };
            }
            bits_of(end)
        })
    }

    /// The bits of a result that unknown bits of the sources could change, and whether they could
    /// change the flags.
    pub fn spread(&self, unknown: [u64; 3]) -> (u64, bool) {
        match self.function {
            Function::Abs => (unknown[0] & self.dtype.mask() >> 1, false),
            Function::Class { .. } => (0x3ff, false),
            Function::Compare { .. } => (1, true),
            Function::Convert { to, .. } if to.dtype.is_signed() && to.count == 1 => {
                (u64::MAX, true)
            }
            Function::Convert { to, .. } => (u64::MAX >> (64 - to.count * to.dtype.bits()), true),
            _ => (self.dtype.mask(), true),
        }
    }

    /// Faults if one of `lanes` has bits that its type leaves zero.
    pub fn check_encodings<const M: usize>(&self, left: &[u64; M], lanes: u64) -> Result<(), Stop> {
        let (policy, dtype) = (&self.env.policy, self.dtype);
        if policy.accepts(dtype, dtype.mask()) {
            return Ok(());
        }
        match lanes_of(lanes).find(|&lane| !policy.accepts(dtype, left[lane] & dtype.mask())) {
            None => Ok(()),
            Some(lane) => Err(illegal(format_args!(
                "lane {lane} is {:#x}, which sets bits that {dtype} leaves zero (setting stray_bits)",
                left[lane]
            ))),
        }
    }

    /// The results of `lanes`, and their flags. What the other lanes get means nothing.
    pub fn apply<const M: usize>(
        &self,
        mut sources: [[u64; M]; 3],
        lanes: u64,
    ) -> ([u64; M], Flags) {
        let count = lanes.count_ones() as usize;
        if is_prefix(lanes) {
            return self.apply_to_first(sources, count);
        }
        for source in &mut sources {
            lanes_of(lanes).enumerate().for_each(|(place, lane)| source[place] = source[lane]);
        }
        let (dense, flags) = self.apply_to_first(sources, count);
        let mut results = [0; M];
        lanes_of(lanes).zip(dense).for_each(|(lane, value)| results[lane] = value);
        (results, flags)
    }

    fn apply_to_first<const M: usize>(
        &self,
        [mut a, b, mut c]: [[u64; M]; 3],
        count: usize,
    ) -> ([u64; M], Flags) {
        let dtype = self.dtype;
        let sign_if = |negates| self.sign_if(negates);
        match self.function {
            Function::Map(op) => self.map(op, [&a, &b, &c], count),
            Function::Fused([product, addend, result]) => {
                a = a.map(|bits| bits ^ sign_if(product));
                c = c.map(|bits| bits ^ sign_if(addend));
                let (sums, flags) = self.map(Op::Fma, [&a, &b, &c], count);
                (sums.map(|bits| bits ^ sign_if(result && !num::is_nan(dtype, bits))), flags)
            }
            Function::Compare { op, signals, holds_for_nan } => {
                let (mut results, mut flags) = self.map(op, [&a, &b, &c], count);
                for lane in 0..count {
                    if num::is_nan(dtype, a[lane]) || num::is_nan(dtype, b[lane]) {
                        results[lane] = holds_for_nan.into();
                        flags |= Flags::NV.when(signals);
                    }
                }
                (results, flags)
            }
            Function::Abs => (a.map(|bits| bits & !sign_if(true)), Flags::empty()),
            Function::Class { first } => (a.map(|bits| class(dtype, bits, first)), Flags::empty()),
            Function::Convert { from, to, left_half } => {
                let swaps = left_half == Half::High && to.count != from.count;
                self.convert(from, to, if swaps { [&b, &a] } else { [&a, &b] }, count)
            }
        }
    }

    #[inline]
    fn map<const M: usize>(
        &self,
        op: Op,
        sources: [&[u64; M]; 3],
        count: usize,
    ) -> ([u64; M], Flags) {
        let bits = self.dtype.bits();
        let packed: [Packed<M>; 3] = from_fn(|index| match index < op.arity() {
            true => Packed::of(sources[index], bits),
            false => Packed::ZEROS,
        });
        let (length, mut output) = (count * bits as usize / 8, Packed::<M>::ZEROS);
        let inputs = packed.each_ref().map(|source| source.bytes(length));
        let flags = kernel::map(op, self.dtype, &inputs, output.bytes_mut(length), &self.env);
        (output.lanes(if op.is_comparison() { 1 } else { bits }), flags)
    }

    fn convert<const M: usize>(
        &self,
        from: Format,
        to: Format,
        sources: [&[u64; M]; 2],
        count: usize,
    ) -> ([u64; M], Flags) {
        let (from_bits, to_bits) = (from.dtype.bits(), to.dtype.bits());
        let length = |bits: u32| (count * bits as usize).div_ceil(8);
        let (mut results, mut flags) = ([0; M], Flags::empty());
        for place in 0..to.count {
            let (source, shift) =
                (sources[(place / from.count) as usize], place % from.count * from_bits);
            let mut elements = source.map(|bits| bits >> shift);
            elements[count..].fill(0);
            let (input, mut output) = (Packed::of(&elements, from_bits), Packed::<M>::ZEROS);
            let (input, bytes) =
                (input.bytes(length(from_bits)), output.bytes_mut(length(to_bits)));
            flags |= kernel::convert(from.dtype, to.dtype, input, bytes, &self.env);
            for (result, element) in results.iter_mut().zip(output.lanes(to_bits)) {
                *result |= element << (place * to_bits);
            }
        }
        if to.dtype.is_signed() && to.count == 1 {
            results = results.map(|bits| extend(bits, to_bits, true));
        }
        (results, flags)
    }
}

/// One of ten bits: the two kinds of NaN, then infinite, normal, subnormal and zero for each sign.
fn class(dtype: DType, bits: u64, first: Sign) -> u64 {
    let (value, float) = (num::unpack(dtype, bits), dtype.float().expect("its source is a float"));
    let kind = match value {
        Value::Nan(_) => return if value.is_signalling() { 1 } else { 2 },
        Value::Infinite { .. } => 0,
        _ if value.is_zero() => 3,
        _ => 1 + u32::from((bits & float.magnitude_mask()) >> float.fraction_bits == 0),
    };
    (if value.is_negative() == (first == Sign::Negative) { 4 } else { 64 }) << kind
}
