//! Matrix products, PTO's B.FPATR and LinxISA's ACCCVT.

use super::Written;
use super::lanes::paired;
use super::writer::{Attributes, Block, Kind, Spec, Tile, Writer, conversion, hex};
use crate::stimulus::draft::column;
use tilecosim::coverage::Case;
use tilecosim::data::tile::Storage::{M16, M32, N8, Nd, Nz, Zn};
use tilecosim::num::DType::{self, E8M0, U64};
use tilecosim::num::{self, Env, Exact};
use tilecosim::settings::{FirstDim, PackedK};
use tilecosim::target::block_isa::tile::product::{
    Addend, Carrier, QuantMode, Step, Variant, accumulator,
};
use tilecosim::target::block_isa::tile::{FixedPoint, Request};

/// The elements that share an MX scale.
const SCALE_GROUP: u32 = 32;
/// The columns that GroupNCode 1 puts in a group.
const GROUP_COLUMNS: u32 = 8;

/// A is `m` × `k`, and B is `k` × `n`.
#[derive(Clone, Copy)]
struct Signature<'a> {
    /// It gives the product's name, mode and saturation.
    case: &'a Case,
    variant: Variant,
    left: DType,
    right: DType,
    m: u32,
    n: u32,
    k: u32,
}

impl<'a> Signature<'a> {
    /// A TMATMUL whose operands both have the type of `case`.
    fn plain(case: &'a Case, [m, n, k]: [u32; 3]) -> Self {
        let variant = Variant { vector: false, microscaled: false, addend: Addend::None };
        let left = case.types().0;
        Self { case, variant, left, right: left, m, n, k }
    }
}

/// Whether `case` leaves its integer sums in their type, and yet rounds them. Only a slope does so.
pub fn rounds_integer_sums(case: &Case) -> bool {
    let (from, to) = case.types();
    to == accumulator(from) && !to.is_float() && case.rounding.is_some()
}

impl Writer<'_> {
    fn signature<'a>(&mut self, case: &'a Case, variant: Variant) -> Written<Signature<'a>> {
        let left = case.types().0;
        let mixes = self.draft.one_in(4);
        let partner = |right| right == left || mixes && accumulator(right) == accumulator(left);
        let fits = |other: &Case| partner(other.types().0) && !rounds_integer_sums(other);
        let right = self.helper(&case.operation, fits)?.types().0;
        let most = self.draft.random.pick(&[2, 16, 16, 32]);
        let [m, n, k] = [(); 3].map(|()| self.draft.up_to(most));
        let m = if variant.vector { 1 } else { m };
        let k = if variant.microscaled { k + SCALE_GROUP * self.draft.below(2) } else { k };
        Ok(Signature { case, variant, left, right, m, n, k })
    }

    /// Loads an operand of sums that have `depth` terms.
    fn terms(&mut self, valid: (u32, u32), kind: Kind, depth: u32) -> Written<Tile> {
        let dtype = kind.0;
        let halved = self.carrier(dtype) != dtype;
        let values = self.draft.operands.terms(dtype, (valid.0 * valid.1) as usize, depth);
        let valid = match kind.1 {
            _ if !halved => valid,
            Zn => (valid.0 / 2, valid.1),
            _ => (valid.0, valid.1 / 2),
        };
        let spec = self.narrow(valid, valid.1, &[kind])?.of(kind);
        Ok(self.load(spec, &if halved { paired(&values) } else { values }))
    }

    /// Loads a tile of parameters.
    fn words(
        &mut self,
        valid: (u32, u32),
        dtype: DType,
        word: impl Fn(&mut Self) -> u64,
    ) -> Written<Tile> {
        let spec = self.spec(valid, (dtype, Nd))?;
        let words: Vec<_> = (0..spec.frame.count()).map(|_| word(self)).collect();
        Ok(self.load(spec, &words))
    }

    /// Loads MX scales, nearly all of them close to 1.
    fn scales(&mut self, valid: (u32, u32)) -> Written<Tile> {
        self.words(valid, E8M0, |writer| match writer.draft.one_in(32) {
            true => writer.draft.operands.any(E8M0),
            false => 123 + u64::from(writer.draft.below(9)),
        })
    }

    /// A positive FP19 number from 1/64 to 4. Half are powers of two, which leave ties as they are.
    fn fp19(&mut self) -> u64 {
        let fraction = if self.draft.one_in(2) { 0 } else { self.draft.below(1 << 10) };
        ((121 + self.draft.below(8)) << 10 | fraction).into()
    }

    fn quantization(&mut self, step: Step) -> u64 {
        match step {
            Step::Shift => u64::from(self.draft.below(16)) << 32,
            Step::Offset(bits) => self.fp19() << 13 | u64::from(self.draft.below(1 << bits)) << 37,
            Step::Scale(_) => self.fp19() << 13,
        }
    }

    /// The values of PreQuantMode that give `case`, less those with a parameter for each column.
    fn quant_modes(&self, case: &Case) -> Vec<QuantMode> {
        let entry = self.entry(&case.operation);
        let mut request = Request::new(case.types().0);
        let sums = accumulator(request.dtype);
        let gives_case = |mode: &QuantMode| {
            request.attributes.rounding = case.rounding.filter(|_| mode.takes_rounding());
            request.attributes.saturate = case.sat;
            request.fixed_point = Some(FixedPoint {
                pre_quant_mode: mode.code,
                relu_mode: rounds_integer_sums(case).into(),
                ..FixedPoint::default()
            });
            let resolved = self.catalogue.accepted(entry, &request);
            resolved.is_some_and(|resolved| Case::from(resolved.describe(entry)) == *case)
        };
        let modes = QuantMode::codes().map(|code| QuantMode::of(code, sums));
        modes.filter(|mode| mode.carrier != Carrier::Vector).filter(gives_case).collect()
    }

    /// A product whose sums B.FPATR turns into tiles.
    pub fn product(&mut self, case: &Case, variant: Variant) -> Written {
        let Signature { left, right, m, n, k, .. } = self.signature(case, variant)?;
        let sums = accumulator(left);
        let to = case.types().1;
        let modes = self.quant_modes(case);
        if modes.is_empty() {
            return Err("no PreQuantMode gives it".into());
        }
        let mode = self.draft.random.pick(&modes);
        let by_rows = if m > 16 || self.draft.one_in(4) { M32 } else { M16 };
        let result = self.narrow((m, n), n, &[(to, by_rows)])?.of((to, by_rows));
        let mut block = Block { dims: vec![m, n, k], results: vec![result], ..self.block(case) };
        block.attributes = Attributes {
            dtype: Some(right).filter(|_| right != left || self.draft.one_in(2)),
            rounding: case.rounding.filter(|_| mode.takes_rounding()),
            ..block.attributes
        };

        let groups = k.div_ceil(SCALE_GROUP);
        let sources = &mut block.sources;
        sources.extend(
            (variant.addend == Addend::Accumulator)
                .then(|| self.terms((m, n), (sums, by_rows), k))
                .transpose()?,
        );
        sources.push(self.terms((m, k), (left, by_rows), k)?);
        sources.extend(variant.scales(left).then(|| self.scales((m, groups))).transpose()?);
        sources.push(self.terms((k, n), (right, N8), k)?);
        sources.extend(variant.scales(right).then(|| self.scales((groups, n))).transpose()?);
        sources.extend(
            (variant.addend == Addend::Bias)
                .then(|| self.terms((1, n), (sums, Nd), k))
                .transpose()?,
        );
        self.fixed_point(&mut block, case, mode, (m, n))?;
        self.run(block)
    }

    /// Gives `block` a B.FPATR in `mode`, and the operands that its other fields ask for.
    fn fixed_point(
        &mut self,
        block: &mut Block,
        case: &Case,
        mode: QuantMode,
        (m, n): (u32, u32),
    ) -> Written {
        let kind = (mode.from, Nd);
        let groups = n.div_ceil(GROUP_COLUMNS);
        let row_max = self.draft.one_in(4);
        let group_max = self.draft.one_in(4) && groups.is_power_of_two();
        let seeded = row_max && self.draft.one_in(2);
        let absolute = (row_max || group_max) && self.draft.one_in(2);
        for (_, cols) in [(row_max, 1), (group_max, groups)].into_iter().filter(|it| it.0) {
            block.results.push(self.narrow((m, cols), cols, &[kind])?.of(kind));
        }
        block.sources.extend(seeded.then(|| self.terms((m, 1), kind, 1)).transpose()?);

        let by_column = self.draft.one_in(2);
        let mode = mode.by_column().filter(|_| by_column).unwrap_or(mode);
        match mode.carrier {
            Carrier::None => {}
            Carrier::Scalar => block.scalars.push(hex(self.quantization(mode.step))),
            Carrier::Vector => {
                block.sources.push(self.words((1, n), U64, |it| it.quantization(mode.step))?)
            }
        }
        // With plain integer sums, the case says whether there is a slope.
        let has_relu = match mode.code == 0 && !mode.to.is_float() {
            true => rounds_integer_sums(case),
            false => self.draft.one_in(3),
        };
        let relu = if has_relu { self.draft.up_to(3) } else { 0 };
        match relu {
            2 => block.scalars.push(hex(self.fp19())),
            3 => block.sources.push(self.words((1, n), U64, Self::fp19)?),
            _ => {}
        }
        let code = mode.code;
        let [row_max, group_max, seeded, absolute] =
            [row_max, group_max, seeded, absolute].map(u8::from);
        block.extra = Some(format!(
            "B.FPATR {code}, {relu}, {group_max}, {row_max}, {group_max}, {seeded}, {absolute}, 0, 0"
        ));
        Ok(())
    }

    /// Writes a product of `sources` into ACC.
    fn accumulate(&mut self, signature: Signature, sources: Vec<Tile>) -> Written {
        let Signature { case, left, right, m, n, k, .. } = signature;
        let kind = (accumulator(left), Nz);
        let results = vec![self.narrow((m, n), n.max(16), &[kind])?.of(kind)];
        let in_bytes = self.catalogue.settings.linx_products.packed_k == PackedK::Bytes;
        let k = if in_bytes && left.bits() == 4 && right.bits() == 4 { k / 2 } else { k };
        let mut block = self.bare(&case.operation, left);
        block.attributes.dtype = Some(right).filter(|_| right != left);
        let default = self.default_mode(block.entry, &Request::new(left));
        block.attributes.rounding = case.rounding.filter(|&mode| Some(mode) != default);
        block.attributes.sat = case.sat;
        self.emit(Block { dims: vec![m, n, k], sources, results, writes_acc: true, ..block });
        Ok(())
    }

    fn multiply(&mut self, mut signature: Signature) -> Written {
        let Signature { variant, left, right, m, n, .. } = signature;
        if variant.microscaled || left.bits() == 4 || right.bits() == 4 {
            signature.k = 2 * SCALE_GROUP;
        }
        // These bytes hold the scales of the largest operand in either of their layouts.
        let scales = (8, 16);
        let k = signature.k;
        let a = (left, if variant.vector { Nd } else { Nz });
        let mut sources = vec![self.terms((m, k), a, k)?];
        sources.extend(variant.scales(left).then(|| self.scales(scales)).transpose()?);
        sources.push(self.terms((k, n), (right, Zn), k)?);
        sources.extend(variant.scales(right).then(|| self.scales(scales)).transpose()?);
        let bias = (accumulator(left), Nd);
        sources.extend(
            (variant.addend == Addend::Bias).then(|| self.terms((1, n), bias, k)).transpose()?,
        );
        self.accumulate(signature, sources)
    }

    /// A product that leaves its sums in ACC.
    pub fn product_to_acc(&mut self, case: &Case, variant: Variant) -> Written {
        let signature = self.signature(case, variant)?;
        if variant.addend == Addend::Accumulator {
            let first = self.helper("TMATMUL", |first| first.to == case.to)?;
            self.multiply(Signature::plain(first, [signature.m, signature.n, signature.k]))?;
        }
        self.multiply(signature)?;
        // ACC is compared in any event, so it need not be drained.
        if let Ok(drain) = self.helper("ACCCVT", |drain| drain.from == case.to) {
            self.convert_acc(drain, (signature.m, signature.n), None).unwrap_or_default();
        }
        Ok(())
    }

    /// ACCCVT. Where the DUT multiplies ACC's own type, a column of aimed values times a row that
    /// starts with 1 puts them in ACC as they are.
    pub fn drain(&mut self, case: &Case) -> Written {
        let lane = self.lane(case);
        let (m, n) = (self.draft.random.pick(&[1, 16, 27, 32]), self.draft.up_to(3));
        let scale = self.draft.one_in(2).then(|| self.draft.operands.scale(&lane));
        if let Ok(product) = self.helper("TMATMUL", |product| product.from == case.from) {
            let fixed = [None, Some(scale.unwrap_or(lane.scale().1)), None];
            let a = column(&self.draft.operands.lanes(&lane, m as usize, &|_| fixed), 0);
            let whole =
                |value| num::round_pack(Exact::integer(value), lane.from, &Env::DEFAULT).value;
            let b = [1, -1, 3].map(whole);
            let specs = [self.spec((m, 1), (lane.from, Nz))?, self.spec((1, n), (lane.from, Zn))?];
            let sources = vec![self.load(specs[0], &a), self.load(specs[1], &b[..n as usize])];
            self.accumulate(Signature::plain(product, [m, n, 1]), sources)?;
        } else {
            let product = self.helper("TMATMUL", |product| product.to == case.from)?;
            self.multiply(Signature::plain(product, [m, n, 4]))?;
        }
        self.convert_acc(case, (m, n), scale)
    }

    fn convert_acc(&mut self, case: &Case, (m, n): (u32, u32), scale: Option<u64>) -> Written {
        let (from, to) = case.types();
        let canon = self.draft.one_in(2);
        let storage = if case.layout.is_some() { conversion(case).to } else { Nz };
        // The result needs room for whole fractals. With canon, their lines have 256 bits.
        let side = (256 / to.bits()).max(16);
        let (rows, cols) = match storage.linx(to).fractal() {
            (height, width) if canon && height > width => (side, 16),
            (height, width) if canon && height < width => (16, side),
            _ => (16, 16),
        };
        let frame = self.narrow((m.max(rows), n.max(cols)), n.max(cols), &[(to, Nd)])?;
        let mut block = self.block(case);
        block.results.push(Spec { dtype: to, storage: Nz, frame });
        if self.draft.one_in(4) {
            block.results.push(self.narrow((m, 1), 1, &[(from, Nd)])?.of((from, Nd)));
        }
        block.attributes.canon = canon;
        let rows_first = self.catalogue.settings.linx_products.acccvt_lb0 == FirstDim::Rows;
        let dims = if rows_first { vec![m, n] } else { vec![n, m] };
        self.run(Block { dims, scalars: scale.into_iter().map(hex).collect(), ..block })
    }
}
