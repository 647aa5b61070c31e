//! The legal types, modes and layouts of each tile operation, as the model reports them.

use std::borrow::Cow;

use tilecosim::coverage::Case;
use tilecosim::coverage::lane::Function;
use tilecosim::coverage::lane::is_product;
use tilecosim::data::tile::Conversion;
use tilecosim::data::tile::Storage::{Dn, Nd, Nz, Zn};
use tilecosim::isa::{self, Revision};
use tilecosim::num::DType::{self, *};
use tilecosim::num::Rounding::{self, Rhb, Rne};
use tilecosim::settings::{ImplicitSaturation, Settings, TransferLayouts, TypeLists};
use tilecosim::target::block_isa::tile::{Entry, Fields, Profile};

/// No program can make TIMG2COL legal, and the model does not have the other two.
const NEVER: [&str; 3] = ["TIMG2COL", "ESAVE", "ERCOV"];

/// What the parameter of a PreQuantMode holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    None,
    Scale,
    /// A scale, and an offset of this many bits.
    Offset(u32),
    Shift,
}

/// A PreQuantMode, with its twin that takes a parameter for each column.
#[derive(Clone, Copy)]
pub struct Mode {
    pub codes: [u8; 2],
    pub from: DType,
    pub to: DType,
    pub parameter: Parameter,
    /// The mode in which it rounds, unless B.DATR gives it.
    pub rounding: Option<Rounding>,
}

const MODES: [Mode; 14] = {
    use Parameter::{Offset, Scale, Shift};
    const fn mode(
        codes: [u8; 2],
        (from, to): (DType, DType),
        parameter: Parameter,
        rounding: Option<Rounding>,
    ) -> Mode {
        Mode { codes, from, to, parameter, rounding }
    }
    [
        mode([1, 1], (Fp32, Fp16), Parameter::None, Some(Rne)),
        mode([16, 16], (Fp32, Bf16), Parameter::None, Some(Rne)),
        mode([24, 23], (Fp32, S8), Offset(9), None),
        mode([25, 28], (Fp32, HiF8), Scale, Some(Rhb)),
        mode([26, 37], (Fp32, E4M3), Scale, Some(Rne)),
        mode([27, 38], (Fp32, Fp32), Scale, None),
        mode([32, 33], (Fp32, Fp16), Scale, Some(Rne)),
        mode([34, 36], (Fp32, Bf16), Scale, Some(Rne)),
        mode([3, 2], (S32, S8), Offset(9), None),
        mode([5, 4], (S32, Fp16), Scale, None),
        mode([13, 12], (S32, S16), Shift, None),
        mode([17, 18], (S32, S4X2), Offset(5), None),
        mode([19, 20], (S32, S16), Offset(17), None),
        mode([35, 39], (S32, Bf16), Scale, None),
    ]
};

impl Mode {
    /// The modes of a product whose sums are `from`. The first leaves them as they are.
    pub fn all(from: DType) -> impl Iterator<Item = Self> {
        let rounding = Some(Rne);
        let plain = Self { codes: [0, 0], from, to: from, parameter: Parameter::None, rounding };
        [plain].into_iter().chain(MODES).filter(move |mode| mode.from == from)
    }

    /// The rounding modes and values of Sat that it can have.
    pub fn controls(&self) -> Vec<Controls> {
        match (self.codes[0], self.parameter, self.rounding) {
            (0, ..) => vec![(self.to.is_float().then_some(Rne), false)],
            (_, Parameter::Shift, _) => vec![(None, false)],
            (.., Some(fixed)) => crossed(&[Some(fixed)], true),
            _ => crossed(&any_rounding(), true),
        }
    }
}

/// A rounding mode, and Sat.
pub type Controls = (Option<Rounding>, bool);

fn any_rounding() -> Vec<Option<Rounding>> {
    Rounding::ALL.iter().copied().map(Some).collect()
}

fn crossed(roundings: &[Option<Rounding>], takes_sat: bool) -> Vec<Controls> {
    let sats = &[false, true][..=takes_sat.into()];
    roundings.iter().flat_map(|&rounding| sats.iter().map(move |&sat| (rounding, sat))).collect()
}

/// The type in which products of `dtype` are summed.
pub fn accumulator(dtype: DType) -> DType {
    match (dtype.is_float(), dtype.is_signed()) {
        (true, _) => Fp32,
        (false, true) => S32,
        (false, false) => U32,
    }
}

/// Whether it reads or writes a shared tile.
pub fn is_shared(name: &str) -> bool {
    name.starts_with("TMOV.") || name == "TSTORE.SPART"
}

struct Lister<'a> {
    row: &'static Entry,
    settings: &'a Settings,
    linx: bool,
}

impl Lister<'_> {
    fn sources(&self) -> impl Iterator<Item = DType> {
        let types = match (self.linx, self.settings.pto_tiles.tile_types) {
            (true, _) => self.row.linx_types,
            (false, TypeLists::Contract) => self.row.contract_types,
            (false, TypeLists::Asl) => self.row.asl_types,
        };
        // LinxISA lists integers for MX products and for functions, and does not define the results.
        let name = self.row.name;
        let unary = matches!(Function::of(name), Function::Op(op) if op.arity() == 1);
        let needs_floats = unary || name.ends_with("EXPDIF") || name.contains("_MX");
        types.iter().copied().filter(move |dtype| dtype.is_float() || !needs_floats)
    }

    fn results(&self, from: DType) -> Vec<DType> {
        let converts = |to: &DType| self.settings.numeric.converts(from, *to);
        let mut results = match self.row.name {
            "TCVT" if self.linx => DType::ALL.to_vec(),
            "TCVT" | "ACCCVT" => DType::ALL.iter().copied().filter(converts).collect(),
            "THISTOGRAM" if self.linx => vec![U8, U16, U32, U64],
            "THISTOGRAM" => vec![U32],
            "TQUANT" => vec![S8, U8],
            "TDEQUANT" => vec![Fp32],
            name if is_product(name) && self.linx => vec![accumulator(from)],
            name if is_product(name) => Mode::all(accumulator(from)).map(|mode| mode.to).collect(),
            name if name.contains("ARG") => vec![U32],
            name if name.ends_with("EXPDIF") && !self.linx => vec![from, Fp32],
            _ => vec![from],
        };
        results.sort();
        results.dedup();
        results
    }

    fn controls(&self, from: DType, to: DType) -> Vec<Controls> {
        let Entry { name, fields, .. } = *self.row;
        if is_product(name) {
            let modes = Mode::all(accumulator(from)).take(if self.linx { 1 } else { usize::MAX });
            let modes = modes.filter(|mode| mode.to == to);
            let mut controls: Vec<_> = modes.flat_map(|mode| mode.controls()).collect();
            controls.sort();
            controls.dedup();
            return controls;
        }
        let roundings = match Function::of(name) {
            _ if !from.is_float() && !to.is_float() => vec![None],
            _ if fields.contains(Fields::RMODE) => any_rounding(),
            Function::Bits | Function::Order => vec![None],
            _ => vec![Some(Rne)],
        };
        let implied = match self.settings.linx_tiles.implicit_saturation {
            _ if !matches!(name, "TCVT" | "ACCCVT") => false,
            ImplicitSaturation::None => false,
            ImplicitSaturation::Integers => !to.is_float(),
            ImplicitSaturation::SmallFloats => to.is_float() && to.bits() <= 8,
            ImplicitSaturation::All => true,
        };
        let mut controls = crossed(&roundings, fields.contains(Fields::SAT));
        controls.retain(|&(_, sat)| sat || !implied);
        controls
    }

    fn takes(&self, conversion @ Conversion { from, to }: Conversion, dtype: DType) -> bool {
        let any = self.settings.linx_tiles.transfer_layouts == TransferLayouts::Any;
        let fits_cube = dtype.bits() < 64 && dtype != HiF4X2;
        match self.row.name {
            _ if conversion == Conversion::NORM => true,
            name if !self.row.fields.contains(Fields::LAYOUT) || is_shared(name) => false,
            "TLOAD" if self.linx => matches!(from, Nd | Dn) && (any || matches!(to, Nz | Zn)),
            "TSTORE" if self.linx && any => matches!(to, Nd | Dn),
            "TSTORE" if self.linx => matches!((from, to), (Nz | Zn, Nd) | (Nz, Dn)),
            "ACCCVT" => from == Nz,
            // The mask must be in the result's layout, and a predicate is always by rows.
            "MGATHER_MASK" | "MSCATTER_MASK" if to != Nd => false,
            "TLOAD" if to.is_cube() => fits_cube,
            "TSTORE" if from.is_cube() => fits_cube,
            _ => !from.is_cube() && !to.is_cube(),
        }
    }
}

pub fn cases(revision: Revision, settings: &Settings) -> Vec<Case> {
    let profile = Profile::of(revision);
    let conversions = (0..32).filter_map(profile.conversion);
    let name = |it: Conversion| (it != Conversion::NORM).then(|| Cow::from(it.to_string()));
    let conversions: Vec<_> = conversions.map(|it| (it, name(it))).collect();
    let operations = isa::operations().iter().filter(|operation| operation.is_in(revision));
    let rows = operations.filter_map(|operation| Entry::find(revision, operation.name));
    let mut cases = Vec::new();
    for row in rows.filter(|row| !NEVER.contains(&row.name)) {
        let lister = Lister { row, settings, linx: !profile.tiles_keep_their_shape };
        for from in lister.sources() {
            let layouts = conversions.iter().filter(|layout| lister.takes(layout.0, from));
            let layouts: Vec<_> = layouts.map(|layout| &layout.1).collect();
            for to in lister.results(from) {
                for (rounding, sat) in lister.controls(from, to) {
                    cases.extend(layouts.iter().map(|&layout| Case {
                        operation: row.name.into(),
                        from: Some(from),
                        to: Some(to),
                        rounding,
                        sat,
                        layout: layout.clone(),
                    }));
                }
            }
        }
    }
    cases
}
