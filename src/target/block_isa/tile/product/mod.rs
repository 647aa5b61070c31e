//! Matrix products: the twelve TMATMUL and TGEMV forms of both revisions, and LinxISA's ACCCVT.
//!
//! `pto` and `linx` check a block and gather its operands by rows. `sum` multiplies them, and knows
//! nothing of layouts. `fixed_point` and `acccvt` turn the accumulator into results.

mod acccvt;
mod fixed_point;
mod linx;
mod maxima;
mod pto;
mod quantize;
mod scale;
mod sum;

use super::{Block, Fields, Row, illegal};
use crate::data::Bits;
use crate::isa::Revision::{Linx056, Pto0583};
use crate::num::DType::{self, *};
use crate::num::Flags;
use crate::target::block_isa::Stop;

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

macro_rules! rows {
    ($($pto:ident, $linx:ident: $($name:literal)+;)+) => {
        /// The matrix operations.
        pub const ROWS: &[Row] = &[
            $($(
                Row::new($name, pto::product).only(Pto0583).types($pto).takes(FIELDS)
                    .scalars(2).shared().fixed_point(),
                Row::new($name, linx::product).only(Linx056).types($linx).takes(FIELDS),
            )+)+
            Row::new("ACCCVT", acccvt::convert).only(Linx056).types(ACCUMULATOR_TYPES).scalars(1)
                .takes(FIELDS.union(Fields::LAYOUT).union(Fields::CANON).union(Fields::PAD)),
        ];
    };
}

rows! {
    PTO_TYPES, LINX_TYPES:
        "TMATMUL" "TMATMUL_BIAS" "TMATMUL_ACC" "TGEMV" "TGEMV_BIAS" "TGEMV_ACC";
    PTO_MX_TYPES, LINX_MX_TYPES:
        "TMATMUL_MX" "TMATMUL_MX_BIAS" "TMATMUL_MX_ACC" "TGEMV_MX" "TGEMV_MX_BIAS" "TGEMV_MX_ACC";
}

/// What a product's name, types and dimensions say: A is `m` × `k`, and B is `k` × `n`.
#[derive(Clone, Copy, Debug)]
struct Signature {
    vector: bool,
    microscaled: bool,
    biased: bool,
    accumulates: bool,
    left: DType,
    right: DType,
    m: u32,
    n: u32,
    k: u32,
}

impl Signature {
    /// Reads a block whose B may have the given ordinary or MX types. The driver has checked A's.
    fn of(block: &Block, types: &[DType], mx_types: &[DType]) -> Result<Self, Stop> {
        let [m, n, k] = block.dims.map(|dim| dim.unwrap_or(1));
        let signature = Self {
            vector: block.name.starts_with("TGEMV"),
            microscaled: block.name.contains("_MX"),
            biased: block.name.ends_with("_BIAS"),
            accumulates: block.name.ends_with("_ACC"),
            left: block.dtype,
            right: block.attributes.dtype.unwrap_or(block.dtype),
            m,
            n,
            k,
        };
        let types = if signature.microscaled { mx_types } else { types };
        if !types.contains(&signature.right) {
            let names: Vec<_> = types.iter().map(|dtype| dtype.name()).collect();
            return Err(illegal(format_args!(
                "B.DATR gives B the type {}, which is not one of {}",
                signature.right,
                names.join(", ")
            )));
        }
        if block.dims.contains(&Some(0)) {
            return Err(illegal(format_args!(
                "M, N and K are {m}, {n} and {k}, and each must be 1 to 65535"
            )));
        }
        if signature.vector && m != 1 {
            return Err(illegal(format_args!("M (LB0) is {m}, and a vector has one row")));
        }
        Ok(signature)
    }

    /// The type in which the products are summed, unless A and B disagree on it.
    fn accumulator(&self) -> Option<DType> {
        let [left, right] = [self.left, self.right].map(|dtype| match dtype {
            S64 | S32 | S16 | S8 | S4X2 => S32,
            U64 | U32 | U16 | U8 | U4X2 => U32,
            _ => Fp32,
        });
        (left == right).then_some(left)
    }

    /// Whether an operand of `dtype` comes with a tile of scales (`TileMXInputTypeNeedsScale`).
    fn scales(&self, dtype: DType) -> bool {
        self.microscaled && !matches!(dtype, Fp16 | Bf16)
    }

    /// The roles of the tiles that carry A.
    fn left_roles(&self) -> &'static [&'static str] {
        &["A", "A's scales"][..=self.scales(self.left).into()]
    }

    /// The roles of the tiles that carry B.
    fn right_roles(&self) -> &'static [&'static str] {
        &["B", "B's scales"][..=self.scales(self.right).into()]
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
