//! What the bits of each target's sticky status mean.

use crate::Isa;

/// A bit or a field of the sticky status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatusField {
    pub mask: u64,
    pub name: &'static str,
    pub meaning: &'static str,
}

/// STATUS[23:16], which holds PC[9:2] of the latest exception.
pub const STATUS_PC_FIELD: u64 = 0xff << 16;

const fn field(mask: u64, name: &'static str, meaning: &'static str) -> StatusField {
    StatusField { mask, name, meaning }
}

/// The status of PTO and LinxISA.
const FLAGS: &[StatusField] = &[
    field(0x01, "NV", "invalid operation"),
    field(0x02, "DZ", "division by zero"),
    field(0x04, "OF", "overflow"),
    field(0x08, "UF", "underflow"),
    field(0x10, "NX", "inexact"),
];

/// Every bit and field of c220's STATUS that a source defines.
pub const STATUS_FIELDS: &[StatusField] = &[
    field(1 << 3, "STATUS[3]", "negative overflow"),
    field(1 << 4, "STATUS[4]", "unsigned overflow"),
    field(1 << 5, "STATUS[5]", "signed or float overflow"),
    field(1 << 6, "STATUS[6]", "underflow"),
    field(1 << 7, "STATUS[7]", "negative input to a conversion to unsigned"),
    field(0xf << 8, "STATUS[11:8]", "an exception of the matrix unit or of data movement"),
    field(1 << 13, "STATUS[13]", "NaN or infinity input to a scalar instruction"),
    field(1 << 14, "STATUS[14]", "NaN or infinity input to a vector instruction"),
    field(1 << 15, "STATUS[15]", "an exception of the matrix unit or of data movement"),
    field(STATUS_PC_FIELD, "STATUS[23:16]", "PC[9:2] of the latest exception"),
    field(1 << 60, "STATUS[60]", "INSERT field out of range"),
    field(1 << 61, "STATUS[61]", "an exception of the matrix unit or of data movement"),
];

/// The bits of c220's STATUS that a source defines.
pub const DEFINED: u64 = {
    let (mut mask, mut index) = (0, 0);
    while index < STATUS_FIELDS.len() {
        mask |= STATUS_FIELDS[index].mask;
        index += 1;
    }
    mask
};

#[doc(hidden)]
impl Isa {
    /// The fields of the sticky status.
    pub fn status_fields(self) -> &'static [StatusField] {
        match self {
            Self::Pto | Self::Linx => FLAGS,
            Self::C220 => STATUS_FIELDS,
        }
    }
}
