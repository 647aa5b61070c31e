//! The layouts that the specifications name, and the conversions of B.DATR's Layout field.

use std::fmt;
use std::str::FromStr;

use super::{Layout, Order};
use crate::Error;
use crate::base::text;
use crate::data::tile::Shape;
use crate::num::DType;

crate::choice! {
    /// A named order of storage. Its fractals depend on the revision and the element type.
    pub enum Storage {
        Nd = "ND", Dn = "DN", Zz = "ZZ", Zn = "ZN", Nz = "NZ", Nn = "NN",
        M32 = "M32", M16 = "M16", N8 = "N8",
    }
}

/// An ordinary fractal is 16 lines of this many bits.
const LINE_BITS: u32 = 256;
/// The size of a PTO CUBE cell.
const CELL_BITS: u32 = 1024;

impl Storage {
    /// This order with fractals of `height` × `width` elements. ND and DN have none.
    pub fn fractals(self, height: u32, width: u32) -> Layout {
        use Order::{Columns, Rows};
        let (outer, inner) = match self {
            Self::Nd => return Layout::RowMajor,
            Self::Dn => return Layout::ColumnMajor,
            Self::Zz => (Rows, Rows),
            Self::Zn => (Rows, Columns),
            Self::Nz | Self::M32 | Self::M16 => (Columns, Rows),
            Self::Nn | Self::N8 => (Columns, Columns),
        };
        Layout::Fractal { outer, inner, height, width }
    }

    /// LinxISA's layout for elements of `dtype`. MX scales have small ZZ and NN fractals.
    pub fn linx(self, dtype: DType) -> Layout {
        let scale = dtype == DType::E8M0 && matches!(self, Self::Zz | Self::Nn);
        let line = if scale { 2 } else { LINE_BITS / dtype.bits() };
        match self {
            Self::Zn | Self::Nn => self.fractals(line, 16),
            _ => self.fractals(16, line),
        }
    }

    /// PTO's layout for elements of `dtype` (`TileLinearIndex`, `TileCubePayloadIndex`).
    /// Unlike LinxISA's, its ZN fractals have 16 rows.
    pub fn pto(self, dtype: DType) -> Layout {
        let cell = CELL_BITS / dtype.bits();
        match self {
            Self::M16 if dtype.bits() == 4 => Layout::Interleaved,
            Self::M16 => self.fractals(16, cell / 16),
            // No cell holds 32 rows of a 64-bit type; `Shape::cube` refuses those.
            Self::M32 => self.fractals(32, cell.div_ceil(32)),
            Self::N8 => self.fractals(cell / 8, 8),
            _ => self.fractals(16, LINE_BITS / dtype.bits()),
        }
    }

    /// Whether this is one of PTO's layouts for matrix operands.
    pub fn is_cube(self) -> bool {
        matches!(self, Self::M32 | Self::M16 | Self::N8)
    }

    /// Whether those layouts can hold elements of `dtype`.
    pub fn cube_holds(dtype: DType) -> bool {
        dtype != DType::HiF4X2 && dtype.bits() < 64
    }
}

impl Shape {
    /// PTO's name for this shape's layout.
    pub fn pto_storage(&self) -> Option<Storage> {
        Storage::ALL.iter().copied().find(|storage| storage.pto(self.dtype) == self.layout)
    }

    /// Whether this is a PTO tile in a CUBE layout.
    pub fn is_cube(&self) -> bool {
        self.pto_storage().is_some_and(Storage::is_cube)
    }

    /// The shape of a PTO tile of `capacity` bytes in a CUBE layout, or the rule that it breaks
    /// (`TileCubeDescriptorShapeLegal`).
    pub fn cube(
        storage: Storage,
        dtype: DType,
        valid_rows: u32,
        valid_cols: u32,
        capacity: usize,
    ) -> Result<Self, String> {
        if !Storage::cube_holds(dtype) {
            return Err(format!("the CUBE_{storage} layout cannot hold {dtype}"));
        }
        if ![valid_rows, valid_cols].iter().all(|side| (1..=0xffff).contains(side)) {
            return Err(format!(
                "a CUBE_{storage} tile has 1 to 65535 rows and columns, not {valid_rows}x{valid_cols}"
            ));
        }
        let shape = Self::holding(dtype, storage.pto(dtype), valid_rows, valid_cols);
        let (height, _) = shape.layout.fractal();
        if storage != Storage::N8 && valid_rows > height {
            return Err(format!(
                "a CUBE_{storage} tile has at most {height} rows, not {valid_rows}"
            ));
        }
        shape.check(capacity).map(|()| shape)
    }
}

/// A value of B.DATR's Layout field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub from: Storage,
    pub to: Storage,
}

impl Conversion {
    /// Code 0, which converts nothing.
    pub const NORM: Self = Self { from: Storage::Nd, to: Storage::Nd };

    /// LinxISA's meaning of a code, unless it is reserved.
    pub fn linx(code: u8) -> Option<Self> {
        use Storage::*;
        // Each source has five codes, one for each other order.
        let (from, first) = match code {
            0 => return Some(Self::NORM),
            1..=5 => (Nd, 1),
            6..=10 => (Dn, 6),
            11..=15 => (Zz, 11),
            17..=21 => (Zn, 17),
            22..=26 => (Nn, 22),
            27..=31 => (Nz, 27),
            _ => return None,
        };
        let mut others = [Nd, Dn, Zz, Zn, Nz, Nn].into_iter().filter(|&to| to != from);
        others.nth(usize::from(code - first)).map(|to| Self { from, to })
    }

    /// PTO's meaning of a code, unless it is reserved. It drops ZZ and NN, and adds CUBE layouts.
    pub fn pto(code: u8) -> Option<Self> {
        use Storage::*;
        let cube = |first: u8| [M32, M16, N8][usize::from(code - first)];
        match code {
            21..=23 => Some(Self { from: Nd, to: cube(21) }),
            24..=26 => Some(Self { from: cube(24), to: Nd }),
            _ => Self::linx(code).filter(|Self { from, to }| {
                ![from, to].iter().any(|storage| matches!(storage, Zz | Nn))
            }),
        }
    }
}

impl fmt::Display for Conversion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::NORM => formatter.write_str("NORM"),
            Self { from, to } => write!(formatter, "{from}2{to}"),
        }
    }
}

impl FromStr for Conversion {
    type Err = Error;

    /// Reads the name of a conversion of either revision.
    fn from_str(name: &str) -> Result<Self, Error> {
        let mut all = (0..32).flat_map(|code| [Self::linx(code), Self::pto(code)]).flatten();
        all.find(|conversion| text::same_name(&conversion.to_string(), name)).ok_or_else(|| {
            Error::usage(format_args!(
                "{} is not a layout conversion, such as NORM, ND2NZ or ND2M16",
                text::quoted(name)
            ))
        })
    }
}
