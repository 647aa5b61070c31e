//! The fields of instruction words, and where their bits lie.

macro_rules! fields {
    ($($name:ident)*) => {
        /// A field, named as in the specification. Every immediate and system register number
        /// is `Imm`, and `Operation` is a tile block's Mode and Function together. The `Lane` fields
        /// are the [registers of a vector body](super::body).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field { $($name),* }

        impl Field {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub(super) fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($name) => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

fields! {
    Imm Shamt Imml Imms Immr ReturnOffset Ignored
    SrcL SrcR SrcD SrcD1 SrcA SrcP SrcZero SrcRType SrcType DstType RegDst RegDst0 RegDst1
    Aq Rl Far CacheLevel Pred Succ
    BrType Mode Operation Dr Trap Atomic Temperature Likely Valid TraceEnd
    RegSrc RegSrc0 RegSrc1 RegSrc2 LoopNest DataType Layout Pad Canon ByteId CMode RMode Sat
    SrcTile0 SrcTile1 Reuse0 Reuse1 Last SizeCode PEMode DstTile SharedId DepSrc DepDst
    PreQuantMode ReluMode GroupNCode RowMaxEn GroupMaxEn RowMaxInit MaxAbsEn TransA TransB
    Begin End QueueE QueueH QueueI QueueR QueueS BlockId
    LaneDst LaneL LaneR LaneA Local Bridge Lc0 Packing Reduce
}

/// A run of bits in a word. An absent field has width 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Piece {
    pub lsb: u8,
    pub width: u8,
}

impl Piece {
    #[inline]
    pub fn read(self, word: u64) -> u64 {
        word >> self.lsb & ((1 << self.width) - 1)
    }

    /// The low bits of `value`, in place.
    pub fn place(self, value: u64) -> u64 {
        (value & ((1 << self.width) - 1)) << self.lsb
    }
}

/// Where a field lies. Only `Imm` has more than two pieces, a sign or implied zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    /// Most significant first.
    pub pieces: [Piece; 4],
    /// The number of zero bits below the last piece.
    pub zeros: u8,
    /// The bits of the value, `zeros` included.
    pub width: u8,
    pub signed: bool,
}

impl Place {
    #[inline]
    pub fn read(self, word: u64) -> u64 {
        let joined = self.pieces.iter().fold(0, |high, low| high << low.width | low.read(word));
        let sign = (u64::from(self.signed) << self.width) >> 1;
        (joined << self.zeros ^ sign).wrapping_sub(sign)
    }

    /// The bits of a word that give the field this value, cut to its width.
    pub fn place(self, value: u64) -> u64 {
        let step = |(word, rest): (u64, u64), piece: &Piece| {
            (word | piece.place(rest), rest >> piece.width)
        };
        self.pieces.iter().rev().fold((0, value >> self.zeros), step).0
    }
}
