//! The open points of scalar and block execution in PTO and LinxISA.

crate::choice! {
    /// Whether a core retires the block start that follows a taken branch.
    pub enum TakenBoundary { Retired = "retired", Skipped = "skipped" }
}

crate::choice! {
    /// Where a negated fused operation changes its sign.
    pub enum Negated { Result = "result", Operands = "operands" }
}

crate::group! {
    /// The open points of scalar and block execution.
    pub struct CoreChoices {
        /// A block ends at the next block start, which a taken branch then jumps over. `retired`:
        /// that word is a step of its own, whose next pc is the target. `skipped`: the block's last
        /// instruction jumps, for which the program must be loaded. The specification commits at
        /// the block start, and does not say whether that word retires.
        taken_boundary: TakenBoundary = TakenBoundary::Retired,
        /// Whether MCOPY, MSET and the frame instructions first commit an open block that jumps or
        /// has a tile operation. Compiled code falls into them with no BSTOP, and MCOPY's contract
        /// calls it a block of its own. The ASL leaves the block open.
        template_commits: bool = true,
        /// What FNMADD and FNMSUB negate: the rounded `result`, or the `operands` of the sum. They
        /// differ in the sign of an exact zero and under directed rounding. The contracts say "the
        /// negation of one fused operation", and the ASL has no real arithmetic here.
        fnmadd_negates: Negated = Negated::Result,
        /// The address at which data memory ends: an access past it is Fault_DataPage. The size is
        /// left to the implementation, so 0, the default, stands for all 64 bits.
        memory_size: u64 = 0,
    }
}

crate::choice! {
    /// What the two immediates of HL.BFI count.
    pub enum InsertUnit { Bytes = "bytes", Bits = "bits" }
}

crate::choice! {
    /// The format of an 8-bit scalar float.
    pub enum ScalarFp8 { E4M3 = "E4M3", E5M2 = "E5M2" }
}

crate::choice! {
    /// The half of a register in which HL.LUI puts its immediate.
    pub enum Half { High = "high", Low = "low" }
}

crate::choice! {
    /// Whose numbers the traps have.
    pub enum TrapNumbers { Pto = "pto", Manual = "manual" }
}

crate::group! {
    /// The open points of LinxISA's scalar instructions.
    pub struct LinxCoreChoices {
        /// What the start and length of HL.BFI count. The manual says bits, but the compiler
        /// doubles a 32-bit constant with `4, 4`, which works only in bytes.
        bfi_unit: InsertUnit = InsertUnit::Bytes,
        /// Where HL.LUI puts its 32 bits: in the `high` half, as the manual and PTO say, or in the
        /// `low` half and sign-extended, as in upstream's QEMU and LinxCore traces.
        hl_lui: Half = Half::High,
        /// The format of the scalar type `fb`, which the instruction pages call only FP8. E4M3 is
        /// the first of the two that B.DATR lists.
        scalar_fp8: ScalarFp8 = ScalarFp8::E4M3,
        /// Whether FNE and FNES are true when an operand is a NaN. The manual writes only `!=`, and
        /// in PTO they are false.
        fne_of_nan: bool = false,
        /// The numbers of the traps: those of `pto`, or the table on the `manual`'s TRAPNO page.
        /// Upstream's machine-readable register list has PTO's, as has the rest of the model's trap
        /// handling.
        trap_numbers: TrapNumbers = TrapNumbers::Pto,
    }
}

crate::group! {
    /// What surrounds a core of any target.
    pub struct SystemChoices {
        /// Whether a DMA engine or another core writes memory while the program runs. The checker
        /// then waits for each load, which may see any value that memory held while it was in flight.
        other_masters: bool = false,
    }
}
