//! The settings of tile blocks.

use crate::base::setting::Value;
use crate::data::record::PE_COUNT;
use crate::num::Rounding;
use crate::{Error, Result};

crate::choice! {
    /// Which of a block's writes to one address is left in memory.
    pub enum StoreOrder { Any = "any", Last = "last", First = "first" }
}

crate::choice! {
    /// How the remainder of two floats is computed.
    pub enum FloatRemainder { Exact = "exact", Stepwise = "stepwise" }
}

crate::group! {
    /// The open points of tile blocks in both revisions.
    pub struct TileChoices {
        /// Which write wins where lanes of a scatter, or rows of a TSTORE, share an address: the
        /// `last` or `first` in row order. The specifications define no order, so with `any` the
        /// bits in which the writes differ are don't-cares.
        store_order: StoreOrder = StoreOrder::Any,
        /// Whether TREM and TFMOD on floats round the `exact` remainder once, as C's fmod and
        /// Python's % do, or round each step of a - whole(a / b) * b. Neither revision says.
        float_remainder: FloatRemainder = FloatRemainder::Exact,
    }
}

crate::choice! {
    /// Whose list of an operation's types holds.
    pub enum TypeLists { Contract = "contract", Asl = "asl" }
}

crate::choice! {
    /// Which registers a PE other than the first reads for an operation on local tiles.
    pub enum PeRegisters { Common = "common", Private = "private" }
}

crate::choice! {
    /// Whose status the flags of a PE reach.
    pub enum PeFlags { Own = "own", Shared = "shared" }
}

crate::choice! {
    /// What becomes of a B.IOR that names no register, in a block that takes none.
    pub enum EmptyIor { Accept = "accept", Fault = "fault" }
}

/// A number of PEs, from 1 to 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PeCount(u8);

impl PeCount {
    #[inline]
    pub fn count(self) -> usize {
        self.0.into()
    }
}

impl Value for PeCount {
    const NAMES: &'static [&'static str] = &[];

    fn parse(text: &str) -> Result<Self> {
        match u64::parse(text)? {
            count if (1..=PE_COUNT as u64).contains(&count) => Ok(Self(count as u8)),
            count => Err(Error::usage(format_args!("a core has 1 to {PE_COUNT} PEs, not {count}"))),
        }
    }

    fn show(&self) -> String {
        self.0.to_string()
    }
}

crate::group! {
    /// The open points of PTO's tile blocks.
    pub struct PtoTileChoices {
        /// The bytes that local and shared tiles may take, counting a tile once for each PE that
        /// holds it; 0 for no limit. The default is the reset value of TILE_CAPACITY.
        tile_capacity: u64 = 256 << 10,
        /// Which types an operation accepts. The written contract gives TADD 9 and the ASL 16, and
        /// so on for most operations. The contract ranks higher.
        tile_types: TypeLists = TypeLists::Contract,
        /// What an all-zero B.IOR does in a block that takes no scalar. The ASL and B.IOR's contract
        /// accept it, and the contracts of TADD and its like do not.
        empty_ior: EmptyIor = EmptyIor::Accept,
        /// How many PEs, from PE 0, are each an instruction stream of their own. With 1, one stream
        /// drives all four, as in the ASL.
        streams: PeCount = PeCount(1),
        /// How many PEs, from PE 0, have their data reported while one stream drives all four. With
        /// 1 it is the first PE of each block, and a shared tile is reported whole.
        pes: PeCount = PeCount(1),
        /// Whether PEs 1 to 3, driven by one stream, read a scalar for a local tile from PE 0 unless
        /// the bench has given them different values (`common`), or always from their own registers,
        /// which no instruction writes. The ASL runs such blocks on PE 0 alone.
        pe_registers: PeRegisters = PeRegisters::Common,
        /// Whether each PE that one stream drives has its `own` flags, so that the status is PE 0's,
        /// or all raise theirs in one `shared` status. The ASL raises those of one PE.
        pe_flags: PeFlags = PeFlags::Own,
    }
}

crate::choice! {
    /// What becomes of a field of B.DATR that an operation's page does not list.
    pub enum StrayAttributes { Fault = "fault", Ignore = "ignore", Apply = "apply" }
}

crate::choice! {
    /// The results that saturate although Sat is clear.
    pub enum ImplicitSaturation {
        None = "none", Integers = "integers", SmallFloats = "small_floats", All = "all",
    }
}

crate::choice! {
    /// The values of Max and Min padding in a type that has infinities.
    pub enum PadExtremes { Finite = "finite", Infinite = "infinite" }
}

crate::choice! {
    /// Which side of a tile gives an omitted stride.
    pub enum DefaultStride { Valid = "valid", Physical = "physical" }
}

crate::choice! {
    /// The layouts of TLOAD and TSTORE.
    pub enum TransferLayouts { Listed = "listed", Any = "any" }
}

crate::choice! {
    /// The type of an offset tile.
    pub enum GatherOffsets { Producer = "producer", U16 = "u16" }
}

crate::choice! {
    /// What a mask tile holds for each lane.
    pub enum SelectMask { Bits = "bits", Elements = "elements" }
}

crate::choice! {
    /// A half of a byte.
    pub enum Nibble { Low = "low", High = "high" }
}

crate::choice! {
    /// What an integer division by zero does.
    pub enum ZeroDivisor { Fault = "fault", Unknown = "unknown" }
}

crate::group! {
    /// The open points of LinxISA's tile blocks.
    pub struct LinxTileChoices {
        /// The bytes that live tiles may take, ACC aside; 0 for no limit. The manual gives a
        /// thread 512 KiB.
        live_tile_bytes: u64 = 512 << 10,
        /// What a block does with a field of B.DATR that its operation's page does not list. The
        /// manual is silent, and PTO 0.58.3 faults. `apply` is `ignore`, but RMode and Sat govern
        /// lane arithmetic, as the B.DATR page ties them to TCVT only "usually".
        stray_attributes: StrayAttributes = StrayAttributes::Fault,
        /// What RMode NONE means, unless a float becomes an integer. The B.DATR page leaves it to
        /// the implementation; the default is PTO 0.58.3's.
        default_rounding: Rounding = Rounding::Rne,
        /// What RMode NONE means where a float becomes an integer. The default is PTO 0.58.3's.
        default_integer_rounding: Rounding = Rounding::Rtz,
        /// The conversions that saturate with Sat clear, by result type; `small_floats` have 8 bits
        /// or fewer. The B.DATR page lets hardware choose such types, and gives none as the default.
        implicit_saturation: ImplicitSaturation = ImplicitSaturation::None,
        /// Whether Max and Min padding are infinities in types that have them. The manual says the
        /// type's largest and smallest value; PTO 0.58.3 takes the finite ones.
        pad_extremes: PadExtremes = PadExtremes::Finite,
        /// Whether an omitted stride of TLOAD or TSTORE spans a `valid` row or a `physical` one.
        /// The manual says that the data is then contiguous; PTO 0.58.3 takes the physical row.
        default_stride: DefaultStride = DefaultStride::Valid,
        /// Whether TLOAD and TSTORE take only the layouts that their pages show, or `any` whose
        /// memory side is ND or DN.
        transfer_layouts: TransferLayouts = TransferLayouts::Listed,
        /// The type and row length of the offsets of MGATHER and MSCATTER. The manual demands
        /// packed `u16`, but compiled code also uses 32 bits and no field says which, so `producer`
        /// takes both from the block that wrote the tile.
        gather_offsets: GatherOffsets = GatherOffsets::Producer,
        /// Whether the mask of TSEL and TSELS has one bit a lane, as TCMP writes it, or one element
        /// of the data's type, true unless zero, as the constraints on TSEL's page have it.
        select_mask: SelectMask = SelectMask::Bits,
        /// Where TCVT keeps the first of a pair of 4-bit elements. The manual leaves it to the
        /// hardware; PTO 0.58.3 and the vendor's library use the low half.
        first_nibble: Nibble = Nibble::Low,
        /// Whether a zero divisor in an integer lane faults the block, as in PTO 0.58.3, or makes
        /// that lane a don't-care.
        zero_divisor: ZeroDivisor = ZeroDivisor::Fault,
    }
}
