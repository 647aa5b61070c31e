//! The open points of LinxISA's vector blocks, and the limits on a body.

use super::{Half, ScalarFp8};

crate::choice! {
    /// Whether something that the manual forbids, or leaves open, is carried out.
    pub enum Permission { Allow = "allow", Fault = "fault" }
}

crate::choice! {
    /// Where zeros enter in a logical right shift.
    pub enum ShiftWidth { Source = "source", Register = "register" }
}

crate::choice! {
    /// One of the two data operands of a select.
    pub enum Arm { Left = "left", Right = "right" }
}

crate::choice! {
    /// What an instruction gives a lane that the predicate has switched off.
    pub enum InactiveLanes { Computed = "computed", Zero = "zero" }
}

crate::choice! {
    /// What the `lc0` of an address counts when it points into the stack.
    pub enum StackIndex { Lane = "lane", Lc0 = "lc0" }
}

crate::choice! {
    /// How a store runs if nothing in it differs between lanes.
    pub enum UniformStore { Once = "once", Lanes = "lanes" }
}

crate::choice! {
    /// The range to which Sat clamps an integer sum.
    pub enum SumRange { Source = "source", Signed = "signed", Unsigned = "unsigned" }
}

crate::choice! {
    /// What becomes of a lane whose address is a don't-care.
    pub enum UnknownAddress { Unknown = "unknown", Stop = "stop" }
}

crate::choice! {
    /// The sign of a float.
    pub enum Sign { Negative = "negative", Positive = "positive" }
}

crate::group! {
    /// The open points of LinxISA's vector blocks.
    pub struct VectorChoices {
        /// The most instructions that one group of a vector block may run. A body that passes it is
        /// taken never to end. The longest group in upstream's programs runs about 3 million.
        vector_group_steps: u64 = 1 << 24,
        /// The most instructions that all groups of one vector block may run together.
        vector_block_steps: u64 = 1 << 32,
        /// Whether the body of a VPAR or VSEQ block may reach memory. The manual keeps that to MPAR
        /// and MSEQ, but compiled code does it, and upstream's model allows it.
        vector_memory: Permission = Permission::Allow,
        /// Whether a body may store to a source tile. The block then sees its own stores, and they
        /// are lost when it ends. The manual faults, but compiled code uses sources as scratch.
        vector_source_stores: Permission = Permission::Allow,
        /// What a `.local` access outside the block's tiles does. The manual faults. If it is
        /// allowed, a store is dropped and a load gives don't-cares.
        vector_outside_tiles: Permission = Permission::Fault,
        /// What MGATHER does with an offset that a vector block left undefined: the element is
        /// `unknown` and its load is left out, or the run must `stop`. The manual does not say, and
        /// compiled code gathers through such offsets.
        vector_undefined_offsets: UnknownAddress = UnknownAddress::Unknown,
        /// Whether a body's access may be misaligned. The manual leaves it to the implementation.
        vector_misaligned: Permission = Permission::Allow,
        /// Whether a body may read a register that is released, was written with another width, or
        /// was never written, which gives don't-cares. The manual faults, and upstream's model
        /// checks nothing.
        vector_stale_registers: Permission = Permission::Fault,
        /// What an address such as `[to1, lc0<<3, 0]` adds in the stack: the number of the `lane`
        /// in its group, or `lc0` as the manual says. Each group has a stack of its own, and
        /// compiled code spills to 512-byte slots although lc0 reaches thousands.
        vector_stack_index: StackIndex = StackIndex::Lane,
        /// The bytes that the stacks of all groups of a block may take together; 0 for no limit.
        /// The manual gives 512 KiB.
        vector_stack_bytes: u64 = 512 << 10,
        /// Where zeros enter in SRL of a signed type: at the width of the `source`, as in
        /// upstream's model and as compiled code needs, or at the 64 bits of the extended
        /// `register`, as in the manual's pseudo-code.
        vector_shift_width: ShiftWidth = ShiftWidth::Source,
        /// The operand that CSEL and PSEL take where the condition holds. The manual and compiled
        /// code say `left`; later versions of upstream's model take `right`.
        vector_select: Arm = Arm::Left,
        /// What PSEL gives an inactive lane. Upstream's model ignores the predicate. The manual
        /// says `zero`, though its own example needs the `computed` value.
        vector_psel_inactive: InactiveLanes = InactiveLanes::Computed,
        /// How a store runs if it has no `lc0` step, vector register, counter or `p`: `once`
        /// whatever the predicate holds, as in upstream's model, or in the active `lanes`.
        vector_uniform_store: UniformStore = UniformStore::Once,
        /// The half of a packed result that a conversion fills from its left source. The manual
        /// says `low`, and upstream's model `high`.
        vector_left_half: Half = Half::Low,
        /// The format of a body's type `fb`; `flb` has the other. No source says.
        vector_fb: ScalarFp8 = ScalarFp8::E4M3,
        /// The range of a saturating ADD or SUB at the destination's width. The manual does not
        /// say; `source` is signed if the type of either source is.
        vector_sum_range: SumRange = SumRange::Source,
        /// The sign of the classes in bits 5:2 of FCLASS. The table on its page says `negative`,
        /// and the pseudo-code `positive`.
        vector_first_class: Sign = Sign::Negative,
        /// Whether a body's arithmetic raises flags, as a tile operation does. The manual mentions
        /// only NV, for comparisons.
        vector_flags: bool = true,
    }
}
