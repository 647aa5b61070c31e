//! The state of the open block, which the specification calls BARG.

crate::choice! {
    /// Where a block goes when it commits, in the order of `PTOv0BundleTransferCode`.
    pub enum Transfer {
        Fall = "fall", Direct = "direct", Cond = "cond", Call = "call", Ret = "ret", Ind = "ind",
        Icall = "icall",
    }
}

/// The kind of a block, as `PTOv0BundleKindCode` numbers it.
pub mod kind {
    pub const STANDARD: u64 = 0;
    pub const FLOATING: u64 = 1;
    pub const SYSTEM: u64 = 2;
    pub const TILE_ELEMENT: u64 = 5;
    pub const TILE_MEMORY: u64 = 6;
    pub const TILE_MATRIX: u64 = 7;
    pub const FRAME: u64 = 8;
}

// Bits 14:5 of the state are laid out as in EBARG0. No register shows those above.
pub const OPEN: u64 = 1 << 5;
pub const BODY: u64 = 1 << 6;
const KIND_SHIFT: u32 = 7;
const TRANSFER_SHIFT: u32 = 11;
pub const TAKEN: u64 = 1 << 14;
pub const VISIBLE: u64 = 0x7fe0;
pub const TARGET_SET: u64 = 1 << 16;
pub const CONDITION_SET: u64 = 1 << 17;
/// ACRC was the last instruction of the block.
pub const TERMINAL: u64 = 1 << 18;
pub const HAS_HINT: u64 = 1 << 19;
pub const HAS_CATR: u64 = 1 << 20;
pub const TRAPS_AFTER: u64 = 1 << 21;
/// B.CATR's atomic, aq, rl, far and DR, from here upwards.
pub const ATTRIBUTES_SHIFT: u32 = 22;
pub const REDUCES: u64 = 1 << 26;
/// A LinxISA block that names code to run if it faults.
pub const HAS_FIXUP: u64 = 1 << 27;
/// An indirect block whose SETC.TGT is still to come.
pub const LACKS_TARGET: u64 = 1 << 28;
pub const HIDDEN: u64 = 0x1fff_0000;

/// All zero when no block is open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Barg {
    pub state: u64,
    /// The address of the block start.
    pub bpc: u64,
    /// Where the block goes if it is taken.
    pub bpcn: u64,
}

impl Barg {
    pub fn open(pc: u64, kind: u64, transfer: Transfer, target: u64) -> Self {
        let state = OPEN | kind << KIND_SHIFT;
        if kind == kind::SYSTEM {
            return Self { state, bpc: pc, bpcn: 0 };
        }
        let taken = if transfer == Transfer::Cond { 0 } else { TAKEN };
        Self { state: state | (transfer as u64) << TRANSFER_SHIFT | taken, bpc: pc, bpcn: target }
    }

    /// Whether any of `bits` is set.
    #[inline]
    pub fn is(&self, bits: u64) -> bool {
        self.state & bits != 0
    }

    #[inline]
    pub fn kind(&self) -> u64 {
        self.state >> KIND_SHIFT & 0xf
    }

    /// `None` for the reserved code.
    #[inline]
    pub fn transfer(&self) -> Option<Transfer> {
        Transfer::ALL.get((self.state >> TRANSFER_SHIFT & 7) as usize).copied()
    }

    /// Whether header commands may still come.
    pub fn in_header(&self) -> bool {
        self.state & (OPEN | BODY) == OPEN
    }

    /// Whether it is an open block of a kind that can branch.
    #[inline]
    pub fn has_target(&self) -> bool {
        self.is(OPEN) && self.kind() <= kind::FLOATING
    }

    /// `BARGSelectsBPCN`.
    #[inline]
    pub fn jumps(&self) -> bool {
        match self.transfer() {
            None | Some(Transfer::Fall) => false,
            Some(Transfer::Cond) => self.is(TAKEN),
            Some(_) => true,
        }
    }

    /// `BARGCommitPC`.
    #[inline]
    pub fn next_pc(&self, continuation: u64) -> u64 {
        if self.jumps() { self.bpcn } else { continuation }
    }

    /// `PackCurrentBARGControlWord`, which LSRGET reads.
    pub fn control_word(&self) -> u64 {
        let branch = if self.has_target() { self.state >> TRANSFER_SHIFT & 0xf } else { 0 };
        self.kind() | branch << 4 | (self.state >> ATTRIBUTES_SHIFT & 0x1f) << 8
    }

    /// Where the machine is, for a message.
    pub fn describe(&self) -> String {
        let name = match self.kind() {
            _ if !self.is(OPEN) => return "no block is open".into(),
            kind::STANDARD => "STD",
            kind::FLOATING => "FP",
            kind::SYSTEM => "SYS",
            _ => "tile",
        };
        let transfer = self.transfer().filter(|_| self.has_target());
        let transfer =
            transfer.map_or(String::new(), |it| format!(" {}", it.name().to_uppercase()));
        let part = if self.is(BODY) { "body" } else { "header" };
        format!("this is the {part} of the {name}{transfer} block at {:#x}", self.bpc)
    }
}
