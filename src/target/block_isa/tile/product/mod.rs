//! Matrix products: the twelve TMATMUL and TGEMV forms of both revisions, and LinxISA's ACCCVT.
//!
//! `pto` and `linx` check a block and gather its operands by rows. `sum` multiplies them, and knows
//! nothing of layouts. `fixed_point` and `acccvt` turn the accumulator into results.

mod acccvt;
mod fixed_point;
mod linx;
mod maxima;
mod modes;
mod pto;
mod quantize;
mod scale;
mod sum;

use super::catalogue::types::listed;
use super::{
    Attributes, Block, Catalogue, Entry, Family, Fields, Outcome, Request, Resolved, illegal,
};
use crate::data::Bits;
use crate::isa::Revision::{Linx056, Pto0583};
use crate::num::DType::{self, *};
use crate::num::{Flags, Rounding};
use crate::settings::Settings;
use crate::target::LaneFunction;
use crate::target::block_isa::Stop;
pub use modes::{Carrier, QuantMode, Step};
pub use scale::bytes_along_k as scale_bytes_along_k;

/// `TileOrdinaryMatrixInputTypeSupported`.
const PTO_TYPES: &[DType] = &[
    Fp32, Tf32, Hf32, Fp16, Bf16, HiF8, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2, S16, S8, S4X2, U16,
    U8, U4X2,
];
/// `TileMXInputTypeSupported`.
const PTO_MX_TYPES: &[DType] = &[Fp16, Bf16, E4M3, E5M2, E2M1X2, E1M2X2];
const LINX_TYPES: &[DType] = &[
    Fp64, Fp32, Tf32, Hf32, Fp16, Bf16, E4M3, E5M2, E3M2, E2M3, E2M1X2, E1M2X2, S64, S32, S16, S8,
    S4X2, U64, U32, U16, U8, U4X2,
];
const LINX_MX_TYPES: &[DType] = &[Fp16, Bf16, E4M3, E5M2, E2M1X2, E1M2X2, HiF4X2, S4X2, U4X2];
const ACCUMULATOR_TYPES: &[DType] = &[Fp32, S32, U32];

/// B's type, and the controls of the conversion.
const FIELDS: Fields = Fields::DATA_TYPE.union(Fields::RMODE).union(Fields::SAT);

/// What a matrix operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matrix {
    /// It multiplies, and B.FPATR turns the sums into tiles.
    Product(Variant),
    /// It multiplies, and leaves the sums in ACC.
    ProductToAcc(Variant),
    /// It turns ACC into a tile.
    ConvertAcc,
}

/// What is added to the products.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addend {
    None,
    /// One row, which serves all.
    Bias,
    /// The sums of an earlier product.
    Accumulator,
}

/// Which of the twelve products an operation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// A is one row.
    pub vector: bool,
    /// Operands come with MX scales.
    pub microscaled: bool,
    pub addend: Addend,
}

impl Variant {
    /// Whether an operand of `dtype` comes with a tile of scales (`TileMXInputTypeNeedsScale`).
    pub fn scales(self, dtype: DType) -> bool {
        self.microscaled && !matches!(dtype, Fp16 | Bf16)
    }
}

const fn pto_entry(name: &'static str, variant: Variant) -> Entry {
    let entry = Entry::new(name, Family::Matrix(Matrix::Product(variant))).since(Pto0583);
    let types = if variant.microscaled { PTO_MX_TYPES } else { PTO_TYPES };
    entry.types(types).takes(FIELDS).scalars(2).shared().fixed_point()
}

const fn linx_entry(name: &'static str, variant: Variant) -> Entry {
    let entry = Entry::new(name, Family::Matrix(Matrix::ProductToAcc(variant))).until(Linx056);
    entry.types(if variant.microscaled { LINX_MX_TYPES } else { LINX_TYPES }).takes(FIELDS)
}

const ACCCVT: Entry = Entry::new("ACCCVT", Family::Matrix(Matrix::ConvertAcc))
    .until(Linx056)
    .types(ACCUMULATOR_TYPES)
    .scalars(1)
    .takes(FIELDS.union(Fields::LAYOUT).union(Fields::CANON).union(Fields::PAD));

/// Gives each product an entry in each of its two forms.
macro_rules! entries {
    ($($name:literal $vector:literal $microscaled:literal $addend:ident;)+) => {
        &[
            $(pto_entry($name, entries!($vector $microscaled $addend)),)+
            $(linx_entry($name, entries!($vector $microscaled $addend)),)+
            ACCCVT,
        ]
    };
    ($vector:literal $microscaled:literal $addend:ident) => {
        Variant { vector: $vector, microscaled: $microscaled, addend: Addend::$addend }
    };
}

pub const ENTRIES: &[Entry] = entries! {
    // name           vector MX    addend
    "TMATMUL"         false  false None;
    "TMATMUL_BIAS"    false  false Bias;
    "TMATMUL_ACC"     false  false Accumulator;
    "TMATMUL_MX"      false  true  None;
    "TMATMUL_MX_BIAS" false  true  Bias;
    "TMATMUL_MX_ACC"  false  true  Accumulator;
    "TGEMV"           true   false None;
    "TGEMV_BIAS"      true   false Bias;
    "TGEMV_ACC"       true   false Accumulator;
    "TGEMV_MX"        true   true  None;
    "TGEMV_MX_BIAS"   true   true  Bias;
    "TGEMV_MX_ACC"    true   true  Accumulator;
};

impl Matrix {
    pub(super) fn lane_function(self) -> LaneFunction {
        match self {
            Self::Product(_) | Self::ProductToAcc(_) => LaneFunction::Sum,
            Self::ConvertAcc => LaneFunction::Rescale,
        }
    }

    pub(super) fn resolve(
        self,
        catalogue: Catalogue,
        entry: &Entry,
        request: &Request,
    ) -> Result<Resolved, Stop> {
        match self {
            Self::Product(_) => pto::resolve(catalogue.types(entry), request),
            Self::ProductToAcc(variant) => {
                check_right_type(catalogue.types(entry), request)?;
                Ok(linx::resolve(catalogue.settings, variant, request))
            }
            Self::ConvertAcc => acccvt::resolve(catalogue, request),
        }
    }

    pub(super) fn compute(self, block: &Block) -> Result<Outcome, Stop> {
        match self {
            Self::Product(variant) => pto::product(block, variant),
            Self::ProductToAcc(variant) => linx::product(block, variant),
            Self::ConvertAcc => acccvt::convert(block),
        }
    }
}

/// The type in which products of `dtype` are summed.
pub fn accumulator(dtype: DType) -> DType {
    match (dtype.is_float(), dtype.is_signed()) {
        (true, _) => Fp32,
        (false, true) => S32,
        (false, false) => U32,
    }
}

/// The rounding mode and saturation of a product's sum.
fn sum_controls(settings: &Settings, attributes: &Attributes) -> (Rounding, bool) {
    match settings.products.product_controls {
        true => (attributes.rounding.unwrap_or(settings.adder.sum_round), attributes.saturate),
        false => (settings.adder.sum_round, false),
    }
}

/// Faults unless B has one of the `types` that A may have.
fn check_right_type(types: &[DType], request: &Request) -> Result<(), Stop> {
    let right = request.second_type();
    if types.contains(&right) {
        return Ok(());
    }
    Err(illegal(format_args!(
        "B.DATR gives B the type {right}, which is not one of {}",
        listed(types, ", ")
    )))
}

/// A product's variant, types and dimensions: A is `m` × `k`, and B is `k` × `n`.
#[derive(Clone, Copy, Debug)]
struct Signature {
    variant: Variant,
    left: DType,
    right: DType,
    m: u32,
    n: u32,
    k: u32,
}

impl Signature {
    fn of(block: &Block, variant: Variant) -> Result<Self, Stop> {
        let [m, n, k] = block.dims.map(|dim| dim.unwrap_or(1));
        if block.dims.contains(&Some(0)) {
            return Err(illegal(format_args!(
                "M, N and K are {m}, {n} and {k}, and each must be 1 to 65535"
            )));
        }
        if variant.vector && m != 1 {
            return Err(illegal(format_args!("M (LB0) is {m}, and a vector has one row")));
        }
        let right = block.attributes.dtype.unwrap_or(block.dtype);
        Ok(Self { variant, left: block.dtype, right, m, n, k })
    }

    /// The roles of the tiles that carry A.
    fn left_roles(&self) -> &'static [&'static str] {
        &["A", "A's scales"][..=self.variant.scales(self.left).into()]
    }

    /// The roles of the tiles that carry B.
    fn right_roles(&self) -> &'static [&'static str] {
        &["B", "B's scales"][..=self.variant.scales(self.right).into()]
    }
}

/// What rounding a don't-care could raise.
const INEXACT_FLAGS: Flags = Flags::all().difference(Flags::DZ);

/// The flags of a kernel. If some of its inputs were unknown, what it raised means nothing.
fn flags_of(raised: Flags, unknown: bool) -> Bits {
    if unknown {
        Bits { value: 0, unknown: INEXACT_FLAGS.bits().into() }
    } else {
        u64::from(raised.bits()).into()
    }
}

/// Adds to `flags` those that known values `raised`, and those `possible` from unknown ones.
fn raise(flags: &mut Bits, raised: Flags, possible: Flags) {
    flags.value |= u64::from(raised.bits());
    flags.unknown = (flags.unknown | u64::from(possible.bits())) & !flags.value;
}

/// Faults unless there are as many operands of a `kind` as `roles`.
fn expect_roles(kind: &str, roles: &[&str], found: usize) -> Result<(), Stop> {
    if found == roles.len() {
        return Ok(());
    }
    let roles = if roles.is_empty() { "none".into() } else { roles.join(", ") };
    Err(illegal(format_args!("it takes these {kind}: {roles}; the header binds {found}")))
}
