//! B.DATR as it is encoded, and which of its fields reach an operation.

use once_cell::sync::Lazy;

use super::{Attributes, Catalogue, Comparison, Entry, Fields, Pad, Profile, illegal};
use crate::data::tile::{Conversion, Storage};
use crate::num::{DType, Rounding};
use crate::settings::StrayAttributes;
use crate::target::block_isa::Stop;

/// The fields of one B.DATR. Where PadValue and ByteId share their bits, both hold them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datr {
    pub conversion: Conversion,
    pub canon: bool,
    /// The DataType code.
    pub dtype: u8,
    pub pad: Pad,
    pub byte_id: u8,
    pub comparison: Comparison,
    pub rounding: Option<Rounding>,
    pub saturate: bool,
}

impl Datr {
    /// The DataType code that gives no type.
    pub const NO_TYPE: u8 = 31;

    /// The attributes that reach `entry` in a block whose BSTART has type `dtype`.
    pub(super) fn attributes(
        &self,
        catalogue: Catalogue,
        entry: &Entry,
        dtype: DType,
    ) -> Result<Attributes, Stop> {
        let taken = catalogue.fields(entry);
        if catalogue.stray_attributes() == StrayAttributes::Fault {
            self.refuse_others(taken, dtype, catalogue.profile)?;
        }
        let Conversion { from, to } = self.conversion;
        if (from.is_cube() || to.is_cube()) && self.dtype != Self::NO_TYPE {
            return Err(illegal(format_args!(
                "with Layout {}, B.DATR's DataType must be 31, not {}",
                self.conversion, self.dtype
            )));
        }
        let takes = |field| taken.contains(field);
        Ok(Attributes {
            present: true,
            conversion: if takes(Fields::LAYOUT) { self.conversion } else { Conversion::NORM },
            canon: takes(Fields::CANON) && self.canon,
            dtype: DType::from_code(self.dtype).filter(|_| takes(Fields::DATA_TYPE)),
            pad: if takes(Fields::PAD) { self.pad } else { Pad::Null },
            byte_id: if takes(Fields::BYTE_ID) { self.byte_id } else { 0 },
            comparison: self.comparison,
            rounding: self.rounding.filter(|_| takes(Fields::RMODE)),
            saturate: takes(Fields::SAT) && self.saturate,
        })
    }

    /// Faults if a field outside `taken` is set (`TileOperationDATRFieldsLegal`).
    fn refuse_others(&self, taken: Fields, dtype: DType, profile: &Profile) -> Result<(), Stop> {
        // Code 0 is FP64, but it is also what an unused field holds.
        let given_type = DType::from_code(self.dtype)
            .filter(|&given| given != DType::Fp64)
            .filter(|&given| !(profile.datr_may_repeat_type && given == dtype));
        let hint =
            if profile.stray_attributes_are_open { " (setting stray_attributes)" } else { "" };
        let refuse = |field, name: &str, value: &dyn std::fmt::Display| match field {
            true => {
                Err(illegal(format_args!("it takes no {name}, which B.DATR sets to {value}{hint}")))
            }
            false => Ok(()),
        };
        let lacks = |field| !taken.intersects(field);
        let converts = self.conversion != Conversion::NORM;
        refuse(converts && lacks(Fields::LAYOUT), "Layout", &self.conversion)?;
        refuse(self.canon && lacks(Fields::CANON), profile.canon_name, &1)?;
        if let Some(given) = given_type {
            refuse(lacks(Fields::DATA_TYPE), "DataType", &given)?;
        }
        if profile.pad_is_also_byte_id {
            let is_stray = lacks(Fields::PAD | Fields::BYTE_ID);
            refuse(self.pad != Pad::Zero && is_stray, "PadValue", &self.pad)?;
        } else {
            refuse(self.byte_id != 0 && lacks(Fields::BYTE_ID), "ByteId", &self.byte_id)?;
        }
        let compares = self.comparison != Comparison::Eq;
        refuse(compares && lacks(Fields::CMODE), "CMode", &self.comparison)?;
        if let Some(rounding) = self.rounding {
            refuse(lacks(Fields::RMODE), "RMode", &rounding)?;
        }
        refuse(self.saturate && lacks(Fields::SAT), "Sat", &1)
    }
}

/// The name of a conversion, such as `ND2NZ`, unless it is NORM.
pub(super) fn conversion_name(conversion: Conversion) -> Option<&'static str> {
    static NAMES: Lazy<Vec<Vec<String>>> = Lazy::new(|| {
        let name = |from, to| Conversion { from, to }.to_string();
        let all = || Storage::ALL.iter().copied();
        all().map(|from| all().map(|to| name(from, to)).collect()).collect()
    });
    let Conversion { from, to } = conversion;
    (conversion != Conversion::NORM).then(|| NAMES[from as usize][to as usize].as_str())
}
