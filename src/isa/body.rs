//! The register operands of a vector body. Each has ten bits: a type in 9:7, and a number in 6:0.

use std::fmt;

use super::Field;

/// The bits of an operand that hold the register's number.
pub const NUMBER_BITS: u32 = 7;
/// The fields of the left, right and third sources.
pub const SOURCE_FIELDS: [Field; 3] = [Field::LaneL, Field::LaneR, Field::LaneA];
/// The codes of B.IOT's DstTile for a body's stack, and for no destination.
pub const STACK: u64 = 5;
pub const NO_DESTINATION: u64 = 7;
const QUEUES: [char; 4] = ['t', 'u', 'm', 'n'];

/// A register that an instruction of a body can read. A distance counts from 0, the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// `vt#1` to `vn#4`.
    Vector {
        queue: u8,
        distance: u8,
        reuse: bool,
    },
    /// `t#1` to `u#4`.
    Scalar {
        queue: u8,
        distance: u8,
    },
    /// `ri0` to `ri11`, the sources of B.IOR.
    Input(u8),
    /// `lc0` to `lc2`, the lane's place in the block.
    Counter(u8),
    /// `lb0` to `lb2`, the block's dimensions.
    Bound(u8),
    /// The base address of a tile: the sources `ta` to `th`, then the results `to` to `to3`.
    Tile(u8),
    Predicate,
    Zero,
}

impl Source {
    /// The register of an operand, unless its number is reserved.
    pub fn of(operand: u64) -> Option<Self> {
        let number = operand as u8 % (1 << NUMBER_BITS);
        Some(match number {
            0..32 | 96.. if number & 4 == 0 => {
                Self::Vector { queue: number / 8 % 4, distance: number % 4, reuse: number >= 96 }
            }
            32..44 => Self::Input(number - 32),
            56..64 => Self::Scalar { queue: number / 4 % 2, distance: number % 4 },
            64 | 68 | 72 => Self::Counter((number - 64) / 4),
            65 | 69 | 73 => Self::Bound((number - 64) / 4),
            80..92 => Self::Tile(number - 80),
            92 => Self::Predicate,
            95 => Self::Zero,
            _ => return None,
        })
    }

    /// Whether it is always read whole, and so is written without a type.
    pub fn is_untyped(self) -> bool {
        matches!(self, Self::Tile(_) | Self::Predicate)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Vector { queue, distance, reuse } => {
                let suffix = if reuse { ".reuse" } else { "" };
                write!(f, "v{}#{}{suffix}", QUEUES[usize::from(queue)], distance + 1)
            }
            Self::Scalar { queue, distance } => {
                write!(f, "{}#{}", QUEUES[usize::from(queue)], distance + 1)
            }
            Self::Input(index) => write!(f, "ri{index}"),
            Self::Counter(axis) => write!(f, "lc{axis}"),
            Self::Bound(axis) => write!(f, "lb{axis}"),
            Self::Tile(index @ ..8) => write!(f, "t{}", char::from(b'a' + index)),
            Self::Tile(8) => f.write_str("to"),
            Self::Tile(index) => write!(f, "to{}", index - 8),
            Self::Predicate => f.write_str("p"),
            Self::Zero => f.write_str("zero"),
        }
    }
}

/// A register that an instruction of a body can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// `vt`, `vu`, `vm` or `vn`.
    Vector(u8),
    /// `t` or `u`.
    Scalar(u8),
    /// `ro0` to `ro3`, the destinations of B.IOR.
    Output(u8),
    Predicate,
}

impl Destination {
    /// The register of an operand, unless its number is reserved.
    pub fn of(operand: u64) -> Option<Self> {
        Some(match operand as u8 % (1 << NUMBER_BITS) {
            queue @ 0..4 => Self::Vector(queue),
            number @ 32..36 => Self::Output(number - 32),
            number @ (62 | 63) => Self::Scalar(63 - number),
            92 => Self::Predicate,
            _ => return None,
        })
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Vector(queue) => write!(f, "v{}", QUEUES[usize::from(queue)]),
            Self::Scalar(queue) => write!(f, "{}", QUEUES[usize::from(queue)]),
            Self::Output(index) => write!(f, "ro{index}"),
            Self::Predicate => f.write_str("p"),
        }
    }
}

/// The width in bits of an operand's type, whatever its role.
pub fn width(operand: u64) -> u32 {
    64 >> (operand >> NUMBER_BITS & 3)
}

/// Whether the type of an integer source is signed.
pub fn is_signed(operand: u64) -> bool {
    operand >> NUMBER_BITS & 4 != 0
}

/// What a register field of a form may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Integer,
    Float,
    /// Whether it may be a vector queue; `t`, `u` or an output; and `p`.
    Destination {
        vector: bool,
        scalar: bool,
        predicate: bool,
    },
}

impl Role {
    /// The role that the table gives a field: in a `V.` form, and in its `L.` twin. No bit tells
    /// the two apart, only the destination.
    pub(super) fn named(name: &str) -> Option<[Self; 2]> {
        let lanes = |predicate| Self::Destination { vector: true, scalar: false, predicate };
        let once = |predicate| Self::Destination { vector: false, scalar: true, predicate };
        Some(match name {
            "integer" => [Self::Integer; 2],
            "float" => [Self::Float; 2],
            "destination" => [lanes(false), once(true)],
            "comparison" => [lanes(true), once(false)],
            "reduction" => [once(false); 2],
            _ => return None,
        })
    }

    /// The suffix of each type. A reserved one has none.
    pub(super) fn types(self) -> [&'static str; 8] {
        match self {
            Self::Integer => [".ud", ".uw", ".uh", ".ub", ".sd", ".sw", ".sh", ".sb"],
            Self::Float => [".fd", ".fs", ".fh", ".fb", "", "", ".bf", ".flb"],
            Self::Destination { .. } => [".d", ".w", ".h", ".b", "", "", "", ""],
        }
    }

    pub(super) fn allows(self, operand: u64) -> bool {
        let has_register = match self {
            Self::Integer | Self::Float => Source::of(operand).is_some(),
            Self::Destination { vector, scalar, predicate } => match Destination::of(operand) {
                Some(Destination::Vector(_)) => vector,
                Some(Destination::Predicate) => predicate,
                other => scalar && other.is_some(),
            },
        };
        has_register && !self.types()[(operand >> NUMBER_BITS) as usize].is_empty()
    }
}
