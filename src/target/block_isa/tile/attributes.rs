//! The fields of B.DATR and B.FPATR, and what a block that lacks B.DATR gets.

use crate::data::tile::Conversion;
use crate::num::{DType, Rounding};

crate::choice! {
    /// What fills a destination outside its valid region, in the order of the PadValue codes.
    pub enum Pad { Zero = "Zero", Max = "Max", Min = "Min", Null = "Null" }
}

crate::choice! {
    /// A comparison, in the order of the CMode codes.
    pub enum Comparison { Eq = "EQ", Ne = "NE", Lt = "LT", Gt = "GT", Le = "LE", Ge = "GE" }
}

bitflags::bitflags! {
    /// A set of B.DATR's fields.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Fields: u8 {
        const LAYOUT = 1;
        const CANON = 1 << 1;
        const DATA_TYPE = 1 << 2;
        const PAD = 1 << 3;
        const BYTE_ID = 1 << 4;
        const CMODE = 1 << 5;
        const RMODE = 1 << 6;
        const SAT = 1 << 7;
    }
}

/// A block's B.DATR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attributes {
    /// Whether the block has the instruction at all.
    pub present: bool,
    pub conversion: Conversion,
    pub canon: bool,
    /// The result's type, unless the field is 31 or the operation does not take it.
    pub dtype: Option<DType>,
    /// Null if the operation does not take it.
    pub pad: Pad,
    pub byte_id: u8,
    pub comparison: Comparison,
    /// The mode, unless the field leaves it to the operation.
    pub rounding: Option<Rounding>,
    pub saturate: bool,
}

impl Attributes {
    /// The attributes of a block that has no B.DATR.
    pub const ABSENT: Self = Self {
        present: false,
        conversion: Conversion::NORM,
        canon: false,
        dtype: None,
        pad: Pad::Null,
        byte_id: 0,
        comparison: Comparison::Eq,
        rounding: None,
        saturate: false,
    };
}

/// A block's B.FPATR. The header has checked it (`BundleFPATRFieldsLegal`).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FixedPoint {
    pub pre_quant_mode: u8,
    pub relu_mode: u8,
    pub group_n_code: u8,
    pub row_max: bool,
    pub group_max: bool,
    pub row_max_init: bool,
    pub max_abs: bool,
    pub transpose_a: bool,
    pub transpose_b: bool,
}

impl FixedPoint {
    /// Whether D is the sums as they are.
    pub fn keeps_sums(&self) -> bool {
        self.pre_quant_mode == 0 && self.relu_mode == 0
    }

    /// The rule that the fields break together, if any (`BundleFPATRFieldsLegal`).
    pub(super) fn check(&self) -> Result<(), String> {
        if self.row_max_init && !self.row_max {
            Err("RowMaxInit is set without RowMaxEn".into())
        } else if self.group_max != (self.group_n_code != 0) {
            let enabled = u8::from(self.group_max);
            let code = self.group_n_code;
            Err(format!("GroupMaxEn is {enabled} and GroupNCode {code}: both or neither must be 0"))
        } else if self.max_abs && !self.row_max && !self.group_max {
            Err("MaxAbsEn is set without RowMaxEn or GroupMaxEn".into())
        } else {
            Ok(())
        }
    }
}
