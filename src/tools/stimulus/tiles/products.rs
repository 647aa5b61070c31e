//! Matrix products, PTO's B.FPATR and LinxISA's ACCCVT.

use super::Outcome;
use super::cases::{Mode, Parameter, accumulator};
use super::lanes::paired;
use super::writer::{Attributes, Block, Kind, Spec, Tile, Writer, conversion, hex};
use crate::stimulus::draft::column;
use tilecosim::coverage::Case;
use tilecosim::coverage::lane::Lane;
use tilecosim::data::tile::Storage::{M16, M32, N8, Nd, Nz, Zn};
use tilecosim::num::DType::{self, Bf16, E8M0, Fp16, U64};
use tilecosim::num::{self, Env, Exact};
use tilecosim::settings::{FirstDim, PackedK};

/// The elements that share an MX scale.
const GROUP: u32 = 32;
/// The columns that GroupNCode 1 puts in a group.
const GROUP_COLUMNS: u32 = 8;

/// A is `m` × `k`, and B is `k` × `n`.
#[derive(Clone, Copy)]
struct Signature<'a> {
    name: &'a str,
    left: DType,
    right: DType,
    m: u32,
    n: u32,
    k: u32,
}

impl Signature<'_> {
    fn scales(&self, dtype: DType) -> bool {
        self.name.contains("_MX") && !matches!(dtype, Fp16 | Bf16)
    }
}

impl Writer<'_> {
    fn signature<'a>(&mut self, case: &'a Case) -> Outcome<Signature<'a>> {
        let (name, left) = (&*case.operation, case.types().0);
        let mixes = self.draft.one_in(4);
        let partner = |right| right == left || mixes && accumulator(right) == accumulator(left);
        let right = self.helper(name, |other| partner(other.types().0))?.types().0;
        let most = self.draft.random.pick(&[2, 16, 16, 32]);
        let [m, n, k] = [(); 3].map(|()| self.draft.up_to(most));
        let m = if name.starts_with("TGEMV") { 1 } else { m };
        let k = if name.contains("_MX") { k + GROUP * self.draft.below(2) } else { k };
        Ok(Signature { name, left, right, m, n, k })
    }

    /// Loads an operand of sums that have `depth` terms.
    fn terms(&mut self, valid: (u32, u32), kind: Kind, depth: u32) -> Outcome<Tile> {
        let (dtype, halved) = (kind.0, self.carrier(kind.0) != kind.0);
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
    ) -> Outcome<Tile> {
        let spec = self.spec(valid, (dtype, Nd))?;
        let words: Vec<_> = (0..spec.frame.count()).map(|_| word(self)).collect();
        Ok(self.load(spec, &words))
    }

    /// Loads MX scales, nearly all of them close to 1.
    fn scales(&mut self, valid: (u32, u32)) -> Outcome<Tile> {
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

    fn quantization(&mut self, parameter: Parameter) -> u64 {
        match parameter {
            Parameter::Shift => u64::from(self.draft.below(16)) << 32,
            Parameter::Offset(bits) => {
                self.fp19() << 13 | u64::from(self.draft.below(1 << bits)) << 37
            }
            _ => self.fp19() << 13,
        }
    }

    pub fn pto_product(&mut self, case: &Case) -> Outcome {
        let signature @ Signature { name, left, right, m, n, k } = self.signature(case)?;
        let (sums, to) = (accumulator(left), case.types().1);
        let gives =
            |mode: &Mode| mode.to == to && mode.controls().contains(&(case.rounding, case.sat));
        let mode = self.draft.random.pick(&Mode::all(sums).filter(gives).collect::<Vec<_>>());
        let by_rows = if m > 16 || self.draft.one_in(4) { M32 } else { M16 };
        let result = self.narrow((m, n), n, &[(to, by_rows)])?.of((to, by_rows));
        let mut block = Block { dims: vec![m, n, k], results: vec![result], ..self.block(case) };
        block.attributes = Attributes {
            dtype: Some(right).filter(|_| right != left || self.draft.one_in(2)),
            rounding: case.rounding.filter(|_| mode.rounding.is_none()),
            ..block.attributes
        };

        let (groups, sources) = (k.div_ceil(GROUP), &mut block.sources);
        sources.extend(
            name.ends_with("_ACC").then(|| self.terms((m, n), (sums, by_rows), k)).transpose()?,
        );
        sources.push(self.terms((m, k), (left, by_rows), k)?);
        sources.extend(signature.scales(left).then(|| self.scales((m, groups))).transpose()?);
        sources.push(self.terms((k, n), (right, N8), k)?);
        sources.extend(signature.scales(right).then(|| self.scales((groups, n))).transpose()?);
        sources.extend(
            name.ends_with("_BIAS").then(|| self.terms((1, n), (sums, Nd), k)).transpose()?,
        );
        self.fixed_point(&mut block, mode, (m, n))?;
        self.run(block)
    }

    /// Gives `block` a B.FPATR in `mode`, and the operands that its other fields ask for.
    fn fixed_point(&mut self, block: &mut Block, mode: Mode, (m, n): (u32, u32)) -> Outcome {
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

        let (by_column, parameter) = (self.draft.one_in(2), mode.parameter);
        match (parameter, by_column) {
            (Parameter::None, _) => {}
            (_, true) => {
                block.sources.push(self.words((1, n), U64, |it| it.quantization(parameter))?)
            }
            (_, false) => block.scalars.push(hex(self.quantization(parameter))),
        }
        // A slope would make plain integer sums round, which is no case of theirs.
        let rounds = mode.codes[0] != 0 || mode.to.is_float();
        let relu = if rounds && self.draft.one_in(3) { self.draft.up_to(3) } else { 0 };
        match relu {
            2 => block.scalars.push(hex(self.fp19())),
            3 => block.sources.push(self.words((1, n), U64, Self::fp19)?),
            _ => {}
        }
        let code = mode.codes[usize::from(by_column)];
        let [row_max, group_max, seeded, absolute] =
            [row_max, group_max, seeded, absolute].map(u8::from);
        block.extra = Some(format!(
            "B.FPATR {code}, {relu}, {group_max}, {row_max}, {group_max}, {seeded}, {absolute}, 0, 0"
        ));
        Ok(())
    }

    /// Writes a LinxISA product of `sources` into ACC.
    fn accumulate(&mut self, signature: Signature, sources: Vec<Tile>) -> Outcome {
        let Signature { name, left, right, m, n, k } = signature;
        let kind = (accumulator(left), Nz);
        let results = vec![self.narrow((m, n), n.max(16), &[kind])?.of(kind)];
        let in_bytes = self.settings.linx_products.packed_k == PackedK::Bytes;
        let k = if in_bytes && left.bits() == 4 && right.bits() == 4 { k / 2 } else { k };
        let mut block = self.bare(name, left);
        block.attributes.dtype = Some(right).filter(|_| right != left);
        self.emit(Block { dims: vec![m, n, k], sources, results, writes_acc: true, ..block });
        Ok(())
    }

    fn multiply(&mut self, mut signature: Signature) -> Outcome {
        let Signature { name, left, right, m, n, .. } = signature;
        if name.contains("_MX") || left.bits() == 4 || right.bits() == 4 {
            signature.k = 2 * GROUP;
        }
        // These bytes hold the scales of the largest operand in either of their layouts.
        let (k, scales) = (signature.k, (8, 16));
        let a = (left, if name.starts_with("TGEMV") { Nd } else { Nz });
        let mut sources = vec![self.terms((m, k), a, k)?];
        sources.extend(signature.scales(left).then(|| self.scales(scales)).transpose()?);
        sources.push(self.terms((k, n), (right, Zn), k)?);
        sources.extend(signature.scales(right).then(|| self.scales(scales)).transpose()?);
        let bias = (accumulator(left), Nd);
        sources.extend(name.ends_with("_BIAS").then(|| self.terms((1, n), bias, k)).transpose()?);
        self.accumulate(signature, sources)
    }

    pub fn linx_product(&mut self, case: &Case) -> Outcome {
        let signature = self.signature(case)?;
        if signature.name.ends_with("_ACC") {
            let left = self.helper("TMATMUL", |first| first.to == case.to)?.types().0;
            self.multiply(Signature { name: "TMATMUL", left, right: left, ..signature })?;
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
    pub fn drain(&mut self, case: &Case) -> Outcome {
        let lane = Lane::of(case, self.settings);
        let (m, n) = (self.draft.random.pick(&[1, 16, 27, 32]), self.draft.up_to(3));
        let scale = self.draft.one_in(2).then(|| self.draft.operands.scale(&lane));
        let signature =
            Signature { name: "TMATMUL", left: lane.from, right: lane.from, m, n, k: 1 };
        if self.helper(signature.name, |product| product.from == case.from).is_ok() {
            let fixed = [None, Some(scale.unwrap_or(lane.scale().1)), None];
            let a = column(&self.draft.operands.lanes(&lane, m as usize, &|_| fixed), 0);
            let whole =
                |value| num::round_pack(Exact::integer(value), lane.from, &Env::DEFAULT).value;
            let b = [1, -1, 3].map(whole);
            let specs = [self.spec((m, 1), (lane.from, Nz))?, self.spec((1, n), (lane.from, Zn))?];
            let sources = vec![self.load(specs[0], &a), self.load(specs[1], &b[..n as usize])];
            self.accumulate(signature, sources)?;
        } else {
            let left = self.helper(signature.name, |product| product.to == case.from)?.types().0;
            self.multiply(Signature { left, right: left, k: 4, ..signature })?;
        }
        self.convert_acc(case, (m, n), scale)
    }

    fn convert_acc(&mut self, case: &Case, (m, n): (u32, u32), scale: Option<u64>) -> Outcome {
        let ((from, to), canon) = (case.types(), self.draft.one_in(2));
        let storage = if case.layout.is_some() { conversion(case).to } else { Nz };
        // Whole fractals with and without canon. A 4-bit fractal's lines have 64 elements.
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
        let rows_first = self.settings.linx_products.acccvt_lb0 == FirstDim::Rows;
        let dims = if rows_first { vec![m, n] } else { vec![n, m] };
        self.run(Block { dims, scalars: scale.into_iter().map(hex).collect(), ..block })
    }
}
