//! The rules of scalar and block execution that vary between revisions.

use std::ops::RangeInclusive;

use super::scalar::Modifier;
use super::{FaultKind, Stop};
use crate::isa::Revision;
use crate::num::{DType, Rounding};
use crate::settings::CoreChoices;

impl CoreChoices {
    /// Faults if an access is misaligned, or else if it passes the end of memory
    /// (`ProbeDataAccess`). `alignment` is a power of two.
    #[inline]
    pub fn check_access(&self, address: u64, length: u64, alignment: u64) -> Result<(), Stop> {
        let size = self.memory_size;
        if address & (alignment - 1) != 0 {
            let rule = format_args!("address {address:#x} is not a multiple of {alignment}");
            return Err(FaultKind::DataAlignment.at(address, rule));
        }
        let last = address.checked_add(length.saturating_sub(1));
        if length > 0 && last.is_none_or(|last| last > size.wrapping_sub(1)) {
            let end = u128::from(size.wrapping_sub(1)) + 1;
            let rule = format_args!("{length} bytes at {address:#x} pass memory's end, {end:#x}");
            return Err(FaultKind::DataPage.at(address, rule));
        }
        Ok(())
    }
}

/// Where the same bits mean different things in different revisions.
#[derive(Debug)]
pub struct Profile {
    /// What each value of SrcRType means to ADD, SUB, AND, OR and XOR.
    pub arithmetic_modifiers: [Modifier; 4],
    pub quotient_by_zero: u64,
    /// The type that each value of SrcType names. SCVTF and UCVTF take only its width, and FP8 is
    /// listed as E4M3.
    pub float_sources: &'static [DType],
    /// The type that each value of DstType names in a conversion to float. `None` is a legal code
    /// whose format is not published.
    pub float_results: &'static [Option<DType>],
    /// The width that each value of DstType names in a conversion to integer. A negative width
    /// stands for a signed type.
    pub integer_results: &'static [i8],
    /// Whether E4M3 in the tables above stands for the `scalar_fp8` setting.
    pub fp8_is_open: bool,
    /// The modes that codes 0 to 3 of CORE_STATE's rounding field select.
    pub rounding_modes: [Rounding; 4],
    /// The mnemonics that mean something else here, and the name of the row that each one takes.
    pub variants: &'static [(&'static str, &'static str)],
    /// Whether an atomic of this name and size extends the old value with its sign.
    pub atomic_is_signed: fn(&str, u8) -> bool,
    /// Ordinary loads and stores may be misaligned. Atomics may not, even an SC that would fail.
    pub allows_misalignment: bool,
    /// Of two results for one register, hardware may keep either.
    pub double_write_is_open: bool,
    /// The highest ring that may use its own context registers. Ring 0 may use every ring's.
    pub last_manager_ring: u8,
    /// Other addresses of system registers, as (alias, address).
    pub register_aliases: &'static [(u32, u32)],
    /// The addresses, without the ring number, of the system registers that the model lacks.
    pub unmodelled_registers: &'static [RangeInclusive<u32>],
    pub longest_mset: u64,
    /// IND and ICALL go to the candidate target of the block before, not to their own SETC.TGT.
    pub inherits_indirect_target: bool,
    /// SETC, BSTOP and the system instructions fault outside their kind of block.
    pub checks_placement: bool,
    /// Everything that the revision defines is modelled, so that any other word is illegal.
    pub is_complete: bool,
}

impl Profile {
    pub fn of(revision: Revision) -> &'static Self {
        match revision {
            Revision::Pto0583 => &PTO_0_58_3,
            Revision::Linx056 => &LINX_0_56,
        }
    }

    /// The name under which this revision's meaning of a mnemonic is listed. `name` has no `C.` or
    /// `HL.` in front.
    pub fn variant<'a>(&self, name: &'a str) -> &'a str {
        self.variants.iter().find(|variant| variant.0 == name).map_or(name, |variant| variant.1)
    }

    /// The alignment of an ordinary access of this size.
    #[inline]
    pub fn alignment(&self, bytes: u64) -> u64 {
        if self.allows_misalignment { 1 } else { bytes }
    }
}

static PTO_0_58_3: Profile = {
    use {DType::*, Modifier::*, Rounding::*};
    Profile {
        arithmetic_modifiers: [SignedWord, UnsignedWord, Negate, Plain],
        quotient_by_zero: 0,
        float_sources: &[Fp64, Fp32],
        float_results: &[
            Some(Fp64),
            Some(Fp32),
            Some(Tf32),
            Some(Hf32),
            Some(Fp16),
            Some(Bf16),
            Some(HiF8),
            Some(E4M3),
            Some(E5M2),
            Some(E3M2),
            Some(E2M3),
            Some(E2M1X2),
            Some(E1M2X2),
            Some(E8M0),
            None,
        ],
        integer_results: &[64, 32, 16, 8, 4, 2, 1, 1, -64, -32, -16, -8, -4, -2, -1],
        fp8_is_open: false,
        rounding_modes: [Rne, Rdn, Rup, Rtz],
        variants: &[],
        atomic_is_signed: |_, bytes| bytes == 4,
        allows_misalignment: false,
        double_write_is_open: false,
        last_manager_ring: 0,
        register_aliases: &[],
        unmodelled_registers: &[],
        longest_mset: 63,
        inherits_indirect_target: true,
        checks_placement: true,
        is_complete: true,
    }
};

static LINX_0_56: Profile = {
    use {DType::*, Modifier::*, Rounding::*};
    Profile {
        arithmetic_modifiers: [Plain, SignedWord, UnsignedWord, Negate],
        quotient_by_zero: u64::MAX,
        float_sources: &[Fp64, Fp32, Fp16, E4M3],
        float_results: &[Some(Fp64), Some(Fp32), Some(Fp16), Some(E4M3)],
        integer_results: &[64, 32, 16, 8, -64, -32, -16, -8],
        fp8_is_open: true,
        rounding_modes: [Rne, Rtz, Rdn, Rup],
        variants: &[
            ("REV", "REV.GROUPS"),
            ("BFI", "BFI.LENGTH"),
            ("MULUW", "MULUW.ZEXT"),
            ("CCAT", "CCAT.ROTATE"),
            ("CCATW", "CCATW.ROTATE"),
            ("DC.ZVA", "DC.ZVA.STORE"),
        ],
        atomic_is_signed: |name, _| name.starts_with('L') && !name.contains(".UM"),
        allows_misalignment: true,
        double_write_is_open: true,
        last_manager_ring: 1,
        register_aliases: &[(0x11, super::system::CYCLE)],
        unmodelled_registers: &[0x800..=0x8ff, 0xf0b..=0xf0e],
        longest_mset: u64::MAX,
        inherits_indirect_target: false,
        checks_placement: false,
        is_complete: false,
    }
};
